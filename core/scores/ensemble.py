"""Combines the runs' suitability rasters, window by window."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import ExitStack
from dataclasses import dataclass
from math import inf, nan
from typing import NamedTuple

import numpy as np

from ..errors import InputError
from ..progress import SILENT, Progress
from ..raster.area import PixelAreas, pixel_areas
from ..raster.grid import Window
from ..raster.same_grid import require_same_grid
from ..raster.scan import scan, windows_of
from ..raster.source import Raster, read_together
from ..raster.write import TILE, RasterWriter
from .curve import at_precision
from .runs import check_one_scale

BINARY_COLOURS = {0: "#e8e4d8", 1: "#1b7837"}
_STACK_BYTES = 20 * 2**20  # of all runs' pixels, held at once by one thread
_CHUNK_PIXELS = 2**16  # their sums stay in the processor's cache


@dataclass(frozen=True)
class Ensemble:
    valid_cells: int
    suitable_cells: int | None  # None without a threshold
    suitable_hectares: float  # NaN without a threshold or a CRS
    lowest: float
    highest: float
    highest_spread: float


def combine_rasters(
    rasters: Sequence[Raster],
    paths: Mapping[str, str],
    method: str = "mean",
    *,
    threshold: float | None = None,
    run_thresholds: Sequence[float] | None = None,
    weights: Sequence[float] | None = None,
    area_method: str = "ground",
    progress: Progress = SILENT,
    executor: Executor | None = None,
) -> Ensemble:
    """Write the GeoTIFFs that `paths` names: "suitability", "spread", "binary", "vote" and "vote_count".

    A cell is nodata where any run is. Each run votes at its own threshold, or else at `threshold`, and
    abstains where its own is NaN.
    """
    if method not in ("mean", "median", "weighted"):
        raise InputError(f"The method is 'mean', 'median' or 'weighted', not '{method}'.")
    if method == "weighted" and (weights is None or len(weights) != len(rasters) or not sum(weights) > 0):
        raise InputError("A weighted ensemble needs a weight for each raster, and some of them above zero.")
    if run_thresholds is not None and len(run_thresholds) != len(rasters):
        raise InputError("There must be one threshold for each raster.")
    if threshold is None and paths.keys() & {"binary", "vote", "vote_count"}:
        raise InputError("A binary map or a vote needs a threshold. Give THRESHOLD or RUNS, or skip those outputs.")
    grid = require_same_grid(rasters)
    has_area = threshold is not None and (grid.crs or area_method == "planar")
    real = np.result_type(np.float32, *(raster.dtype for raster in rasters))
    counts = np.dtype(np.uint8 if len(rasters) < 255 else np.uint16)
    types = {
        "suitability": real,
        "spread": real,
        "binary": np.dtype("u1"),
        "vote": np.dtype("u1"),
        "vote_count": counts,
    }
    recipe = _Recipe(
        rasters,
        method,
        np.array(weights if method == "weighted" else np.ones(len(rasters)), float),
        threshold,
        run_thresholds or [nan if threshold is None else threshold] * len(rasters),
        pixel_areas(grid, area_method, rasters[0].name) if has_area else None,
        real,
        {name: types[name] for name in paths},
    )
    windows = windows_of(max(rasters, key=lambda raster: raster.block_width))
    pixels = windows[0].height * windows[0].width
    memory = min(recipe.stack_bytes, _STACK_BYTES / pixels) + sum(each.itemsize for each in recipe.outputs.values())
    sums, peaks = np.zeros(3), np.full(3 + len(rasters), -inf)
    with ExitStack() as stack:
        writers = {
            name: stack.enter_context(
                RasterWriter(
                    paths[name],
                    grid,
                    kind,
                    _nodata(kind),
                    colours=BINARY_COLOURS if name in ("binary", "vote") else None,
                )
            )
            for name, kind in recipe.outputs.items()
        }
        for window, part in zip(windows, scan(recipe, windows, memory, progress=progress, executor=executor)):
            for name, values in part.outputs.items():
                writers[name].write(window, values)
            sums += part.sums
            peaks = np.maximum(peaks, part.peaks)
    if sums[0] == 0:
        raise InputError("No cell has data in all the rasters. Check their nodata values, and leave out an empty one.")
    check_one_scale(dict(zip((raster.name for raster in rasters), peaks[3:].tolist())))
    suitable = None if threshold is None else int(sums[1])
    return Ensemble(int(sums[0]), suitable, float(sums[2]) if has_area else nan, *(peaks[:3] * (-1, 1, 1)).tolist())


def _nodata(kind: np.dtype) -> float:
    return nan if kind.kind == "f" else np.iinfo(kind).max


class _Part(NamedTuple):
    outputs: dict[str, np.ndarray]
    sums: np.ndarray  # valid cells, suitable cells, suitable hectares
    peaks: np.ndarray  # the highest of −suitability, suitability, spread, and each run


@dataclass(frozen=True, eq=False)
class _Recipe:
    """Called with a window. It pickles, so that any executor can run it."""

    rasters: Sequence[Raster]
    method: str
    weights: np.ndarray
    threshold: float | None
    run_thresholds: Sequence[float]
    areas: PixelAreas | None
    real: np.dtype
    outputs: dict[str, np.dtype]

    @property
    def stack_bytes(self) -> int:
        return sum(raster.dtype.itemsize for raster in self.rasters)

    def __call__(self, window: Window) -> _Part:
        shape = window.height, window.width
        outputs = {name: np.full(shape, _nodata(kind), kind) for name, kind in self.outputs.items()}
        part = _Part(outputs, np.zeros(3), np.full(3 + len(self.rasters), -inf))
        for piece in self._pieces(window):
            self._add_piece(piece, window, part)
        return part

    def _pieces(self, window: Window) -> Iterator[Window]:
        """Parts of a window that fit in memory, cut between the files' strips or tiles where they can be."""
        pixels = max(_STACK_BYTES // self.stack_bytes, TILE**2)
        tile = max(TILE, *(raster.block_width for raster in self.rasters))
        width = min(window.width, max(pixels // window.height // tile, 1) * tile)
        return window.split(max(1, pixels // width), width)

    def _add_piece(self, piece: Window, window: Window, part: _Part) -> None:
        stack, valid = [], np.ones((piece.height, piece.width), bool)
        for values, is_data in read_together(self.rasters, piece):
            valid &= is_data
            if not valid.any():
                return
            stack.append(values)
        for chunk in piece.split(max(1, _CHUNK_PIXELS // piece.width), piece.width):
            rows = chunk.within(piece)
            inside, runs = valid[rows], [values[rows] for values in stack]
            if not inside.any():
                continue
            with np.errstate(all="ignore"):  # computing on nodata too is faster than picking out the data
                results = self._combined(runs)
            for name, target in part.outputs.items():
                np.copyto(target[chunk.within(window)], results[name], "unsafe", inside)
            suitable = inside & results.get("binary", False)
            count, hectares = np.count_nonzero(suitable), 0.0
            if count and self.areas:
                hectares = np.einsum("rc,rc->", self.areas.of_window(chunk), suitable)
            part.sums[:] += np.count_nonzero(inside), count, hectares
            tracked = [-results["suitability"], results["suitability"], results.get("spread"), *runs]
            for i, cells in enumerate(tracked):
                if cells is not None and (higher := (cells > float(part.peaks[i])) & inside).any():
                    part.peaks[i] = cells[higher].max()

    def _combined(self, runs: list[np.ndarray]) -> dict[str, np.ndarray]:
        if self.method == "median":
            ordered = np.sort(np.stack(runs, axis=-1), axis=-1)
            centre = (ordered[..., (len(runs) - 1) // 2].astype(float) + ordered[..., len(runs) // 2]) / 2
        else:
            centre = self._mean(runs, self.weights)
        results = {"suitability": centre.astype(self.real)}
        if "spread" in self.outputs:
            mean = centre if self.method == "mean" else self._mean(runs, np.ones(len(runs)))
            squares = sum(np.square(run - mean) for run in runs)
            results["spread"] = np.sqrt(squares / (len(runs) - 1 or nan))
        if self.threshold is not None:
            results["binary"] = results["suitability"] >= at_precision(self.threshold, self.real)
        if self.outputs.keys() & {"vote", "vote_count"}:
            votes = np.zeros(centre.shape, np.uint16)
            for run, threshold in zip(runs, self.run_thresholds):
                votes += run >= at_precision(threshold, run.dtype)
            results.update(vote_count=votes, vote=2 * votes > sum(each == each for each in self.run_thresholds))
        return results

    def _mean(self, runs: list[np.ndarray], weights: np.ndarray) -> np.ndarray:
        """In double precision. Where all runs agree it is exactly their value, which may be the threshold."""
        origin = runs[0].astype(float) if self.real == np.float64 else None
        total = np.zeros(runs[0].shape)
        for run, weight in zip(runs, weights):
            term = run if origin is None else run - origin
            total += term if weight == 1 else np.multiply(term, weight, dtype=float)
        total /= weights.sum()
        return total if origin is None else total + origin
