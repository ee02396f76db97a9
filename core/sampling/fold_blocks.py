"""Square blocks of true metres, from points in any CRS.

Rows of blocks follow the parallels, and each row is cut into blocks of the right width at its own latitude.
"""

from __future__ import annotations

from dataclasses import dataclass
from math import floor, inf, log10, pi

import numpy as np

from ..errors import InputError

BLOCKS_PER_FOLD = 5
_MOST_BLOCKS_ACROSS = 15
_ROUND_SIZES = (7, 5, 4, 3, 2, 1.5, 1)


@dataclass(frozen=True, eq=False)
class Ground:
    """Places as metres north of the equator, and metres east of the central meridian at the equator's scale."""

    east: np.ndarray
    north: np.ndarray
    radius: float = inf  # infinite for a plane

    def shrink(self, north: np.ndarray) -> np.ndarray:
        """The length of the parallel there, over that of the equator."""
        return np.maximum(np.cos(north / self.radius), 1e-9)

    def drawn(self, east: np.ndarray, north: np.ndarray) -> np.ndarray:
        """Places (..., 2) on a sinusoidal map, in metres from the middle of the points."""
        return np.stack([east * self.shrink(north), north - (self.north.min() + self.north.max()) / 2], axis=-1)

    def centres(self, groups: np.ndarray) -> Ground:
        """Each unit moved to the centre of its group."""
        east, north = ((np.bincount(groups, axis) / np.bincount(groups))[groups] for axis in (self.east, self.north))
        return Ground(east, north, self.radius)


@dataclass(frozen=True, eq=False)
class Blocks:
    size: float
    of_unit: np.ndarray  # from 0
    outlines: np.ndarray  # (blocks, 4 corners, east and north)

    def __len__(self) -> int:
        return len(self.outlines)


def on_plane(metres: np.ndarray) -> Ground:
    return Ground(metres[:, 0] - (metres[:, 0].min() + metres[:, 0].max()) / 2, metres[:, 1])


def on_globe(geocentric: np.ndarray) -> Ground:
    """From metres (n, 3) from the Earth's centre. Its radius at the points is right to 0.3% for any extent."""
    x, y, z = geocentric.T
    radius = float(np.linalg.norm(geocentric, axis=1).mean())
    longitude = np.arctan2(y, x)
    ordered = np.sort(longitude)
    gaps = np.diff(ordered, append=ordered[0] + 2 * pi)
    seam = ordered[gaps.argmax()] + gaps.max() / 2  # in the widest gap, so that the date line parts no neighbours
    return Ground(radius * ((longitude - seam) % (2 * pi) - pi), radius * np.arctan2(z, np.hypot(x, y)), radius)


def blocks_of(ground: Ground, size: float) -> Blocks:
    south = _first_edge(ground.north.min(), ground.north.max(), size)
    row = np.floor((ground.north - south) / size)
    bottom = south + row * size
    width = size / ground.shrink((bottom + size / 2).clip(ground.north.min(), ground.north.max()))
    west = _first_edge(ground.east.min(), ground.east.max(), width)
    col = np.floor((ground.east - west) / width)
    _, first, of_unit = np.unique(row + 1j * col, return_index=True, return_inverse=True)
    east = (west + col * width)[first, None] + np.outer(width[first], (0, 1, 1, 0))
    north = bottom[first, None] + size * np.array([0, 0, 1, 1])
    return Blocks(size, of_unit, np.stack([east, north], axis=-1))


def _first_edge(low: float, high: float, step: float | np.ndarray) -> np.ndarray:
    """Where the fewest steps that cover the range begin, with equal room at both ends."""
    return (low + high - (np.floor((high - low) / step) + 1) * step) / 2


def propose_blocks(ground: Ground, classes: np.ndarray, folds: int) -> Blocks:
    """The largest round size that gives five blocks a fold, none with over half of a fold's share of any class.

    Shrinking stops early where it would only cut up tight clusters, whose points are the most alike.
    """
    axes = ground.drawn(ground.east, ground.north)
    extent = np.ptp(axes, axis=0).max()
    if extent < 0.01:
        raise InputError("All points lie at one place, so they cannot be put in blocks. Use METHOD=kfold.")
    smallest = np.ptp(np.percentile(axes, (5, 95), axis=0), axis=0).max() / _MOST_BLOCKS_ACROSS
    places = np.unique(ground.north + 1j * ground.east, return_inverse=True)[1]
    wanted = min(BLOCKS_PER_FOLD * folds, places.max() + 1)
    allowed = np.maximum(np.bincount(classes) / (2 * folds), 2 * _fullest(places, classes))
    for size in (each * 10.0**power for power in range(floor(log10(extent)), -3, -1) for each in _ROUND_SIZES):
        blocks = blocks_of(ground, size)
        is_fine = len(blocks) >= wanted and (_fullest(blocks.of_unit, classes) <= allowed).all()
        if is_fine or (size <= smallest and len(blocks) >= folds):
            break
    return blocks


def _fullest(blocks: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """The most units of each class that one block holds."""
    most = np.zeros(classes.max() + 1, int)
    cells, counts = np.unique(blocks * len(most) + classes, return_counts=True)
    np.maximum.at(most, cells % len(most), counts)
    return most
