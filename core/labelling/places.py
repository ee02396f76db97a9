"""Distances on the ground between the rows of two tables."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..formats.coordinates import points_in, with_points
from ..formats.table import Table


def has_place(table: Table) -> np.ndarray:
    table = with_points(table)
    if table.points is not None:
        return ~np.isnan(table.points[:, :2]).any(axis=1)
    return np.array([bool(shape) for shape in table.shapes or [None] * len(table)], bool)


def in_metres(table: Table, crs: str | None) -> np.ndarray:
    """Coordinates (n, 3) whose straight distances are metres; NaN for a row that has no place in `crs`."""
    from ..raster.crs import geocentric, spatial_reference

    placed, metres = has_place(table), np.full((len(table), 3), np.nan)
    if placed.any():
        points = points_in(with_points(table).take(placed), crs)
        on_earth = crs and not spatial_reference(crs).IsLocal()
        metres[placed] = geocentric(points, str(crs)) if on_earth else np.pad(points, ((0, 0), (0, 1)))
    return metres


class Neighbours:
    """Finds the places near a point."""

    def __init__(self, places: np.ndarray) -> None:
        from scipy.spatial import cKDTree

        self._rows = np.flatnonzero(~np.isnan(places).any(axis=1))
        self._places = places[self._rows]
        self._tree: Any = cKDTree(self._places)

    def __len__(self) -> int:
        return len(self._rows)

    def within(self, point: np.ndarray, metres: float) -> list[tuple[float, int]]:
        """The distance and the row of each, nearest first."""
        if np.isnan(point).any():
            return []
        found = np.array(self._tree.query_ball_point(point, metres), int)
        return sorted(zip(np.linalg.norm(self._places[found] - point, axis=1).tolist(), self._rows[found].tolist()))

    def nearest(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The distance to the nearest place from each point, and its row. There must be a place."""
        distances, found = self._tree.query(points)
        return distances, self._rows[found]
