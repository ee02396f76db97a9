"""The report on whether extra features improve a classification."""

from __future__ import annotations

from typing import Any

from ..species import svm
from ..species.comparison import FeatureComparison, reversed_difference
from . import charts
from .page import render

_COLUMNS, _MOST_BOX_PLOTS = 3, 24


def features_report(found: FeatureComparison) -> str:
    shown = found.extra[:_MOST_BOX_PLOTS]
    rows = -(-len(shown) // _COLUMNS)
    return render(
        "comparefeatures.html",
        f=found,
        c=found.comparison,
        svm=svm,
        gain=reversed_difference,
        shown=shown,
        accuracy_chart=charts.chart(
            lambda figure: _draw_accuracies(figure, found),
            "User's and producer's accuracy of each class, with and without the extra features",
            charts.rows_height(len(found.classes), 0.4),
        ),
        box_plots=charts.chart(
            lambda figure: _draw_boxes(figure, found, shown, rows),
            "Box plots of the extra features by class",
            rows * (0.75 + 0.3 * len(found.classes)),
        ),
    )


def _draw_accuracies(figure: Any, found: FeatureComparison) -> None:
    a, b = found.comparison.a, found.comparison.b
    panels = figure.subplots(1, 2, sharey=True)
    kinds = (("User's accuracy", a.users, b.users), ("Producer's accuracy", a.producers, b.producers))
    for axes, (title, base, extended) in zip(panels, kinds):
        charts.draw_intervals(axes, list(base.values()), "Base features", charts.ORANGE, -0.17, "s")
        charts.draw_intervals(axes, list(extended.values()), "With the extra features", shift=0.17)
        charts.name_rows(axes, found.classes)
        axes.set(xlim=(0, 1), xlabel=title)
        axes.xaxis.set_major_formatter(lambda value, _: f"{value:.0%}")
    charts.legend_above(panels[0])


def _draw_boxes(figure: Any, found: FeatureComparison, names: list[str], rows: int) -> None:
    from matplotlib.cbook import boxplot_stats

    for place, name in enumerate(names):
        axes = figure.add_subplot(rows, min(len(names), _COLUMNS), place + 1)
        values = found.tested.features[:, len(found.base) + place]
        for code in range(len(found.classes)):  # Axes.boxplot has no spelling of "horizontal" for all versions
            (box,) = boxplot_stats(values[found.tested.classes == code])
            axes.hlines(code, box["whislo"], box["whishi"], charts.GREY, linewidth=1, zorder=1)
            axes.barh(code, box["q3"] - box["q1"], 0.6, box["q1"], color=charts.SKY, zorder=2)
            axes.vlines(box["med"], code - 0.3, code + 0.3, "#1c2329", zorder=3)
        charts.name_rows(axes, found.classes)
        axes.use_sticky_edges = False
        axes.tick_params(labelleft=place % _COLUMNS == 0)
        axes.set_title(charts.shortened(name))
