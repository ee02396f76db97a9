"""Polygons as a pixel mask: a pixel is inside when its centre is."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from osgeo import ogr

from ..errors import InputError
from .crs import same_crs, transform
from .grid import Grid, Window

_PIECES_PER_SIDE = 512  # a straight edge bends in another CRS


class Boundary:
    """The union of polygons (WKB) on a grid.

    GDAL's rasteriser visits every edge for every row of every window, which takes minutes for a
    national border on a large map. Here a window costs only the edges that cross its rows.
    """

    def __init__(self, shapes: Iterable[bytes | None], crs: str | None, grid: Grid) -> None:
        densify = not same_crs(crs, grid.crs)
        rings = [ring for wkb in shapes if wkb for ring in _rings(ogr.CreateGeometryFromWkb(wkb), densify)]
        if not rings:
            raise InputError("The boundary has no polygons. Choose a polygon layer that is not empty.")
        rows, cols = grid.to_pixels(transform(np.vstack([points for points, _ in rings]), crs, grid.crs))
        if np.isnan(rows).any():
            raise InputError("A part of the boundary has no place in the map's CRS. Check its CRS, or clip it.")
        top, bottom = np.clip([np.floor(rows.min()), np.ceil(rows.max())], 0, grid.height).astype(int).tolist()
        left, right = np.clip([np.floor(cols.min()), np.ceil(cols.max())], 0, grid.width).astype(int).tolist()
        self.window = Window(top, left, bottom - top, right - left)  # holds every pixel that is inside
        edges, start = [], 0
        for points, is_hole in rings:
            row, col = rows[start : start + len(points)], cols[start : start + len(points)]
            next_row, next_col = np.roll(row, -1), np.roll(col, -1)
            clockwise = np.sum((col - col[0]) * (next_row - row) - (row - row[0]) * (next_col - col)) > 0
            turn = np.sign(next_row - row) * (1 if clockwise != is_hole else -1)
            edges.append(np.array([row, col, next_row, next_col, turn])[:, turn != 0])
            start += len(points)
        self._row, self._col, next_row, next_col, self._turn = np.hstack(edges)
        self._slope = (next_col - self._col) / (next_row - self._row)
        self._first_row = np.ceil(np.minimum(self._row, next_row) - 0.5)
        self._end_row = np.ceil(np.maximum(self._row, next_row) - 0.5)

    def mask(self, window: Window) -> np.ndarray | bool:
        """Which pixels are inside; one bool where the whole window is inside or outside."""
        bottom = window.row + window.height
        edges = np.flatnonzero((self._first_row < bottom) & (self._end_row > window.row))
        first = np.maximum(self._first_row[edges], window.row).astype(np.intp)
        spans = np.minimum(self._end_row[edges], bottom).astype(np.intp) - first
        edge = np.repeat(edges, spans)
        row = np.repeat(first - (np.cumsum(spans) - spans), spans) + np.arange(len(edge))
        crossing = self._col[edge] + (row + 0.5 - self._row[edge]) * self._slope[edge]
        col = np.clip(np.floor(crossing + 0.5) - window.col, 0, window.width).astype(np.intp)
        # Each row's turns cancel, so one running sum over the flattened window gives winding numbers.
        position = (row - window.row) * window.width + col
        order = np.argsort(position)
        inside = np.concatenate([[False], np.cumsum(self._turn[edge][order]) != 0])
        lengths = np.diff(position[order], prepend=0, append=window.height * window.width)
        if (kinds := np.unique(inside[lengths > 0])).size == 1:
            return bool(kinds[0])
        return np.repeat(inside, lengths).reshape(window.height, window.width)


def _rings(shape: Any, densify: bool) -> Iterator[tuple[np.ndarray, bool]]:
    """Each ring's points, and whether it is a hole."""
    if shape.HasCurveGeometry():
        shape = shape.GetLinearGeometry()
    if ogr.GT_Flatten(shape.GetGeometryType()) != ogr.wkbPolygon:
        for i in range(shape.GetGeometryCount()):
            yield from _rings(shape.GetGeometryRef(i), densify)
        return
    left, right, bottom, top = shape.GetEnvelope()
    if densify and right > left:
        shape.Segmentize(max(right - left, top - bottom) / _PIECES_PER_SIDE)
    for i in range(shape.GetGeometryCount()):
        if points := shape.GetGeometryRef(i).GetPoints():
            yield np.array(points)[:, :2], i > 0
