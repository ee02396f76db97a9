"""A class's interior and edge, a buffer around it, and the rest."""

from __future__ import annotations

from functools import lru_cache, partial
from math import isqrt

import numpy as np

from .align import overlap
from .grid import Window
from .layers import Description, Layer

DEFAULT_BUFFER = 3
_EDGE_SQUARED = 2  # the eight neighbours
_COLOURS = ("#0072b2", "#56b4e9", "#e69f00", "#e4e8eb")
_WORD, _CACHED_BYTES = 64, 48 * 2**20
_ONE, _LAST_BIT = np.uint64(1), np.uint64(63)


class Zones(Layer):
    """Codes 1 to 4. An edge pixel touches another class; a buffer pixel is within `buffer` pixels of the target."""

    def __init__(self, classes: Layer, target: int, buffer: int) -> None:
        super().__init__(classes.name, classes.grid, 1, 4, classes.window_size, classes.bytes_per_pixel + 4)
        self._classes, self._target, self._buffer = classes, target, buffer
        self.why_empty = classes.why_empty
        # A window needs a rim of its eight neighbours. Kept as bits, each of them is decoded only once.
        height, width = self.window_size
        three_rows = 3 * -(-self.grid.width // width) + 4
        kept = min(three_rows, max(_CACHED_BYTES // (height * width // 4), 3))
        self._tile = lru_cache(kept)(partial(_read_bits, classes, target))

    def read(self, window: Window) -> tuple[np.ndarray, np.ndarray]:
        halo = max(self._buffer, 1)
        left, right = (window.col - halo) // _WORD * _WORD, window.col + window.width + halo
        grown = Window(window.row - halo, left, window.height + 2 * halo, right - left)
        outer = overlap(grown, self.grid.whole) or window
        is_target, is_data = self._bits(outer)
        is_other = is_data & ~is_target
        is_edge = is_target & _within(is_other, _EDGE_SQUARED)
        is_rest = is_other & ~_within(is_target, self._buffer**2)
        rows, cols = window.within(outer)
        zones, second, valid = (_unpacked(bits[rows])[:, cols] for bits in (is_other, is_edge | is_rest, is_data))
        zones += zones
        zones += second
        zones += 1
        return zones, valid.view(bool)

    def _bits(self, window: Window) -> np.ndarray:
        """Where the target is, and where there is data, in a window that starts on a whole word."""
        height, width = self.window_size
        words = _in_words(window)
        bits = np.empty((2, words.height, words.width), "<u8")
        for row in range(window.row // height * height, window.row + window.height, height):
            for col in range(window.col // width * width, window.col + window.width, width):
                tile = Window(row, col, min(height, self.grid.height - row), min(width, self.grid.width - col))
                shared = overlap(_in_words(tile), words) or words
                for whole, part in zip(bits, self._tile(tile)):
                    whole[shared.within(words)] = part[shared.within(_in_words(tile))]
        return bits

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


def _read_bits(classes: Layer, target: int, tile: Window) -> tuple[np.ndarray, np.ndarray]:
    codes, valid = classes.read(tile)
    is_data = _packed(valid)
    return _packed(codes == target) & is_data, is_data


def _in_words(window: Window) -> Window:
    return Window(window.row, window.col // _WORD, window.height, -(-window.width // _WORD))


def _packed(mask: np.ndarray) -> np.ndarray:
    """64 pixels to a word, with the first in the lowest bit."""
    words = np.zeros((len(mask), -(-mask.shape[1] // _WORD)), "<u8")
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
