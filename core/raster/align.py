"""Reads a raster on another grid, by nearest neighbour."""

from __future__ import annotations

import numpy as np

from ..progress import Progress
from .crs import same_crs, transform
from .grid import Grid, Window
from .lookup import pixel_positions
from .source import Raster

_PIECE = (256, 1024)  # positions are worked out for this many pixels at once
_MAX_READ = 2**22
_NODE_SPACINGS = (64, 16, 4, 1)
_PIXEL_ERROR = 0.005  # allowed to interpolation between two CRSs


class Aligned:
    """Each pixel of `grid` takes the value of `raster` under its centre, with all of its nodata rules."""

    def __init__(self, raster: Raster, grid: Grid, name: str, progress: Progress) -> None:
        self.raster, self.grid = raster, grid
        self._same_crs = same_crs(raster.grid.crs, grid.crs)
        self._check = progress.check
        corners = np.array([0, 0, grid.height - 1]), np.array([0, grid.width - 1, 0])
        moves = np.array(self._positions(*corners)) - corners - 0.5
        shift = np.rint(np.nan_to_num(moves[:, 0]))
        is_shifted_copy = self._same_crs and np.abs(moves - shift[:, None]).max() < 1e-3
        self._shift = (int(shift[0]), int(shift[1])) if is_shifted_copy else None
        if self._shift != (0, 0) or raster.grid.whole != grid.whole:
            progress.note(f"{raster.name} is on another grid than {name}, and was aligned by nearest neighbour.")

    def read(self, window: Window) -> tuple[np.ndarray, np.ndarray]:
        """The window's values, and which of them are data."""
        values, valid = np.zeros(window[2:], self.raster.dtype), np.zeros(window[2:], bool)
        if self._shift is not None:
            moved = Window(window.row + self._shift[0], window.col + self._shift[1], *window[2:])
            if shared := overlap(moved, self.raster.grid.whole):
                values[shared.within(moved)], valid[shared.within(moved)] = self.raster.read(shared)
            return values, valid
        for piece in window.split(*_PIECE):
            rows, cols = (np.floor(each + 1e-9) for each in self._positions_of(piece))
            part = piece.within(window)
            self._gather(rows, cols, values[part], valid[part])
        return values, valid

    def _gather(self, rows: np.ndarray, cols: np.ndarray, values: np.ndarray, valid: np.ndarray) -> None:
        self._check()
        inside = (rows >= 0) & (rows < self.raster.grid.height) & (cols >= 0) & (cols < self.raster.grid.width)
        if not inside.any():
            return
        row, col = rows[inside].astype(np.intp), cols[inside].astype(np.intp)
        source = Window(int(row.min()), int(col.min()), int(np.ptp(row)) + 1, int(np.ptp(col)) + 1)
        if source.height * source.width > _MAX_READ:  # a much finer raster
            arrays = [each if len(rows) > 1 else each.T for each in (rows, cols, values, valid)]
            for half in (slice(len(arrays[0]) // 2), slice(len(arrays[0]) // 2, None)):
                self._gather(*(each[half] for each in arrays))
            return
        block, is_data = self.raster.read(source)
        index = (row - source.row) * source.width + col - source.col
        values[inside], valid[inside] = block.take(index), is_data.take(index)

    def _positions(self, rows: np.ndarray, cols: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        points = self.grid.centres(rows, cols)
        if not self._same_crs:
            points = transform(points, self.grid.crs, self.raster.grid.crs)
        return pixel_positions(self.raster.grid, points)

    def _positions_of(self, piece: Window) -> np.ndarray:
        """(2, height, width): exact at nodes close enough for straight lines between them."""
        for spacing in _NODE_SPACINGS:
            down, across = (spacing * np.arange(length // spacing + 3) for length in piece[2:])
            rows, cols = np.meshgrid(piece.row + down, piece.col + across, indexing="ij")
            nodes = np.reshape(self._positions(rows.ravel(), cols.ravel()), (2, *rows.shape))
            bend = np.max([np.abs(np.diff(nodes, 2, axis)).max() for axis in (1, 2)])
            if spacing == 1 or np.isnan(nodes).all() or bend < 8 * _PIXEL_ERROR:
                break
        for axis, length in ((2, piece.width), (1, piece.height)):
            before, offset = np.divmod(np.arange(length), spacing)
            slope = np.nan_to_num(np.diff(nodes, axis=axis)) / spacing
            nodes = nodes.take(before, axis) + slope.take(before, axis) * (offset if axis == 2 else offset[:, None])
        return nodes


def overlap(first: Window, second: Window) -> Window | None:
    row, col = max(first.row, second.row), max(first.col, second.col)
    height = min(first.row + first.height, second.row + second.height) - row
    width = min(first.col + first.width, second.col + second.width) - col
    return Window(row, col, height, width) if height > 0 and width > 0 else None


def no_overlap(first: str, second: str) -> str:
    return (
        f"{first} and {second} do not overlap. Check that they cover the same place, and that each has the right CRS."
    )
