"""The outline of each unit's pixel."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ..errors import InputError
from ..formats.coordinates import points_in, with_points
from ..formats.table import Table

if TYPE_CHECKING:
    from ..raster.grid import Grid

_CORNERS = np.array([(-0.5, -0.5), (-0.5, 0.5), (0.5, 0.5), (0.5, -0.5)])  # in columns and rows


def pixel_corners(sample: Table, crs: str | None, grid: Grid | None = None) -> np.ndarray | None:
    """The corners (n, 4, 2) in `crs`: as the sample records them, or else of the grid's pixel under each point."""
    from ..raster.crs import transform

    if all(sample.find(name) for name in ("pixel", "x", "y")):
        drawn = with_points(
            Table(
                sample.columns,
                sample.name,
                sample.row_numbers,
                crs=with_points(sample).crs,
                point_is_decimal=sample.point_is_decimal,
            )
        )
        centres, own_crs, sides = points_in(drawn, None), drawn.crs, _sides(sample)
    elif grid is not None:
        rows, cols = np.floor(grid.to_pixels(points_in(sample, grid.crs)))
        centres, own_crs, sides = grid.centres(rows, cols), grid.crs, grid.steps[None]
    else:
        return None
    corners = centres[:, None] + _CORNERS @ sides
    return transform(corners.reshape(-1, 2), own_crs, crs).reshape(-1, 4, 2)


def _sides(sample: Table) -> np.ndarray:
    cells = sample.columns[sample.require("pixel")]
    try:
        sides = {cell: np.array(str(cell).split(), float).reshape(2, 2) for cell in set(cells)}
    except ValueError:
        raise InputError(
            f"Column 'pixel' of {sample.name} must hold four numbers in every row, such as '30 0 0 -30'. "
            "Restore the column, or delete it."
        ) from None
    return np.array([sides[cell] for cell in cells])
