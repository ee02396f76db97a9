"""A raster's geometry, and rectangles of its pixels."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np


class Window(NamedTuple):
    row: int
    col: int
    height: int
    width: int

    def split(self, height: int, width: int) -> Iterator[Window]:
        """Its parts of at most this size, row by row."""
        bottom, right = self.row + self.height, self.col + self.width
        for row in range(self.row, bottom, height):
            for col in range(self.col, right, width):
                yield Window(row, col, min(height, bottom - row), min(width, right - col))

    def within(self, outer: Window) -> tuple[slice, slice]:
        """Where it lies in an array that holds `outer`."""
        top, left = self.row - outer.row, self.col - outer.col
        return slice(top, top + self.height), slice(left, left + self.width)


@dataclass(frozen=True)
class Grid:
    height: int
    width: int
    geotransform: tuple[float, ...]  # GDAL's six numbers
    crs: str | None

    @property
    def whole(self) -> Window:
        return Window(0, 0, self.height, self.width)

    @property
    def steps(self) -> np.ndarray:
        """The move in (x, y) of one column, and of one row."""
        _, col_x, row_x, _, col_y, row_y = self.geotransform
        return np.array([[col_x, col_y], [row_x, row_y]])

    @property
    def origin(self) -> np.ndarray:
        return np.array([self.geotransform[0], self.geotransform[3]])

    def centres(self, rows: np.ndarray, cols: np.ndarray) -> np.ndarray:
        """The x and y (n, 2) of pixel centres."""
        return self.origin + np.outer(cols + 0.5, self.steps[0]) + np.outer(rows + 0.5, self.steps[1])

    def to_pixels(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Fractional rows and columns of points (n, 2); a pixel's centre is at .5."""
        (col_x, col_y), (row_x, row_y) = self.steps
        x, y = (points - self.origin).T
        determinant = col_x * row_y - row_x * col_y
        return (y * col_x - x * col_y) / determinant, (x * row_y - y * row_x) / determinant
