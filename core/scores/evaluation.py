"""Scores against presences and absences: each run, the mean over runs, pooled, and out of run."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import nan
from typing import Any

import numpy as np

from ..errors import InputError
from ..estimation.estimate import Estimate
from ..labels import ByLabel
from ..progress import SILENT, Progress
from .curve import Curve, Cut, Ranking, cut_of, rank
from .rules import check_rule, choose_threshold
from .runs import Spread, once_each, repeated_units, rows_by_run, spread_of

FIGURES = ("auc", "auc_pr", *Cut._fields)
_MOST_REFITS = 50  # other runs that share points with a run, and whose thresholds are chosen again without them


@dataclass(frozen=True, eq=False)
class Performance:
    """Of one run, or of all points pooled. With one class only, every figure is NaN."""

    presences: int
    absences: int
    auc: Estimate
    auc_pr: float
    cut: Cut  # at the threshold that the rule chose
    curve: Curve

    def figure(self, name: str) -> float:
        return self.auc.estimate if name == "auc" else self.auc_pr if name == "auc_pr" else getattr(self.cut, name)


@dataclass(frozen=True, eq=False)
class Evaluation:
    rule: str
    rule_value: float | None
    runs: ByLabel[Performance]
    over_runs: dict[str, Spread]  # for each of FIGURES
    pooled: Performance
    out_of_run: Cut  # each run judged at the mean threshold of the others, which never saw its points
    has_repeats: bool

    @property
    def threshold(self) -> float:
        return self.over_runs["threshold"].mean

    @property
    def auc(self) -> float:
        return self.over_runs["auc"].mean


def evaluate_scores(
    observed: Any,
    scores: Any,
    runs: Any = None,
    *,
    weights: Any = None,
    units: Any = None,
    rule: str = "max_sss",
    rule_value: float | None = None,
    confidence: float = 95,
    progress: Progress = SILENT,
) -> Evaluation:
    """AUC, AUC-PR and a threshold from test points. `observed` is 1 or 0; `units` identifies a point across runs."""
    check_rule(rule, rule_value)
    present, scores, weights = _checked(observed, scores, weights)
    rows, codes = rows_by_run(runs, len(scores)), repeated_units(units, len(scores))

    def performance(ranking: Ranking) -> Performance:
        curve = ranking.curve
        cut = curve.at(choose_threshold(curve, rule, rule_value))
        counts = ranking.count(True), ranking.count(False)
        return Performance(*counts, ranking.auc(confidence), curve.average_precision(), cut, curve)

    rankings, results = [], ByLabel[Performance]()
    for name, its in rows.items():
        progress(0.5 * len(results) / len(rows))
        rankings.append(
            rank(present[its], scores[its], *(None if each is None else each[its] for each in (weights, codes)))
        )
        results[name] = performance(rankings[-1])
    each = list(results.values())
    pooled = each[0] if len(each) == 1 else performance(rank(present, scores, once_each(codes, weights), codes))
    over_runs = {name: spread_of(run.figure(name) for run in each) for name in FIGURES}
    own = [run.cut.threshold for run in each]
    borrowed = _others_thresholds(rankings, own, rule, rule_value, progress.part(0.5, 1))
    return Evaluation(rule, rule_value, results, over_runs, pooled, _judged_at(rankings, borrowed), codes is not None)


def _checked(observed: Any, scores: Any, weights: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
    observed, scores = np.asarray(observed), np.asarray(scores)
    scores = scores if scores.dtype.kind == "f" else scores.astype(float)
    weights = None if weights is None else np.asarray(weights, float)
    if (
        scores.ndim != 1
        or not scores.size
        or any(each.shape != scores.shape for each in (observed, weights) if each is not None)
    ):
        raise InputError("Observed values, scores and weights must be lists of one length, and not empty.")
    if observed.dtype.kind not in "biuf" or not ((observed == 0) | (observed == 1)).all():
        raise InputError("Observed values must be 1 (present) or 0 (absent).")
    if not np.isfinite(scores).all():
        raise InputError("Some scores are missing or infinite. Leave those points out.")
    if weights is not None and not (np.isfinite(weights) & (weights > 0)).all():
        raise InputError("Weights must be numbers above zero.")
    return observed.astype(bool), scores, weights


def _others_thresholds(
    rankings: Sequence[Ranking], own: Sequence[float], rule: str, value: float | None, progress: Progress
) -> list[float]:
    """For each run, the mean threshold of the other runs, chosen without any point that this run tests."""
    borrowed = []
    size = 1 + max(0 if each.units is None else each.units.max() for each in rankings)
    for i, ranking in enumerate(rankings):
        progress(i / len(rankings))
        tested = np.zeros(size, bool)
        if ranking.units is not None:
            tested[ranking.units] = True
        thresholds, refits = [], 0
        for j in (*range(i + 1, len(rankings)), *range(i)):
            other = rankings[j]
            if other.units is None or not (shared := tested[other.units]).any():
                thresholds.append(own[j])
                continue
            progress.check()
            thresholds.append(choose_threshold(other.take(~shared).curve, rule, value))
            if (refits := refits + 1) == _MOST_REFITS:
                break
        borrowed.append(spread_of(thresholds).mean)
    return borrowed


def _judged_at(rankings: Sequence[Ranking], thresholds: Sequence[float]) -> Cut:
    """The pooled outcome of judging each run at its threshold."""
    judged = [(ranking, threshold) for ranking, threshold in zip(rankings, thresholds) if threshold == threshold]
    shared = [ranking.units for ranking, _ in judged if ranking.units is not None]
    times = np.bincount(np.concatenate(shared)) if shared else None
    totals = np.zeros(4)
    for ranking, threshold in judged:
        if times is not None:
            ranking = replace(
                ranking, weights=(1.0 if ranking.weights is None else ranking.weights) / times[ranking.units]
            )
        totals += (*ranking.curve.counts_at(threshold), ranking.curve.positives, ranking.curve.negatives)
    return cut_of(nan, *totals.tolist())
