"""The report on a continuous map."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..sample.value_findings import Range, ValueFindings
from . import charts
from .page import render

_VECTOR_POINTS = 1_500  # more are drawn as a picture, to keep the page small


def values_report(findings: ValueFindings) -> str:
    return render(
        "values.html",
        f=findings,
        survey=findings.survey,
        errors=findings.errors,
        has_area=not np.isnan(findings.survey.design.total_area),
        scatter_chart=charts.chart(
            lambda figure: _draw(figure, findings), "Map against reference, and the errors against the reference", 4.1
        ),
    )


def _draw(figure: Any, findings: ValueFindings) -> None:
    survey = findings.survey
    mapped, reference, weight = survey.mapped, survey.reference, survey.design.row_weight
    left, right = figure.subplots(1, 2)
    crowded = len(weight) > _VECTOR_POINTS
    size = (4 if crowded else 16) * (weight / weight.mean()).clip(0.15, 8)
    dots = {"s": size, "color": charts.BLUE, "alpha": 0.45, "linewidths": 0, "rasterized": crowded}
    ends = [min(mapped.min(), reference.min()), max(mapped.max(), reference.max())]
    left.plot(ends, ends, color=charts.GREY, linewidth=1, label="Map = reference")
    left.scatter(reference, mapped, **dots)
    left.set(xlabel="Reference", ylabel="Map")
    right.axhline(0, color=charts.GREY, linewidth=1)
    right.scatter(reference, mapped - reference, **dots)
    _draw_ranges(right, findings.by_reference)
    right.set(xlabel="Reference", ylabel="Error (map \N{MINUS SIGN} reference)")
    for axes in (left, right):
        axes.grid()
        charts.legend_above(axes)


def _draw_ranges(axes: Any, ranges: list[Range]) -> None:
    centres, errors = [each.errors.reference_mean.estimate for each in ranges], [each.errors.me for each in ranges]
    axes.vlines(centres, [each.lower for each in errors], [each.upper for each in errors], charts.RED)
    axes.plot(centres, [each.estimate for each in errors], "s-", color=charts.RED, ms=4, label="Mean error by range")
