"""What a planner expects of each stratum: a generic prior, corrected by any pilot.

docs/choosing-a-design.md gives the formulas, and benchmarks/efficiency.py measures them.
"""

from __future__ import annotations

from dataclasses import dataclass
from math import nan
from typing import NamedTuple

import numpy as np

from ..labels import Label
from .makeup import Makeup
from .pilot import Pilot

DEFAULT_ACCURACY = 0.85
BOUNDARY_SHARE = 0.75  # of a class's errors, that lie in its edge or its buffer
_PILOT_TAIL = 0.05
_PRIOR_VALUES = 2.0


class Strength(NamedTuple):
    """How many errors seen the prior counts as, at each step of learning from a pilot."""

    level: float
    group: float
    stratum: float


# A plan that followed each chance error of the pilot would bias the final estimate. A forecast alone cannot.
FIRM, LIGHT = Strength(3, 4, 12), Strength(1, 0.5, 1)


@dataclass(frozen=True, eq=False)
class Quantity:
    """A mean over the map: a class's share, overall accuracy, or the mean of a value."""

    mean: float  # NaN if unknown
    sd: np.ndarray  # of one unit, in each stratum

    def se(self, share: np.ndarray, n: np.ndarray, units: np.ndarray | None) -> float:
        """The standard error of the stratified mean (Cochran 1977, theorem 5.3)."""
        return float(np.sqrt(np.sum((share * self.sd) ** 2 * (1 / n - (0 if units is None else 1 / units)))))


def overall_accuracy(share: np.ndarray, accuracy: np.ndarray | None, pilot: Pilot | None) -> Quantity:
    errors = 1 - _in_each(share, accuracy)
    if pilot is not None and (wrong := pilot.disagreement()) is not None:
        errors = _learned(errors, pilot.count(wrong), pilot.labelled, np.zeros(len(share), int), FIRM)
    return proportion(share, 1 - errors)


def class_share(
    label: Label, share: np.ndarray, makeup: Makeup, accuracy: np.ndarray | None, pilot: Pilot | None
) -> Quantity:
    return proportion(share, class_rates(label, share, makeup, accuracy, pilot, FIRM))


def class_rates(
    label: Label,
    share: np.ndarray,
    makeup: Makeup,
    accuracy: np.ndarray | None,
    pilot: Pilot | None,
    strength: Strength,
) -> np.ndarray:
    """The share of each stratum that is really the class.

    `accuracy` is the user's accuracy expected: one value, one for each stratum, or None for the default.
    """
    mapped = makeup.shows(label)
    errors = _prior_errors(share, mapped, makeup.zones, accuracy)
    if pilot is not None:
        hits = pilot.hits(label)
        near = np.zeros(len(share), int) if makeup.zones is None else np.isin(makeup.zones, (1, 2)).astype(int)
        errors = _learned(errors, np.where(mapped, pilot.labelled - hits, hits), pilot.labelled, near, strength)
    return np.where(mapped, 1 - errors, errors)


def mean_value(share: np.ndarray, sd: np.ndarray | None, pilot: Pilot | None) -> Quantity:
    """With a pilot, each stratum's log variance is shrunk towards `sd`, or else towards that of all strata."""
    if pilot is None:
        assert sd is not None
        return Quantity(nan, sd * np.ones(len(share)))
    means, variance = pilot.moments()
    freedom = np.maximum(pilot.labelled - 1, 0)
    pooled = variance @ freedom / freedom.sum()
    logs = np.log(np.where(variance > 0, variance, pooled / (freedom + 1)))  # equal values prove no lack of spread
    prior = logs @ freedom / freedom.sum() if sd is None else 2 * np.log(np.maximum(sd, 1e-3 * pooled**0.5))
    mean = np.average(means, weights=share * (pilot.labelled > 0))
    return Quantity(float(mean), np.exp((freedom * logs + _PRIOR_VALUES * prior) / (freedom + _PRIOR_VALUES) / 2))


def _in_each(share: np.ndarray, accuracy: np.ndarray | None) -> np.ndarray:
    return np.ones(len(share)) * (DEFAULT_ACCURACY if accuracy is None else accuracy)


def proportion(share: np.ndarray, rate: np.ndarray) -> Quantity:
    return Quantity(float(share @ rate), np.sqrt(rate * (1 - rate)))


def _prior_errors(
    share: np.ndarray, mapped: np.ndarray, zones: np.ndarray | None, accuracy: np.ndarray | None
) -> np.ndarray:
    """The rate of commission in the class's own strata, and of omission in the others. The two areas are equal."""
    rates = 1 - _in_each(share, accuracy)
    if zones is not None and accuracy is not None and len(accuracy) > 1:
        return rates
    commission, room = share[mapped] @ rates[mapped], share[~mapped] @ rates[~mapped]
    omission = min(commission, room)
    if accuracy is None and room > 0:  # a class that fills most of the map has little to be confused with
        rates[mapped] *= omission / commission
    if room > 0:
        rates[~mapped] *= omission / room
    if zones is not None:
        for near, far in ((zones == 1, zones == 0), (zones == 2, zones == 3)):
            if near.any() and far.any():
                even, area = rates[near][0], share[near | far].sum()
                rates[near] = np.clip(BOUNDARY_SHARE * even * area / share[near].sum(), even, max(even, 0.5))
                rates[far] = (even * area - share[near] @ rates[near]) / share[far].sum()
    return rates


def _learned(prior: np.ndarray, errors: np.ndarray, n: np.ndarray, group: np.ndarray, strength: Strength) -> np.ndarray:
    """Error rates after a pilot.

    All its units set the level of the prior, those of each `group` of strata correct that, and a stratum's own
    correct it again. However sure the prior was, no rate leaves the stratum's exact limits, widened by one unit.
    """
    from scipy.special import betaincinv

    rates = np.maximum(prior, 1e-9)
    for members, prior_errors in zip((0 * group, group, np.arange(len(n))), strength):
        seen, expected = np.bincount(members, errors), np.bincount(members, n * rates)
        rates = np.minimum(rates * ((seen + prior_errors) / (expected + prior_errors))[members], 0.95)
    wrong, right = (
        np.where(count > 1, betaincinv(np.maximum(count - 1, 1), n - count + 2, _PILOT_TAIL), 0)
        for count in (errors, n - errors)
    )
    return np.clip(rates, wrong, 1 - right)
