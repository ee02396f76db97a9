"""Counts every pixel of a class map, and then finds any pixel of a class by its rank."""

from __future__ import annotations

from collections.abc import Mapping
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from math import ceil

import numpy as np

from ..errors import InputError, NotAClassMapError
from ..parallel import run_in_order
from ..progress import SILENT, Progress
from .area import PixelAreas, pixel_areas
from .grid import Window
from .scan import CELL_HEIGHT, CELL_WIDTH, scan, threads_for, window_size, windows_of
from .source import Raster
from .tally import kth_true, tally

MAX_CLASSES = 10_000
_ENTRY = np.dtype([("cell", np.int32), ("code", np.int64), ("pixels", np.int32), ("hectares", float)])


@dataclass(frozen=True, eq=False)
class Census:
    """The classes of a map in ascending order, with their pixel counts and areas."""

    raster: Raster
    pixel_areas: PixelAreas
    codes: np.ndarray
    pixels: np.ndarray
    hectares: np.ndarray
    entries: np.ndarray  # one for each class and cell that holds it, sorted by class and then cell

    def largest_pixel(self, code: int) -> float:
        """An upper bound, in hectares, on the pixels of a class."""
        areas = self.pixel_areas
        rows = self._entries_of(code)["cell"] // _cells_across(self.raster) * CELL_HEIGHT
        first = max(np.searchsorted(areas.rows, rows.min(), side="right") - 1, 0)
        return float(areas.hectares[first : np.searchsorted(areas.rows, rows.max() + CELL_HEIGHT) + 1].max())

    def locate(
        self, ranks: Mapping[int, np.ndarray], *, progress: Progress = SILENT, executor: Executor | None = None
    ) -> dict[int, tuple[np.ndarray, np.ndarray]]:
        """The rows and columns of the pixels with these ranks (from 0) in each class.

        Ranks run cell by cell, and row by row inside a cell. Only windows that hold one are read.
        """
        wanted = np.hstack([self._cells_of(code, each) for code, each in ranks.items()])
        height, width = window_size(self.raster)
        cell_row, cell_col = np.divmod(wanted[0], _cells_across(self.raster))
        window = cell_row * CELL_HEIGHT // height * self.raster.grid.width + cell_col * CELL_WIDTH // width
        order = np.argsort(window, kind="stable")
        groups = np.split(order, np.flatnonzero(np.diff(window[order])) + 1) if order.size else []
        found = np.empty((2, wanted.shape[1]), np.int64)
        tasks = (wanted[:, group] for group in groups)
        threads = threads_for(height * width * (self.raster.dtype.itemsize + 1))
        results = run_in_order(
            partial(_find, self.raster), tasks, len(groups), progress=progress, executor=executor, max_threads=threads
        )
        for group, pixels in zip(groups, results):
            found[:, group] = pixels
        parts = np.split(found, np.cumsum([len(each) for each in ranks.values()])[:-1], axis=1)
        return {code: (rows, cols) for code, (rows, cols) in zip(ranks, parts)}

    def _entries_of(self, code: int) -> np.ndarray:
        codes = self.entries["code"]
        return self.entries[np.searchsorted(codes, code) : np.searchsorted(codes, code, side="right")]

    def _cells_of(self, code: int, ranks: np.ndarray) -> np.ndarray:
        """Rows of cell, class and rank within the cell."""
        entries = self._entries_of(code)
        ends = np.cumsum(entries["pixels"], dtype=np.int64)
        entry = np.searchsorted(ends, ranks, side="right")
        within = ranks - ends[entry] + entries["pixels"][entry]
        return np.array([entries["cell"][entry], np.full(len(ranks), code), within], np.int64)


