"""The local accuracy report."""

from __future__ import annotations

from math import ceil
from typing import Any

import numpy as np

from ..sample.local_findings import ClassErrors, LocalFindings
from . import charts
from .formatting import number
from .page import render

_PREVIEW_CELLS = 400
_MOST_POINTS = 1_500
_PANELS_ACROSS, _MOST_PANELS = 3, 30


def local_report(findings: LocalFindings) -> str:
    panels = [each for each in findings.by_class if each.correlogram][:_MOST_PANELS]
    height = 0.5 + 1.7 * ceil(len(panels) / _PANELS_ACROSS)
    map_height = 0.8 + 4.1 * min(findings.grid.height / findings.grid.width, 1.1)
    return render(
        "local.html",
        f=findings,
        survey=findings.survey,
        distance=_distance,
        shows_units=len(findings.points) <= _MOST_POINTS,
        surface_chart=charts.chart(
            lambda figure: _draw_surface(figure, findings),
            "The local accuracy and its effective sample size",
            map_height,
        ),
        curve_chart=findings.fit.is_cross_validated
        and charts.chart(lambda figure: _draw_curve(figure.subplots(), findings), "Brier score by bandwidth", 2.6),
        correlogram_chart=panels
        and charts.chart(lambda figure: _draw_correlograms(figure, findings, panels), "Correlograms of errors", height),
    )


def _distance(metres: float) -> str:
    return f"{number(metres / 1000, 2)} km" if metres >= 1000 else f"{number(metres, 2)} m"


def _draw_surface(figure: Any, findings: LocalFindings) -> None:
    grid = findings.grid
    stride = ceil(max(grid.height, grid.width) / _PREVIEW_CELLS)
    accuracy, units = findings.values[:, ::stride, ::stride]
    layers = (
        (100 * accuracy, {"cmap": "viridis", "vmin": 0, "vmax": 100}, "Probability that the map is right (%)"),
        (units, {"cmap": "Blues", "vmin": 0}, "Effective sample size"),
    )
    panels = figure.subplots(1, 2)
    for axes, (values, colours, title) in zip(panels, layers):
        picture = axes.imshow(values, extent=(0, grid.width, grid.height, 0), interpolation="none", **colours)
        figure.colorbar(picture, ax=axes, orientation="horizontal", shrink=0.8, aspect=30, label=title)
        axes.set_axis_off()
        if grid.steps[1, 1] > 0:  # stored from south to north
            axes.invert_yaxis()
    if len(findings.points) <= _MOST_POINTS:
        rows, cols = grid.to_pixels(findings.points)
        right = findings.fit.smoother.right > 0
        panels[0].plot(cols[right], rows[right], ".", color="black", markersize=1.5)
        panels[0].plot(cols[~right], rows[~right], "o", color=charts.RED, markersize=3.5, mec="white", mew=0.5)


def _draw_curve(axes: Any, findings: LocalFindings) -> None:
    fit = findings.fit
    axes.plot(list(fit.curve), list(fit.curve.values()), ".-", label="Surface")
    axes.axhline(findings.skill.brier_flat.estimate, color=charts.GREY, linewidth=1, label="Constant")
    axes.plot(fit.bandwidth, fit.curve[fit.bandwidth], "o", color=charts.RED, label="Chosen")
    axes.set(xscale="log", ylabel="Brier score", xlabel=f"Bandwidth ({'m' if fit.smoother.gaussian else 'neighbours'})")
    _tick_at(axes, list(fit.curve)[:: ceil(len(fit.curve) / 10)], lambda value: f"{value:,.12g}")
    charts.legend_above(axes)


def _draw_correlograms(figure: Any, findings: LocalFindings, panels: list[ClassErrors]) -> None:
    all_axes = figure.subplots(ceil(len(panels) / _PANELS_ACROSS), _PANELS_ACROSS, sharey=True, squeeze=False)
    for axes, (label, _, _, correlogram) in zip(all_axes.flat, panels):
        assert correlogram is not None
        axes.fill_between(correlogram.end, -correlogram.chance, correlogram.chance, color="#e4e8eb")
        axes.axhline(0, color=charts.GREY, linewidth=0.8)
        axes.plot(correlogram.end, correlogram.moran, ".-")
        axes.set_title("All classes" if label is None else charts.shortened(findings.survey.title(label)))
        axes.set_xscale("log")
        _tick_at(axes, correlogram.end[:: ceil(len(correlogram.end) / 3)], _distance)
    for axes in all_axes.flat[len(panels) :]:
        axes.set_axis_off()
    for axes in all_axes[:, 0]:
        axes.set_ylabel("Moran's I")


def _tick_at(axes: Any, values: Any, name: Any) -> None:
    axes.minorticks_off()
    axes.set_xticks(np.asarray(values))
    axes.set_xticklabels([name(value) for value in values])
