"""Decomposes a file or an array of waveforms, as a stream of tables of echoes."""

from __future__ import annotations

from collections.abc import Iterator
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from math import inf
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError
from ..formats.table import Table
from ..parallel import run_in_order
from ..progress import SILENT, Progress
from .batches import Source, Waveform, batches_of
from .echoes import Options, decompose_batch
from .readers import open_waveforms
from .search import Settings
from .summary import Summary

MODELS = ("skewnormal", "gaussian")
_THREADS = 4  # each holds a batch's Jacobians, and more would only wait for the interpreter lock


class Decomposition:
    """Iterate over it for tables of echoes, a batch at a time. `summary` is complete once they are all read."""

    def __init__(self, source: Source, options: Options, executor: Executor | None, progress: Progress) -> None:
        self.source, self.options, self.summary = source, options, Summary()
        self._executor, self._progress = executor, progress

    def __iter__(self) -> Iterator[Table]:
        self.summary = Summary()
        task = partial(decompose_batch, self.options)
        for part in run_in_order(task, batches_of(self.source), 1, executor=self._executor, max_threads=_THREADS):
            self._progress(part.done)
            self.summary.add(part)
            points = part.points if self.source.has_positions else None
            yield Table(part.columns, "the echoes", points=points, crs=self.source.crs)

    def table(self) -> Table:
        """All echoes at once, in memory."""
        parts = list(self)
        columns = {name: np.concatenate([part.columns[name] for part in parts]) for name in parts[0].columns}
        points = [part.points for part in parts if part.points is not None]
        return replace(parts[0], columns=columns, points=np.vstack(points) if points else None)

    @property
    def cautions(self) -> list[str]:
        found = [*self.source.cautions, *self.summary.cautions]
        if self.source.has_positions and not self.source.crs:
            found.append(f"{self.source.name} states no usable CRS, so the echoes have none. Set CRS to give them one.")
        if self.source.has_positions and (unplaced := self.summary.counts["unplaced"]):
            found.append(f"Echoes with no geometry, since their waveform has no position: {unplaced:,}.")
        return found


def decompose(
    waveforms: Any,
    *,
    model: str = MODELS[0],
    spacing: float = 1.0,
    no_sample: float | None = None,
    outgoing: str | Path | None = None,
    saturation: float | None = None,
    threshold: float = Settings.threshold,
    ringing: float = Settings.ringing,
    crs: str | None = None,
    executor: Executor | None = None,
    progress: Progress = SILENT,
) -> Decomposition:
    """Fit echoes to a waveform file, or to an array with one waveform a row (Bruggisser et al. 2017).

    `spacing` is in ns, for tables and arrays. The result is the same on any `executor`.
    """
    if model not in MODELS:
        raise InputError(f"The model is 'skewnormal' or 'gaussian', not '{model}'.")
    if not 0 < spacing < inf:
        raise InputError(f"SPACING is the time between samples in ns, and must be above 0; got {spacing:g}.")
    if isinstance(waveforms, (str, Path)):
        source = open_waveforms(waveforms, spacing, outgoing, progress)
    else:
        rows = np.atleast_2d(np.asarray(waveforms, float))
        source = Source("the array", "table", partial(_rows, rows, spacing), has_positions=False)
    if crs := crs or source.crs:
        from ..raster.crs import spatial_reference

        source = replace(source, crs=spatial_reference(crs).ExportToWkt())
    settings = Settings(model == MODELS[0], threshold, ringing, progress=progress if executor is None else SILENT)
    options = Options(settings, no_sample, source.kind == "table", inf if saturation is None else saturation)
    return Decomposition(source, options, executor, progress)


def _rows(rows: np.ndarray, spacing: float) -> Iterator[Waveform]:
    return (Waveform(pulse, samples, spacing, pulse / len(rows)) for pulse, samples in enumerate(rows, 1))
