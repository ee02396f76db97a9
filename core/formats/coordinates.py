"""Where a table's rows are: from its geometry, or else from its coordinate columns."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..errors import InputError, listed
from ..labels import distinct
from .table import Table

LONLAT = "EPSG:4326"
# x column, y column, and the CRS that those names imply
_COLUMN_PAIRS = (
    ("x", "y", None),
    ("lon", "lat", LONLAT),
    ("long", "lat", LONLAT),
    ("lng", "lat", LONLAT),
    ("longitude", "latitude", LONLAT),
    ("decimalLongitude", "decimalLatitude", LONLAT),
    ("easting", "northing", None),
)


def with_points(table: Table) -> Table:
    """The table with `points` (and `crs`, if it says) filled in where it has them in any form."""
    if table.points is not None or table.shapes is not None:
        return table
    for x, y, implied in _COLUMN_PAIRS:
        if table.find(x) and table.find(y):
            points = np.column_stack([table.numbers(x), table.numbers(y)])
            return replace(table, points=points, crs=implied or _stated_crs(table) or table.crs)
    if column := table.find("wkt", ".geo"):
        crs = LONLAT if column == ".geo" else _stated_crs(table) or table.crs  # Earth Engine's GeoJSON
        return replace(table, shapes=_parsed_shapes(table, column), crs=crs)
    return table


def has_positions(table: Table) -> bool:
    table = with_points(table)
    return table.points is not None or table.shapes is not None


def points_in(table: Table, crs: str | None) -> np.ndarray:
    """Each row's x and y in `crs`. Points with no CRS of their own are taken to be in it."""
    from ..raster.crs import transform

    table = with_points(table)
    points = table.points if table.shapes is None else _centres(table)
    if points is None:
        raise InputError(
            f"The rows of {table.name} have no positions. Use a point layer, "
            "or a table with columns 'x' and 'y' or 'lon' and 'lat'."
        )
    if (missing := np.isnan(points[:, :2]).any(axis=1)).any():
        raise InputError(f"There is no position in {table.rows_named(missing)} of {table.name}. Add it there.")
    return transform(points[:, :2], table.crs, crs)


def _centres(table: Table) -> np.ndarray:
    """Plots stored as polygons stand at their centroid."""
    from osgeo import ogr

    centres = np.full((len(table), 2), np.nan)
    for row, wkb in enumerate(table.shapes or ()):
        if wkb:
            shape = ogr.CreateGeometryFromWkb(wkb)
            if shape.GetDimension() == 0 and shape.GetGeometryCount() > 1:
                raise InputError(
                    f"There are several points in {table.rows_named([row])} of {table.name}. "
                    "Run 'Multipart to singleparts' first."
                )
            if not shape.IsEmpty():
                centres[row] = shape.Centroid().GetPoint_2D()
    return centres


def _parsed_shapes(table: Table, column: str) -> list[bytes | None]:
    from osgeo import ogr

    from ..raster.gdal_calls import checked

    parse = ogr.CreateGeometryFromJson if column == ".geo" else ogr.CreateGeometryFromWkt
    problem = f"Column '{column}' of {table.name} holds text that is not a geometry. Export it again"
    return [bytes(checked(problem, parse, text).ExportToWkb()) if text else None for text in table.columns[column]]


def _stated_crs(table: Table) -> str | None:
    stated = distinct(table.labels("crs")) if table.find("crs") else []
    if len(stated) > 1:
        raise InputError(f"Column 'crs' of {table.name} mixes {listed(stated)}. Bring all points into one CRS.")
    if not stated:
        return None
    return f"EPSG:{stated[0]}" if isinstance(stated[0], int) else str(stated[0])
