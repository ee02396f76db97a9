"""Coordinate reference systems, given as WKT, PROJ text or an authority code. x comes first."""

from __future__ import annotations

from typing import Any

import numpy as np
from osgeo import gdal, osr

from ..errors import InputError
from .gdal_calls import checked

_WGS84_AXES = (6378137.0, 6356752.314245179)


def spatial_reference(crs: str) -> Any:
    # Not SetFromUserInput: it would open files and URLs named in a table's cell.
    reference = osr.SpatialReference()
    text = crs.strip()
    problem = f"'{text[:60]}' is not a known CRS. Give a code such as EPSG:4326"
    authority, _, code = text.partition(":")
    if authority.isalpha() and code.isalnum():
        status = checked(problem, reference.SetFromUserInput, f"urn:ogc:def:crs:{authority.upper()}::{code}")
    else:
        status = checked(problem, reference.ImportFromProj4 if text[:1] == "+" else reference.ImportFromWkt, text)
    if status:
        raise InputError(f"{problem}.")
    reference.SetAxisMappingStrategy(osr.OAMS_TRADITIONAL_GIS_ORDER)
    return reference


def same_crs(first: str | None, second: str | None) -> bool:
    """Whether coordinates pass unchanged. A missing CRS is taken to be the other one."""
    if not first or not second or first == second:
        return True
    return bool(spatial_reference(first).IsSame(spatial_reference(second)))


def short_name(crs: str | None) -> str | None:
    """The shortest text that gives this CRS back, for a table's cell."""
    if not crs:
        return None
    reference = spatial_reference(crs)
    if reference.GetAuthorityName(None) in ("EPSG", "ESRI"):
        return f"{reference.GetAuthorityName(None)}:{reference.GetAuthorityCode(None)}"
    return None if reference.IsLocal() else reference.ExportToProj4().strip()


def transform(points: np.ndarray, source: str | None, target: str | None) -> np.ndarray:
    """Points (n, 2) in another CRS; NaN where they have no place in it."""
    if not source or not target or same_crs(source, target):
        return points
    return _transformed(points, spatial_reference(source), spatial_reference(target))


def geocentric(points: np.ndarray, crs: str) -> np.ndarray:
    """Points (n, 2) as metres (n, 3) from the centre of the CRS's ellipsoid, on its surface."""
    reference = spatial_reference(crs)
    geographic = reference.CloneGeogCS()
    geographic.SetAxisMappingStrategy(osr.OAMS_TRADITIONAL_GIS_ORDER)
    if not reference.IsGeographic():
        points = _transformed(points, reference, geographic)
    lon, lat = (points * geographic.GetAngularUnits()).T
    major, minor = reference.GetSemiMajor(), reference.GetSemiMinor()
    if major == minor and abs(major / _WGS84_AXES[0] - 1) < 0.01:
        major, minor = _WGS84_AXES  # grids on a sphere, such as MODIS's, hold WGS 84 latitudes
    squash = (minor / major) ** 2
    normal = major / np.sqrt(1 - (1 - squash) * np.sin(lat) ** 2)
    ring = normal * np.cos(lat)
    return np.column_stack([ring * np.cos(lon), ring * np.sin(lon), normal * squash * np.sin(lat)])


def _transformed(points: np.ndarray, source: Any, target: Any) -> np.ndarray:
    problem = f"There is no transformation from {source.GetName()} to {target.GetName()}. Check both CRSs"
    transformation = checked(problem, osr.CoordinateTransformation, source, target)
    if transformation.this is None:
        raise InputError(f"{problem}.")
    if len(points) == 0:
        return points
    gdal.PushErrorHandler("CPLQuietErrorHandler")
    try:
        moved = np.array(transformation.TransformPoints(points.tolist()))[:, :2]
    except RuntimeError:  # with exceptions on, one bad point fails them all
        half = len(points) // 2
        parts = (points[:half], points[half:]) if half else ()
        moved = np.vstack([_transformed(part, source, target) for part in parts] or [np.full((1, 2), np.nan)])
    finally:
        gdal.PopErrorHandler()
    return np.where(np.isfinite(moved), moved, np.nan)
