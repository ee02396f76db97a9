"""Everything that the threshold report and tables show."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from ..errors import InputError, listed
from ..labels import ByLabel, Label
from ..progress import SILENT, Progress
from .calibration import Boyce, Calibration, boyce, brier, calibration, probability_scale
from .curve import Curve, Cut
from .evaluation import Evaluation, Performance, evaluate_scores
from .names import RULES
from .points import ScoredPoints
from .rules import VALUE_MEANINGS, choose_threshold
from .runs import Spread, check_one_scale, spread_of

FEW_POINTS = 10


@dataclass(frozen=True, eq=False)
class Findings:
    points: ScoredPoints
    result: Evaluation
    confidence: float
    is_background: bool
    is_leave_one_out: bool
    at_mean: Cut  # all points pooled, at the mean threshold
    rules: dict[str, dict[str, Spread]]  # each rule's threshold and rates, over the runs
    fit_name: str | None  # "boyce" or "brier"
    fit: ByLabel[float]  # that figure for each run
    fit_spread: Spread
    pooled_fit: float
    boyce: Boyce | None
    calibration: Calibration | None
    scale: float | None
    notes: dict[Label, str]  # what is wrong with a run
    cautions: list[str]


def judge_points(
    points: ScoredPoints,
    rule: str = "max_sss",
    rule_value: float | None = None,
    is_background: bool = False,
    scale: float | None = None,
    confidence: float = 95,
    progress: Progress = SILENT,
) -> Findings:
    tested = points.tested
    is_pooled = tested.is_leave_one_out
    result = evaluate_scores(
        points.present,
        points.scores,
        None if is_pooled or (tested.run_field is None and len(tested.runs) == 1) else tested.run_labels(),
        weights=points.weights,
        units=None if is_pooled else tested.units(points.present),
        rule=rule,
        rule_value=rule_value,
        confidence=confidence,
        progress=progress.part(0, 0.6),
    )
    curves = {run: each.curve for run, each in result.runs.items()}
    _check_usable(result, tested.table.name)
    check_one_scale({f"run {run}": float(curve.thresholds[0]) for run, curve in curves.items()})
    rules: dict[str, dict[str, Spread]] = {}
    for name in (each for each in RULES if each == rule or each not in VALUE_MEANINGS):
        progress(0.6 + 0.4 * len(rules) / len(RULES))
        cuts = [curve.at(choose_threshold(curve, name, rule_value)) for curve in curves.values()]
        rules[name] = dict(zip(Cut._fields, map(spread_of, zip(*cuts))))
    pooled = result.pooled.curve
    scale = None if is_background else probability_scale(pooled, scale)

    def fit_of(curve: Curve) -> float:
        return boyce(curve).correlation if is_background else brier(curve, scale) if scale else np.nan

    fit = ByLabel({run: fit_of(curve) for run, curve in curves.items()})
    absences = "background points" if is_background else "absences"
    runs = [1] if is_pooled else tested.runs
    notes = {run: note for run in runs if (note := _note(result.runs.get(run), absences))}
    return Findings(
        points=points,
        result=result,
        confidence=confidence,
        is_background=is_background,
        is_leave_one_out=is_pooled,
        at_mean=pooled.at(result.threshold),
        rules=rules,
        fit_name="boyce" if is_background else "brier" if scale else None,
        fit=fit,
        fit_spread=spread_of(fit.values()),
        pooled_fit=fit_of(pooled),
        boyce=boyce(pooled) if is_background else None,
        calibration=calibration(pooled, scale) if scale else None,
        scale=scale,
        notes=notes,
        cautions=[*tested.cautions, *_cautions(result, notes)],
    )


def _check_usable(result: Evaluation, name: str) -> None:
    if result.over_runs["auc"].runs == 0:
        pooled = result.pooled
        remedy = (
            "Check RUN_FIELD."
            if pooled.curve.has_both_classes
            else "Add absences or background points, or check OBSERVED_FIELD."
        )
        raise InputError(
            f"No run of {name} has both classes among its test points, so AUC and thresholds are undefined. "
            f"In all there are {pooled.presences:,} presences and {pooled.absences:,} absences. {remedy}"
        )
    if result.over_runs["threshold"].runs == 0:
        raise InputError(f"No score reaches a specificity of {result.rule_value:g}. Lower RULE_VALUE.")


def _note(run: Performance | None, absences: str) -> str | None:
    if run is None:
        return "no test point has a score: undefined, and left out of the mean"
    if not run.curve.has_both_classes:
        return f"one class only (no {absences if run.presences else 'presences'}): undefined, and left out of the mean"
    if run.cut.threshold != run.cut.threshold:
        return "no score reaches the required specificity: its threshold is undefined, and left out of the mean"
    found = [
        f"too few {name} (under {FEW_POINTS}) for steady figures"
        for name, count in (("presences", run.presences), (absences, run.absences))
        if count < FEW_POINTS
    ]
    if len(run.curve.thresholds) == 1:
        found.append("all scores are equal, so no threshold separates the classes")
    elif run.auc.estimate < 0.5:
        found.append("AUC is below 0.5, so presences score lower; check that high scores mean present")
    return "; ".join(found) or None


def _cautions(result: Evaluation, notes: Mapping[Label, str]) -> Iterator[str]:
    for note in dict.fromkeys(notes.values()):
        runs = [run for run, its in notes.items() if its == note]
        yield f"Run{'s' if len(runs) > 1 else ''} {listed(runs, 20)}: {note}."
    if result.rule_value is not None and result.rule not in VALUE_MEANINGS:
        yield f"RULE_VALUE is not used by the rule '{result.rule}'."
    scores = result.pooled.curve.thresholds
    if result.rule == "fixed" and not scores[-1] <= scores.dtype.type(result.threshold) <= scores[0]:
        yield f"The threshold lies outside the scores, which run from {scores[-1]:g} to {scores[0]:g}."
