"""Which polygon holds each point."""

from __future__ import annotations

import numpy as np
from osgeo import ogr

from ..errors import InputError
from ..formats.coordinates import points_in, with_points
from ..formats.table import Table
from ..labels import Label
from ..progress import SILENT, Progress


def region_column(regions: Table, field: str | None) -> str:
    """The column that names the regions: `field`, or else `region` or `name`."""
    return regions.require(field or regions.find("region", "name") or "region", "REGION_FIELD")


def polygon_labels(points: Table, polygons: Table, field: str, progress: Progress = SILENT) -> list[Label | None]:
    """The `field` of the polygon under each point, or None outside them all.

    Overlapping polygons that disagree are an error. A point on a shared border goes to the first.
    """
    polygons = with_points(polygons)
    if polygons.shapes is None:
        raise InputError(f"There are no polygons in {polygons.name}. Choose a polygon layer.")
    xy = points_in(points, polygons.crs)
    by_x = np.argsort(xy[:, 0])
    sorted_x = xy[by_x, 0]
    found: list[Label | None] = [None] * len(points)
    is_interior = np.zeros(len(points), bool)
    probe = ogr.Geometry(ogr.wkbPoint)
    for i, (wkb, label) in enumerate(zip(polygons.shapes, polygons.labels(field))):
        progress(i / len(polygons))
        if not wkb or label is None:
            continue
        shape = ogr.CreateGeometryFromWkb(wkb).GetLinearGeometry()
        left, right, bottom, top = shape.GetEnvelope()
        near = by_x[np.searchsorted(sorted_x, left) : np.searchsorted(sorted_x, right, side="right")]
        near = near[(xy[near, 1] >= bottom) & (xy[near, 1] <= top)]
        prepared = shape.CreatePreparedGeometry() if near.size else None
        for row in near.tolist():
            probe.SetPoint_2D(0, *xy[row].tolist())
            if prepared is None or not prepared.Intersects(probe):
                continue
            interior = prepared.Contains(probe)
            if interior and is_interior[row] and found[row] != label:
                raise InputError(
                    f"The point in {points.rows_named([row])} of {points.name} lies in both '{found[row]}' and "
                    f"'{label}' of {polygons.name}. Remove the overlap between those polygons."
                )
            if interior or found[row] is None:
                found[row], is_interior[row] = label, interior
    if all(label is None for label in found):
        raise InputError(
            f"No point of {points.name} lies in a polygon of {polygons.name}. Check that they cover the same "
            "place, and that each has the right CRS."
        )
    return found
