"""Everything that shows the current unit: the views, the time profile and the nearest photo."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
from qgis.core import QgsCoordinateReferenceSystem, QgsProject, QgsRasterLayer
from qgis.PyQt.QtCore import Qt, QUrl, pyqtSignal
from qgis.PyQt.QtGui import QDesktopServices
from qgis.PyQt.QtWidgets import QMenu, QSplitter, QWidget

from ..algorithms.common.parameters import tr
from ..core.errors import InputError
from ..core.formats.coordinates import LONLAT, points_in
from ..core.formats.table import Table
from ..core.labelling.outlines import pixel_corners
from ..core.labelling.profile import date_in
from ..core.raster.grid import Grid
from . import widgets as w
from .layers import described, is_class_raster, is_raster_file, project_layers, restored
from .memory import Memory
from .photo import NearestPhoto, has_photos
from .profile import ProfileChart, ProfileDialog
from .views import MAX_VIEWS, Views

_GOOGLE_EARTH = "https://earth.google.com/web/search/{lat:.7f},{lon:.7f}"
_STREET_VIEW = "https://www.google.com/maps/@?api=1&map_action=pano&viewpoint={lat:.7f}%2C{lon:.7f}"
_WEB_MERCATOR, _ITS_LAST_LATITUDE = "EPSG:3857", 85
_PIXELS_ACROSS, _METRES_ACROSS = 12, 400


class Imagery(QWidget):
    """`hidden` are the ids of the layers that would give the map's class away."""

    changed = pyqtSignal()

    def __init__(self, sample: Table, grid: Grid | None, hidden: set[str]) -> None:
        super().__init__()
        self.hidden, self._sample, self.row = hidden, sample, 0
        crs = _view_crs(sample)
        self._centres, self._corners = points_in(sample, crs), pixel_corners(sample, crs, grid)
        if np.isnan(self._centres).any():
            raise InputError(tr("Some points of {} are not on Earth. Check its CRS.").format(sample.name))
        span = _METRES_ACROSS if self._corners is None else _PIXELS_ACROSS * np.ptp(self._corners[0], axis=0).max()
        self.has_outlines = self._corners is not None
        self.views = Views(QgsCoordinateReferenceSystem(crs or ""), float(span), self._may_show)
        self.profile, self.photo = ProfileChart(), NearestPhoto(sample)
        self._under = QSplitter()
        self._under.addWidget(self.profile)
        self._under.addWidget(self.photo)
        self._under.setSizes([2000, 1000])
        splitter = QSplitter(Qt.Orientation.Vertical)
        splitter.addWidget(self.views)
        splitter.addWidget(self._under)
        splitter.setSizes([3000, 1000])
        counts = {count: tr("{} views").format(count) for count in range(2, MAX_VIEWS + 1)}
        self.count = w.choices({1: tr("1 view"), **counts}, lambda: self._set_count(self.count.currentData()))
        self.earth = w.button("Google Earth", partial(self._open, _GOOGLE_EARTH), tr("Sends this place to Google"))
        self.street = w.button("Street View", partial(self._open, _STREET_VIEW), tr("Sends this place to Google"))
        for each in (self.earth, self.street):
            each.setEnabled(bool(sample.crs))
        profile, photos = (
            w.button(tr("Time profile…"), self._choose_profile),
            w.menu_button(tr("Photos"), self._fill_photos),
        )
        self.setLayout(w.column(w.row(self.count, profile, photos, None, self.earth, self.street), splitter))
        self.layout().setStretch(1, 1)
        for part in (self.profile, self.photo):
            part.changed.connect(self._show_extras)
        for part in (self.views, self.profile, self.photo):
            part.changed.connect(self.changed)

    def show_unit(self, row: int) -> None:
        self.row = row
        self.views.show_unit(self._centres[row], None if self._corners is None else self._corners[row])
        self._show_extras()

    def set_hidden(self, hidden: set[str]) -> None:
        self.hidden = hidden
        for view in self.views.all:
            view.set_layers(view.canvas.layers())
        self.profile.set_source(self._allowed(self.profile.layer_ids), self.profile.band, self.profile.red)

    def layers(self) -> list[Any]:
        return [layer for view in self.views.shown for layer in view.canvas.layers()]

    def describe(self) -> Memory:
        return {
            "views": [list(map(described, view.canvas.layers())) for view in self.views.shown],
            "profile": list(map(described, self._allowed(self.profile.layer_ids))),
            "bands": [self.profile.band, self.profile.red],
            "photos": list(map(described, self._allowed([self.photo.layer_id]))),
        }

    def restore(self, memory: Memory) -> list[str]:
        """Bring back what `describe` gave, or else start from the project. Gives the names of lost layers."""
        if "views" not in memory:
            self.profile.set_source(list(filter(_is_dated_stack, filter(self._may_show, project_layers())))[:1])
            self._set_count(min(max(len(self._unused_imagery()), 1), 2))
            self.photo.set_source(next(filter(has_photos, filter(self._may_show, project_layers())), None))
            return []
        lost: list[str] = []

        def found(descriptions: list[dict[str, str]]) -> list[Any]:
            layers = list(map(restored, descriptions))
            lost.extend(each["name"] for each, layer in zip(descriptions, layers) if layer is None)
            return [layer for layer in layers if layer is not None]

        for view, descriptions in zip(self.views.all, memory["views"]):
            view.set_layers(found(descriptions[::-1]))  # a layer is added on top of those before it
        self.views.span = memory["span"]
        self.views.set_count(len(memory["views"]))
        w.choose(self.count, self.views.count)
        self.profile.set_source(found(memory["profile"]), *memory["bands"])
        self.photo.set_source(next(filter(has_photos, found(memory["photos"])), None))
        return lost

    def _may_show(self, layer: Any) -> bool:
        return layer.id() not in self.hidden

    def _allowed(self, ids: list[Any]) -> list[Any]:
        layers = map(QgsProject.instance().mapLayer, filter(None, ids))
        return [layer for layer in layers if layer is not None and self._may_show(layer)]

    def _unused_imagery(self) -> list[Any]:
        """Only what is switched on in the project: a tile service is asked for nothing unbidden."""
        used = [layer for view in self.views.all for layer in view.canvas.layers()]
        used += self._allowed(self.profile.layer_ids)
        on = QgsProject.instance().layerTreeRoot().checkedLayers()
        rasters = [layer for layer in project_layers() if isinstance(layer, QgsRasterLayer) and layer in on]
        return [
            layer for layer in rasters if self._may_show(layer) and not is_class_raster(layer) and layer not in used
        ]

    def _set_count(self, count: int) -> None:
        for view in self.views.all[:count]:
            if not view.canvas.layers():
                view.set_layers(self._unused_imagery()[:1])
        self.views.set_count(count)
        w.choose(self.count, count)

    def _show_extras(self) -> None:
        self._under.setVisible(bool(self.profile.layer_ids or self.photo.layer_id))
        self.profile.show_unit(self._point(None), self._sample.crs)
        self.photo.show_unit(self.row)

    def _point(self, crs: str | None) -> np.ndarray:
        return points_in(self._sample.take([self.row]), crs)[0]

    def _choose_profile(self) -> None:
        dialog = ProfileDialog(self.profile, list(filter(is_raster_file, filter(self._may_show, project_layers()))))
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.open()

    def _fill_photos(self, menu: QMenu) -> None:
        w.add_action(menu, tr("No photos"), partial(self.photo.set_source, None), self.photo.layer_id is None)
        layers = list(filter(has_photos, project_layers()))
        for layer in layers:
            w.add_action(menu, layer.name(), partial(self.photo.set_source, layer), layer.id() == self.photo.layer_id)
        if not layers:
            menu.addAction(tr("Run 'Import geotagged photos' in the toolbox first")).setEnabled(False)

    def _open(self, address: str) -> None:
        lon, lat = self._point(LONLAT)
        QDesktopServices.openUrl(QUrl(address.format(lat=lat, lon=(lon + 180) % 360 - 180)))


def _is_dated_stack(layer: Any) -> bool:
    bands = range(1, layer.bandCount() + 1) if is_raster_file(layer) else ()
    days = {date_in(layer.bandName(band)) for band in bands}
    return None not in days and len(days) == len(bands) > 3


def _view_crs(sample: Table) -> str | None:
    """Degrees would stretch the picture from east to west."""
    is_degrees = sample.crs and QgsCoordinateReferenceSystem(sample.crs).isGeographic()
    is_polar = is_degrees and (np.abs(points_in(sample, None)[:, 1]) > _ITS_LAST_LATITUDE).any()
    return _WEB_MERCATOR if is_degrees and not is_polar else sample.crs
