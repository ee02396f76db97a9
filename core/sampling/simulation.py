"""Many samples at once, estimated as `assess` would, and how they do against the truth."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..estimation.estimate import Estimate, wald, z_value
from ..estimation.proportions import HIT_MISS_OUTSIDE
from ..estimation.score import score_limits
from ..progress import SILENT, Progress
from ..sample.plan import stands_alone
from .expectations import Quantity, proportion

_CELLS_AT_ONCE = 4000  # repeats × strata
_FORECAST_CELLS = 40_000
_MAX_URN = 10**9  # numpy's limit for draws without replacement


class Population(NamedTuple):
    """Strata whose truth is known."""

    hectares: np.ndarray
    units: np.ndarray
    rate: np.ndarray  # the share of each that is really the target

    @property
    def share(self) -> np.ndarray:
        return self.hectares / self.hectares.sum()

    @property
    def target(self) -> Quantity:
        return proportion(self.share, self.rate)

    def hits(self, n: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """How many of `n` (repeats, strata) units, drawn without replacement, are really the target."""
        urn = np.minimum(self.units, _MAX_URN - 1).astype(np.int64)
        good = np.rint(self.rate * urn).astype(np.int64)
        return rng.hypergeometric(good, urn - good, np.minimum(n, urn))


class Repeats(NamedTuple):
    """The target's share of the map, as each repeat estimates it."""

    estimate: np.ndarray
    se: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    labels: np.ndarray  # units in the sample


@dataclass(frozen=True)
class Performance:
    """Bias, margin and width are percentages of the true area."""

    bias: Estimate  # with the simulation's own uncertainty
    margin: float  # z × the real spread of the estimates
    width: float  # of the interval, on average
    coverage: Estimate
    labels: float


def stratified_repeats(
    population: Population, n: np.ndarray, rates: np.ndarray, confidence: float = 95, progress: Progress = SILENT
) -> Repeats:
    """From each repeat's units `n` and share of hits `rates` (repeats, strata), none of them without units."""
    return _estimated(population.share, population.units, n, rates, confidence, progress)


def post_stratified_repeats(
    population: Population,
    n: np.ndarray,
    weight: np.ndarray,
    hit_weight: np.ndarray,
    confidence: float = 95,
    progress: Progress = SILENT,
) -> Repeats:
    """As in `assess`, classes too small to be post-strata join the largest one."""
    n, weight, hit_weight = (each[n.any(axis=1)] for each in (n, weight, hit_weight))
    is_largest = np.arange(n.shape[1]) == (population.share * (n > 0)).argmax(axis=1)[:, None]
    kept = stands_alone(population.share, n)
    share, units, n, weight, hit_weight = (
        sizes * kept + is_largest * (sizes * ~kept).sum(axis=1, keepdims=True)
        for sizes in (population.share, population.units, n, weight, hit_weight)
    )
    return _estimated(share, units, n, hit_weight / np.where(n > 0, weight, 1), confidence, progress)


def performance(repeats: Repeats, truth: float, confidence: float, se: float | None = None) -> Performance:
    """`se` is the design's exact standard error, where that is known."""
    errors, count = 100 * (repeats.estimate / truth - 1), len(repeats.estimate)
    spread = float(np.sqrt(np.mean(errors**2))) if se is None else 100 * se / truth
    covered = float(np.mean((repeats.lower <= truth * (1 + 1e-9)) & (truth * (1 - 1e-9) <= repeats.upper)))
    return Performance(
        wald(errors.mean(), spread / count**0.5, confidence),
        z_value(confidence) * spread if spread > 1e-9 else 0.0,
        float(100 * np.mean(repeats.upper - repeats.lower) / truth),
        Estimate(covered, (covered * (1 - covered) / count) ** 0.5),
        float(repeats.labels.mean()),
    )


def mean_margin(
    population: Population, n: np.ndarray, labelled: np.ndarray | int, hits: np.ndarray | int, confidence: float
) -> float:
    """The margin that samples of `n` report on average, when `labelled` of their units are known to hold `hits`."""
    repeats = int(np.clip(_FORECAST_CELLS // len(n), 50, 20_000))
    more = np.random.default_rng(0).binomial((n - labelled).astype(np.int64), population.rate, (repeats, len(n)))
    estimate, se, _ = _moments(population.share, population.units, n, (hits + more) / n)
    return float(100 * z_value(confidence) * np.mean(se / np.where(estimate > 0, estimate, np.inf)))


def _moments(share: np.ndarray, units: np.ndarray, n: np.ndarray, rates: np.ndarray) -> tuple[np.ndarray, ...]:
    """Estimates, their standard errors, and 1 / n with the finite population correction."""
    inverse_n = np.where(n > 0, 1 / np.maximum(n, 1) - 1 / np.maximum(units, 1), 0).clip(0)
    spread = np.where(n > 1, rates * (1 - rates) * n / np.maximum(n - 1, 1), 0.25)
    return (share * rates).sum(axis=1), np.sqrt((share**2 * spread * inverse_n).sum(axis=1)), inverse_n


def _estimated(
    share: np.ndarray, units: np.ndarray, n: np.ndarray, rates: np.ndarray, confidence: float, progress: Progress
) -> Repeats:
    share = np.broadcast_to(share, n.shape)
    estimate, se, inverse_n = _moments(share, units, n, rates)
    lower, upper = np.empty((2, len(n)))
    step = max(_CELLS_AT_ONCE // n.shape[1], 1)
    for start in range(0, len(n), step):
        progress(start / len(n))
        part = slice(start, start + step)
        observed = np.array([rates[part], 1 - rates[part], 0 * rates[part]])
        possible = np.broadcast_to(HIT_MISS_OUTSIDE.x[:, None, None] > 0, observed.shape)
        sizes = np.maximum(share[part], 1e-30)
        limits = score_limits(observed, possible, sizes, inverse_n[part], *HIT_MISS_OUTSIDE, confidence)
        lower[part], upper[part] = limits.lower, limits.upper
    return Repeats(estimate, se, np.minimum(lower, estimate), np.maximum(upper, estimate), n.sum(axis=1))
