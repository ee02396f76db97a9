"""What a waveform holds apart from echoes: baseline, noise and saturation. NaN is an unrecorded sample."""

from __future__ import annotations

from math import sqrt

import numpy as np

from .batches import MIN_SAMPLES

_TRIMMED_SHARE, _TRIMMED_VARIANCE = 0.75, 0.3685  # the variance of a normal within its central 75%
_CROSSINGS_OF_NOISE = 12
_MAX_GAPS = 4
_FILL_VALUES = (-999, -9999, -32768)
_MOSTLY_QUIET = 0.8  # with so few echoes, the upper half of the noise can be trusted too
_CEILINGS = [2**bits - 1 for bits in (8, 10, 12, 14, 16)]
_LEAST_NOISE = 1e-4  # of the height, for waveforms with no noise


def baseline_and_noise(samples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The level of each row's quiet samples, and their standard deviation.

    Differences of neighbours see only white noise, but need no quiet stretch. The spread of the quiet samples
    also sees smooth noise, and counts where they cross their median too often to be the feet of echoes.
    """
    rows = np.arange(len(samples))
    ordered = np.sort(samples, axis=1).astype(float)
    recorded = np.isfinite(samples).sum(axis=1)
    height = ordered[rows, recorded - 1] - ordered[:, 0]
    rounding = np.where((samples % 1 > 0).any(axis=1), 0, sqrt(1 / 12))
    white = np.maximum(np.maximum(_white_noise(samples), rounding), _LEAST_NOISE * height + 1e-30)
    above_least = ordered - ordered[:, :1]
    sums, square_sums = above_least.cumsum(axis=1), (above_least**2).cumsum(axis=1)
    middle = recorded // 10
    for _ in range(8):
        level, lower = above_least[rows, middle], middle + 1
        squares = square_sums[rows, middle] - 2 * level * sums[rows, middle] + lower * level**2
        spread = np.sqrt(np.maximum(squares, 0) / lower)  # from below the median, where there are no echoes
        quiet = (above_least <= (level + 3.5 * np.maximum(spread, white))[:, None]).sum(axis=1)
        middle = quiet // 2
    variance = square_sums[rows, quiet - 1] / quiet - (sums[rows, quiet - 1] / quiet) ** 2
    spread = np.where(quiet > _MOSTLY_QUIET * recorded, np.sqrt(np.maximum(variance, spread**2)), spread)
    baseline = ordered[:, 0] + level
    over = samples > baseline[:, None]
    crossings = (over[:, 1:] != over[:, :-1]).sum(axis=1)
    return baseline, np.where(crossings >= _CROSSINGS_OF_NOISE, np.maximum(spread, white), white)


def _white_noise(samples: np.ndarray) -> np.ndarray:
    """From fourth differences, which cancel all but the sharpest echoes. Their variance is 70 times the noise's."""
    squares = np.sort(np.diff(samples.astype(float), 4, axis=1) ** 2, axis=1)
    kept = np.maximum(_TRIMMED_SHARE * np.isfinite(squares).sum(axis=1), 1).astype(int)
    total = np.nan_to_num(squares.cumsum(axis=1)[np.arange(len(samples)), kept - 1])
    return np.sqrt(total / kept / (70 * _TRIMMED_VARIANCE))


def saturated_samples(samples: np.ndarray, ceiling: np.ndarray, baseline: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """Samples at the digitiser's ceiling, or on a flat top with sides too steep for a round one."""
    top = np.nanmax(samples, axis=1)
    at_top = samples == top[:, None]
    repeats = (at_top[:, 1:] & at_top[:, :-1]).sum(axis=1)
    drop = np.where(at_top[:, 1:] != at_top[:, :-1], np.nan_to_num(np.abs(np.diff(samples, axis=1))), 0).max(axis=1)
    steepness = drop / np.maximum(noise, 0.004 * (top - baseline))
    clipped = repeats >= np.select([np.isin(top, _CEILINGS), steepness > 15, steepness > 5], [1, 2, 3], np.inf)
    return (samples >= ceiling[:, None]) | (at_top & clipped[:, None])


def padding_samples(samples: np.ndarray) -> np.ndarray:
    """Zeros, or values such as -9999, that fill out a row or a gap in it: a few runs, far below the baseline."""
    padding = np.zeros(samples.shape, bool)
    lowest = np.nan_to_num(samples, nan=np.inf).min(axis=1)
    at_lowest = samples == lowest[:, None]
    runs = (at_lowest[:, 1:] & ~at_lowest[:, :-1]).sum(axis=1)
    rest = np.where(at_lowest, np.nan, samples)
    possible = ((lowest == 0) & ~at_lowest[:, 0] & (runs <= _MAX_GAPS)) | np.isin(lowest, _FILL_VALUES)
    rows = np.flatnonzero(possible & (np.isfinite(rest).sum(axis=1) >= MIN_SAMPLES))
    if len(rows):
        baseline, noise = baseline_and_noise(rest[rows])
        clearance = np.nanmin(rest[rows], axis=1) - lowest[rows]
        ends_so = at_lowest[rows, -3:].all(axis=1) & (baseline - lowest[rows] > 2.5 * noise) & (clearance > noise / 2)
        padding[rows] = at_lowest[rows] & ((ends_so | (clearance > 10 * noise)) & (clearance != 1))[:, None]
    return padding
