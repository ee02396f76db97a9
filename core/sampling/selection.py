"""Random pixels of a map: in strata with chances in proportion to area, or on a grid."""

from __future__ import annotations

from collections.abc import Sequence
from math import ceil, sqrt
from typing import NamedTuple

import numpy as np

from ..errors import InputError
from ..progress import SILENT, Progress
from ..raster.census import Census, class_codes
from ..raster.lookup import values_at_pixels
from .spread import spread_subset

MAX_CANDIDATES = 20_000_000
_SAFETY_SDS = 6
_POOL_FACTOR, _MAX_POOL = 20, 1_000_000  # of the pixels that a spread sample is thinned from


class Pixels(NamedTuple):
    rows: np.ndarray
    cols: np.ndarray
    codes: np.ndarray  # on the raster that was sampled
    weights: np.ndarray  # hectares that each stands for

    def take(self, which: np.ndarray) -> Pixels:
        return Pixels(*(column[which] for column in self))


def select_in_strata(
    census: Census,
    strata: Sequence[Sequence[int]],
    sizes: Sequence[int],
    rng: np.random.Generator,
    progress: Progress = SILENT,
    *,
    spread: bool = False,
    existing: Pixels | None = None,
) -> Pixels:
    """Draw without replacement in each stratum, which is a list of indices into the census's classes.

    This is Ohlsson's (1998) sequential Poisson sampling: every pixel gets a uniform number, divided by its
    area, and the smallest are taken. Only pixels whose number is small enough to win are ever located.
    With `spread`, many times as many are taken, and then thinned evenly. The `existing` pixels count towards
    the `sizes`, and come first in the result.
    """
    old = existing or Pixels(*np.empty((4, 0), np.int64))
    surplus = int(np.clip(_MAX_POOL // sum(sizes), 2, _POOL_FACTOR)) if spread else 1
    candidates = [_candidates(census, list(members), size * surplus, rng) for members, size in zip(strata, sizes)]
    classes, ranks, numbers = (np.concatenate(each) for each in zip(*candidates))
    rows, cols = _located(census, classes, ranks, progress)
    areas, old_areas = census.pixel_areas.at(rows, cols), census.pixel_areas.at(old.rows, old.cols)
    width = census.raster.grid.width
    is_free = ~np.isin(rows * width + cols, old.rows * width + old.cols)
    chosen, weights, old_weights, start = [], [], np.zeros(len(old.rows)), 0
    for members, size, (its_classes, _, _) in zip(strata, sizes, candidates):
        progress.check()
        kept, total = np.isin(old.codes, census.codes[list(members)]), float(census.hectares[list(members)].sum())
        more = size - int(kept.sum())
        free = start + np.flatnonzero(is_free[start : start + len(its_classes)])
        new = free[np.argsort(numbers[free] / areas[free], kind="stable")[: more * surplus]]
        if len(new) > more:
            pool_weights = unit_weights(areas[new], total - old_areas[kept].sum())
            new = new[spread_subset(rows[new], cols[new], _chances(pool_weights, more), rng)]
        new_weights, old_weights[kept] = np.split(unit_weights(np.append(areas[new], old_areas[kept]), total), [more])
        chosen.append(new)
        weights.append(new_weights)
        start += len(its_classes)
    taken = np.concatenate(chosen)
    added = rows[taken], cols[taken], census.codes[classes[taken]], np.concatenate(weights)
    return Pixels(*map(np.concatenate, zip(old._replace(weights=old_weights), added)))


def _located(census: Census, classes: np.ndarray, ranks: np.ndarray, progress: Progress) -> np.ndarray:
    order = np.argsort(classes, kind="stable")
    found, starts = np.unique(classes[order], return_index=True)
    wanted = dict(zip(census.codes[found].tolist(), np.split(ranks[order], starts[1:])))
    places = np.empty((2, len(ranks)), np.int64)
    places[:, order] = np.hstack(list(census.locate(wanted, progress=progress).values()))
    return places


def _chances(sizes: np.ndarray, count: int) -> np.ndarray:
    """Chances that add up to `count`, in proportion to `sizes` as far as none exceeds 1."""
    descending = np.sort(sizes)[::-1]
    scales = (count - np.arange(count)) / np.cumsum(descending[::-1])[::-1][:count]
    return np.minimum(sizes * scales[np.argmax(scales * descending[:count] <= 1)], 1)


def unit_weights(areas: np.ndarray, total: float) -> np.ndarray:
    """Equal weights that add up to `total`, except that a pixel taken for certain stands for just itself."""
    certain = np.zeros(len(areas), bool)
    while not certain.all():
        weight = (total - areas[certain].sum()) / np.count_nonzero(~certain)
        if not (larger := ~certain & (areas > weight * (1 + 1e-9))).any():
            return np.where(certain, areas, weight)
        certain |= larger
    return areas * (total / areas.sum())


def _candidates(
    census: Census, members: list[int], size: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The class, rank and uniform number (on any scale) of the pixels with the smallest numbers."""
    ends = np.cumsum(census.pixels[members])
    largest = max(census.largest_pixel(code) for code in census.codes[members].tolist())
    # A candidate is sure to beat all non-candidates with this chance; enough are drawn that `size` of them do.
    chance = min(census.hectares[members].sum() / ends[-1] / largest, 1.0)
    count = min(ceil((size + _SAFETY_SDS * sqrt(size * (1 - chance)) + 20) / chance), int(ends[-1]))
    if count > MAX_CANDIDATES:
        raise InputError("The map's pixels differ too much in area for a sample this large. Reproject the map.")
    ranks = rng.choice(int(ends[-1]), count, replace=False)
    member = np.searchsorted(ends, ranks, side="right")
    within = ranks - (ends - census.pixels[members])[member]
    return np.array(members)[member], within, np.cumsum(-np.log1p(-rng.random(count)))


def grid_lines(census: Census, size: int, rng: np.random.Generator) -> list[np.ndarray]:
    """The rows and the columns of a systematic sample."""
    grid = census.raster.grid
    spacing = sqrt(census.pixels.sum() / size)
    if grid.height * grid.width / spacing**2 > MAX_CANDIDATES:
        raise InputError("The data fill too little of the map for such a grid. Crop the map, or use DESIGN=simple.")
    return [np.arange(rng.random() * spacing, length, spacing).astype(np.int64) for length in (grid.height, grid.width)]


def select_on_grid(census: Census, size: int, rng: np.random.Generator, progress: Progress = SILENT) -> Pixels:
    """A square grid with a random start, spaced for about `size` units. Every pixel has the same chance."""
    rows, cols = (axis.ravel() for axis in np.meshgrid(*grid_lines(census, size, rng), indexing="ij"))
    found = values_at_pixels(census.raster, rows, cols, progress)
    if not found.valid.any():
        raise InputError("No point of the grid fell on the map's data. Take a larger sample, or use DESIGN=simple.")
    rows, cols = rows[found.valid], cols[found.valid]
    areas = census.pixel_areas.at(rows, cols)
    codes = class_codes(found.values[found.valid], census.raster)
    return Pixels(rows, cols, codes, areas * (census.hectares.sum() / areas.sum()))
