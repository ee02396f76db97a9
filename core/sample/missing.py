"""Units that are repeated, removed or unlabelled, and whether an estimate can stand without them."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

import numpy as np

from ..errors import InputError, listed
from ..formats.coordinates import with_points
from ..formats.table import Table
from ..labels import Label, positions
from .stored import StoredDesign

_MOST_GAPS = 0.25


@dataclass(frozen=True, eq=False)
class Missing:
    not_reached: int  # at the end of the random order: leaving them out is sound
    gaps: int  # unlabelled for some other reason
    removed: int  # drawn, but no longer in the table
    unknown_share: np.ndarray  # of each stratum, that the gaps and removed units stand for


def check_repeats(table: Table, strata: list[Label | None] | None) -> None:
    """Ids may start again in each stratum or place, but one unit must not stand twice."""
    if not table.find("id"):
        return
    points = with_points(table).points
    places = [None] * len(table) if points is None else list(map(tuple, points.tolist()))
    keys = list(zip(table.labels("id"), strata or [None] * len(table), places))
    counts = Counter(keys)
    if any(repeated := [counts[key] > 1 and key[0] is not None for key in keys]):
        raise InputError(
            f"Unit {listed({key[0]: 0 for key, twice in zip(keys, repeated) if twice})} stands more than once in "
            f"{table.name} ({table.rows_named(repeated)}). Keep one row for each unit; if several interpreters "
            "labelled it, take the consensus from 'Interpreter agreement'."
        )


def check_whole(table: Table, stored: StoredDesign | None, partial: bool) -> None:
    if stored and len(table) > stored.size:
        raise InputError(
            f"{stored.size:,} units were drawn, but there are {len(table):,} rows in {table.name}. Remove the "
            "added rows; to add units, use EXISTING in 'Draw a sample'."
        )
    if partial or (len(table) == stored.size if stored else not table.filtered):
        return
    cause = f"Only {len(table):,} of the {stored.size:,} units drawn are" if stored else "Only some units are"
    raise InputError(
        f"{cause} in {table.name}: rows were deleted, or a filter or selection hides them. That can bias every "
        "estimate. Use the whole sample (for a part of the area, use regions), or set PARTIAL to go on anyway."
    )


def find_missing(
    table: Table,
    stored: StoredDesign | None,
    strata: list[Label],
    stratum: np.ndarray,
    labelled: np.ndarray,
    weight: np.ndarray,
    count: np.ndarray,
    partial: bool,
) -> Missing:
    """Sort the unlabelled rows. More than a quarter of a stratum in gaps is refused unless `partial`."""
    not_reached = np.zeros(len(table), bool)
    removed: np.ndarray = np.zeros(len(strata))
    if stored and table.find("id"):
        order = np.nan_to_num(table.numbers("id"))
        last = np.zeros(len(strata))
        np.maximum.at(last, stratum[labelled], order[labelled])
        not_reached = order > last[stratum]
    gap = ~labelled & ~not_reached
    present = np.bincount(stratum, count)
    if stored and stored.strata.n is not None and len(table) < stored.size:
        index = positions(strata, stored.strata.labels)
        evenly = present * (stored.size / len(table) - 1)
        removed = (stored.strata.n[index] - present).clip(0) if (index >= 0).all() else evenly
    lost = np.bincount(stratum, weight * count * gap) + removed * np.bincount(stratum, weight * count) / present
    share = lost / (lost + np.bincount(stratum, weight * count * labelled))
    if not partial and (share > _MOST_GAPS + 1e-4).any():
        worst = int(share.argmax())
        raise InputError(
            f"{share[worst]:.0%} of stratum {strata[worst]} has no reference label "
            f"({table.rows_named(gap & (stratum == worst))} of {table.name}), and not merely because labelling "
            "stopped there. That can bias the result. Label those units, or set PARTIAL to go on with bounds."
        )
    return Missing(int(not_reached.sum()), int(count[gap].sum()), stored.size - len(table) if stored else 0, share)
