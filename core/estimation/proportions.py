"""Figures whose units each fall in one of a few outcomes, with score intervals under any design."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .design import Design, group_sums
from .estimate import Estimate, wald, z_value
from .score import score_limits

_EQUAL_WEIGHTS = 1.001  # Kish's design effect, below which weights count as equal
_PRIOR_EVENTS = 1.5  # by simulation: 1 covers too little with unequal weights, and more only widens


class Outcomes(NamedTuple):
    """What each outcome adds to the top and the bottom of a ratio."""

    y: np.ndarray
    x: np.ndarray


# hits / (hits + misses); the third outcome is outside the figure
HIT_MISS_OUTSIDE = Outcomes(np.array([1.0, 0.0, 0.0]), np.array([1.0, 1.0, 0.0]))


@dataclass(frozen=True, eq=False)
class Figures:
    estimates: list[Estimate]
    stratum_variance: np.ndarray  # (figures, strata): where the uncertainty comes from, on any scale


def estimate_outcomes(
    design: Design,
    membership: np.ndarray,
    possible: np.ndarray,
    outcomes: Outcomes = HIT_MISS_OUTSIDE,
    confidence: float = 95,
    interval: str = "score",
    at_risk: np.ndarray | None = None,
) -> Figures:
    """Estimate many ratios at once.

    `membership` (outcomes, figures, rows) is each row's share in each outcome, adding up to 1.
    `possible` (outcomes, figures, strata) says which outcomes can occur in a stratum, seen or not.
    `at_risk` (figures, rows) is each row's share that could have counted, where that is not all of it.
    """
    observed = design.by_stratum(membership * design.row_weight) / design.stratum_share
    possible = possible | (observed > 0)
    y, x = (np.einsum("o,ofr->fr", each, membership) for each in outcomes)
    bottom = design.mean(x)
    defined = bottom > 0
    estimate = design.mean(y) / np.where(defined, bottom, np.nan)
    ratio = np.nan_to_num(estimate)
    contrast = (outcomes.y[:, None] - outcomes.x[:, None] * ratio)[:, :, None]
    reach = np.where(possible, contrast, -np.inf).max(axis=0) - np.where(possible, contrast, np.inf).min(axis=0)
    # A stratum of one unit takes the largest variance that its outcomes allow.
    variance = design.variance(y - ratio[:, None] * x, lone_spread=reach**2 / 4)
    se = np.sqrt(variance.sum(axis=1)) / np.where(defined, bottom, np.nan)
    se = np.where(se < 1e-15, 0.0, se)
    if interval == "wald":
        return Figures([wald(each, its_se, confidence) for each, its_se in zip(estimate, se)], variance)

    inverse_n = np.broadcast_to((1 - design.fraction) / design.units, variance.shape)
    fractional = bool(((membership > 0) & (membership < 1)).any())
    if fractional or design.cluster is not None or _weight_effect(design).max() > _EQUAL_WEIGHTS:
        spread = (observed * (contrast - (observed * contrast).sum(axis=0)) ** 2).sum(axis=0)
        inverse_n = _inverse_effective_n(design, variance, spread, reach, confidence, at_risk)
    lower, upper = np.full((2, len(estimate)), np.nan)
    lower[defined], upper[defined], variance[defined] = score_limits(
        observed[:, defined], possible[:, defined], design.stratum_share, inverse_n[defined], *outcomes, confidence
    )
    limits = np.minimum(lower, estimate), np.maximum(upper, estimate)
    return Figures([Estimate(*row) for row in np.column_stack([estimate, se, *limits]).tolist()], variance)


def _weight_effect(design: Design) -> np.ndarray:
    """Kish's (1965) design effect of unequal weights, in each stratum."""
    return design.units * design.by_stratum(design.row_weight**2 / design.count) / design.stratum_share**2


def _inverse_effective_n(
    design: Design,
    variance: np.ndarray,
    spread: np.ndarray,
    reach: np.ndarray,
    confidence: float,
    at_risk: np.ndarray | None,
) -> np.ndarray:
    """Korn and Graubard's (1998) effective sample size, for each figure and stratum.

    A stratum with few errors says little about how they cluster. So its design effect is shrunk, as if by
    unseen errors, towards the worst case, in which errors fill whole clusters.
    """
    from scipy.special import stdtrit

    n = design.units
    worst = _worst_effect(design, np.ones(len(design.stratum)))
    if at_risk is not None:
        narrowed = _worst_effect(design, at_risk)
        worst = np.where(np.isnan(narrowed), worst, narrowed)
    prior = _PRIOR_EVENTS * reach**2 + 1e-30
    effect = (variance * (n / design.stratum_share) ** 2 + prior * worst) / (n * spread + prior)
    effect = np.where(design.draws == 1, worst, effect)
    widening = stdtrit(design.degrees_of_freedom, 0.5 + confidence / 200) / z_value(confidence)
    return np.minimum(effect / n * widening**2, 1.0)


def _worst_effect(design: Design, at_risk: np.ndarray) -> np.ndarray:
    """Each stratum's design effect if every draw is wholly right or wholly wrong; NaN where none is at risk."""
    weight, f, strata = design.row_weight * at_risk, design.fraction, len(design.strata)
    if design.cluster is None or design.cluster_fraction is None:
        squares, second_stage = design.by_stratum(weight * design.row_weight / design.count), np.zeros(strata)
    else:
        totals = group_sums(design.cluster, weight, len(design.cluster_fraction))
        squares = group_sums(design.cluster_stratum, totals**2, strata)
        second_stage = group_sums(design.cluster_stratum, 1 - design.cluster_fraction, strata) / design.draws
    with np.errstate(invalid="ignore"):
        return (1 - f) * design.units * squares / (design.stratum_share * design.by_stratum(weight)) + f * second_stage
