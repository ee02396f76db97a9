"""Pixels and area of each value in one cell: the inner loop of the scan."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .area import TOLERANCE, PixelAreas
from .grid import Window

_FEW_VALUES = 24  # up to here, a comparison for each byte value beats np.bincount
_PROBE = np.s_[::16, ::29]
_LARGEST_BINNED_CODE = 9_999
_MAX_BINS = 2**17
_ROWS_IN_CACHE = 16
_LANE = 128  # how many 0/1 bytes are added at once, so that no byte overflows
_WORD = 8


class Tally(NamedTuple):
    values: np.ndarray
    pixels: np.ndarray
    hectares: np.ndarray


def tally(block: np.ndarray, unmasked: np.ndarray | bool, cell: Window, areas: PixelAreas) -> Tally:
    """Count every value of the cell that the mask lets through. NaN may be counted or not."""
    rows, cols = cell.row + np.arange(cell.height), cell.col + np.arange(cell.width)
    if block.dtype.kind in "iu" and block.itemsize > 1 and 0 <= np.bitwise_or.reduce(block, axis=None) < 256:
        values, *sums = tally(block.astype(np.uint8), unmasked, cell, areas)  # bytes compare faster
        return Tally(values.astype(block.dtype), *sums)
    common = np.unique(block[_PROBE] if isinstance(unmasked, bool) else block[_PROBE][unmasked[_PROBE]])
    margins = _area_margins(rows, cols, areas)
    are_many = len(common) * block.itemsize**0.5 > _FEW_VALUES
    if are_many and margins is not None and (binned := _tally_small_codes(block, unmasked, common, *margins)):
        counted, others = binned
        return counted if others is None else _joined(counted, tally(block, others, cell, areas))
    if margins is None or len(common) > 4 * _FEW_VALUES:
        return _tally_any(block, unmasked, areas.over(rows, cols))
    counted, per_row = _tally_known(block, unmasked, common, *margins)
    # Values too rare for the probe are in the rows whose counts fall short.
    expected = cell.width if isinstance(unmasked, bool) else _row_counts(_padded(unmasked))[: cell.height]
    short = np.flatnonzero(per_row != expected)
    if short.size == 0:
        return counted
    rest = block[short]
    is_rare = np.ones(rest.shape, bool) if isinstance(unmasked, bool) else unmasked[short]
    for value in common:
        is_rare &= rest != value if value == value else rest == rest
    row, col = np.divmod(np.flatnonzero(is_rare), cell.width)
    rare = _tally_any(rest[row, col], True, areas.at(rows[short[row]], cols[col]))
    return _joined(counted, rare)


def _joined(first: Tally, second: Tally) -> Tally:
    return Tally(*(np.concatenate(pair) for pair in zip(first, second)))


def kth_true(mask: np.ndarray, ranks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows and columns of the True pixels with these ranks, counted row by row."""
    counts = _row_counts(_padded(mask))
    ends = np.cumsum(counts)
    rows = np.searchsorted(ends, ranks, side="right")
    searched, which = np.unique(rows, return_inverse=True)
    starts = np.cumsum(counts[searched]) - counts[searched]
    cols = np.flatnonzero(mask[searched])[starts[which] + ranks - (ends - counts)[rows]] % mask.shape[1]
    return rows, cols


