"""Whether rasters can be combined pixel by pixel."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..errors import InputError
from .crs import same_crs, spatial_reference, transform
from .grid import Grid
from .source import Raster

_ROUNDING = 0.02  # pixels, at any corner


def require_same_grid(rasters: Sequence[Raster]) -> Grid:
    """The grid that the rasters share. One with no CRS is taken to have the others'."""
    first = next((raster for raster in rasters if raster.grid.crs), rasters[0])
    for other in rasters:
        if difference := _difference(first.grid, other.grid):
            raise InputError(
                f"{first.name} and {other.name} are not on the same grid: {difference}. "
                "Bring them onto one with 'Align rasters' or 'Warp (reproject)'."
            )
    return replace(rasters[0].grid, crs=first.grid.crs)


def _difference(first: Grid, second: Grid) -> str | None:
    rows, cols = np.array([0, 0, 1, 1]) * second.height, np.array([0, 1, 0, 1]) * second.width
    corners = second.centres(rows - 0.5, cols - 0.5)

    def drift(points: np.ndarray) -> np.ndarray:
        return np.column_stack(first.to_pixels(points)) - np.column_stack([rows, cols])

    here = drift(corners)
    if not same_crs(first.crs, second.crs):  # two spellings of one CRS move no corner
        moved = drift(transform(corners, second.crs, first.crs))
        if not (np.abs(moved - here) <= _ROUNDING).all():
            names = [spatial_reference(grid.crs or "").GetName() for grid in (first, second)]
            return f"their CRSs are {names[0]} and {names[1]}"
    found = []
    if (first.width, first.height) != (second.width, second.height):
        found.append(
            f"their sizes are {first.width:,} × {first.height:,} and {second.width:,} × {second.height:,} pixels"
        )
    if np.abs(here - here[0]).max() > _ROUNDING:
        sides = [" × ".join(f"{side:.10g}" for side in np.hypot(*grid.steps.T)) for grid in (first, second)]
        found.append(
            f"their pixel sizes are {sides[0]} and {sides[1]}" if sides[0] != sides[1] else "one is rotated or flipped"
        )
    if np.abs(here[0]).max() > _ROUNDING:
        down, across = np.abs(here[0]).round(2)
        found.append(f"their origins are shifted by {across:g} pixels across and {down:g} down")
    return "; ".join(found) or None
