"""The report of `threshold`."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..scores.curve import Curve
from ..scores.findings import Findings
from ..scores.names import RULES
from .charts import BLUE, GREY, ORANGE, PALETTE, RED, SKY, chart, legend_above, name_rows, rows_height
from .page import render

_DRAWN_POINTS = 600  # of one curve
_DRAWN_RUNS = 100
_LISTED_POINTS = 500
_NAMED_RUNS = len(PALETTE)


def threshold_report(findings: Findings) -> str:
    f, result = findings, findings.result
    several = len(result.runs) > 1
    charts = {
        "curves": chart(lambda figure: _curves(figure, f), "ROC and precision-recall curves", 4.2),
        "rates": chart(lambda figure: _rates(figure, f), "Sensitivity and specificity against the threshold"),
        "rules": chart(lambda figure: _rules(figure, f), "The threshold of each rule", rows_height(len(f.rules), 0.24)),
    }
    if f.fit_name:
        charts["fit"] = chart(lambda figure: _fit(figure, f), "Scores against how often presences occur", 3.4, 5.5)
    return render(
        "threshold.html",
        f=f,
        result=result,
        points=f.points,
        several=several,
        charts=charts,
        rule_names=RULES,
        drawn_runs=_DRAWN_RUNS,
        listed_points=_LISTED_POINTS,
    )


def _drawn(curve: Curve) -> np.ndarray:
    """Points of a long curve, evenly spaced along both its rates and its scores."""
    if len(curve.tp) <= _DRAWN_POINTS:
        return np.arange(len(curve.tp))
    scores = curve.thresholds.astype(float)
    along = curve.sens - curve.spec - scores / np.ptp(scores)
    return np.unique(np.searchsorted(along[:-1], np.linspace(along[0], along[-1], _DRAWN_POINTS)))


def _usable(f: Findings) -> list[tuple[Any, Any]]:
    return [(name, run) for name, run in f.result.runs.items() if run.curve.has_both_classes][:_DRAWN_RUNS]


def _curves(figure: Any, f: Findings) -> None:
    roc, recall = figure.subplots(1, 2)
    runs, pooled = _usable(f), f.result.pooled
    lines: list[tuple[Any, str | None, str, float]] = [(pooled, None, BLUE, 1.8)]
    if len(f.result.runs) > 1:
        named = len(runs) <= _NAMED_RUNS
        lines = [
            (run, f"Run {name}"[:24] if named else None if i else "Each run", PALETTE[i] if named else SKY, 1.0)
            for i, (name, run) in enumerate(runs)
        ] + [(pooled, "Pooled", "#1c2329", 1.8)]
    for run, label, colour, width in lines:
        curve, at = run.curve, _drawn(run.curve)
        sens, precision = np.append(0, curve.sens[at]), curve.precision[np.append(0, at)]
        roc.plot(np.append(0, 1 - curve.spec[at]), sens, color=colour, linewidth=width, label=label)
        recall.step(sens, precision, color=colour, linewidth=width)
        roc.plot(1 - run.cut.spec, run.cut.sens, "o", color=colour, markersize=4)
        recall.plot(run.cut.sens, run.cut.precision, "o", color=colour, markersize=4)
    roc.plot([0, 1], [0, 1], ":", color=GREY, label="No skill")
    recall.axhline(pooled.curve.precision[-1], linestyle=":", color=GREY)
    limits = {"xlim": (-0.02, 1.02), "ylim": (-0.02, 1.02)}
    roc.set(title="ROC", xlabel="1 − specificity", ylabel="Sensitivity", **limits)
    recall.set(title="Precision-recall", xlabel="Recall (sensitivity)", ylabel="Precision", **limits)
    roc.legend(loc="lower right", fontsize=8.5)


def _rates(figure: Any, f: Findings) -> None:
    axes = figure.subplots()
    runs = [run for _, run in _usable(f)] if len(f.result.runs) > 1 else []
    for run in (*runs, f.result.pooled):
        curve, at, is_pooled = run.curve, _drawn(run.curve), run is f.result.pooled
        for rate, name, colour in ((curve.sens, "Sensitivity", BLUE), (curve.spec, "Specificity", ORANGE)):
            style = {"label": name, "linewidth": 2} if is_pooled else {"alpha": 0.3, "linewidth": 0.8}
            axes.step(curve.thresholds[at], rate[at], where="post", color=colour, **style)
    axes.axvline(f.result.threshold, color=RED, label="Mean threshold" if runs else "Threshold")
    if runs:
        own = [run.cut.threshold for run in runs]
        axes.plot(own, np.zeros(len(own)), "^", color=RED, alpha=0.6, label="Each run's threshold")
    axes.set(xlabel="Threshold", ylim=(-0.03, 1.03))
    axes.grid(axis="y")
    legend_above(axes, 4)


def _rules(figure: Any, f: Findings) -> None:
    axes = figure.subplots()
    for row, (rule, figures) in enumerate(f.rules.items()):
        spread, colour = figures["threshold"], RED if rule == f.result.rule else BLUE
        axes.plot([spread.mean - spread.sd, spread.mean + spread.sd], [row, row], color=colour, linewidth=1.6)
        axes.plot(spread.mean, row, "o", color=colour, markersize=5)
    name_rows(axes, list(f.rules))
    axes.set_xlabel("Threshold")


def _fit(figure: Any, f: Findings) -> None:
    axes = figure.subplots()
    if f.boyce:
        axes.axhline(1, linestyle=":", color=GREY)
        axes.plot(f.boyce.midpoints, f.boyce.ratios, color=BLUE)
        axes.set(xlabel="Score", ylabel="Presences: predicted over expected")
    elif f.calibration:
        axes.plot([0, 1], [0, 1], ":", color=GREY)
        axes.plot(f.calibration.predicted, f.calibration.observed, color=BLUE, linewidth=1)
        axes.scatter(f.calibration.predicted, f.calibration.observed, 8 + 300 * f.calibration.share, BLUE)
        axes.set(xlabel="Predicted probability", ylabel="Observed share of presences")
