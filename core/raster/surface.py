"""The grid of a local accuracy surface, and its values tile by tile."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from math import ceil

import numpy as np

from ..estimation.local import Smoother
from ..parallel import run_in_order
from ..progress import SILENT, Progress
from .grid import Grid, Window
from .lookup import values_at_points
from .source import Raster
from .write import TILE, RasterWriter

NODATA = -1.0
_TILE = 128
_NODES_PER_RADIUS = 18
_NODES_PER_SUPPORT = 6
_PROBE_STEP = 16
_MARGIN = 0.03  # around the units, as a share of their extent


def surface_grid(points: np.ndarray, crs: str | None, raster: Raster | None, cells: int) -> Grid:
    """At most `cells` on the longer side: whole pixels of the raster, or else square cells around the points."""
    if raster is None:
        low, extent = points.min(axis=0), np.ptp(points, axis=0)
        size = extent.max() * (1 + 2 * _MARGIN) / cells
        width, height = np.minimum(np.ceil((extent + 2 * _MARGIN * extent.max()) / size), cells).astype(int).tolist()
        left, top = low + extent / 2 + np.array([-width, height]) * size / 2
        return Grid(height, width, (left, size, 0.0, top, 0.0, -size), crs)
    grid, window = raster.grid, _studied_part(raster)
    factor = ceil(max(window.height, window.width) / cells)
    left, top = grid.origin + np.array([window.col, window.row]) @ grid.steps
    (col_x, col_y), (row_x, row_y) = grid.steps * factor
    geotransform = (left, col_x, row_x, top, col_y, row_y)
    return Grid(ceil(window.height / factor), ceil(window.width / factor), geotransform, crs)


def _studied_part(raster: Raster) -> Window:
    return raster.boundary.window if raster.boundary else raster.grid.whole


@dataclass(frozen=True, eq=False)
class Surface:
    grid: Grid
    smoother: Smoother
    bandwidth: float
    to_metres: Callable[[np.ndarray], np.ndarray]
    mask: Raster | None  # a cell whose centre is on its nodata has no estimate

    def values(self, progress: Progress = SILENT) -> np.ndarray:
        """(2, rows, columns): the accuracy and the effective sample size, NaN where there is no support."""
        values = np.empty((2, self.grid.height, self.grid.width), np.float32)
        tiles = list(self.grid.whole.split(_TILE, _TILE))
        smoothing = progress.part(0, 0.7 if self.mask else 1)
        found = run_in_order(lambda tile: self._tile(tile, progress), tiles, len(tiles), progress=smoothing)
        for tile, part in zip(tiles, found):
            values[(slice(None), *tile.within(self.grid.whole))] = part
        if self.mask is not None:
            for strip in self.grid.whole.split(TILE, self.grid.width):
                rows, cols = np.nonzero(~np.isnan(values[0, strip.row : strip.row + strip.height]))
                rows += strip.row
                step = progress.part(0.7, 1).part(
                    strip.row / self.grid.height, (strip.row + strip.height) / self.grid.height
                )
                off = ~values_at_points(self.mask, self.grid.centres(rows, cols), step).valid
                values[:, rows[off], cols[off]] = np.nan
        return values

    def _tile(self, tile: Window, progress: Progress) -> np.ndarray:
        """Where the kernel spans many cells, it is evaluated on a lattice and interpolated in between."""
        support = self.smoother.support(self.bandwidth)
        step = self._step(tile, support)
        rows, cols = _nodes(tile.height, step), _nodes(tile.width, step)
        places = self._places(tile, rows, cols).reshape(len(rows) * len(cols), -1)
        values: np.ndarray = np.zeros((3, len(places)))
        on_earth = np.isfinite(places).all(axis=1)
        values[2] = 1e6 * support
        values[2, on_earth] = self.smoother.tree.query(places[on_earth])[0]
        if (needed := values[2] < 2 * support).any():
            values[:2, needed] = self.smoother.at(places[needed], self.bandwidth, progress)
        values = values.reshape(3, len(rows), len(cols))
        if step > 1:
            values = _interpolated(_interpolated(values, rows, 1), cols, 2)
        values[0] = values[0].clip(0, 1)
        return np.where(values[2] <= support, values[:2], np.nan)

    def _step(self, tile: Window, support: float) -> int:
        """The cells from one node to the next."""
        if min(tile.height, tile.width) < 2:
            return 1
        rows, cols = _nodes(tile.height, _PROBE_STEP), _nodes(tile.width, _PROBE_STEP)
        probes = self._places(tile, rows, cols)
        if not np.isfinite(probes).all():
            return 1
        down = np.linalg.norm(np.diff(probes, axis=0), axis=2) / np.diff(rows)[:, None]
        across = np.linalg.norm(np.diff(probes, axis=1), axis=2) / np.diff(cols)
        cell = max(down.max(), across.max())
        radius = self.smoother.radius(probes.reshape(len(rows) * len(cols), -1), self.bandwidth).min()
        return max(1, int(min(radius / _NODES_PER_RADIUS, support / _NODES_PER_SUPPORT) / cell))

    def _places(self, tile: Window, rows: np.ndarray, cols: np.ndarray) -> np.ndarray:
        """(rows, columns, axes) in metres."""
        centres = self.grid.centres(np.repeat(rows + tile.row, len(cols)), np.tile(cols + tile.col, len(rows)))
        return self.to_metres(centres).reshape(len(rows), len(cols), -1)


def write_surface(path: str, grid: Grid, values: np.ndarray, progress: Progress = SILENT) -> None:
    with RasterWriter(path, grid, np.float32, NODATA, bands=2) as writer:
        for band, name in enumerate(("Probability that the map is right", "Effective sample size"), 1):
            writer.dataset.GetRasterBand(band).SetDescription(name)
            for strip in grid.whole.split(TILE, grid.width):
                progress.check()
                writer.write(strip, np.nan_to_num(values[band - 1][strip.within(grid.whole)], nan=NODATA), band)


def _nodes(length: int, step: int) -> np.ndarray:
    return np.unique(np.append(np.arange(0, length, step), length - 1))


def _interpolated(values: np.ndarray, nodes: np.ndarray, axis: int) -> np.ndarray:
    """Linearly, from the nodes to every cell along an axis."""
    position = np.interp(np.arange(nodes[-1] + 1), nodes, np.arange(len(nodes)))
    before = np.minimum(position.astype(int), len(nodes) - 2)
    share = (position - before).reshape(-1, *[1] * (values.ndim - 1 - axis))
    return values.take(before, axis) * (1 - share) + values.take(before + 1, axis) * share
