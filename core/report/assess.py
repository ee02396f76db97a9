"""The accuracy and area report."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..sample.findings import FEW_UNITS, Findings
from . import charts
from .formatting import number
from .page import render

_CLASSES_IN_LEAD = 8
_LOG_SCALE_RATIO = 40


def assess_report(findings: Findings) -> str:
    result, survey = findings.result, findings.survey
    names = [survey.title(label) for label in result.classes]
    height = charts.rows_height(len(names), 0.34 if len(names) < 15 else 0.25)
    has_area = not np.isnan(result.total_area)
    by_size = sorted(range(len(names)), key=lambda i: -result.share[result.classes[i]].estimate)
    return render(
        "assess.html",
        f=findings,
        result=result,
        survey=survey,
        names=names,
        has_area=has_area,
        in_lead=range(len(names)) if len(names) <= _CLASSES_IN_LEAD else by_size[: _CLASSES_IN_LEAD - 3],
        few_units=FEW_UNITS,
        area_chart=charts.chart(
            lambda figure: _draw_areas(figure.subplots(), findings, names, has_area),
            "Mapped and estimated area of each class",
            height,
        ),
        accuracy_chart=charts.chart(
            lambda figure: _draw_accuracies(figure.subplots(), findings, names),
            "User's and producer's accuracy of each class",
            height,
        ),
    )


def _draw_areas(axes: Any, findings: Findings, names: list[str], has_area: bool) -> None:
    result = findings.result
    estimates = list(result.area.values() if has_area else (each.scaled(100) for each in result.share.values()))
    mapped = findings.mapped_hectares if has_area else 100 * result.matrix.sum(axis=1)
    axes.plot(mapped, np.arange(len(names)) - 0.17, "D", color=charts.ORANGE, markersize=4.5, label="Mapped")
    charts.draw_intervals(axes, estimates, f"Estimated, with {findings.confidence:g}% interval", shift=0.17)
    charts.name_rows(axes, names)
    sizes = [size for size in (*mapped, *(each.estimate for each in estimates)) if size > 0]
    title = "Area (ha)" if has_area else "Share of the area (%)"
    if max(sizes) > _LOG_SCALE_RATIO * min(sizes):
        axes.set_xscale("log")
        axes.set_xlim(min(sizes) / 3, 1.5 * max(*sizes, *(each.upper for each in estimates)))
        axes.minorticks_off()
        title += ", on a logarithmic scale"
        for line in axes.lines:
            line.set_clip_on(True)
    else:
        axes.set_xlim(left=0)
    axes.xaxis.set_major_formatter(lambda value, _: number(value, 1) if value < 1 else f"{value:,.12g}")
    axes.set_xlabel(title)
    charts.legend_above(axes)


def _draw_accuracies(axes: Any, findings: Findings, names: list[str]) -> None:
    result = findings.result
    charts.draw_intervals(axes, list(result.users.values()), "User's accuracy", shift=-0.17)
    charts.draw_intervals(axes, list(result.producers.values()), "Producer's accuracy", charts.RED, 0.17, "s")
    charts.name_rows(axes, names)
    axes.set_xlim(0, 1)
    axes.xaxis.set_major_formatter(lambda value, _: f"{value:.0%}")
    charts.legend_above(axes)
