"""The positional accuracy report."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..estimation.position import BLUNDER_SPREADS, NSSDA_LEAST_RATIO, PositionalAccuracy
from ..sample.check_points import Pairs
from ..sample.position_tables import arrow_scale, position_cautions
from . import charts
from .page import render

_LISTED = 10
_MOST_LISTED = 200
_VECTOR_POINTS = 1_000  # more are drawn as a picture, to keep the page small


def position_report(pairs: Pairs, result: PositionalAccuracy, confidence: float) -> str:
    flagged, length = result.blunder | result.blunder_z, np.hypot(*pairs.errors[:, :2].T)
    worst = np.lexsort((-length, ~flagged))[: np.clip(flagged.sum(), _LISTED, _MOST_LISTED)]
    return render(
        "position.html",
        r=result,
        confidence=confidence,
        cautions=position_cautions(pairs, result),
        worst=[(pairs.ids[i], *pairs.errors[i], length[i], flagged[i]) for i in worst],
        scale=arrow_scale(pairs),
        least_ratio=NSSDA_LEAST_RATIO,
        blunder_spreads=BLUNDER_SPREADS,
        chart=charts.chart(lambda figure: _draw(figure, pairs, result), "The errors, and where they are", 4.4),
    )


def _draw(figure: Any, pairs: Pairs, result: PositionalAccuracy) -> None:
    target, plan = figure.subplots(1, 2)
    flagged, crowded = result.blunder | result.blunder_z, result.points > _VECTOR_POINTS
    arrows = (pairs.measured - pairs.reference) * arrow_scale(pairs)
    for rows, colour, name in ((~flagged, charts.BLUE, "Point"), (flagged, charts.RED, "Blunder")):
        if rows.any():
            look = {"color": colour, "rasterized": crowded}
            target.scatter(*pairs.errors[rows, :2].T, s=4 if crowded else 16, lw=0, alpha=0.7, label=name, **look)
            plan.quiver(
                *pairs.reference[rows].T, *arrows[rows].T, angles="xy", scale_units="xy", scale=1, width=0.005, **look
            )
    turn = np.linspace(0, 2 * np.pi, 120)
    target.plot(result.ce90 * np.cos(turn), result.ce90 * np.sin(turn), color=charts.GREY, lw=1, label="CE90")
    target.plot(result.x.bias.estimate, result.y.bias.estimate, "+", color="black", ms=10, label="Bias")
    target.set(xlabel="Error to the east (m)", ylabel="Error to the north (m)")
    target.grid()
    charts.legend_above(target, 4)
    plan.update_datalim((pairs.reference + arrows)[~flagged])
    plan.autoscale_view()
    plan.set(xlabel="x", ylabel="y")
    plan.ticklabel_format(style="plain")
    plan.locator_params(nbins=4)
    for axes in (target, plan):
        axes.set_aspect("equal", "datalim")
