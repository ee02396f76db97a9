"""Turns a table of points, and perhaps the runs' rasters, into scored test points."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..errors import InputError
from ..formats.coordinates import points_in, with_points
from ..formats.table import Table
from ..labels import Label
from ..progress import SILENT, Progress
from ..raster.lookup import look_up, values_at_points
from .pairing import Layer, pair
from .runs import rows_of_codes
from .tested import Tested, presences, read_tested


class Missed(NamedTuple):
    """A test point with no score in its run's raster."""

    row: int
    id: Label | None
    run: Label
    on_nodata: bool  # or else outside the raster


@dataclass(frozen=True, eq=False)
class ScoredPoints:
    tested: Tested
    present: np.ndarray
    scores: np.ndarray
    weights: np.ndarray | None
    score_field: str | None
    weight_field: str | None
    rasters: dict[Label, str]  # each run's, where scores come from rasters
    missed: list[Missed]


def read_points(
    table: Table,
    observed_field: str = "observed",
    score_field: str = "score",
    run_field: str | None = None,
    weight_field: str | None = None,
    layers: Sequence[Layer] = (),
    same_points: bool = False,
    progress: Progress = SILENT,
) -> ScoredPoints:
    """With `same_points`, every layer is a run that is tested on all the test rows."""
    observed_field = table.require(observed_field, "OBSERVED_FIELD")
    tested = read_tested(with_points(table) if layers else table, run_field).without_empty(observed_field)
    presences(tested.table, observed_field)  # a wrong column should fail before any raster is read
    if weight_field:
        weight_field = table.require(weight_field, "WEIGHT_FIELD")
        tested = tested.without(_weights(tested.table, weight_field) == 0, "have a weight of zero")
    missed: list[Missed] = []
    if layers:
        tested = _for_each_layer(tested, len(layers)) if same_points else tested
        remedy = (
            f"The runs come from column '{tested.run_field}': check that, and RASTERS."
            if tested.run_field
            else "Set RUN_FIELD to the column of runs or folds, or SAME_POINTS if no run was trained on these points."
        )
        for line in pair(layers, tested.runs, table.name, remedy):
            progress.note(line)
        tested, scores, missed = _raster_scores(tested, layers, progress)
    else:
        score_field = table.require(score_field, "SCORE_FIELD (or give RASTERS)")
        scores = tested.table.numbers(score_field)
        tested, scores = (
            tested.without(np.isnan(scores), f"have no value in '{score_field}'"),
            scores[~np.isnan(scores)],
        )
    return ScoredPoints(
        tested,
        presences(tested.table, observed_field),
        scores,
        _weights(tested.table, weight_field) if weight_field else None,
        None if layers else score_field,
        weight_field,
        {run: layer.name for run, layer in zip(tested.runs, layers)},
        missed,
    )


def _weights(table: Table, field: str) -> np.ndarray:
    weights = table.numbers(field)
    if not (weights >= 0).all():
        raise InputError(
            f"Column '{field}' of {table.name} is empty or negative in {table.rows_named(~(weights >= 0))}. "
            "Give every test point a weight, or leave WEIGHT_FIELD empty."
        )
    return weights


def _for_each_layer(tested: Tested, count: int) -> Tested:
    if len(tested.runs) > 1:
        raise InputError(
            f"SAME_POINTS tests every raster on all points, but column '{tested.run_field}' gives each run its own. "
            "Turn SAME_POINTS off, or use points with no runs."
        )
    run, row = np.divmod(np.arange(count * len(tested.table)), len(tested.table))
    return replace(tested, table=tested.table.take(row), runs=list(range(1, count + 1)), run=run)


def _raster_scores(
    tested: Tested, layers: Sequence[Layer], progress: Progress
) -> tuple[Tested, np.ndarray, list[Missed]]:
    table = tested.table
    precision = np.result_type(np.float32, *(layer.raster.dtype for layer in layers))
    scores, on_grid = np.full(len(table), np.nan, precision), np.zeros(len(table), bool)
    points = {crs: points_in(table, crs) for crs in {layer.raster.grid.crs for layer in layers}}
    for i, (layer, rows) in enumerate(zip(layers, rows_of_codes(tested.run, len(layers)))):
        step = progress.part(i / len(layers), (i + 1) / len(layers))
        found = values_at_points(layer.raster, points[layer.raster.grid.crs][rows], step)
        scores[rows], on_grid[rows] = found.numbers(), found.on_grid
    valid = ~np.isnan(scores)
    if not valid.any():
        look_up(layers[tested.run[0]].raster, table.take(tested.run == tested.run[0]))  # raises, with the likely cause
    rows = np.flatnonzero(~valid)
    lost = table.take(rows)
    ids = lost.labels("id") if lost.find("id") else [None] * len(rows)
    runs = [tested.runs[i] for i in tested.run[rows]]
    missed = list(map(Missed, lost.row_numbers or (), ids, runs, on_grid[rows].tolist()))
    tested = tested.without(~on_grid, "lie outside the raster").without(~valid[on_grid], "lie on nodata")
    return tested, scores[valid], missed
