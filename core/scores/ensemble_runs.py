"""What an ensemble takes from the RUNS table of a threshold analysis."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..errors import InputError, listed
from ..formats.table import Table
from ..labels import distinct, positions
from ..progress import SILENT, Progress
from .pairing import Layer, pair
from .runs import SUMMARY_ROWS, spread_of


class RunSettings(NamedTuple):
    threshold: float  # the mean
    thresholds: list[float]  # NaN for a run that has none
    weights: list[float] | None


def read_runs(table: Table, layers: Sequence[Layer], skill: str | None, progress: Progress = SILENT) -> RunSettings:
    """`skill` is the column that weights the runs, if they are weighted."""
    labels = table.labels("run")
    runs = [run for run in distinct(labels) if run not in SUMMARY_ROWS]
    place = positions(labels, runs)
    if np.count_nonzero(place >= 0) > len(runs):
        raise InputError(f"A run has several rows in {table.name}. Give the RUNS table of 'Choose a threshold'.")
    table = table.take(np.argsort(place)[np.count_nonzero(place < 0) :])
    lines = pair(layers, runs, table.name, "Give the rasters that were tested, or remove the other runs' rows.")
    if table.find("raster"):
        tested, given = [str(name) for name in table.columns[table.require("raster")]], [each.name for each in layers]
        if tested != given and sorted(tested) == sorted(given):
            raise InputError(f"The rasters were tested in another order: {listed(tested, 12)}. List them in that one.")
    thresholds = table.numbers("threshold")
    if np.isnan(thresholds).all():
        raise InputError(f"No run has a threshold in {table.name}. Give the RUNS table of 'Choose a threshold'.")
    weights = np.nan_to_num(table.numbers(skill)).clip(0) if skill else None
    if weights is not None and not weights.any():
        raise InputError(f"No run has a '{skill}' above zero in {table.name}, so none has weight. Use METHOD=mean.")
    for i, line in enumerate(lines):
        share = "" if weights is None else f", weight {weights[i] / weights.sum():.3f}"
        progress.note(f"{line}, threshold {thresholds[i]:g}{share}".replace("threshold nan", "no threshold"))
    if undefined := [run for run, threshold in zip(runs, thresholds) if threshold != threshold]:
        progress.warn(f"Left out of the mean threshold and of the vote, having no threshold: run {listed(undefined)}.")
    return RunSettings(spread_of(thresholds).mean, thresholds.tolist(), None if weights is None else weights.tolist())
