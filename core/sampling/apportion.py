"""Splits a whole number of units among strata, within bounds."""

from __future__ import annotations

import numpy as np

from ..errors import InputError

MAX_SAMPLE_SIZE = 1_000_000
BALANCED_MINIMUM = 50  # Olofsson et al. (2014) advise 50 to 100 units for a rare class


def apportion(size: int, weights: np.ndarray, least: np.ndarray, most: np.ndarray) -> np.ndarray:
    """Whole numbers that add up to `size`, as proportional to `weights` as the bounds allow.

    The bounds must leave room: Σ least ≤ size ≤ Σ most. Remainders go to the largest fractions.
    """
    weights = np.maximum(weights / max(weights.max(), 1e-300), 1e-15)
    most = np.minimum(most, size)
    # The total is piecewise linear in the scale, with a corner wherever a stratum meets a bound.
    corners = np.unique(np.concatenate([[0], least / weights, most / weights]))
    low, high = 0, len(corners) - 1
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if np.clip(corners[middle] * weights, least, most).sum() < size else (low, middle)
    below, above = (np.clip(corners[i] * weights, least, most) for i in (low, high))
    exact = below + (above - below) * (size - below.sum()) / max(above.sum() - below.sum(), 1e-300)
    counts = np.floor(exact + 1e-9).astype(np.int64)
    fractions = np.where(counts < most, np.round(exact - counts, 9), -1)
    counts[np.argsort(-fractions, kind="stable")[: size - counts.sum()]] += 1
    return counts


def with_floor(
    size: int,
    weights: np.ndarray,
    units: np.ndarray | None,
    minimum: int | None = None,
    default: int = 1,
    drawn: np.ndarray | int = 0,
) -> np.ndarray:
    """`apportion` with a floor: the user's `minimum`, which must fit, or a `default` that shrinks to fit.

    No stratum gets fewer than the units already `drawn` in it.
    """
    most = np.full(len(weights), np.inf) if units is None else np.asarray(units, float)
    check_size(size, most.sum())
    floor = max(default if minimum is None else minimum, 1)
    while minimum is None and floor > 1 and np.clip(floor, drawn, most).sum() > size:
        floor -= 1
    least = np.clip(floor, drawn, most)
    if least.sum() > size:
        remedy = "Lower MINIMUM" if floor > 1 else "Merge strata"
        raise InputError(
            f"{len(weights):,} strata with at least {floor:,} unit(s) each need {least.sum():,.0f} units"
            f"{', counting those already drawn' if np.any(drawn) else ''}, but the sample has {size:,}. "
            f"{remedy}, or take a larger sample."
        )
    return apportion(size, np.asarray(weights, float), least, most)


def balanced(
    size: int, areas: np.ndarray, units: np.ndarray | None, minimum: int | None = None, drawn: np.ndarray | int = 0
) -> np.ndarray:
    """Proportional to area, with a floor for rare classes."""
    return with_floor(size, areas, units, minimum, BALANCED_MINIMUM, drawn)


def check_size(size: int, population: float) -> None:
    if not 1 <= size <= MAX_SAMPLE_SIZE:
        raise InputError(f"A sample has from 1 to {MAX_SAMPLE_SIZE:,} units, not {size:,}. Choose another size.")
    if size > population:
        raise InputError(f"The sample has {size:,} units, but there are only {population:,.0f} pixels. Take fewer.")
