"""The report of a sample's size and allocation."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..sampling.allocation import Allocation, Forecast
from ..sampling.expectations import BOUNDARY_SHARE, DEFAULT_ACCURACY
from . import charts
from .page import render

_STRATA_IN_CHART = 40


def allocate_report(allocation: Allocation) -> str:
    strata = allocation.strata
    names = [strata.title(label) for label in strata.labels]
    chart = None
    if 1 < len(names) <= _STRATA_IN_CHART:
        chart = charts.chart(
            lambda figure: _draw_shares(figure.subplots(), allocation.forecast, allocation.planner.share, names),
            "Each stratum's share of the area and of the sample",
            charts.rows_height(len(names), 0.36),
        )
    return render(
        "allocate.html",
        a=allocation,
        names=names,
        methods=allocation.alternatives(),
        chart=chart,
        enough=allocation.size_to_reach_target(),
        default_accuracy=DEFAULT_ACCURACY,
        boundary_share=BOUNDARY_SHARE,
    )


def _draw_shares(axes: Any, forecast: Forecast, share: np.ndarray, names: list[str]) -> None:
    rows = np.arange(len(names))
    axes.barh(rows - 0.19, share, 0.36, color=charts.ORANGE, label="Share of the area")
    bars = axes.barh(rows + 0.19, forecast.n / forecast.n.sum(), 0.36, color=charts.BLUE, label="Share of the sample")
    axes.bar_label(bars, [f"{n:,}" for n in forecast.n], padding=3, fontsize=8.5)
    charts.name_rows(axes, names)
    axes.xaxis.set_major_formatter(lambda value, _: f"{value:.0%}")
    charts.legend_above(axes)
