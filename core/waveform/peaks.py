"""First guesses at echoes: the prominent peaks of the smoothed waveform."""

from __future__ import annotations

from math import log, sqrt

import numpy as np
from scipy.ndimage import gaussian_filter1d

from .model import LN_ENERGY, LN_WIDTH, MEAN
from .shape import ROOT_TWO_PI

_HALF_HEIGHT = sqrt(2 * log(2))  # a Gaussian's half width at half height, in standard deviations
_VALUES_AT_ONCE = 200_000


def smoothed(samples: np.ndarray, width: float = 1.0) -> np.ndarray:
    return gaussian_filter1d(samples, width, axis=1, mode="constant")


def gaussian_start(height: np.ndarray, time: np.ndarray, width: np.ndarray) -> np.ndarray:
    """Echo parameters (..., 4)."""
    echoes = np.zeros((*height.shape, 4))
    echoes[..., LN_ENERGY] = np.log(np.maximum(height, 1e-4) * width * ROOT_TWO_PI)
    echoes[..., MEAN], echoes[..., LN_WIDTH] = time, np.log(width)
    return echoes


def find_peaks(samples: np.ndarray, recorded: np.ndarray, least: np.ndarray) -> tuple[np.ndarray, ...]:
    """Each peak's row, height, time and width, where it stands `least` above the baseline and its valleys.

    The samples have a baseline of 0, and are 0 where they are not recorded.
    """
    curve = np.pad(smoothed(_bridged(samples, recorded)), ((0, 0), (1, 1)))
    inner = curve[:, 1:-1]
    rows, places = np.nonzero((inner > curve[:, :-2]) & (inner >= curve[:, 2:]) & (inner > least[:, None]))
    places += 1
    prominence, reach = np.empty((2, len(rows)))
    step = max(1, _VALUES_AT_ONCE // curve.shape[1])
    for start in range(0, len(rows), step):
        part = slice(start, start + step)
        prominence[part], reach[part] = _measure(curve[rows[part]], places[part])
    kept = prominence > least[rows]
    rows, places = rows[kept], places[kept]
    return rows, curve[rows, places].astype(float), places - 1.0, np.maximum(reach[kept] / _HALF_HEIGHT, 0.8)


def _bridged(samples: np.ndarray, recorded: np.ndarray) -> np.ndarray:
    """Gaps inside a waveform as straight lines, so that an echo with a gap in it has one peak."""
    gapped = np.flatnonzero((recorded[:, 1:] & ~recorded[:, :-1]).any(axis=1))
    bridged = samples.copy()
    for row in gapped:
        known = np.flatnonzero(recorded[row])
        bridged[row] = np.interp(np.arange(samples.shape[1]), known, samples[row, known], 0, 0)
    return bridged


def _measure(curves: np.ndarray, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The prominence of one peak in each curve, and how far its steeper side takes to fall half-way."""
    offset = np.arange(curves.shape[1], dtype=np.float32) - places[:, None].astype(np.float32)
    height = curves[np.arange(len(curves)), places][:, None]
    far = np.float32(curves.shape[1])
    left = np.where((curves >= height) & (offset < 0), offset, -far).max(axis=1, keepdims=True)
    right = np.where((curves > height) & (offset > 0), offset, far).min(axis=1, keepdims=True)
    valley = np.maximum(
        np.where((offset > left) & (offset < 0), curves, height).min(axis=1, keepdims=True),
        np.where((offset < right) & (offset > 0), curves, height).min(axis=1, keepdims=True),
    )
    reach = np.where(curves <= np.maximum(height / 2, valley), np.abs(offset), far).min(axis=1)
    return (height - valley)[:, 0], reach - 0.5
