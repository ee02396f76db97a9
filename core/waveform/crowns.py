"""Summaries of the echoes in each crown polygon."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from osgeo import ogr

from ..errors import InputError
from ..formats.coordinates import with_points
from ..formats.table import Table
from ..progress import SILENT, Progress
from ..raster.crs import spatial_reference, transform
from .echoes import FAILED, OK

ATTRIBUTES = {"amp": "amplitude", "enr": "energy", "wid": "width", "skw": "skewness", "kur": "kurtosis"}
SUBSETS = ("all", "fst", "top")
ECHO_COLUMNS = (*ATTRIBUTES.values(), "echo", "first", "flag", "x", "y", "z", "crs")
_PAIRS_AT_ONCE = 500_000  # of an echo and an edge
# What is kept of an echo in a crown, until the treetops are known.
_KEPT = np.dtype([("crown", "i4"), ("z", "f8"), ("first", "?"), ("sound", "?"), ("values", "f4", len(ATTRIBUTES))])


@dataclass(frozen=True)
class CrownFeatures:
    table: Table
    empty: int  # crowns with no echo to summarise
    cautions: list[str]


def crown_features(
    echoes: Table | Iterable[Table], crowns: Table, top: float = 3.0, progress: Progress = SILENT
) -> CrownFeatures:
    """The mean and standard deviation of each attribute for all echoes, first echoes and the top `top` metres.

    Flagged echoes are counted and left out. An echo in several crowns counts in each.
    """
    crowns = with_points(crowns)
    edges = _edges(crowns, progress)
    boxes = np.array([[*each[:, :2].min(0), *each[:, :2].max(0)] if len(each) else [np.nan] * 4 for each in edges])
    kept, crs, name = [np.empty(0, _KEPT)], None, "the echoes"
    for part in [echoes] if isinstance(echoes, Table) else echoes:
        part = with_points(part)
        crs, name = part.crs or crowns.crs, part.name
        found = _attributes(part)
        assert part.points is not None
        for crown, rows in _members(transform(part.points[:, :2], part.crs, crowns.crs), edges, boxes, progress):
            found["crown"][rows] = crown
            kept.append(found[rows])
    inside = np.concatenate(kept)
    del kept
    columns = _columns(inside, len(crowns), top / _metres_per_unit(crs), progress)
    empty, flagged = int((columns["all_n"] == 0).sum()), int(columns["n_flagged"].sum())
    cautions = []
    if not len(inside):
        cautions.append(f"No echo of {name} lies in a crown of {crowns.name}. Check that both have the right CRS.")
    elif empty:
        cautions.append(f"Crowns with no echo to summarise: {empty:,} of {len(crowns):,}. Their features are NULL.")
    if flagged:
        cautions.append(f"Echoes left out since they are flagged: {flagged:,}. 'n_flagged' counts them by crown.")
    return CrownFeatures(crowns.with_columns(columns), empty, cautions)


def _edges(crowns: Table, progress: Progress) -> list[np.ndarray]:
    """Each crown's edges as rows of x0, y0, x1, y1."""
    if not len(crowns):
        raise InputError(f"There are no crowns in {crowns.name}. Choose a layer with polygons.")
    edges = []
    for wkb in crowns.shapes or ():
        progress.check()
        shape = ogr.CreateGeometryFromWkb(wkb) if wkb else None
        rings = _rings(shape.GetLinearGeometry()) if shape and shape.GetDimension() == 2 else ()
        edges.append(np.vstack([np.empty((0, 4)), *(np.hstack([ring, np.roll(ring, -1, 0)]) for ring in rings)]))
    if not any(map(len, edges)):
        raise InputError(f"There are no polygons in {crowns.name}. Give crown outlines, or buffer the treetops first.")
    return edges


def _rings(shape: Any) -> Iterator[np.ndarray]:
    for i in range(shape.GetGeometryCount()):
        yield from _rings(shape.GetGeometryRef(i))
    if shape.GetGeometryName() == "LINEARRING" and shape.GetPointCount():
        yield np.array(shape.GetPoints())[:, :2]


