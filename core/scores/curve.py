"""Weighted counts at every distinct score, from one sort. All curves and rules read these."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from math import nan, sqrt
from typing import Any, NamedTuple

import numpy as np

from ..estimation.estimate import Estimate, z_value


class Cut(NamedTuple):
    """What happens at one threshold. What is undefined is NaN."""

    threshold: float = nan
    sens: float = nan
    spec: float = nan
    precision: float = nan
    tss: float = nan


@dataclass(frozen=True, eq=False)
class Curve:
    """Present means score ≥ threshold."""

    thresholds: np.ndarray  # the distinct scores, highest first, in the scores' own type
    tp: np.ndarray  # weight of the presences at or above each
    fp: np.ndarray  # likewise of the absences

    @property
    def positives(self) -> float:
        return float(self.tp[-1]) if len(self.tp) else 0.0

    @property
    def negatives(self) -> float:
        return float(self.fp[-1]) if len(self.fp) else 0.0

    @property
    def has_both_classes(self) -> bool:
        return self.positives > 0 and self.negatives > 0

    @cached_property
    def sens(self) -> np.ndarray:
        return self.tp / (self.positives or nan)

    @cached_property
    def spec(self) -> np.ndarray:
        return (self.negatives - self.fp) / (self.negatives or nan)

    @cached_property
    def precision(self) -> np.ndarray:
        return self.tp / (self.tp + self.fp)

    def average_precision(self) -> float:
        """The step sum, since straight lines between points of this curve flatter it (Davis and Goadrich 2006)."""
        return float((np.diff(self.sens, prepend=0) * self.precision).sum()) if self.has_both_classes else nan

    def counts_at(self, threshold: float) -> tuple[float, float]:
        """True and false positives."""
        rising = self.thresholds[::-1]
        reached = len(rising) - int(np.searchsorted(rising, at_precision(threshold, rising.dtype)))
        return (float(self.tp[reached - 1]), float(self.fp[reached - 1])) if reached else (0.0, 0.0)

    def at(self, threshold: float) -> Cut:
        if threshold != threshold:
            return Cut()
        return cut_of(threshold, *self.counts_at(threshold), self.positives, self.negatives)


def cut_of(threshold: float, tp: float, fp: float, positives: float, negatives: float) -> Cut:
    sens, spec = tp / (positives or nan), (negatives - fp) / (negatives or nan)
    return Cut(float(threshold), sens, spec, tp / (tp + fp or nan), sens + spec - 1)


def at_precision(threshold: float, dtype: np.dtype) -> Any:
    """The threshold to compare values of this type with: a Float32 0.7 is a little less than the number 0.7."""
    with np.errstate(over="ignore"):
        return (dtype.type if dtype.kind == "f" else np.float64)(threshold)


@dataclass(frozen=True, eq=False)
class Ranking:
    """Test points sorted from the highest score down. Weights are above zero."""

    present: np.ndarray
    scores: np.ndarray
    weights: np.ndarray | None
    units: np.ndarray | None  # the same code for rows that test the same point

    def take(self, rows: np.ndarray) -> Ranking:
        weights, units = (None if each is None else each[rows] for each in (self.weights, self.units))
        return Ranking(self.present[rows], self.scores[rows], weights, units)

    @cached_property
    def _ends(self) -> np.ndarray:
        """The last row of each distinct score."""
        return np.flatnonzero(np.append(self.scores[1:] != self.scores[:-1], True)[: len(self.scores)])

    @cached_property
    def curve(self) -> Curve:
        if self.weights is None:
            tp = np.cumsum(self.present, dtype=float)[self._ends]
            fp = self._ends + 1 - tp
        else:
            tp, fp = (np.cumsum(self.weights * side)[self._ends] for side in (self.present, ~self.present))
        return Curve(self.scores[self._ends], tp, fp)

    def count(self, present: bool) -> int:
        """How many distinct points are presences, or absences."""
        rows = self.present == present
        return int(np.count_nonzero(rows if self.units is None else np.bincount(self.units[rows])))

    def auc(self, confidence: float = 95) -> Estimate:
        """With the variance of DeLong, DeLong and Clarke-Pearson (1988), and ties counted as a half.

        Each point's influence is weighted, and summed over its rows before squaring (Obuchowski 1997).
        """
        curve = self.curve
        if not curve.has_both_classes:
            return Estimate()
        levels = np.repeat(np.arange(len(self._ends)), np.diff(self._ends, prepend=-1))
        auc = variance = 0.0
        for present, others in ((True, curve.spec), (False, curve.sens)):
            rows = np.flatnonzero(self.present == present)
            level = levels[rows]
            beaten = (others[level] + np.where(level > 0, others[level - 1], present)) / 2
            weights = 1.0 if self.weights is None else self.weights[rows]
            total = curve.positives if present else curve.negatives
            auc = float((weights * beaten).sum() / total)
            influence = weights * (beaten - auc) / total
            if self.units is not None:
                influence = np.bincount(self.units[rows], influence)
            count = self.count(present)
            variance += float((influence**2).sum()) * count / (count - 1 or nan)
        se = sqrt(variance)
        limits = np.clip(auc + np.array([-1, 1]) * z_value(confidence) * se, 0, 1)
        return Estimate(auc, se, *limits.tolist())


def rank(
    present: np.ndarray, scores: np.ndarray, weights: np.ndarray | None = None, units: np.ndarray | None = None
) -> Ranking:
    return Ranking(present, scores, weights, units).take(np.argsort(scores)[::-1])
