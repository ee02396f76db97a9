"""Cluster samples: square blocks of pixels, taken whole or subsampled."""

from __future__ import annotations

from functools import partial
from math import ceil
from typing import NamedTuple

import numpy as np

from ..errors import InputError
from ..progress import SILENT, Progress
from ..raster.census import Census, class_codes
from ..raster.grid import Window
from ..raster.lookup import values_at_pixels
from ..raster.scan import scan, window_size
from ..raster.source import Raster
from .selection import MAX_CANDIDATES, Pixels


class Clusters(NamedTuple):
    pixels: Pixels  # cluster by cluster, in random order
    cluster: np.ndarray  # from 1
    cluster_pixels: np.ndarray  # data pixels in each unit's whole block
    population: int  # blocks that hold data


def select_clusters(
    census: Census,
    size: int,
    side: int,
    per_cluster: int | None,
    rng: np.random.Generator,
    progress: Progress = SILENT,
    *,
    or_all: bool = False,
) -> Clusters:
    """Enough blocks for about `size` units, each block with the same chance (Cochran 1977, chapters 9 to 11).

    A block that the map's edge or nodata cuts is drawn like any other, and has fewer pixels to give.
    With `or_all`, a map with too few blocks gives them all.
    """
    if per_cluster is not None and per_cluster > side**2:
        raise InputError(f"PER_CLUSTER is {per_cluster}, but a {side} × {side} block has {side**2} pixels. Lower it.")
    count = ceil(size / (per_cluster or side**2))
    if count < 2 or count * side**2 > MAX_CANDIDATES:
        remedy = "Raise SIZE, or lower CLUSTER_SIZE or PER_CLUSTER" if count < 2 else "Lower SIZE or CLUSTER_SIZE"
        raise InputError(f"A SIZE of {size:,} units gives {count:,} block(s) of {side} × {side} pixels. {remedy}.")
    tops, lefts, population = _select_blocks(census.raster, count, side, rng, progress.part(0, 0.8))
    if count > population and not or_all:
        raise InputError(f"The sample needs {count:,} blocks, but the map has only {population:,}. Lower SIZE.")
    count = len(tops)
    down, across = np.divmod(np.arange(side**2), side)
    rows, cols = (tops[:, None] + down).ravel(), (lefts[:, None] + across).ravel()
    found = values_at_pixels(census.raster, rows, cols, progress.part(0.8, 1))
    valid = found.valid.reshape(count, -1)
    whole = valid.sum(axis=1)
    taken = np.minimum(whole, per_cluster or side**2)
    shuffled = np.argsort(np.where(valid, rng.random(valid.shape), 2), axis=1, kind="stable")
    block, place = np.nonzero(np.arange(side**2) < taken[:, None])
    chosen = block * side**2 + shuffled[block, place]
    rows, cols = rows[chosen], cols[chosen]
    weights = census.pixel_areas.at(rows, cols) * (population / count * whole / taken)[block]
    pixels = Pixels(rows, cols, class_codes(found.values[chosen], census.raster), weights)
    return Clusters(pixels, block + 1, whole[block], population)


def _select_blocks(
    raster: Raster, count: int, side: int, rng: np.random.Generator, progress: Progress
) -> tuple[np.ndarray, np.ndarray, int]:
    """The first row and column of each block drawn, and the number of blocks that hold data.

    Blocks are ranked row by row across the whole map, so the draw does not depend on the windows.
    """
    height, width = (ceil(length / side) * side for length in window_size(raster))
    windows = list(raster.grid.whole.split(height, width))
    across = ceil(raster.grid.width / width)
    memory = raster.dtype.itemsize + 3
    counts = np.zeros((ceil(raster.grid.height / side), across), np.int64)
    per_row = scan(partial(_blocks_per_row, raster, side), windows, memory, progress=progress.part(0, 0.6))
    for window, found in zip(windows, per_row):
        counts[window.row // side :, window.col // width][: len(found)] = found
    ends = np.cumsum(counts)
    count = min(count, int(ends[-1]))
    ranks = rng.choice(int(ends[-1]), count, replace=False)
    piece = np.searchsorted(ends, ranks, side="right")
    within = ranks - ends[piece] + counts.ravel()[piece]
    tops, lefts = piece // across * side, np.empty(count, np.int64)
    home = tops // height * across + piece % across
    needed = np.unique(home)
    masks = scan(partial(_occupied, raster, side), [windows[i] for i in needed], memory, progress=progress.part(0.6, 1))
    for i, occupied in zip(needed, masks):
        for block in np.flatnonzero(home == i):
            line = occupied[(tops[block] - windows[i].row) // side]
            lefts[block] = windows[i].col + side * np.flatnonzero(line)[within[block]]
    return tops, lefts, int(ends[-1])


def _occupied(raster: Raster, side: int, window: Window) -> np.ndarray:
    """Which of the window's blocks hold a data pixel."""
    mask = raster.read(window)[1]
    for _ in range(2):
        merged = mask[::side].copy(order="K")
        for offset in range(1, side):
            lines = mask[offset::side]
            merged[: len(lines)] |= lines
        mask = merged.T
    return mask


def _blocks_per_row(raster: Raster, side: int, window: Window) -> np.ndarray:
    return _occupied(raster, side, window).sum(axis=1)
