"""The report of `folds`."""

from __future__ import annotations

from math import ceil
from typing import Any

import numpy as np

from ..sampling.fold_blocks import Ground
from ..sampling.fold_plan import FoldPlan
from ..scores.tested import TRUTHS
from .charts import GREY, PALETTE, chart
from .page import render

_DRAWN_POINTS = 4_000
_DRAWN_BLOCKS = 2_000
_LISTED_RUNS = 200
_COLOURS = (*PALETTE[:-1], "#b8a800", "#1c2329", "#8c510a", "#5e3c99")


def folds_report(plan: FoldPlan) -> str:
    names = _class_titles(plan)
    ground = plan.ground
    return render(
        "folds.html",
        plan=plan,
        options=plan.options,
        names=names,
        counts=plan.test_counts()[:_LISTED_RUNS],
        map=ground and chart(lambda figure: _map(figure, plan, ground, names), "A map of the folds", 5.6),
        drawn_points=_DRAWN_POINTS,
    )


def _class_titles(plan: FoldPlan) -> list[str]:
    if plan.options.class_field is None:
        return []
    truths = [TRUTHS.get(name) for name in plan.classes if name is not None]
    is_binary = None not in truths and len(set(truths)) == len(truths)
    return [
        "No class" if name is None else ("Absences", "Presences")[TRUTHS[name]] if is_binary else str(name)
        for name in plan.classes
    ]


def _map(figure: Any, plan: FoldPlan, ground: Ground, names: list[str]) -> None:
    from matplotlib.collections import PolyCollection

    axes, fold = figure.subplots(), plan.fold[0]
    metres = ground.drawn(ground.east, ground.north)
    unit, length = ("km", 1000) if np.abs(metres).max() > 2000 else ("m", 1)
    colours = np.array([*(_COLOURS[i % len(_COLOURS)] for i in range(plan.options.folds)), GREY])  # the last for -1
    if plan.blocks and len(plan.blocks) <= _DRAWN_BLOCKS:
        outlines = ground.drawn(*plan.blocks.outlines.transpose(2, 0, 1)) / length
        tints = colours[fold[np.unique(plan.blocks.of_unit, return_index=True)[1]]].tolist()
        axes.add_collection(PolyCollection(list(outlines), facecolors=tints, edgecolors=tints, alpha=0.18))
    shown = np.arange(0, len(fold), ceil(len(fold) / _DRAWN_POINTS))
    is_hollow = plan.kind[shown] == (names.index("Absences") if "Absences" in names else -1)
    for colour in dict.fromkeys(colours.tolist()):
        for hollow in (True, False):
            x, y = metres[shown[(colours[fold[shown]] == colour) & (is_hollow == hollow)]].T / length
            axes.plot(
                x, y, "o", color=colour, markersize=3.5, markeredgewidth=0.7, fillstyle="none" if hollow else None
            )
    keys = [(f"Fold {i + 1}", colour) for i, colour in enumerate(colours[:-1])]
    if plan.options.test_share:
        keys = [("Test", colours[0]), ("Training", GREY)]
    if len(keys) <= len(_COLOURS):
        for label, colour in keys:
            axes.plot([], [], "s", color=colour, label=label)
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1))
    axes.set_aspect("equal", "datalim")
    axes.set(xlabel=f"East of the centre ({unit})", ylabel=f"North of the centre ({unit})")
