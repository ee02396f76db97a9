"""The report that compares sampling designs."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..sampling.comparison import USUAL, DesignComparison
from . import charts
from .formatting import count, percent
from .page import render

_TITLES = {"optimal": "Optimal with buffer"}
_OUTLIER = 1.5
_CLOSE = 1.1  # margins within this ratio are about as good


def comparison_report(comparison: DesignComparison, map_name: str, truth_name: str, target: str, buffer: int) -> str:
    titles = {name: _TITLES.get(name, name.capitalize()) for name in comparison.designs}
    best = comparison.designs[comparison.best]
    return render(
        "comparedesigns.html",
        c=comparison,
        titles=titles,
        usual=USUAL,
        close=[
            name
            for name, each in comparison.designs.items()
            if each is not best and each.margin <= _CLOSE * best.margin
        ],
        map_name=map_name,
        truth_name=truth_name,
        target=target,
        buffer=buffer,
        chart=charts.chart(
            lambda figure: _draw(figure, comparison, list(titles.values())),
            "Margin, labels needed, bias and coverage of each design",
            charts.rows_height(len(titles), 0.36),
        ),
    )


def _draw(figure: Any, comparison: DesignComparison, titles: list[str]) -> None:
    margin, labels, bias, coverage = panels = figure.subplots(1, 4, sharey=True)
    designs, rows = list(comparison.designs.values()), np.arange(len(titles))
    colours = [charts.GREEN if name == comparison.best else charts.BLUE for name in comparison.designs]
    needed = [comparison.labels_needed(name) for name in comparison.designs]
    margins = [each.margin / 100 for each in designs]
    for axes, values, text in ((margin, margins, lambda value: f"±{percent(value)}"), (labels, needed, count)):
        lengths = np.nan_to_num(values)
        longest = min(lengths.max(), _OUTLIER * np.sort(lengths)[-2])
        bars = axes.barh(rows, np.minimum(lengths, longest), 0.6, color=colours)
        for row in rows[lengths > longest]:  # a broken bar, or the others would shrink to nothing
            axes.plot([0.8 * longest, 0.87 * longest], [row + 0.35, row - 0.35], color="white", linewidth=3)
        axes.bar_label(bars, [text(value) for value in values], padding=3, fontsize=8.5)
        axes.set_xlim(0, 1.6 * longest or 1)
        axes.set_xticks([])
        axes.spines["bottom"].set_visible(False)
    bias.axvline(0, color=charts.GREY, linewidth=1)
    charts.draw_intervals(bias, [each.bias for each in designs], "Bias")
    coverage.axvline(comparison.confidence, color=charts.GREY, linewidth=1)
    covered = [100 * each.coverage.estimate for each in designs]
    coverage.plot(covered, rows, "o", color=charts.BLUE, markersize=5, clip_on=False)
    coverage.set_xlim(min(*covered, comparison.confidence) - 4, 100)
    for axes, title in zip(panels, ("Margin", "Labels needed", "Bias (% of the area)", "Coverage (%)")):
        axes.set_title(title, loc="left")
        charts.name_rows(axes, titles)
