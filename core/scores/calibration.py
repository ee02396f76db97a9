"""Whether higher scores mean more presences: the Boyce index, the Brier score and calibration."""

from __future__ import annotations

from math import nan
from typing import NamedTuple

import numpy as np

from ..errors import InputError
from .curve import Curve

_BOYCE_WINDOWS = 101
_BOYCE_WIDTH = 0.1  # of the scores' range
_BINS = 10


class Boyce(NamedTuple):
    correlation: float
    midpoints: np.ndarray
    ratios: np.ndarray  # share of the presences in a window over the share of the background


class Calibration(NamedTuple):
    predicted: np.ndarray  # mean probability in each bin that holds points
    observed: np.ndarray  # share of presences in it
    share: np.ndarray  # of all points


def boyce(curve: Curve) -> Boyce:
    """The continuous Boyce index (Hirzel et al. 2006), in closed windows, with repeated ratios kept."""
    if not curve.has_both_classes:
        return Boyce(nan, np.empty(0), np.empty(0))
    scores = curve.thresholds[::-1].astype(float)
    span = scores[-1] - scores[0]
    width = span * _BOYCE_WIDTH
    starts = np.linspace(scores[0], scores[-1] - width, _BOYCE_WINDOWS)
    slack = span * 1e-12  # keeps a score that lies on an edge inside
    first, past = np.searchsorted(scores, starts - slack), np.searchsorted(scores, starts + width + slack, "right")
    above = np.pad([curve.sens[::-1], 1 - curve.spec[::-1]], ((0, 0), (0, 1)))
    presences, background = above[:, first] - above[:, past]
    used = background > 0
    midpoints, ratios = starts[used] + width / 2, presences[used] / background[used]
    ranks = _average_ranks(ratios)
    correlation = np.corrcoef(ranks, np.arange(len(ranks)))[0, 1] if np.ptp(ranks) else nan
    return Boyce(float(correlation), midpoints, ratios)


def _average_ranks(values: np.ndarray) -> np.ndarray:
    tied = np.isclose(values[:, None], values, rtol=1e-9, atol=0)
    return ((values[:, None] > values) & ~tied).sum(axis=1) + tied.sum(axis=1) / 2


def probability_scale(curve: Curve, stated: float | None = None) -> float | None:
    """The score that means certainty: 1, 100 or 1000. None where the scores do not look like probabilities."""
    low, high = float(curve.thresholds[-1]), float(curve.thresholds[0])
    if stated is not None:
        if low < 0 or high > stated:
            raise InputError(
                f"SCORE_SCALE is {stated:g}, but the scores run from {low:g} to {high:g}. Correct it or leave it empty."
            )
        return stated
    fitting = (scale for least, scale in ((-1, 1), (20, 100), (200, 1000)) if low >= 0 and least < high <= scale)
    return next(fitting, None)


def brier(curve: Curve, scale: float) -> float:
    """The mean squared difference between probability and outcome (Brier 1950)."""
    if not curve.has_both_classes:
        return nan
    chance, presences, absences = _levels(curve, scale)
    return float((presences * (1 - chance) ** 2 + absences * chance**2).sum() / (curve.positives + curve.negatives))


def calibration(curve: Curve, scale: float) -> Calibration:
    chance, presences, absences = _levels(curve, scale)
    bins = np.minimum((chance * _BINS + 1e-6).astype(int), _BINS - 1)
    weight, predicted, observed = (
        np.bincount(bins, each) for each in (presences + absences, chance * (presences + absences), presences)
    )
    used = weight > 0
    return Calibration(predicted[used] / weight[used], observed[used] / weight[used], weight[used] / weight.sum())


def _levels(curve: Curve, scale: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    return curve.thresholds.astype(float) / scale, np.diff(curve.tp, prepend=0), np.diff(curve.fp, prepend=0)