def _attributes(echoes: Table) -> np.ndarray:
    if echoes.points is None or (echoes.points.shape[1] < 3 and not echoes.find("z")):
        raise InputError(
            f"The echoes of {echoes.name} are not 3D points. Decompose a file with positions: LAS, PulseWaves, "
            "GEDI, or a table with the columns x, y, z, dx, dy and dz."
        )
    found = np.zeros(len(echoes), _KEPT)
    found["z"] = echoes.points[:, 2] if echoes.points.shape[1] == 3 else echoes.numbers("z")
    found["values"] = np.column_stack([echoes.numbers(name) for name in ATTRIBUTES.values()])
    found["first"] = echoes.numbers(echoes.find("first") or "echo") == 1
    found["sound"] = np.isfinite(found["values"]).all(axis=1)
    if echoes.find("flag"):
        flags = np.array([str(flag or OK).casefold() for flag in echoes.labels("flag")], str)
        found["sound"] &= flags == OK
        found["z"][flags == FAILED] = np.nan  # a saturated echo can mark the treetop; a failed one cannot
    return found


def _members(
    points: np.ndarray, edges: list[np.ndarray], boxes: np.ndarray, progress: Progress
) -> Iterator[tuple[int, np.ndarray]]:
    """Each crown that holds some of the points, with their rows."""
    placed = np.flatnonzero(np.isfinite(points).all(axis=1))
    order = placed[points[placed, 0].argsort(kind="stable")]
    x, y = points[order].T
    starts, stops = np.searchsorted(x, boxes[:, 0]), np.searchsorted(x, boxes[:, 2], "right")
    near = (stops > starts) & (boxes[:, 1] <= y.max(initial=-np.inf)) & (boxes[:, 3] >= y.min(initial=np.inf))
    for crown in np.flatnonzero(near).tolist():
        strip = y[starts[crown] : stops[crown]]
        rows = starts[crown] + np.flatnonzero((strip >= boxes[crown, 1]) & (strip <= boxes[crown, 3]))
        step = max(1, _PAIRS_AT_ONCE // len(edges[crown]))
        for start in range(0, len(rows), step):
            progress.check()
            some = rows[start : start + step]
            yield crown, order[some[_is_inside(x[some, None], y[some, None], edges[crown])]]


def _is_inside(x: np.ndarray, y: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """The even-odd rule. A point on the border of two neighbouring crowns is in one of them."""
    x0, y0, x1, y1 = edges.T
    left_of_edge = ((x - x0) * (y1 - y0) - (y - y0) * (x1 - x0)) * (y1 - y0) < 0
    return (((y0 > y) != (y1 > y)) & left_of_edge).sum(axis=1) % 2 == 1


def _metres_per_unit(crs: str | None) -> float:
    """The unit of height: that of the vertical CRS, else that of the projection."""
    if not crs:
        return 1.0
    reference = spatial_reference(crs)
    if reference.IsCompound():
        return reference.GetTargetLinearUnits("VERT_CS")
    return reference.GetLinearUnits() if reference.IsProjected() else 1.0


def _columns(echoes: np.ndarray, crowns: int, depth: float, progress: Progress) -> dict[str, np.ndarray]:
    treetop = np.full(crowns, np.nan)
    np.fmax.at(treetop, echoes["crown"], echoes["z"])
    columns = {"top_z": treetop, "n_flagged": np.bincount(echoes["crown"][~echoes["sound"]], minlength=crowns)}
    masks = (True, echoes["first"], echoes["z"] >= treetop[echoes["crown"]] - depth)
    for subset, mask in zip(SUBSETS, masks):
        chosen = echoes["sound"] & mask
        crown = echoes["crown"][chosen]
        count = columns[f"{subset}_n"] = np.bincount(crown, minlength=crowns)
        for i, short in enumerate(ATTRIBUTES):
            progress.check()
            values = echoes["values"][chosen, i]
            mean = columns[f"{subset}_{short}"] = np.bincount(crown, values, crowns) / np.where(count, count, np.nan)
            squares = np.bincount(crown, (values - mean[crown]) ** 2, crowns)
            columns[f"{subset}_{short}_sd"] = np.sqrt(squares / np.where(count > 1, count - 1, np.nan))
    return columns
