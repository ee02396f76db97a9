"""The page on which a sample and an interpreter are chosen."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from qgis.core import QgsMapLayerProxyModel, QgsProject
from qgis.gui import QgsFieldComboBox, QgsMapLayerComboBox
from qgis.PyQt.QtWidgets import QFileDialog, QFormLayout, QLineEdit, QPushButton, QWidget

from ..algorithms.common.parameters import tr
from ..core.errors import InputError
from ..core.formats.table import Table
from . import widgets as w
from .layers import is_points, is_raster_file, lasting_file, maps_of, project_layers, restored, saved_copy, table_of
from .memory import recall_latest
from .panel import Panel


class StartPage(QWidget):
    def __init__(self, started: Callable[[Panel], None], active_layer: Any = None) -> None:
        super().__init__()
        self._started, self._last = started, recall_latest()
        self.sample, self.map, self.id_field = QgsMapLayerComboBox(), QgsMapLayerComboBox(), QgsFieldComboBox()
        self.sample.setFilters(QgsMapLayerProxyModel.Filter.PointLayer)
        self.map.setFilters(QgsMapLayerProxyModel.Filter.RasterLayer)
        self.map.setAllowEmptyLayer(True)
        self.name, self.notice = QLineEdit(self._last.get("interpreter", "")), w.Notice()
        self.name.returnPressed.connect(self.start)
        self.start_button, self.resume_button = QPushButton(tr("Start labelling")), QPushButton()
        self.start_button.clicked.connect(self.start)
        self.resume_button.clicked.connect(self.resume)
        self.save_button = w.button(tr("Save the sample as a file…"), self._ask_where_to_save)
        form = QFormLayout(self)
        form.addRow(self.resume_button)
        form.addRow(tr("Sample"), self.sample)
        form.addRow(tr("Id column"), self.id_field)
        form.addRow(tr("Map (optional)"), self.map)
        form.addRow("", w.text_label(tr("The map gives the classes and the pixels' outlines. You will not see it.")))
        form.addRow(tr("Your name"), self.name)
        for widget in (self.notice, self.save_button, self.start_button):
            form.addRow(widget)
        if self._last:
            text = tr("Continue '{}' as {}").format(self._last["sample"]["name"], self._last["interpreter"])
            self.resume_button.setText(w.literal(text))
        else:
            self.resume_button.hide()
        points = [layer for layer in (active_layer, *project_layers()) if is_points(layer)]
        if points:
            self.sample.setLayer(max(points, key=lambda layer: layer.fields().lookupField("id") >= 0))
        self.sample.layerChanged.connect(self._look_at_sample)
        self._look_at_sample()
        self.setFocusProxy(self.name)

    def start(self) -> None:
        layer, map_layer = self.sample.currentLayer(), self.map.currentLayer()
        file = layer and lasting_file(layer)
        if file is None:
            self._look_at_sample()
            return
        if not self.id_field.currentField():
            self.notice.say(tr("Choose the column that gives each unit its own id."), failure=True)
            return
        try:
            panel = Panel(
                layer,
                file,
                self.id_field.currentField(),
                self.name.text(),
                map_layer if is_raster_file(map_layer) else None,
            )
        except InputError as error:
            self.notice.say(str(error), failure=True)
        except OSError as error:
            text = tr("Labels cannot be saved beside this sample ({}). Save it in a folder that you can write to.")
            self.notice.say(text.format(error), failure=True)
            self.save_button.show()
        else:
            self._started(panel)

    def resume(self) -> None:
        map_layer = self._last["map"] and restored(self._last["map"])
        layer = restored(self._last["sample"])
        if layer is None:
            text = tr("{} cannot be opened. If it was moved, add it to the project again, and choose it here.")
            self.notice.say(text.format(self._last["sample"]["source"]), failure=True)
            return
        self.sample.setLayer(layer)
        self.id_field.setField(self._last["id_field"])
        self.map.setLayer(map_layer)
        self.name.setText(self._last["interpreter"])
        self.start()

    def save_sample(self, path: Path) -> None:
        layer, map_layer = self.sample.currentLayer(), self.map.currentLayer()
        try:
            self.sample.setLayer(saved_copy(layer, path if path.suffix.lower() == ".gpkg" else Path(f"{path}.gpkg")))
        except InputError as error:
            self.notice.say(str(error), failure=True)
        else:
            self.map.setLayer(map_layer)
            self.name.setFocus()
            if layer.providerType() == "memory":  # or it would be assessed by mistake, without its labels
                QgsProject.instance().removeMapLayer(layer)

    def _ask_where_to_save(self) -> None:
        suggested = str(Path(QgsProject.instance().homePath() or Path.home()) / "sample.gpkg")
        if path := QFileDialog.getSaveFileName(self, tr("Save the sample"), suggested, "GeoPackage (*.gpkg)")[0]:
            self.save_sample(Path(path))

    def _look_at_sample(self) -> None:
        layer = self.sample.currentLayer()
        is_temporary = layer is not None and lasting_file(layer) is None
        self.save_button.setVisible(is_temporary)
        self.start_button.setEnabled(layer is not None and not is_temporary)
        self.id_field.setLayer(layer)
        self.map.setLayer(None)
        if layer is None:
            self.notice.say(tr("Add a sample to the project, or make one with 'Draw a sample' in the toolbox."))
            return
        problem = tr("This layer is temporary, or is not a file, so its labels would be lost. Save it first.")
        self.notice.say(problem if is_temporary else "", failure=is_temporary)
        with suppress(InputError):  # starting tells what is wrong
            self.id_field.setField(Table(dict.fromkeys(layer.fields().names(), ())).find("id", "plotid", "name") or "")
            self.map.setLayer(next(iter(maps_of(table_of(layer))), None))
