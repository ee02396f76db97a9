"""Pairs measured points with reference points by id, and gives their errors in metres on the ground."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..errors import InputError, listed
from ..estimation.values import LEAST_UNITS
from ..formats.coordinates import has_positions, points_in, with_points
from ..formats.table import Table
from ..labels import Label
from ..raster.crs import spatial_reference, transform
from ..raster.ground import check_placed, ground_offsets, metres_per_unit
from .nodata_codes import check_no_codes

_HEIGHT_COLUMNS = ("z", "elevation", "elev", "ele", "altitude")
_FAR = 1_000.0  # metres


class PointSet(NamedTuple):
    table: Table
    id_field: str = "id"
    z_field: str | None = None  # in metres


@dataclass(frozen=True, eq=False)
class Pairs:
    """In the order of the reference points, and in their CRS."""

    ids: list[Label]
    measured: np.ndarray
    reference: np.ndarray
    crs: str | None
    errors: np.ndarray  # (pairs, 3): east, north and up; NaN where a height is missing
    unmatched: int
    cautions: list[str]


def pair_points(measured: PointSet, reference: PointSet) -> Pairs:
    cautions: list[str] = []
    sets = (measured, reference)
    tables = [with_points(each.table) for each in sets]
    rows = [_usable_rows(table, each.id_field, cautions) for table, each in zip(tables, sets)]
    ids = [label for label in rows[1] if label in rows[0]]
    if len(ids) < LEAST_UNITS:
        found = "; ".join(f"{table.name} has {listed(own, 5) or 'none'}" for table, own in zip(tables, rows))
        raise InputError(
            f"Only {len(ids)} id(s) are in both sets of points ({found}), and at least {LEAST_UNITS} are needed. "
            "Check ID_FIELD, and that both spell their ids alike."
        )
    for table, own, other in zip(tables, rows, rows[::-1]):
        if alone := [label for label in own if label not in other]:
            cautions.append(f"{len(alone):,} id(s) are only in {table.name}, and were left out: {listed(alone, 20)}.")
    unmatched = sum(map(len, tables)) - 2 * len(ids)

    crs = tables[1].crs or tables[0].crs
    cautions += _crs_cautions(*tables)
    tables = [replace(table.take([own[i] for i in ids]), crs=table.crs or crs) for table, own in zip(tables, rows)]
    end, start = (_placed(table, crs) for table in tables)
    offsets = ground_offsets(start, end, crs)
    if (lost := np.isnan(offsets).any(axis=1)).any():
        raise InputError(
            f"Point {listed(np.array(ids, object)[lost])} has no place in the CRS of {tables[1].name}. "
            "Check its coordinates and both CRSs."
        )
    if (typical := float(np.median(np.hypot(*offsets.T)))) > _FAR:
        cautions.append(
            f"Half of the errors are over {typical / 1000:,.1f} km. Check both CRSs, the order of x and y, and "
            "that an id means the same point in both sets."
        )
    return Pairs(ids, end, start, crs, np.column_stack([offsets, _rises(tables, sets, cautions)]), unmatched, cautions)


def _usable_rows(table: Table, id_field: str, cautions: list[str]) -> dict[Label, int]:
    """The row of each id that has a position."""
    ids = table.labels(table.require(id_field, "ID_FIELD"))
    counts = Counter(ids)
    if any(repeated := [label is not None and counts[label] > 1 for label in ids]):
        raise InputError(
            f"The id {listed({label: 0 for label, twice in zip(ids, repeated) if twice})} stands more than once in "
            f"{table.name} ({table.rows_named(repeated)}). Keep one point for each id."
        )
    if not has_positions(table):
        points_in(table, None)  # refuses, and says how to give positions
    placed = [bool(wkb) for wkb in table.shapes] if table.shapes is not None else _is_finite(table.points)
    rows = {label: row for row, label in enumerate(ids) if label is not None and placed[row]}
    if unusable := sorted(set(range(len(table))) - set(rows.values())):
        cautions.append(f"There is no id or no position in {table.rows_named(unusable)} of {table.name}: left out.")
    return rows


def _is_finite(points: np.ndarray | None) -> list[bool]:
    return [] if points is None else np.isfinite(points[:, :2]).all(axis=1).tolist()


def _placed(table: Table, crs: str | None) -> np.ndarray:
    points = points_in(table, table.crs)
    check_placed(points, table.crs, table.name)
    return transform(points, table.crs, crs)


def _crs_cautions(measured: Table, reference: Table) -> list[str]:
    if not measured.crs and not reference.crs:
        return ["Neither set of points has a CRS, so their coordinates were taken to be metres in one plane."]
    if not measured.crs or not reference.crs:
        lacking, other = (reference, measured) if measured.crs else (measured, reference)
        return [f"There is no CRS for {lacking.name}, so it was taken to have that of {other.name}."]
    datums = [spatial_reference(crs).GetAttrValue("DATUM") for crs in (measured.crs, reference.crs)]
    if datums[0] == datums[1]:
        return []
    return [
        f"The points are on different datums ({datums[0]} and {datums[1]}). The default transformation between "
        "them may be off by a metre or more, which would show as bias. To choose one, reproject a layer first."
    ]


def _rises(tables: list[Table], sets: tuple[PointSet, PointSet], cautions: list[str]) -> np.ndarray:
    measured, reference = (_heights(table, each.z_field, cautions) for table, each in zip(tables, sets))
    rises = measured - reference
    lacking = [table.name for table, z in zip(tables, (measured, reference)) if np.isnan(z).all()]
    usable = np.count_nonzero(~np.isnan(rises))
    if len(lacking) == 1:
        cautions.append(f"There are no heights in {lacking[0]}, so there is no vertical accuracy.")
    elif not lacking and usable < len(rises):
        outcome = "are left out of the vertical figures" if usable >= LEAST_UNITS else "leave too few for any figure"
        rows = tables[1].rows_named(np.isnan(rises))
        cautions.append(f"Pairs that lack a height ({rows} of {tables[1].name}) {outcome}.")
    return rises


def _heights(table: Table, z_field: str | None, cautions: list[str]) -> np.ndarray:
    """Metres, or NaN. Heights that are all 0 are a format's filler, as in KML."""
    candidates = [] if table.points is None else list(table.points.T[2:])
    if z_field:
        candidates = [table.numbers(table.require(z_field, "the height column"))]
    elif not np.nan_to_num(candidates).any() and (column := table.find(*_HEIGHT_COLUMNS)):
        candidates = [table.numbers(column)]
    if not (z_field or np.nan_to_num(candidates).any()):
        return np.full(len(table), np.nan)
    check_no_codes(candidates[0], "height", table)
    if z_field or table.crs is None:
        return candidates[0]
    reference = spatial_reference(table.crs)
    unit = reference.GetTargetLinearUnits("VERT_CS") if reference.IsCompound() else metres_per_unit(table.crs)
    if unit != 1:
        cautions.append(
            f"The heights of {table.name} were taken to be in the unit of its CRS ({unit:.4g} m). If they are "
            "metres, choose their column as the height column."
        )
    return candidates[0] * unit
