"""The nearest field photo, from a layer such as 'Import geotagged photos' makes."""

from __future__ import annotations

from functools import cache
from pathlib import Path
from typing import Any

from qgis.core import QgsProject
from qgis.PyQt.QtCore import QRect, Qt, QUrl, pyqtSignal
from qgis.PyQt.QtGui import QDesktopServices, QImage, QImageReader, QPainter
from qgis.PyQt.QtWidgets import QWidget

from ..algorithms.common.parameters import tr
from ..core.errors import InputError
from ..core.formats.table import Table
from ..core.labelling.places import Neighbours, has_place, in_metres
from .background import Background
from .layers import is_points, lasting_file, table_of

_LONGEST_SIDE = 900


def has_photos(layer: Any) -> bool:
    return is_points(layer) and layer.fields().lookupField("photo") >= 0 and layer.featureCount() != 0


class NearestPhoto(QWidget):
    changed = pyqtSignal()

    def __init__(self, sample: Table) -> None:
        super().__init__()
        self.layer_id: str | None = None
        self.image, self.caption, self._path = QImage(), "", Path()
        self._sample = sample
        self._reader = Background(self, self._show, self._fail)
        self.setMinimumSize(160, 130)
        self.setToolTip(tr("The nearest photo. Double-click to open it."))
        self.hide()

    def set_source(self, layer: Any) -> None:
        self.layer_id = layer and layer.id()
        if layer is not None:
            photos, sample, file = table_of(layer), self._sample, lasting_file(layer)
            photos = photos.take(has_place(photos) & [bool(cell) for cell in photos.columns[photos.require("photo")]])
            home = file.parent if file else Path(QgsProject.instance().homePath())
            self._paths = [home / str(cell) for cell in photos.columns[photos.require("photo")]]
            crs = sample.crs or photos.crs
            self._index = cache(lambda: (Neighbours(in_metres(photos, crs)), in_metres(sample, crs)))
        self.setVisible(layer is not None)
        self.changed.emit()

    def show_unit(self, row: int) -> None:
        self._reader.forget()
        if self.layer_id is None:
            return
        self._fail(tr("Reading…"))
        index, paths = self._index, self._paths

        def read() -> tuple[QImage, Path, float]:
            neighbours, units = index()
            if not len(neighbours):
                raise InputError(tr("No photo of this layer has a position."))
            metres, nearest = neighbours.nearest(units[row])
            return _image(paths[nearest]), paths[nearest], float(metres)

        self._reader.request(read)

    def _show(self, found: tuple[QImage, Path, float]) -> None:
        self.image, self._path, metres = found
        self.caption = tr("{:,.0f} m away: {}").format(metres, self._path.name)
        self.update()

    def _fail(self, message: str) -> None:
        self.image, self.caption = QImage(), message
        self.update()

    def paintEvent(self, event: Any) -> None:
        painter, line = QPainter(self), self.fontMetrics().height() + 2
        painter.drawText(self.rect(), Qt.AlignmentFlag.AlignHCenter | Qt.TextFlag.TextWordWrap, self.caption)
        if not self.image.isNull():
            size = self.image.size().scaled(self.width(), self.height() - line, Qt.AspectRatioMode.KeepAspectRatio)
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(QRect((self.width() - size.width()) // 2, line, size.width(), size.height()), self.image)
        painter.end()

    def mouseDoubleClickEvent(self, event: Any) -> None:
        # A layer from someone else could name a program; only a picture is opened.
        suffixes = [bytes(each).decode() for each in QImageReader.supportedImageFormats()]
        if not self.image.isNull() and self._path.suffix[1:].lower() in suffixes:
            QDesktopServices.openUrl(QUrl.fromLocalFile(str(self._path)))


def _image(path: Path) -> QImage:
    reader = QImageReader(str(path))
    reader.setAutoTransform(True)
    if max(reader.size().width(), reader.size().height()) > _LONGEST_SIDE:
        reader.setScaledSize(reader.size().scaled(_LONGEST_SIDE, _LONGEST_SIDE, Qt.AspectRatioMode.KeepAspectRatio))
    image = reader.read()
    if image.isNull():
        raise InputError(tr("The nearest photo, {}, cannot be read. Was it moved?").format(path))
    return image
