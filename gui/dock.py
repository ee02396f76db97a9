"""The dock that holds the start page, and then the panel."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsProject
from qgis.PyQt.QtCore import QRect
from qgis.PyQt.QtWidgets import QDockWidget, QMainWindow, QWidget

from ..algorithms.common.parameters import tr
from .panel import Panel
from .start import StartPage

_LEAST_WIDTH = 900


class LabellingDock(QDockWidget):
    def __init__(self, active_layer: Any = None) -> None:
        super().__init__()
        self.setObjectName("MapAssayLabelling")
        self.panel: Panel | None = None
        self._floated = False
        self.show_start(active_layer)
        QgsProject.instance().layersWillBeRemoved.connect(self._check_sample)

    def show_start(self, active_layer: Any = None) -> None:
        self.stop()
        self.setWindowTitle(tr("MapAssay labelling"))
        self._show(StartPage(self._show_panel, active_layer))
        if self._floated:
            self._floated = False
            self.setFloating(False)

    def stop(self) -> None:
        if self.panel is not None:
            self.panel.stop()
            self.panel = None

    def closeEvent(self, event: Any) -> None:
        if self.panel is not None:
            self.show_start(self.panel.layer)
        super().closeEvent(event)

    def _show_panel(self, panel: Panel) -> None:
        self.panel = panel
        panel.leave.connect(lambda: self.show_start(panel.layer))
        self.setWindowTitle(tr("Labelling '{}' as {}").format(panel.layer.name(), panel.sitting.interpreter))
        self._make_room()
        self._show(panel)

    def _make_room(self) -> None:
        """At the window's side, the views would be slivers. Afloat over the main map, they also hide it."""
        window = self.parent()
        if isinstance(window, QMainWindow) and not self.isFloating() and self.width() < _LEAST_WIDTH:
            area = window.centralWidget().geometry().united(self.geometry())
            self.setFloating(True)
            self.setGeometry(QRect(window.mapToGlobal(area.topLeft()), area.size()))
            self._floated = True
            self.activateWindow()

    def _show(self, page: QWidget) -> None:
        if old := self.widget():
            old.deleteLater()
        self.setWidget(page)
        self.setFocusProxy(page)
        page.show()
        page.setFocus()

    def _check_sample(self, removed: list[str]) -> None:
        if self.panel is not None and self.panel.layer.id() in removed:
            self.show_start()
