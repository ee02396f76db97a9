"""The report that compares two maps."""

from __future__ import annotations

from typing import Any

from ..estimation.paired import Comparison
from ..sample.pair_findings import PairFindings
from . import charts
from .page import render


def compare_report(findings: PairFindings) -> str:
    comparison = findings.comparison
    names = [findings.survey.title(label) for label in comparison.a.classes]
    return render(
        "compare.html",
        f=findings,
        survey=findings.survey,
        c=comparison,
        names=names,
        chart=charts.chart(
            lambda figure: _draw(figure.subplots(), comparison, names),
            "Differences in user's and producer's accuracy of each class",
            charts.rows_height(len(names), 0.34) + 0.3,
        ),
    )


def _draw(axes: Any, comparison: Comparison, names: list[str]) -> None:
    users, producers = ([each.scaled(100) for each in by.values()] for by in (comparison.users, comparison.producers))
    axes.axvline(0, color=charts.GREY, linewidth=1)
    charts.draw_intervals(axes, users, "User's accuracy", shift=-0.17)
    charts.draw_intervals(axes, producers, "Producer's accuracy", charts.RED, 0.17, "s")
    charts.name_rows(axes, names)
    reach = max(map(abs, axes.get_xlim()))
    axes.set_xlim(-reach, reach)
    axes.set_xlabel("A \N{MINUS SIGN} B, in percentage points (left of 0, B is better)")
    charts.legend_above(axes)
