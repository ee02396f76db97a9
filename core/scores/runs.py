"""What runs share, whatever they predict: their rows, their repeated points and their spread."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from math import fsum, nan, sqrt
from typing import Any, NamedTuple

import numpy as np

from ..errors import InputError
from ..labels import Label, encode

MAX_RUNS = 2_000
SUMMARY_ROWS = ("mean", "sd", "variance")


class Spread(NamedTuple):
    """Over the runs in which a figure is defined. The variance divides by n − 1."""

    mean: float
    sd: float
    variance: float
    runs: int


def spread_of(values: Iterable[float]) -> Spread:
    defined = [float(value) for value in values if value == value]
    count = len(defined)
    if count < 2:
        return Spread(defined[0] if defined else nan, nan, nan, count)
    # Equal thresholds must give that very threshold, or the scores at it could fall below their mean.
    mean = defined[0] if len(set(defined)) == 1 else fsum(defined) / count
    variance = fsum((value - mean) ** 2 for value in defined) / (count - 1)
    return Spread(mean, sqrt(variance), variance, count)


def rows_by_run(runs: Any, count: int) -> dict[Label, Any]:
    """Each run's rows, in natural order. With no `runs`, all rows are run 1."""
    if runs is None:
        return {1: slice(None)}
    names, codes = encode(runs)
    if len(codes) != count or (codes < 0).any():
        raise InputError("Every point needs a run.")
    check_run_names(names)
    return dict(zip(names, rows_of_codes(codes, len(names))))


def rows_of_codes(codes: np.ndarray, count: int) -> list[np.ndarray]:
    return np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes, minlength=count))[:-1])


def check_run_names(names: Sequence[Label]) -> None:
    if len(names) > MAX_RUNS:
        raise InputError(f"There are {len(names):,} runs, and the limit is {MAX_RUNS:,}. Check RUN_FIELD.")
    if taken := [name for name in names if name in SUMMARY_ROWS]:
        raise InputError(f"A run is named '{taken[0]}', as a summary row of the results is. Rename or remove that run.")


def repeated_units(units: Any, count: int) -> np.ndarray | None:
    """Codes that are equal for the rows of one point, or None if no point has several."""
    if units is None:
        return None
    if len(units) != count:
        raise InputError("There must be one unit id for each point.")
    found, codes = np.unique(units, return_inverse=True)
    return codes if len(found) < count else None


def once_each(units: np.ndarray | None, weights: np.ndarray | None = None) -> np.ndarray | None:
    """Weights under which a point that is tested m times counts once: each of its rows has 1/m of its weight."""
    if units is None:
        return weights
    return (1.0 if weights is None else weights) / np.bincount(units)[units]


def check_one_scale(highest: Mapping[str, float]) -> None:
    """A mean over one run on 0–1 and another on 0–100 means nothing."""
    small = [name for name, top in highest.items() if 0 < top <= 1]
    large = [name for name, top in highest.items() if top > 50]
    if small and large and len(small) + len(large) == sum(top > 0 for top in highest.values()):
        raise InputError(
            f"The scores are on different scales: up to {highest[small[0]]:g} in {small[0]}, and up to "
            f"{highest[large[0]]:g} in {large[0]}. Rescale them to one, or set the nodata value if it is missing."
        )
