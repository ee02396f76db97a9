"""Notices a sample that was drawn in only a part of its map."""

from __future__ import annotations

import numpy as np

from ..errors import InputError
from ..raster.lookup import Lookup, values_at_pixels
from ..raster.source import Raster

_PROBES_PER_SIDE = 48
_DIRECTIONS = 16
_LEAST_SHARE = 0.1  # of the map, outside the sample's outline
_LEAST_EXPECTED = 15  # units that a sample of the whole map would have put there


def check_coverage(raster: Raster, found: Lookup, pixels: dict[int, int] | int, draws: int) -> None:
    """Refuse if much of the map lies beyond the sample's convex outline, widened by the spacing of its units.

    `pixels` are the data pixels of each class that was a stratum, or of the whole map.
    """
    grid = raster.grid
    angles = np.arange(_DIRECTIONS) * 2 * np.pi / _DIRECTIONS
    directions = np.array([np.cos(angles), np.sin(angles)])
    reach = (np.column_stack([found.rows, found.cols])[found.valid] @ directions).max(axis=0)
    steps = (np.arange(_PROBES_PER_SIDE) + 0.5) / _PROBES_PER_SIDE
    probes = np.column_stack([each.ravel() for each in np.meshgrid(steps * grid.height, steps * grid.width)])
    beyond = (probes @ directions - reach).max(axis=1)
    total = pixels if isinstance(pixels, int) else sum(pixels.values())
    per_probe = grid.height * grid.width / len(probes)
    spacing = np.sqrt(min(np.count_nonzero(beyond <= 0) * per_probe + 1, total) / draws)
    outside = probes[beyond > spacing].astype(np.int64)
    if len(outside) * per_probe < _LEAST_SHARE * total:
        return
    probed = values_at_pixels(raster, outside[:, 0], outside[:, 1])
    codes, hits = np.unique(probed.values[probed.valid], return_counts=True)
    share = min(hits.sum() * per_probe / total, 0.99)
    expected = share * draws
    if not isinstance(pixels, int):
        units = found.values[found.valid]
        shares = [min(count * per_probe / pixels[int(code)], 1) for code, count in zip(codes, hits)]
        expected = sum(each * np.mean(units == code) * draws for code, each in zip(codes, shares))
    if hits.sum() >= 10 and share > _LEAST_SHARE and expected > _LEAST_EXPECTED:
        raise InputError(
            f"The sample covers only a part of {raster.name}: at least {share:.0%} of the map lies beyond its "
            "outermost points, so areas for the whole map would be wrong. Give the study area as BOUNDARY."
        )
