"""The page on which a sample is labelled: the imagery, the controls, and the keys that drive them."""

from __future__ import annotations

import os
from functools import partial
from pathlib import Path
from typing import Any

from qgis.core import QgsRasterLayer, QgsVectorLayer
from qgis.PyQt.QtCore import QEvent, Qt, QTimer, QUrl, pyqtSignal
from qgis.PyQt.QtGui import QDesktopServices
from qgis.PyQt.QtWidgets import QCheckBox, QFrame, QMenu, QScrollArea, QWidget

from ..algorithms.common.parameters import tr
from ..algorithms.common.raster_inputs import capture_raster
from ..core.labelling.journal import folder_of
from ..core.labelling.scheme import first_classes, read_classes, write_classes
from ..core.labelling.sitting import Sitting
from ..core.labels import Label
from ..core.progress import Progress
from . import widgets as w
from .classes import ClassesDialog
from .controls import Controls
from .imagery import Imagery
from .layers import BlindStyle, described, maps_of, table_of
from .memory import memory_file, recall, remember
from .progress import StrataProgress

_ZOOM_KEYS = {"+": 0.5, "=": 0.5, "-": 2.0}
_SIDE_CHARACTERS = 42


class Panel(QWidget):
    leave = pyqtSignal()

    def __init__(
        self,
        layer: QgsVectorLayer,
        file: Path,
        id_field: str | None,
        interpreter: str,
        map_layer: QgsRasterLayer | None,
    ) -> None:
        super().__init__()
        warnings: list[str] = []
        progress = Progress(warn=(lambda _: None) if layer.subsetString() else warnings.append)
        self.layer, self._memory_file = layer, memory_file(file, interpreter)
        self.sitting = sitting = Sitting(table_of(layer), id_field, interpreter, folder_of(file), progress)
        raster = map_layer and capture_raster(map_layer).open()
        classes = read_classes(sitting.folder)
        if not classes and (classes := first_classes(sitting.sample, raster, sitting.labels_used())):
            write_classes(sitting.folder, classes)
        self._telling = {each.id() for each in (layer, map_layer, *maps_of(sitting.sample)) if each is not None}
        self._style: BlindStyle | None = None
        self.imagery = Imagery(sitting.sample, raster.grid if raster else None, self._telling)
        self.notice, self.reveal = w.Notice(), w.text_label()
        self.controls = Controls(sitting, self.notice)
        self.controls.set_classes(classes)
        strata_are_classes = not sitting.sample.find("map") or sitting.strata == sitting.sample.labels("map")
        self.progress = StrataProgress(sitting, {each.label: each.name for each in classes if strata_are_classes})
        self.blind = QCheckBox(tr("Blind: hide the map's class"))
        self.blind.setChecked(True)
        self._lay_out()

        memory = recall(self._memory_file)
        self._memory = {
            "interpreter": interpreter,
            "id_field": sitting.id_field,
            "sample": described(layer),
            "map": map_layer and described(map_layer),
        }
        if lost := self.imagery.restore(memory):
            warnings.append(tr("These layers could not be opened again: {}.").format(", ".join(lost)))
        if sitting.jump(memory.get("unit")):
            sitting.queue = memory["queue"]
        if layer.readOnly() or not os.access(file, os.W_OK):
            warnings.append(tr("The layer is read-only, and stays as it is."))
        if not self.imagery.has_outlines:
            warnings.append(tr("To see pixel outlines, choose the map under 'Other sample…'."))
        if not classes:
            warnings.append(tr("Add your classes under 'Classes…' first."))
        self.notice.say(
            " ".join(
                [*warnings, tr("Press a class's key to label the unit. Labels are saved in {}.").format(sitting.folder)]
            )
        )
        self._watched: list[Any] = []
        self.imagery.changed.connect(self._describe_imagery)
        self.controls.moved.connect(self._show_unit)
        self.blind.toggled.connect(self._set_blind)
        self.controls.show_unit()
        self.imagery.show_unit(sitting.row)
        self._set_blind()

    def stop(self) -> None:
        self.controls.save_details()
        self._remember()
        self._watch([])
        self.imagery.views.stop()
        self.imagery.profile.stop()
        if self._style:
            self._style.lift()

    def event(self, event: Any) -> bool:
        if event.type() == QEvent.Type.ShortcutOverride and self._action_for(event):
            event.accept()  # QGIS has shortcuts of its own on some of these keys
            return True
        return super().event(event)

    def keyPressEvent(self, event: Any) -> None:
        if action := self._action_for(event):
            action()
        else:
            super().keyPressEvent(event)

    def _action_for(self, event: Any) -> Any:
        if self.focusWidget() in (self.controls.note, self.controls.goto):
            return self.setFocus if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Escape) else None
        if factor := _ZOOM_KEYS.get(event.text()):
            return partial(self._zoom, factor)
        return self.controls.action_for(event)

    def _lay_out(self) -> None:
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.blind.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        side, scroll = QWidget(), QScrollArea()
        side.setLayout(w.column(self.controls, self.blind, self.reveal, self.progress, None))
        side.layout().setSpacing(8)
        scroll.setWidget(side)
        scroll.setWidgetResizable(True)
        scroll.setFrameShape(QFrame.Shape.NoFrame)
        scroll.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        scroll.setFixedWidth(
            max(_SIDE_CHARACTERS * self.fontMetrics().averageCharWidth(), side.minimumSizeHint().width() + 20)
        )
        self.results = w.menu_button(tr("Results"), self._fill_results)
        ends = w.button(tr("Classes…"), self.edit_classes), self.results, w.button(tr("Other sample…"), self.leave.emit)
        body = w.row(self.imagery, w.column(scroll, w.row(*ends)))
        body.setStretch(0, 1)
        self.notice.setMinimumHeight(2 * self.fontMetrics().height())  # so that the views keep their size
        self.setLayout(w.column(body, self.notice))
        self.layout().setStretch(0, 1)
        self.layout().setContentsMargins(4, 4, 4, 4)

    def edit_classes(self) -> ClassesDialog:
        dialog = ClassesDialog(self, self.controls.classes, self.sitting.folder)
        dialog.accepted.connect(lambda: self.controls.set_classes(dialog.classes))
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()
        return dialog

    def _fill_results(self, menu: QMenu) -> None:
        steps = {
            "assess": tr("Assess accuracy and area…"),
            "agreement": tr("Interpreter agreement…"),
            "label": tr("Save the sample with its labels…"),
        }
        for name, text in steps.items():
            w.add_action(menu, text, partial(self._open_algorithm, name))
        folder = QUrl.fromLocalFile(str(self.sitting.folder))
        w.add_action(menu, tr("Open the labels' folder"), partial(QDesktopServices.openUrl, folder))

    def _open_algorithm(self, name: str) -> None:
        from processing import execAlgorithmDialog

        # It returns only when the dialog closes, and by then this panel may be gone.
        QTimer.singleShot(0, partial(execAlgorithmDialog, f"mapassay:{name}", {"SAMPLE": self.layer}))

    def _set_blind(self) -> None:
        if self._style:
            self._style.lift()
        self._style = BlindStyle(self.layer) if self.blind.isChecked() else None
        self.imagery.set_hidden(self._telling if self.blind.isChecked() else set())
        self._show_unit()

    def _show_unit(self) -> None:
        blind, sitting = self.blind.isChecked(), self.sitting
        if sitting.row != self.imagery.row:  # a flag must not undo the user's panning
            self.imagery.show_unit(sitting.row)
        self.progress.refresh(blind)
        self.reveal.setText("" if blind else self._map_class())
        self.reveal.setVisible(not blind)
        self._remember()

    def _map_class(self) -> str:
        unit = self.sitting.sample.take([self.sitting.row])
        names: dict[Label | None, str] = {each.label: each.name for each in self.controls.classes}
        parts = {"map": tr("Map: {}"), "stratum": tr("Stratum: {}")}
        found = {column: unit.labels(column)[0] for column in parts if unit.find(column)}
        return "; ".join(
            parts[column].format(names.get(label, label) if column == "map" else label)
            for column, label in found.items()
        )

    def _zoom(self, factor: float) -> None:
        self.imagery.views.zoom(factor)
        self._remember()

    def _describe_imagery(self) -> None:
        """Styles are slow to write out, so that is done when they change, not at each unit."""
        self._memory.update(self.imagery.describe())
        self._watch(self.imagery.layers())
        self._remember()

    def _watch(self, layers: list[Any]) -> None:
        for connection in self._watched:
            QWidget.disconnect(connection)
        self._watched = [layer.styleChanged.connect(self._describe_imagery) for layer in layers]

    def _remember(self) -> None:
        sitting = self.sitting
        self._memory.update(unit=sitting.ids[sitting.row], queue=sitting.queue, span=self.imagery.views.span)
        try:
            remember(self._memory_file, self._memory)
        except OSError as error:
            if not self.notice.is_failure:
                self.notice.say(tr("Your labels are saved, but your place and views could not be: {}").format(error))
