"""Registers the Processing provider and the labelling panel's button with QGIS."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsApplication
from qgis.PyQt.QtCore import QCoreApplication, QLocale, Qt, QTranslator
from qgis.PyQt.QtGui import QIcon
from qgis.PyQt.QtWidgets import QAction

from .algorithms.common.base import PLUGIN_FOLDER, missing_package
from .algorithms.common.parameters import tr
from .algorithms.common.provider import MapAssayProvider

_MENU = "&MapAssay"


class MapAssayPlugin:
    def __init__(self, iface: Any) -> None:
        self.iface = iface  # None under qgis_process
        self.provider: MapAssayProvider | None = None
        self.action: Any = None
        self.dock: Any = None
        self.translator = QTranslator()
        if self.translator.load(QLocale(QgsApplication.locale()), "mapassay", "_", str(PLUGIN_FOLDER / "i18n")):
            QCoreApplication.installTranslator(self.translator)

    def initProcessing(self) -> None:
        if self.provider is None:
            self.provider = MapAssayProvider()
            self.provider.register()

    def initGui(self) -> None:
        self.initProcessing()
        icon = QIcon(str(PLUGIN_FOLDER / "icons" / "label.svg"))
        self.action = QAction(icon, tr("Labelling panel"), self.iface.mainWindow())
        self.action.setToolTip(tr("MapAssay: label a sample from imagery"))
        self.action.triggered.connect(self.open_panel)
        self.iface.addToolBarIcon(self.action)
        self.iface.addPluginToMenu(_MENU, self.action)

    def open_panel(self) -> None:
        if self.dock is None:
            try:
                from .gui.dock import LabellingDock
            except ModuleNotFoundError as error:
                self.iface.messageBar().pushCritical("MapAssay", missing_package(error))
                return
            self.dock = LabellingDock(self.iface.activeLayer())
            self.iface.addTabifiedDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, self.dock, raiseTab=True)
        elif self.dock.panel is None:
            self.dock.show_start(self.iface.activeLayer())
        self.dock.show()
        self.dock.raise_()
        self.dock.setFocus()

    def unload(self) -> None:
        if self.dock is not None:
            self.dock.stop()
            self.iface.removeDockWidget(self.dock)
            self.dock.deleteLater()
        if self.action is not None:
            self.iface.removeToolBarIcon(self.action)
            self.iface.removePluginMenu(_MENU, self.action)
            self.action.deleteLater()
        if self.provider is not None:
            QgsApplication.processingRegistry().removeProvider(self.provider)
        QCoreApplication.removeTranslator(self.translator)
        self.provider = self.action = self.dock = None
