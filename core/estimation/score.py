"""The skewness-corrected score interval for a ratio in a stratified sample.

Gart and Nam (1988) give the interval for two binomials. Here each stratum is a multinomial of a few
outcomes, and a ratio R is kept while the hypothesis Σ w (y − R x) = 0 is. docs/methods.md has the steps.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .estimate import z_value
from .roots import rising_roots

_TOLERANCE = 1e-7
_MAX_STEPS = 60
_Z_95 = z_value(95)


class Limits(NamedTuple):
    lower: np.ndarray
    upper: np.ndarray
    upper_variance: np.ndarray  # (figures, strata): each stratum's part of the variance at the upper limit


def score_limits(
    observed: np.ndarray,
    possible: np.ndarray,
    size: np.ndarray,
    inverse_n: np.ndarray,
    y: np.ndarray,
    x: np.ndarray,
    confidence: float,
) -> Limits:
    """Limits for many figures at once. Each must have Σ w x > 0.

    `observed` and `possible` are (outcomes, figures, strata): each outcome's share of a stratum's
    sample, and whether it can occur there. `size` and `inverse_n` broadcast to (figures, strata): the
    stratum's share of the population, and 1 / its effective sample size. An outcome adds `y` to the
    ratio's top and `x` to its bottom.
    """
    figures = observed.shape[1]
    p, can = (np.concatenate([each, each], axis=1) for each in (observed, possible | (observed > 0)))
    size, inverse_n = (np.tile(np.broadcast_to(each, observed.shape[1:]), (2, 1)) for each in (size, inverse_n))
    # An upper limit is the lower limit of the ratio with its sign changed.
    sign = np.repeat([1.0, -1.0], figures)
    top, bottom = y[:, None] * sign, x[:, None] * np.ones(2 * figures)
    limit, variance = _lower_limits(p, can, size, inverse_n, top, bottom, z_value(confidence))
    return Limits(limit[:figures], 0.0 - limit[figures:], variance[figures:])


def _lower_limits(
    p: np.ndarray, can: np.ndarray, size: np.ndarray, inverse_n: np.ndarray, y: np.ndarray, x: np.ndarray, z: float
) -> tuple[np.ndarray, np.ndarray]:
    """Dinkelbach's iteration inside a bracket: tilt against y − R x as far as the test allows, then update R."""
    estimate = _ratio(p, size, y, x)
    ratio, kept = estimate.copy(), estimate.copy()
    rejected = np.where(x > 0, y / np.where(x > 0, x, 1), np.inf).min(axis=0)
    variance = np.zeros(size.shape)
    tilt, step = np.zeros(len(ratio)), np.full(len(ratio), 0.4)
    last_ratio, last_move = np.full((2, len(ratio)), np.nan)
    is_linear = (np.ptp(np.where(can.any(axis=2), x, x.max(axis=0)), axis=0)) == 0
    active = np.flatnonzero(estimate > rejected)
    for iteration in range(_MAX_STEPS):
        if active.size == 0:
            break
        now = ratio[active]
        contrast = y[:, active] - now * x[:, active]
        test = _TiltedTest(p[:, active], can[:, active], size[active], inverse_n[active], contrast, z)
        found = rising_roots(test, tilt[active] if iteration else test.first_guess(), step[active], _TOLERANCE)
        step[active] = np.clip(np.abs(found - tilt[active]) / 2, 1e-3, 0.2) if iteration else 0.2
        tilt[active], variance[active] = found, test.variance
        move = _ratio(test.shares, size[active], y[:, active], x[:, active]) - now
        kept[active] = np.where(move <= 0, now, kept[active])
        rejected[active] = np.where(move > 0, now, rejected[active])
        with np.errstate(divide="ignore", invalid="ignore"):
            secant = now - move * (now - last_ratio[active]) / (move - last_move[active])
        last_ratio[active], last_move[active] = now, move
        low, high = rejected[active], kept[active]
        close = 10 * _TOLERANCE * (estimate[active] - now) + 1e-14
        done = is_linear[active] | (np.abs(move) <= close) | (high - low <= close)
        proposal = np.where(~done & (secant > low) & (secant < high), secant, now + move)
        ratio[active] = np.where(done | ((proposal > low) & (proposal < high)), proposal, (low + high) / 2)
        ratio[active] = ratio[active].clip(low, high)
        active = active[~done]
    return ratio, variance


def _ratio(shares: np.ndarray, size: np.ndarray, y: np.ndarray, x: np.ndarray) -> np.ndarray:
    totals = (shares * size).sum(axis=2)
    return (totals * y).sum(axis=0) / (totals * x).sum(axis=0)


class _TiltedTest:
    """The score test of a linear contrast, as a function of ln λ that is above 0 where the test rejects.

    The multiplier λ tilts the sample's shares to the most likely ones under a lower value of the contrast.
    """

    def __init__(
        self, p: np.ndarray, can: np.ndarray, size: np.ndarray, inverse_n: np.ndarray, contrast: np.ndarray, z: float
    ) -> None:
        self.p, self.size, self.z = p, size, z
        self.pull = size * inverse_n
        values = np.where(can, contrast[:, :, None], np.inf)
        self.excess = np.where(can, values - values.min(axis=0), 0.0)  # over the lowest possible outcome
        self.unseen = (p == 0).astype(float)
        self.seen_excess = self.excess * (p > 0) * self.pull
        # Mass that the seen outcomes give up goes to the lowest outcome, if that was not seen.
        self.lowest = np.arange(len(p))[:, None, None] == values.argmin(axis=0)
        self.can_move = self.seen_excess.any(axis=(0, 2))
        self.shares, self.variance = p, np.zeros(size.shape)

    def first_guess(self) -> np.ndarray:
        mean = (self.p * self.excess).sum(axis=0)
        spread = (self.p * (self.excess - mean) ** 2).sum(axis=0) + mean**2 * self.pull / self.size
        return np.log(self.z) - np.log((self.size * self.pull * spread).sum(axis=1) + ~self.can_move) / 2

    def __call__(self, log_multiplier: np.ndarray) -> np.ndarray:
        multiplier = np.exp(np.minimum(log_multiplier, 45))
        self.shares = q = self._most_likely(self.seen_excess * multiplier[:, None])
        centred = self.excess - (q * self.excess).sum(axis=0)
        squares = q * centred * centred
        scale = self.size * self.pull
        self.variance = scale * squares.sum(axis=0)
        variance = self.variance.sum(axis=1) + 1e-100
        third_moment = (scale * self.pull * (squares * centred).sum(axis=0)).sum(axis=1)
        sd = np.sqrt(variance)
        critical = np.maximum(self.z + (self.z**2 - 1) / 6 * third_moment / (variance * sd), self.z / _Z_95)
        statistic = multiplier * sd  # equal to (estimate − hypothesis) / sd
        return (statistic - critical) / (statistic + critical) * self.can_move

    def _most_likely(self, cost: np.ndarray) -> np.ndarray:
        """The shares q that maximise Σ p ln q − Σ q cost: q = p / (μ + cost), with μ by Newton's method."""
        mu = np.maximum((self.p - cost).max(axis=0), 0.0)
        cost = cost + self.unseen  # any positive number will do where p is 0
        for _ in range(_MAX_STEPS):
            inverse = 1 / (mu + cost)
            q = self.p * inverse
            total = q.sum(axis=0)
            if total.max() < 1 + 1e-11:
                break
            mu += total * np.maximum(total - 1, 0) / (q * inverse).sum(axis=0)
        return q + self.lowest * np.maximum(1 - total, 0)
