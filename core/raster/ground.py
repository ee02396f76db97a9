"""Distances and directions in metres on the ground, from coordinates in any CRS."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np

from ..errors import InputError
from .crs import geocentric, spatial_reference

_TRUE_SCALE = 0.005


def check_placed(points: np.ndarray, crs: str | None, name: str) -> None:
    """Refuse coordinates whose unit is evidently not the one that they would be taken to have."""
    are_small = bool((np.abs(points[:, :2]) <= (360, 90)).all())
    if crs is None and are_small:
        raise InputError(
            f"There is no CRS for {name}, and its coordinates could be degrees or metres. Assign the CRS, add a "
            "column 'crs' with a code such as EPSG:32633, or name the columns 'lon' and 'lat'."
        )
    if crs is not None and not are_small and spatial_reference(crs).IsGeographic():
        raise InputError(
            f"The coordinates of {name} are taken to be longitude and latitude, but are out of that range. "
            "Assign the right CRS, and check that x and y are not swapped."
        )


def ground_offsets(start: np.ndarray, end: np.ndarray, crs: str | None) -> np.ndarray:
    """Metres (n, 2) to the east and to true north. In a CRS that is not tied to the Earth, along its own axes."""
    if crs is None or spatial_reference(crs).IsLocal():
        return (end - start) * metres_per_unit(crs)
    origin = geocentric(start, crs)
    offset = geocentric(end, crs) - origin
    reference = spatial_reference(crs)
    up = origin * (1, 1, (reference.GetSemiMajor() / reference.GetSemiMinor()) ** 2)
    longitude = np.arctan2(origin[:, 1], origin[:, 0])
    east = np.column_stack([-np.sin(longitude), np.cos(longitude), np.zeros(len(origin))])
    north = np.cross(up / np.linalg.norm(up, axis=1, keepdims=True), east)
    return np.column_stack([(offset * east).sum(axis=1), (offset * north).sum(axis=1)])


def metres_per_unit(crs: str | None) -> float:
    """Of a CRS's lengths; 1 where it has none."""
    return 1.0 if crs is None or spatial_reference(crs).IsGeographic() else spatial_reference(crs).GetLinearUnits()


def metric_space(points: np.ndarray, crs: str | None) -> Callable[[np.ndarray], np.ndarray]:
    """A function from coordinates near these points to ones whose straight distances are metres on the ground.

    A projection that is true to scale there, such as UTM, is kept. Any other gives way to chords of the ellipsoid.
    """
    in_plane = partial(np.multiply, metres_per_unit(crs))
    if crs is None or spatial_reference(crs).IsLocal():
        return in_plane
    if not spatial_reference(crs).IsGeographic():
        probes = points[np.concatenate([points.argmin(axis=0), points.argmax(axis=0)])].repeat(3, axis=0)
        steps = np.tile([(1, 0), (0, 1), (0.6, 0.8)], (4, 1)) / metres_per_unit(crs)
        if (np.abs(np.hypot(*ground_offsets(probes, probes + steps, crs).T) - 1) < _TRUE_SCALE).all():
            return in_plane
    return partial(geocentric, crs=crs)
