"""A raster's values at points."""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

import numpy as np

from ..errors import InputError
from ..formats.coordinates import points_in, with_points
from ..formats.table import Table
from ..labels import Label
from ..parallel import run_in_order
from ..progress import SILENT, Progress
from .census import class_codes
from .crs import spatial_reference
from .grid import Grid, Window
from .source import Raster

_MAX_PATCH_PIXELS = 2**22
_PATCHES_PER_TASK = 16


class Lookup(NamedTuple):
    values: np.ndarray  # in the raster's own type; meaningless where not `valid`
    valid: np.ndarray  # on a data pixel
    on_grid: np.ndarray  # on any pixel
    rows: np.ndarray
    cols: np.ndarray

    def classes(self, raster: Raster) -> list[Label | None]:
        codes = class_codes(np.where(self.valid, self.values, 0), raster)
        return [code if valid else None for code, valid in zip(codes.tolist(), self.valid.tolist())]

    def numbers(self) -> np.ndarray:
        return np.where(self.valid, self.values.astype(float), np.nan)


def look_up(raster: Raster, table: Table, progress: Progress = SILENT) -> Lookup:
    """The values under a table's points, in any CRS. If all of them miss the data, that is an error."""
    found = values_at_points(raster, points_in(table, raster.grid.crs), progress)
    if not found.on_grid.any():
        remedy = (
            "Check that they cover the same place, and that each has the right CRS."
            if with_points(table).crs and raster.grid.crs
            else f"{raster.name if with_points(table).crs else 'The points'} came with no CRS, so both were "
            "taken to share one. Assign the right CRS, or name longitude and latitude columns 'lon' and 'lat'."
        )
        raise InputError(f"All points of {table.name} lie outside {raster.name}. {remedy}")
    if not found.valid.any():
        raise InputError(
            f"All points of {table.name} lie on nodata of {raster.name}. Check the band, nodata and both CRSs."
        )
    return found


def values_at_points(raster: Raster, points: np.ndarray, progress: Progress = SILENT) -> Lookup:
    """The values at points (n, 2) given in the raster's CRS."""
    positions = pixel_positions(raster.grid, points)
    rows, cols = (np.floor(np.nan_to_num(each, nan=-1).clip(-1, 2**40)).astype(np.int64) for each in positions)
    return values_at_pixels(raster, rows, cols, progress)


def pixel_positions(grid: Grid, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Fractional rows and columns, also on a map that runs from 0° to 360° or across the date line."""
    if grid.crs and spatial_reference(grid.crs).IsGeographic():
        west = grid.origin[0] + np.minimum(grid.steps[:, 0] * (grid.width, grid.height), 0).sum()
        turns = np.where(np.abs(points[:, 0]) <= 360, np.floor((points[:, 0] - west) / 360), 0)
        points = points - np.outer(turns, (360, 0))
    return grid.to_pixels(points)


def values_at_pixels(raster: Raster, rows: np.ndarray, cols: np.ndarray, progress: Progress = SILENT) -> Lookup:
    """The values of these pixels. Only the file's blocks that hold one are read, each once."""
    on_grid = (rows >= 0) & (rows < raster.grid.height) & (cols >= 0) & (cols < raster.grid.width)
    values, valid = np.zeros(len(rows), raster.dtype), np.zeros(len(rows), bool)
    width = max(raster.block_width, 256)
    height = max(1, min(raster.block_height, _MAX_PATCH_PIXELS // width))
    if len(rows) > raster.grid.height and raster.block_height < 64:  # most strips hold a point
        height = max(height, _MAX_PATCH_PIXELS // width // 4)
    inside = np.flatnonzero(on_grid)
    patch = rows[inside] // height * raster.grid.width + cols[inside] // width
    order = np.argsort(patch, kind="stable")
    groups = np.split(inside[order], np.flatnonzero(np.diff(patch[order])) + 1) if inside.size else []
    batches = [groups[i : i + _PATCHES_PER_TASK] for i in range(0, len(groups), _PATCHES_PER_TASK)]
    tasks = ([(rows[group], cols[group]) for group in batch] for batch in batches)
    for batch, found in zip(batches, run_in_order(partial(_read, raster), tasks, len(batches), progress=progress)):
        these = np.concatenate(batch)
        values[these], valid[these] = found
    return Lookup(values, valid & raster.is_data(values), on_grid, rows, cols)


def _read(raster: Raster, patches: list[tuple[np.ndarray, np.ndarray]]) -> tuple[np.ndarray, np.ndarray]:
    values, unmasked = [], []
    for rows, cols in patches:
        top, left = int(rows.min()), int(cols.min())
        block, mask = raster.read_masked(Window(top, left, int(rows.max()) - top + 1, int(cols.max()) - left + 1))
        values.append(block[rows - top, cols - left])
        unmasked.append(np.broadcast_to(mask, block.shape)[rows - top, cols - left])
    return np.concatenate(values), np.concatenate(unmasked)
