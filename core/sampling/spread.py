"""Thins a sample so that it is spread evenly in space, and keeps every unit's chance."""

from __future__ import annotations

import numpy as np


def spread_subset(rows: np.ndarray, cols: np.ndarray, chances: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Indices drawn with these `chances`, which add up to a whole number and are at most 1.

    The draw is systematic along a space-filling curve laid down at random, which is the idea of GRTS
    (Stevens and Olsen 2004). Hilbert's curve has no jumps, so it spreads better than their quadrant order.
    """
    rows, cols = rows - rows.min(), cols - cols.min()
    bits = int(max(rows.max(), cols.max())).bit_length()
    down, across = rng.integers(2**bits, size=2)
    order = np.argsort(_hilbert(rows + down, cols + across, bits + 1), kind="stable")
    ends = np.cumsum(chances[order])
    marks = rng.random() + np.arange(round(ends[-1]))
    return order[np.searchsorted(ends[:-1], marks, side="right")]


def _hilbert(x: np.ndarray, y: np.ndarray, bits: int) -> np.ndarray:
    """The distance of each cell along the curve through a square of side 2 ** bits."""
    distance = np.zeros(len(x), np.int64)
    for bit in reversed(range(bits)):
        right, up = x >> bit & 1, y >> bit & 1
        distance = distance << 2 | (3 * right) ^ up
        mirror = -(right & ~up)  # all ones in the one quadrant that is mirrored
        x, y = np.where(up, x, y ^ mirror), np.where(up, y, x ^ mirror)
    return distance
