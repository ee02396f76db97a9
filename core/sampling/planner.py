"""Finds a sample's size and its split among strata, and the precision to expect of it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from math import ceil

import numpy as np

from ..errors import InputError
from .apportion import BALANCED_MINIMUM, MAX_SAMPLE_SIZE, with_floor
from .expectations import Quantity

_MINIMAX_STEPS = 200


@dataclass(frozen=True, eq=False)
class Planner:
    share: np.ndarray  # of the area
    units: np.ndarray | None
    goals: list[Quantity]  # what "optimal" serves
    minimum: int | None = None
    drawn: np.ndarray | int = 0
    worst_first: bool = False  # with several goals, serve the least precise one and not their sum
    optimal_floor: int = 2

    def counts(self, method: str, size: int) -> np.ndarray:
        strata = len(self.share)
        if method == "optimal":
            weights, floor = self._neyman, min(max(size // (10 * strata), 2), self.optimal_floor)
        else:
            weights = np.ones(strata) if method == "equal" else self.share
            floor = BALANCED_MINIMUM if method == "balanced" else 2  # one unit gives no variance
        return with_floor(size, weights, self.units, self.minimum, floor, self.drawn)

    def se(self, quantity: Quantity, n: np.ndarray) -> float:
        return quantity.se(self.share, n, self.units)

    def textbook_size(self, quantity: Quantity, se: float) -> int:
        """Olofsson et al. (2014), equation 13, from Cochran (1977), equation 5.25."""
        finite = 0 if self.units is None else self.share @ quantity.sd**2 / self.units.sum()
        size = ceil((self.share @ quantity.sd) ** 2 / (se**2 + finite) - 1e-9)
        if size > MAX_SAMPLE_SIZE:
            raise _out_of_reach()
        return max(size, self._smallest)

    def size_for(self, method: str, limits: list[tuple[Quantity, float]]) -> int:
        """The smallest size at which each quantity's standard error is within its limit."""

        def is_enough(size: int) -> bool:
            n = self.counts(method, size)
            return all(self.se(goal, n) <= limit * (1 + 1e-9) for goal, limit in limits)

        low = self._smallest
        high = int(min(MAX_SAMPLE_SIZE, np.inf if self.units is None else self.units.sum()))
        if is_enough(low):
            return low
        if not is_enough(high):
            raise _out_of_reach()
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (low, middle) if is_enough(middle) else (middle, high)
        return high

    @cached_property
    def _smallest(self) -> int:
        floor = np.full(len(self.share), self.minimum or 2)
        return int(np.clip(floor, self.drawn, np.inf if self.units is None else self.units).sum())

    @cached_property
    def _neyman(self) -> np.ndarray:
        """Neyman's weights (Cochran 1977, section 5.5). Several goals add their relative variances."""
        terms = np.array([(self.share * goal.sd) ** 2 for goal in self.goals])
        if not terms.any():
            return self.share
        if len(terms) == 1:
            return np.sqrt(terms[0])
        terms /= np.array([[goal.mean**2] for goal in self.goals])
        priority = np.ones(len(terms))
        for _ in range(_MINIMAX_STEPS if self.worst_first else 0):
            variances = terms @ (priority @ terms + 1e-300) ** -0.5
            priority *= variances / (priority @ variances)
        return np.sqrt(priority @ terms)


def _out_of_reach() -> InputError:
    return InputError(f"That precision needs more than {MAX_SAMPLE_SIZE:,} units, the limit. Ask for less.")
