"""The time profile under the views."""

from __future__ import annotations

from functools import cache
from math import isfinite
from typing import Any

import numpy as np
from qgis.PyQt.QtCore import QPointF, QRectF, Qt, pyqtSignal
from qgis.PyQt.QtGui import QColor, QPainter, QPen, QPolygonF
from qgis.PyQt.QtWidgets import (
    QCheckBox,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QListWidget,
    QListWidgetItem,
    QSpinBox,
    QToolTip,
    QWidget,
)

from ..algorithms.common.parameters import tr
from ..algorithms.common.raster_inputs import capture_raster
from ..core.labelling.profile import Profile, Series
from . import widgets as w
from .background import Background


class ProfileChart(QWidget):
    changed = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        self.layer_ids: list[str] = []
        self.band = 1
        self.red: int | None = None
        self.series: Series | None = None
        self._message = ""
        self._reader = Background(self, self._show, self._fail)
        self.setMinimumSize(200, 130)
        self.setMouseTracking(True)
        self.hide()

    def set_source(self, layers: list[Any], band: int = 1, red: int | None = None) -> None:
        self.layer_ids, self.band, self.red = [layer.id() for layer in layers], band, red
        inputs = [capture_raster(layer) for layer in layers]
        self._profile = cache(lambda: Profile([each.open() for each in inputs], band, red))  # opened on the thread
        self.setVisible(bool(layers))
        self.changed.emit()

    def show_unit(self, point: np.ndarray, crs: str | None) -> None:
        self._reader.forget()
        if self.layer_ids:
            self._fail(tr("Reading…"))  # the last unit's curve must not pass for this one's
            profile = self._profile
            self._reader.request(lambda: profile().at(point, crs))

    def stop(self) -> None:
        """Closes the rasters. One that outlives GDAL crashes QGIS as it exits."""
        self._reader.finish()
        if self.layer_ids:
            self._profile.cache_clear()

    def _show(self, series: Series) -> None:
        if any(map(isfinite, series.values)):
            self.series = series
            self.update()
        else:
            self._fail(tr("The profile's rasters have no data here."))

    def _fail(self, message: str) -> None:
        self.series, self._message = None, message
        self.update()

    def _plot_area(self) -> QRectF:
        line = self.fontMetrics().height()
        return QRectF(self.rect()).adjusted(3.5 * line, 1.5 * line, -2.5 * line, -1.5 * line)

    def _xs(self, series: Series) -> np.ndarray:
        times, area = np.array(series.times), self._plot_area()
        return area.left() + area.width() * ((times - times[0]) / np.ptp(times) if np.ptp(times) else times * 0 + 0.5)

    def paintEvent(self, event: Any) -> None:
        painter = QPainter(self)
        painter.fillRect(self.rect(), self.palette().base())
        painter.setPen(self.palette().text().color())
        if self.series is None:
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, self._message)
        else:
            self._draw(painter, self.series)
        painter.end()

    def _draw(self, painter: QPainter, series: Series) -> None:
        area, values, xs = self._plot_area(), np.array(series.values), self._xs(series)
        low, high = float(np.nanmin(values)), float(np.nanmax(values))
        if self.red is not None or -1 <= low <= high <= 1:  # an index: one scale, so that noise looks small
            low, high = min(low, 0), max(high, 1)
        low, high = (low, high) if high > low else (low - 1, high + 1)
        line, centred = self.fontMetrics().height(), Qt.AlignmentFlag.AlignCenter
        painter.drawText(QPointF(area.left(), line), "NDVI" if self.red else tr("Time profile"))
        for share in (0, 0.5, 1):
            box = QRectF(0, area.bottom() - share * area.height() - line / 2, area.left(), line)
            painter.drawText(box, centred, f"{low + share * (high - low):.4g}")
        free = -np.inf
        for x, title in zip(xs.tolist(), series.titles):
            half = self.fontMetrics().horizontalAdvance(title) / 2
            if x - half > free:
                painter.drawText(QRectF(x - half - 1, area.bottom() + 3, 2 * half + 2, line), centred, title)
                free = x + half + 2 * line
        painter.setPen(self.palette().mid().color())
        painter.drawRect(area)
        ys = area.bottom() - (values - low) / (high - low) * area.height()
        points = QPolygonF([QPointF(x, y) for x, y in zip(xs.tolist(), ys.tolist()) if isfinite(y)])
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(QColor("#009e73"), 1.5))
        painter.drawPolyline(points)
        painter.setPen(QPen(QColor("#009e73"), 5, Qt.PenStyle.SolidLine, Qt.PenCapStyle.RoundCap))
        painter.drawPoints(points)

    def mouseMoveEvent(self, event: Any) -> None:
        if self.series is not None:
            i = int(np.abs(self._xs(self.series) - event.pos().x()).argmin())
            text = f"{self.series.titles[i]}: {self.series.values[i]:.4g}"
            QToolTip.showText(self.mapToGlobal(event.pos()), w.tooltip(text), self)


class ProfileDialog(QDialog):
    def __init__(self, chart: ProfileChart, rasters: list[Any]) -> None:
        super().__init__(chart.window())
        self.setWindowTitle(tr("Time profile"))
        self._chart, self._rasters = chart, rasters
        self.list = QListWidget()
        for layer in rasters:
            item = QListWidgetItem(layer.name(), self.list)
            item.setCheckState(Qt.CheckState.Checked if layer.id() in chart.layer_ids else Qt.CheckState.Unchecked)
        self.ndvi, self.band, self.red = (
            QCheckBox(tr("NDVI, from a near-infrared and a red band")),
            QSpinBox(),
            QSpinBox(),
        )
        for box, value in ((self.band, chart.band), (self.red, chart.red or 1)):
            box.setRange(1, 9999)
            box.setValue(value)
        self.ndvi.setChecked(chart.red is not None)
        self._band_title = w.text_label(wrap=False)
        self.ndvi.toggled.connect(self._name_bands)
        self._name_bands()
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        hint = tr(
            "Tick one raster with a band for each date, or several with a date in their names, as in 'S2 2021-06-30'."
        )
        form = QFormLayout(self)
        for parts in (
            (w.text_label(hint),),
            (self.list,),
            (self.ndvi,),
            (self._band_title, self.band),
            (tr("Red band"), self.red),
            (buttons,),
        ):
            form.addRow(*parts)

    def _name_bands(self) -> None:
        self._band_title.setText(tr("Near-infrared band") if self.ndvi.isChecked() else tr("Band of each date"))
        self.red.setEnabled(self.ndvi.isChecked())

    def accept(self) -> None:
        ticked = [self.list.item(i).checkState() == Qt.CheckState.Checked for i in range(len(self._rasters))]
        layers = [layer for layer, is_ticked in zip(self._rasters, ticked) if is_ticked]
        self._chart.set_source(layers, self.band.value(), self.red.value() if self.ndvi.isChecked() else None)
        super().accept()
