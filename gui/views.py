"""One to four map views that move together, each with its own layers and the unit's outline."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from qgis.core import QgsCoordinateReferenceSystem, QgsGeometry, QgsPointXY, QgsRectangle, QgsWkbTypes
from qgis.gui import QgsMapCanvas, QgsMapToolPan, QgsRubberBand, QgsVertexMarker
from qgis.PyQt.QtCore import Qt, pyqtSignal
from qgis.PyQt.QtGui import QColor
from qgis.PyQt.QtWidgets import QGridLayout, QMenu, QSizePolicy, QWidget

from ..algorithms.common.parameters import tr
from . import widgets as w
from .layers import project_layers

MAX_VIEWS = 4
_YELLOW = QColor("#ffe600")


class View(QWidget):
    changed = pyqtSignal()

    def __init__(self, crs: QgsCoordinateReferenceSystem, may_show: Callable[[Any], bool]) -> None:
        super().__init__()
        self._may_show = may_show
        self.canvas = canvas = QgsMapCanvas()
        canvas.setDestinationCrs(crs)
        canvas.setCanvasColor(QColor("#2b2b2b"))
        canvas.enableAntiAliasing(True)
        canvas.setCachingEnabled(False)  # a cancelled render can outlive the canvas, and would write to its cache
        canvas.setParallelRenderingEnabled(True)
        canvas.setMinimumSize(120, 120)
        canvas.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._tool = QgsMapToolPan(canvas)
        canvas.setMapTool(self._tool)
        self.outline = QgsRubberBand(canvas, QgsWkbTypes.GeometryType.PolygonGeometry)
        self.outline.setFillColor(QColor(0, 0, 0, 0))
        self.outline.setStrokeColor(_YELLOW)
        self.outline.setSecondaryStrokeColor(QColor(0, 0, 0, 170))
        self.outline.setWidth(2)
        self._centre = QgsVertexMarker(canvas)
        self._centre.setIconType(QgsVertexMarker.IconType.ICON_CROSS)
        self._centre.setColor(_YELLOW)
        self.chooser = w.menu_button("", self._fill_menu)
        self.chooser.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.chooser.setToolTip(tr("Choose this view's layers"))
        self.setLayout(w.column(self.chooser, canvas))
        canvas.layersChanged.connect(self._name_layers)
        self._name_layers()

    def set_layers(self, layers: list[Any]) -> None:
        self.canvas.setLayers([layer for layer in project_layers() if layer in layers and self._may_show(layer)])
        self.changed.emit()

    def mark(self, centre: QgsPointXY, corners: np.ndarray | None) -> None:
        self._centre.setCenter(centre)
        self._centre.setVisible(corners is None)
        self._centre.updatePosition()
        if corners is not None:
            self.outline.setToGeometry(
                QgsGeometry.fromPolygonXY([[QgsPointXY(*each) for each in corners.tolist()]]), None
            )

    def _name_layers(self) -> None:
        names = " + ".join(layer.name() for layer in self.canvas.layers())
        self.chooser.setText(w.literal(names) or tr("Choose imagery…"))

    def _fill_menu(self, menu: QMenu) -> None:
        shown, layers = self.canvas.layers(), project_layers()
        several = QMenu(tr("Several layers"), menu)
        for layer in layers:
            name = layer.name() if self._may_show(layer) else tr("{} (hidden while blind)").format(layer.name())
            toggled = [each for each in layers if (each in shown) != (each is layer)]
            for parent, wanted in ((menu, [layer]), (several, toggled)):
                w.add_action(parent, name, partial(self.set_layers, wanted), layer in shown).setEnabled(
                    self._may_show(layer)
                )
        menu.addSeparator()
        menu.addMenu(several)
        if not any(map(self._may_show, layers)):
            menu.addAction(tr("Add imagery to the QGIS project, then choose it here")).setEnabled(False)


class Views(QWidget):
    """`span` is what a view's shorter side spans, in the units of its CRS."""

    changed = pyqtSignal()

    def __init__(self, crs: QgsCoordinateReferenceSystem, span: float, may_show: Callable[[Any], bool]) -> None:
        super().__init__()
        self.span, self._centre, self._moving = span, QgsPointXY(), False
        self.all = [View(crs, may_show) for _ in range(MAX_VIEWS)]
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setSpacing(4)
        for i, view in enumerate(self.all):
            self._grid.addWidget(view, *divmod(i, 2))
            view.canvas.extentsChanged.connect(partial(self._follow, view))
            view.changed.connect(self.changed)
        self.count = MAX_VIEWS

    @property
    def shown(self) -> list[View]:
        return self.all[: self.count]

    def set_count(self, count: int) -> None:
        self.count = count
        for i, view in enumerate(self.all):
            view.setVisible(i < count)
            view.canvas.setRenderFlag(i < count)
        for second, is_used in ((self._grid.setColumnStretch, count > 1), (self._grid.setRowStretch, count > 2)):
            second(0, 1)
            second(1, int(is_used))
        self._look()
        self.changed.emit()

    def show_unit(self, centre: np.ndarray, corners: np.ndarray | None) -> None:
        self._centre = QgsPointXY(*centre.tolist())
        for view in self.all:
            view.mark(self._centre, corners)
        self._look()

    def zoom(self, factor: float) -> None:
        self.span *= factor
        self._look()

    def stop(self) -> None:
        for view in self.all:
            view.canvas.setRenderFlag(False)
            view.canvas.stopRendering()

    def _follow(self, leader: View) -> None:
        """A view was panned, zoomed or resized."""
        if self._moving or leader not in self.shown:
            return
        extent = leader.canvas.mapSettings().extent()  # as it was asked for, so a resize changes nothing
        span = min(extent.width(), extent.height())
        if span > 0 and (extent.center().distance(self._centre) + abs(span - self.span)) > 1e-6 * span:
            self._centre, self.span = extent.center(), span
            self._look()

    def _look(self) -> None:
        self._moving = True
        for view in self.shown:
            view.canvas.setExtent(QgsRectangle.fromCenterAndSize(self._centre, self.span, self.span))
            view.canvas.refresh()
        self._moving = False
