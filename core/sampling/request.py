"""Checks what an allocation is asked for, and puts it in the order of the strata."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..errors import InputError, listed
from ..formats.table import Table
from ..sample.strata import Strata, read_strata
from .apportion import check_size
from .planner import Planner

METHODS = ("balanced", "proportional", "equal", "optimal", "custom")


def check_request(asked: dict[str, Any], method: str, has_counts: bool, expects_both: bool) -> None:
    given = [name for name, value in asked.items() if value is not None]
    if method not in METHODS:
        raise InputError(f"METHOD cannot be '{method}'. Choose one of: {listed(METHODS)}.")
    if has_counts != (method == "custom"):
        raise InputError("METHOD=custom and COUNTS (the units of each stratum) go together. Give both or neither.")
    if has_counts and set(given) - {"SIZE"}:
        raise InputError(f"COUNTS fix the size of the sample. Leave out {given[-1]}, or choose another METHOD.")
    if len(given) != 1 and not has_counts:
        found = f"{' and '.join(given)} were given" if given else "none was given"
        raise InputError(f"Give exactly one of {listed(asked)}; {found}.")
    if given and not asked[given[0]] > 0:
        raise InputError(f"{given[0]} must be above 0.")
    if expects_both:
        raise InputError("Give EXPECTED_UA for a class map or EXPECTED_SD for a mean, but not both.")


def strata_from(areas: Mapping[Any, float], units: Mapping[Any, float] | None) -> Strata:
    columns = {"stratum": list(areas.keys()), "area_ha": list(dict(areas).values())}
    if units is not None:
        columns["units"] = [units.get(key, -1) for key in columns["stratum"]]
    return read_strata(Table(columns, "`areas`"))


def with_area(strata: Strata) -> tuple[Strata, np.ndarray]:
    """The strata that have any area, and which of all strata those are."""
    kept = strata.hectares > 0
    if strata.units is not None and (empty := kept & (strata.units < 1)).any():
        raise InputError(f"Stratum {strata.labels[int(empty.argmax())]} has an area but no pixels. Correct the table.")
    return (strata if kept.all() else read_strata(strata.to_table().take(kept))), kept


def per_stratum(given: Any, name: str, kept: np.ndarray) -> np.ndarray | None:
    if given is None:
        return None
    values = np.atleast_1d(np.asarray(given, float))
    if len(values) not in (1, len(kept)):
        raise InputError(
            f"{name} has {len(values)} values, but there are {len(kept)} strata. Give one value, or one for each "
            "stratum in the order of the table. Write decimals with a point."
        )
    if not (values >= 0).all():
        raise InputError(f"{name} holds a negative or missing value. Correct it.")
    return values[kept] if len(values) > 1 else values


def custom_counts(counts: np.ndarray | None, size: int | None, strata: Strata, planner: Planner) -> np.ndarray:
    assert counts is not None
    n = counts * np.ones(len(strata.labels))
    least = np.maximum(planner.drawn, np.full(len(n), planner.minimum or 1))
    most = np.full(len(n), np.inf) if strata.units is None else strata.units
    if (bad := (n != np.rint(n)) | (n < np.minimum(least, most)) | (n > most)).any():
        i = int(bad.argmax())
        upper = f" and at most its {most[i]:,.0f} pixels" if np.isfinite(most[i]) else ""
        raise InputError(
            f"COUNTS gives stratum {strata.labels[i]} {n[i]:g} units. Give it a whole number of at least "
            f"{min(least[i], most[i]):,.0f}{upper}."
        )
    if size is not None and size != n.sum():
        raise InputError(f"COUNTS add up to {n.sum():,.0f}, but SIZE is {size:,}. Correct one, or leave SIZE out.")
    check_size(int(n.sum()), most.sum())
    return n.astype(np.int64)
