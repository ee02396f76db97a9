"""The area of each pixel, on the ellipsoid or on the map's plane."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import product

import numpy as np

from ..errors import InputError
from .crs import geocentric, spatial_reference
from .grid import Grid, Window

SQUARE_METRES_PER_HECTARE = 10_000
TOLERANCE = 2e-5  # relative error allowed to each approximation; together they stay under 0.01%
_MAX_NODES = 300_000
_EARTH_RADIUS = 6.371e6
_PROBE_METRES = 50.0
_LARGE_PIXEL_METRES = 20_000


@dataclass(frozen=True, eq=False)
class PixelAreas:
    """Hectares per pixel at a lattice of rows and columns, dense enough to interpolate linearly."""

    rows: np.ndarray
    cols: np.ndarray
    hectares: np.ndarray

    def at(self, rows: np.ndarray, cols: np.ndarray) -> np.ndarray:
        """The areas of these pixels. The arguments broadcast."""
        i, down = _between(self.rows, rows)
        j, across = _between(self.cols, cols)
        nodes = self.hectares
        upper = nodes[i, j] + across * (nodes[i, j + 1] - nodes[i, j])
        lower = nodes[i + 1, j] + across * (nodes[i + 1, j + 1] - nodes[i + 1, j])
        return upper + down * (lower - upper)

    def over(self, rows: np.ndarray, cols: np.ndarray) -> np.ndarray:
        """The areas of every pixel in these rows and columns; faster than `at` for a whole block."""
        i, down = _between(self.rows, rows)
        first = i.min()
        lines = np.array([np.interp(cols, self.cols, line) for line in self.hectares[first : i.max() + 2]])
        areas = np.diff(lines, axis=0)[i - first]
        areas *= down[:, None]
        areas += lines[i - first]
        return areas

    def of_window(self, window: Window) -> np.ndarray:
        return self.over(window.row + np.arange(window.height), window.col + np.arange(window.width))


def _between(nodes: np.ndarray, at: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    before = np.searchsorted(nodes[1:-1], at, side="right")
    return before, (at - nodes[before]) / (nodes[before + 1] - nodes[before])


def pixel_areas(grid: Grid, method: str = "ground", name: str = "The map") -> PixelAreas:
    """Pixel areas by `method`: "ground" (on the ellipsoid) or "planar" (width × height)."""
    if method not in ("ground", "planar"):
        raise InputError(f"The area method is 'ground' or 'planar', not '{method}'.")
    reference = spatial_reference(grid.crs) if grid.crs else None
    if method == "ground" and reference is None:
        raise InputError(
            f"{name} has no CRS, so its ground area is unknown. Assign its CRS, "
            "or set AREA_METHOD=planar if its coordinates are metres."
        )
    if method == "ground" and not (reference and reference.IsLocal()):
        return _ground_lattice(grid)
    if reference and reference.IsGeographic():
        raise InputError(f"{name} is in degrees, which have no planar area. Set AREA_METHOD=ground.")
    metres = reference.GetLinearUnits() if reference else 1.0
    ends = np.array([0.0, max(grid.height, grid.width)])
    return PixelAreas(ends, ends, np.full((2, 2), _planar_area(grid) * metres**2 / SQUARE_METRES_PER_HECTARE))


def _planar_area(grid: Grid) -> float:
    (col_x, col_y), (row_x, row_y) = grid.steps
    return abs(col_x * row_y - row_x * col_y)


def _ground_lattice(grid: Grid) -> PixelAreas:
    """Doubles the nodes along each axis until half of them predict the other half."""
    spans = [max(grid.height - 1, 1), max(grid.width - 1, 1)]
    pieces = [16, 16]
    while True:
        rows, cols = (np.linspace(0, span, min(span, count) + 1) for span, count in zip(spans, pieces))
        hectares = _ground_areas(grid, rows, cols)
        rough = [
            axis
            for axis, nodes in enumerate((hectares, hectares.T))
            # Halving the spacing quarters the error.
            if pieces[axis] < spans[axis]
            and (np.abs((nodes[:-2:2] + nodes[2::2]) / 2 - nodes[1::2]) > 4 * TOLERANCE * nodes[1::2]).any()
        ]
        if not rough or hectares.size * 2 ** len(rough) > _MAX_NODES:
            return PixelAreas(rows, cols, _filled(hectares))
        for axis in rough:
            pieces[axis] *= 2


def _ground_areas(grid: Grid, rows: np.ndarray, cols: np.ndarray) -> np.ndarray:
    """The ellipsoid's area element, by central differences, times the pixel's planar area."""
    crs = grid.crs or ""
    reference = spatial_reference(crs)
    metres = reference.GetAngularUnits() * _EARTH_RADIUS if reference.IsGeographic() else reference.GetLinearUnits()
    step = _PROBE_METRES / metres
    is_large = np.abs(grid.steps).max() * metres > _LARGE_PIXEL_METRES
    offsets = (-(12**-0.5), 12**-0.5) if is_large else (0.0,)  # Gauss points, or the centre
    row, col = (axis.ravel() for axis in np.meshgrid(rows, cols, indexing="ij"))
    probes = np.array([[step, 0], [-step, 0], [0, step], [0, -step]])
    elements = []
    for down, across in product(offsets, offsets):
        points = grid.centres(row + down, col + across) + probes[:, None]
        east, west, north, south = geocentric(points.reshape(-1, 2), crs).reshape(4, -1, 3)
        elements.append(np.linalg.norm(np.cross(east - west, north - south), axis=1) / (2 * step) ** 2)
    square_metres = np.mean(elements, axis=0) * _planar_area(grid)
    return square_metres.reshape(len(rows), len(cols)) / SQUARE_METRES_PER_HECTARE


def _filled(hectares: np.ndarray) -> np.ndarray:
    """Nodes off the globe, as in the corners of a world map, take their neighbours' areas."""
    if np.isnan(hectares).all():
        raise InputError("The map's coordinates lie outside its CRS. Assign the right CRS to it.")
    for lines in (hectares, hectares.T):
        for line in lines:
            known = np.flatnonzero(~np.isnan(line))
            if 0 < len(known) < len(line):
                line[:] = np.interp(np.arange(len(line)), known, line[known])
    return hectares
