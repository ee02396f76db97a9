"""The report on agreement between interpreters."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..labelling.team_findings import TeamFindings
from . import charts
from .formatting import number
from .page import render

_DISPUTES_SHOWN = 50
_MARKERS = "osD^vP"


def agreement_report(findings: TeamFindings) -> str:
    team, spreads = findings.team, findings.spreads()
    titles = {label: findings.names.get(label, str(label)) for label in team.classes}
    names = list(titles.values())
    by_class = findings.agreements.together.by_class
    judged = [i for i, each in enumerate(by_class) if each.estimate == each.estimate]
    series = [(str(who), areas) for who, areas in zip(team.interpreters, findings.areas) if areas]
    return render(
        "agreement.html",
        f=findings,
        team=team,
        found=findings.agreements,
        titles=titles,
        names=names,
        spreads=spreads,
        widest=max(range(len(spreads)), key=lambda i: spreads[i][1] - spreads[i][0], default=None),
        hardest=min(judged, key=lambda i: by_class[i].estimate, default=None),
        disputes=sorted(np.flatnonzero(team.disputed).tolist(), key=lambda row: not team.tied[row])[:_DISPUTES_SHOWN],
        area_chart=spreads
        and len(series) <= len(_MARKERS)
        and charts.chart(
            lambda figure: _draw_areas(figure.subplots(), series, names, findings.in_hectares),
            "Estimated area of each class, by interpreter",
            charts.rows_height(len(names), 0.15 * (len(series) + 1)),
        ),
    )


def _draw_areas(axes: Any, series: list[tuple[str, Any]], names: list[str], in_hectares: bool) -> None:
    for (who, areas), shift, colour, marker in zip(
        series, np.linspace(-0.25, 0.25, len(series)), charts.PALETTE, _MARKERS
    ):
        charts.draw_intervals(axes, areas, f" {charts.shortened(who, 24)}", colour, shift, marker)
    charts.name_rows(axes, names)
    axes.set_xlim(left=0)
    axes.xaxis.set_major_formatter(lambda value, _: number(value, 1) if in_hectares else f"{value:.0%}")
    axes.set_xlabel("Area (ha)" if in_hectares else "Share of the area")
    charts.legend_above(axes)
