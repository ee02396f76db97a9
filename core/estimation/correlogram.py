"""Whether errors lie near other errors: Moran's (1950) I by distance."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.spatial import cKDTree

from .estimate import z_value

LEAST_OF_EACH = 3  # right units, and wrong ones
_LEAST_PAIRS = 20
_MOST_UNITS = 3_000  # the work grows with their square
_LAGS = 7


class Correlogram(NamedTuple):
    """For each band of distance that has enough pairs."""

    start: np.ndarray  # metres
    end: np.ndarray
    moran: np.ndarray
    chance: np.ndarray  # how far from 0 independent errors would take it

    @property
    def clustered_to(self) -> float:
        """The distance up to which errors are more alike than by chance; 0 if the nearest are not."""
        return float(self.end[np.logical_and.accumulate(self.moran > self.chance)].max(initial=0))


def error_correlogram(positions: np.ndarray, wrong: np.ndarray, confidence: float = 95) -> Correlogram | None:
    """Every unit counts alike. None where there are too few units of either kind, or too few pairs."""
    if len(wrong) > _MOST_UNITS:
        kept = np.linspace(0, len(wrong) - 1, _MOST_UNITS).astype(int)
        positions, wrong = positions[kept], wrong[kept]
    if min(wrong.sum(), (~wrong).sum()) < LEAST_OF_EACH:
        return None
    trees = [cKDTree(positions[rows]) for rows in (slice(None), wrong, ~wrong)]
    widest = np.linalg.norm(np.ptp(positions, axis=0)) / 2
    nearest = np.clip(np.median(trees[0].query(positions, [4])[0]), widest / 1000, widest / 2)
    if widest == 0:
        return None
    edges = np.unique([float(f"{each:.2g}") for each in np.geomspace(nearest, widest, _LAGS)])
    pairs, both_wrong, both_right = (np.diff(tree.count_neighbors(tree, edges), prepend=tree.n) / 2 for tree in trees)
    rate, enough = wrong.mean(), pairs >= _LEAST_PAIRS
    products = both_wrong * (1 - rate) / rate + both_right * rate / (1 - rate) - (pairs - both_wrong - both_right)
    if not enough.any():
        return None
    pairs, z = pairs[enough], z_value(confidence)
    # Rare errors make the products skewed; the second term is Cornish and Fisher's allowance for that.
    chance = z / np.sqrt(pairs) + (z**2 - 1) / 6 * (1 - 2 * rate) ** 2 / (rate * (1 - rate)) / pairs
    return Correlogram(np.append(0, edges[:-1])[enough], edges[enough], products[enough] / pairs, chance)