def _area_margins(rows: np.ndarray, cols: np.ndarray, areas: PixelAreas) -> tuple[np.ndarray, np.ndarray] | None:
    """Pixel area as a term for the row plus a term for the column, if that is exact enough."""
    lines = areas.over(rows, cols[[0, len(cols) // 2, -1]])
    by_row, middle = lines[:, 1], len(rows) // 2
    if np.abs(lines - by_row[:, None]).max() < TOLERANCE * by_row.min():
        return by_row, np.empty(0)
    if np.abs(lines - by_row[:, None] - (lines[middle] - by_row[middle])).max() > TOLERANCE * by_row.min():
        return None
    return by_row, areas.over(rows[middle : middle + 1], cols)[0] - by_row[middle]


def _tally_known(
    block: np.ndarray, unmasked: np.ndarray | bool, values: np.ndarray, by_row: np.ndarray, by_col: np.ndarray
) -> tuple[Tally, np.ndarray]:
    """The tally of these values, and how many pixels of each row it holds."""
    height, width = block.shape
    hits = _blank(height, width)
    view, words = hits[:height, :width], hits.view(np.uint64)
    along = words.reshape(len(words), -1, _LANE)
    down = hits.view(np.uint8).reshape(-1, _LANE, hits.shape[1])
    row_lanes = np.empty((len(values), *along.shape[:2]), np.uint64)
    col_lanes = np.empty((len(values), len(down), hits.shape[1]), np.uint8)
    for i, value in enumerate(values):
        if value == value:
            np.equal(block, value, out=view)
        else:
            np.isnan(block, out=view)
        if not isinstance(unmasked, bool):
            view &= unmasked
        np.add.reduce(along, axis=2, out=row_lanes[i])
        if by_col.size:
            np.add.reduce(down, axis=1, out=col_lanes[i])
    per_row = _sum_of_bytes(row_lanes)[:, :height]
    hectares = np.einsum("vr,r->v", per_row, by_row)
    if by_col.size:
        hectares += np.einsum("vlc,c->v", col_lanes[:, :, :width], by_col)
    pixels = per_row.sum(axis=1)
    found = pixels > 0
    return Tally(values[found], pixels[found], hectares[found]), per_row.sum(axis=0)


def _tally_small_codes(
    block: np.ndarray, unmasked: np.ndarray | bool, common: np.ndarray, by_row: np.ndarray, by_col: np.ndarray
) -> tuple[Tally, np.ndarray | None] | None:
    """One np.bincount over code and rounded pixel area. Gives the tally and the mask of other values, if any.

    None where that does not pay: few of the `common` values are small codes, or the area varies too much.
    """
    codes = common[(common >= 0) & (common <= _LARGEST_BINNED_CODE) & (common == np.rint(common))]
    step, by_col = TOLERANCE * by_row.min(), by_col if by_col.size else np.zeros(block.shape[1])
    row_level, col_level = (np.rint((each - each.min()) / step).astype(np.intp) for each in (by_row, by_col))
    span = 256 if block.dtype == np.uint8 else int(codes.max(initial=0)) + 1
    levels = int(row_level.max() + col_level.max()) + 1
    if 2 * len(codes) < len(common) or levels * (span + 1) > _MAX_BINS:
        return None
    small, others = block, None
    if block.dtype != np.uint8 or not isinstance(unmasked, bool):
        with np.errstate(invalid="ignore"):
            small = block.astype(np.uint16)
        unfit = small >= span
        if block.itemsize != 2:
            unfit |= small != block
        others = unfit if isinstance(unmasked, bool) else unfit & unmasked
        np.copyto(small, span, where=unfit if isinstance(unmasked, bool) else unfit | ~unmasked)
    bins, col_offset = np.zeros(levels * (span + 1), np.int64), col_level * (span + 1)
    for top in range(0, len(block), _ROWS_IN_CACHE):
        these = slice(top, top + _ROWS_IN_CACHE)
        index = small[these] + col_offset
        if row_level[these].any():
            index += row_level[these, None] * (span + 1)
        bins += np.bincount(index.ravel(), minlength=len(bins))
    counts = bins.reshape(levels, -1)[:, :span]
    found = np.flatnonzero(counts.any(axis=0))
    hectares = np.einsum("lv,l->v", counts[:, found], by_row.min() + by_col.min() + step * np.arange(levels))
    counted = Tally(found.astype(block.dtype), counts[:, found].sum(axis=0), hectares)
    return counted, others if others is not None and others.any() else None


def _blank(height: int, width: int) -> np.ndarray:
    """A mask padded with False to whole lanes, to be added eight pixels at a time."""
    shape = height + -height % _LANE, width + -width % (_LANE * _WORD)
    return np.empty(shape, bool) if shape == (height, width) else np.zeros(shape, bool)


def _padded(mask: np.ndarray) -> np.ndarray:
    padded = _blank(*mask.shape)
    padded[: mask.shape[0], : mask.shape[1]] = mask
    return padded


def _row_counts(padded: np.ndarray) -> np.ndarray:
    return _sum_of_bytes(padded.view(np.uint64).reshape(len(padded), -1, _LANE).sum(axis=2))


def _sum_of_bytes(lanes: np.ndarray) -> np.ndarray:
    return lanes.view(np.uint8).sum(axis=-1, dtype=np.int64)


def _tally_any(block: np.ndarray, unmasked: np.ndarray | bool, hectares: np.ndarray) -> Tally:
    if not isinstance(unmasked, bool):
        block, hectares = block[unmasked], hectares[unmasked]
    cells = block.ravel()
    if cells.dtype.kind in "iu" and cells.itemsize <= 2:
        unsigned = np.dtype(f"u{cells.itemsize}")
        index = cells.view(unsigned).astype(np.intp)
        pixels = np.bincount(index)
        values = np.arange(len(pixels), dtype=unsigned).view(cells.dtype)
    else:
        values = np.unique(cells)
        index = np.searchsorted(values, cells)
        pixels = np.bincount(index, minlength=len(values))
    found = np.flatnonzero(pixels)
    return Tally(values[found], pixels[found], np.bincount(index, hectares.ravel())[found])