def take_census(
    raster: Raster,
    area_method: str = "ground",
    *,
    for_sampling: bool = False,
    progress: Progress = SILENT,
    executor: Executor | None = None,
) -> Census:
    """Scan a class map once. `for_sampling` keeps the counts by cell, which `Census.locate` needs."""
    areas = pixel_areas(raster.grid, area_method, raster.name)
    pixels: dict[int, int] = {}
    hectares: dict[int, int] = {}
    kept = [np.empty(0, _ENTRY)]
    # Sums of integers do not depend on the order of the cells, and so not on the file's tiling.
    quantum = float(areas.hectares.max()) * 2.0**-40
    count = partial(_count, raster, areas)
    for entries in scan(count, windows_of(raster), raster.dtype.itemsize + 1, progress=progress, executor=executor):
        quanta = np.rint(entries["hectares"] / quantum).astype(np.int64)
        for code, number, area in zip(entries["code"].tolist(), entries["pixels"].tolist(), quanta.tolist()):
            pixels[code] = pixels.get(code, 0) + number
            hectares[code] = hectares.get(code, 0) + area
        _check_class_count(len(pixels), raster)
        if for_sampling:
            kept.append(entries)
    if not pixels:
        where = "inside the boundary. Check that they overlap, and both CRSs" if raster.boundary else "at all"
        raise InputError(f"{raster.name} has no data pixels {where}. Check its nodata and the excluded classes.")
    codes = sorted(pixels)
    entries = np.concatenate(kept)
    counts = np.array([pixels[code] for code in codes])
    uniform = np.ptp(areas.hectares) == 0
    totals = counts * areas.hectares[0, 0] if uniform else np.array([hectares[code] * quantum for code in codes])
    entries = entries[np.lexsort((entries["cell"], entries["code"]))]
    return Census(raster, areas, np.array(codes), counts, totals, entries)


def class_codes(values: np.ndarray, raster: Raster) -> np.ndarray:
    """Data values as integers. A fraction means that the raster is not a class map."""
    if values.dtype.kind == "f" and (odd := (values != np.rint(values)) | (np.abs(values) > 2.0**62)).any():
        raise NotAClassMapError(
            f"{raster.name} holds values such as {values[odd][0]:g}, so it is not a class map. If that value "
            "means 'no data', set it as nodata. For a continuous raster, make classes with 'Build strata' "
            "and BREAKS, or use 'Assess a continuous map'."
        )
    return values.astype(np.int64)


def _check_class_count(count: int, raster: Raster) -> None:
    if count > MAX_CLASSES:
        raise NotAClassMapError(
            f"{raster.name} has more than {MAX_CLASSES:,} different values, so it looks continuous and not "
            "like a class map. Make classes with 'Build strata' and BREAKS, or use 'Assess a continuous map'."
        )


def _cells_across(raster: Raster) -> int:
    return ceil(raster.grid.width / CELL_WIDTH)


def _count(raster: Raster, areas: PixelAreas, window: Window) -> np.ndarray:
    block, unmasked = raster.read_masked(window)
    parts = [np.empty(0, _ENTRY)]
    for cell in window.split(CELL_HEIGHT, CELL_WIDTH) if unmasked is not False else ():
        part = cell.within(window)
        values, pixels, hectares = tally(block[part], _part_of(unmasked, part), cell, areas)
        data = raster.is_data(values)
        entries = np.empty(np.count_nonzero(data), _ENTRY)
        entries["cell"] = cell.row // CELL_HEIGHT * _cells_across(raster) + cell.col // CELL_WIDTH
        entries["code"] = class_codes(values[data], raster)
        entries["pixels"], entries["hectares"] = pixels[data], hectares[data]
        _check_class_count(len(entries), raster)
        parts.append(entries)
    return np.concatenate(parts)


def _part_of(unmasked: np.ndarray | bool, part: tuple[slice, slice]) -> np.ndarray | bool:
    return unmasked if isinstance(unmasked, bool) else unmasked[part]


def _find(raster: Raster, wanted: np.ndarray) -> np.ndarray:
    """Rows and columns for columns of (cell, class, rank within the cell) that lie in one window."""
    top, left = np.array(np.divmod(wanted[0], _cells_across(raster))) * [[CELL_HEIGHT], [CELL_WIDTH]]
    bottom = min(int(top.max()) + CELL_HEIGHT, raster.grid.height)
    right = min(int(left.max()) + CELL_WIDTH, raster.grid.width)
    window = Window(int(top.min()), int(left.min()), bottom - int(top.min()), right - int(left.min()))
    block, unmasked = raster.read_masked(window)
    found = np.empty((2, wanted.shape[1]), np.int64)
    pairs, pair = np.unique(wanted[:2], axis=1, return_inverse=True)
    for i, code in enumerate(pairs[1]):
        these = np.flatnonzero(pair.ravel() == i)
        row, col = int(top[these[0]]), int(left[these[0]])
        part = Window(row, col, CELL_HEIGHT, CELL_WIDTH).within(window)
        hits = block[part] == block.dtype.type(code)
        if not isinstance(unmasked, bool):
            hits &= unmasked[part]
        rows, cols = kth_true(hits, wanted[2, these])
        found[:, these] = row + rows, col + cols
    return found
