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

MAX_CANDIDATES = 20_000_000
_SAFETY_SDS = 6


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
) -> Pixels:
    """Draw without replacement in each stratum, which is a list of indices into the census's classes.

    This is Ohlsson's (1998) sequential Poisson sampling: every pixel gets a uniform number, divided by its
    area, and the smallest are taken. Only pixels whose number is small enough to win are ever located.
    """
    candidates = [_candidates(census, list(members), size, rng) for members, size in zip(strata, sizes)]
    classes, ranks, numbers = (np.concatenate(each) for each in zip(*candidates))
    order = np.argsort(classes, kind="stable")
    found, starts = np.unique(classes[order], return_index=True)
    wanted = dict(zip(census.codes[found].tolist(), np.split(ranks[order], starts[1:])))
    rows, cols = np.empty((2, len(ranks)), np.int64)
    rows[order], cols[order] = np.hstack(list(census.locate(wanted, progress=progress).values()))
    areas = census.pixel_areas.at(rows, cols)
    chosen, weights, start = [], [], 0
    for members, size, (its_classes, _, _) in zip(strata, sizes, candidates):
        part = slice(start, start + len(its_classes))
        chosen.append(start + np.argsort(numbers[part] / areas[part], kind="stable")[:size])
        weights.append(unit_weights(areas[chosen[-1]], float(census.hectares[list(members)].sum())))
        start = part.stop
    taken = np.concatenate(chosen)
    return Pixels(rows[taken], cols[taken], census.codes[classes[taken]], np.concatenate(weights))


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


def select_on_grid(census: Census, size: int, rng: np.random.Generator, progress: Progress = SILENT) -> Pixels:
    """A square grid with a random start, spaced for about `size` units. Every pixel has the same chance."""
    grid = census.raster.grid
    spacing = sqrt(census.pixels.sum() / size)
    if grid.height * grid.width / spacing**2 > MAX_CANDIDATES:
        raise InputError("The data fill too little of the map for such a grid. Crop the map, or use DESIGN=simple.")
    lines = (
        np.arange(rng.random() * spacing, length, spacing).astype(np.int64) for length in (grid.height, grid.width)
    )
    rows, cols = (axis.ravel() for axis in np.meshgrid(*lines, indexing="ij"))
    found = values_at_pixels(census.raster, rows, cols, progress)
    if not found.valid.any():
        raise InputError("No point of the grid fell on the map's data. Take a larger sample, or use DESIGN=simple.")
    rows, cols = rows[found.valid], cols[found.valid]
    areas = census.pixel_areas.at(rows, cols)
    codes = class_codes(found.values[found.valid], census.raster)
    return Pixels(rows, cols, codes, areas * (census.hectares.sum() / areas.sum()))
