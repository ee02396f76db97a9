"""A class's interior and edge, a buffer around it, and the rest."""

from __future__ import annotations

from math import isqrt

import numpy as np

from .align import overlap
from .grid import Window
from .layers import Description, Layer

DEFAULT_BUFFER = 3
_EDGE_SQUARED = 2  # the eight neighbours
_COLOURS = ("#0072b2", "#56b4e9", "#e69f00", "#e4e8eb")
_ONE, _LAST_BIT = np.uint64(1), np.uint64(63)


class Zones(Layer):
    """Codes 1 to 4. An edge pixel touches another class; a buffer pixel is within `buffer` pixels of the target."""

    def __init__(self, classes: Layer, target: int, buffer: int) -> None:
        super().__init__(classes.name, classes.grid, 1, 4, classes.window_size, classes.bytes_per_pixel + 4)
        self._classes, self._target, self._buffer = classes, target, buffer
        self._halo, self.why_empty = max(buffer, 1), classes.why_empty
        height, width = self.window_size
        self.bytes_per_pixel *= (1 + 2 * self._halo / height) * (1 + 2 * self._halo / width)

    def read(self, window: Window) -> tuple[np.ndarray, np.ndarray]:
        halo = self._halo
        grown = Window(window.row - halo, window.col - halo, window.height + 2 * halo, window.width + 2 * halo)
        outer = overlap(grown, self.grid.whole) or window
        codes, valid = self._classes.read(outer)
        is_target = _packed(codes == self._target)
        is_data = _packed(valid)
        is_target &= is_data
        is_other = is_data & ~is_target
        is_edge = is_target & _within(is_other, _EDGE_SQUARED)
        is_rest = is_other & ~_within(is_target, self._buffer**2)
        rows, cols = window.within(outer)
        zones, second = (_unpacked(bits[rows])[:, cols] for bits in (is_other, is_edge | is_rest))
        zones += zones
        zones += second
        zones += 1
        return zones, valid[rows, cols]

    def describe(self, code: int) -> Description:
        name = self._classes.describe(self._target).name
        title = name or f"class {self._target}"
        zone, text = (
            ("interior", f"Interior of {title}"),
            ("edge", f"Edge of {title}"),
            ("buffer", f"Within {self._buffer} px of {title}"),
            ("rest", "Rest of the map"),
        )[code - 1]
        inside = code <= 2
        columns = {"class": self._target if inside else None, "class_name": name if inside else None, "zone": zone}
        return Description(text, _COLOURS[code - 1], columns)


def _packed(mask: np.ndarray) -> np.ndarray:
    """64 pixels to a word, with the first in the lowest bit."""
    words = np.zeros((len(mask), -(-mask.shape[1] // 64)), "<u8")
    words.view(np.uint8)[:, : -(-mask.shape[1] // 8)] = np.packbits(mask, axis=1, bitorder="little")
    return words


def _unpacked(words: np.ndarray) -> np.ndarray:
    return np.unpackbits(words.view(np.uint8), axis=1, bitorder="little")


def _within(bits: np.ndarray, squared_distance: int) -> np.ndarray:
    """The pixels within a Euclidean distance of a set one: a disc is a stack of runs, longer towards its middle."""
    near, run, reach = np.zeros_like(bits), bits, 0
    for rows in range(min(isqrt(squared_distance), len(bits) - 1), -1, -1):
        while reach < isqrt(squared_distance - rows**2):
            wider = run | run << _ONE | run >> _ONE
            wider[:, 1:] |= run[:, :-1] >> _LAST_BIT
            wider[:, :-1] |= run[:, 1:] << _LAST_BIT
            run, reach = wider, reach + 1
        near[rows:] |= run[: len(run) - rows]
        near[: len(run) - rows] |= run[rows:]
    return near
