"""Bounded least squares for many waveforms with the same number of echoes.

Levenberg-Marquardt with Marquardt's scaling and Nielsen's damping rule (Madsen, Nielsen and Tingleff 2004,
Methods for Non-Linear Least Squares Problems). A row's result does not depend on the other rows.
"""

from __future__ import annotations

from math import log

import numpy as np

from .model import LN_ENERGY, LN_WIDTH, MEAN, SKEWNESS, echoes_of, normal_equations, packed, within
from .shape import MAX_SKEWNESS

MIN_WIDTH = 0.4  # samples
MAX_STEPS = 200
TOLERANCE = 1e-6  # the share of the sum of squares that another step must promise to remove
_BASELINE_RANGE = 0.3  # of the waveform's height

Solution = tuple[np.ndarray, np.ndarray, np.ndarray]  # the parameters, the sums of squares, and which rows converged


def limits(used: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The bounds of the parameters, for samples scaled from a baseline near 0 to a height of 1."""
    first, last = used.argmax(axis=1), used.shape[1] - 1 - used[:, ::-1].argmax(axis=1)
    low, high = np.empty((2, len(used), count, 4))
    low[..., LN_ENERGY], high[..., LN_ENERGY] = -9, 12
    low[..., MEAN], high[..., MEAN] = first[:, None], last[:, None]
    low[..., LN_WIDTH], high[..., LN_WIDTH] = log(MIN_WIDTH), np.log(np.maximum(last - first, 4) / 3)[:, None]
    low[..., SKEWNESS], high[..., SKEWNESS] = -MAX_SKEWNESS, MAX_SKEWNESS
    reach = np.full(len(used), _BASELINE_RANGE)
    return packed(-reach, low), packed(reach, high)


def solve(
    start: np.ndarray,
    samples: np.ndarray,
    used: np.ndarray,
    skewed: bool,
    tolerance: float = TOLERANCE,
    steps: int = MAX_STEPS,
    reach: np.ndarray | None = None,
) -> Solution:
    """Fit from `start`. Unless `skewed`, skewness is 0. `reach` is how far each parameter may move."""
    low, high = limits(used, echoes_of(start).shape[1])
    best = np.clip(start, low, high)
    if reach is not None:
        low, high = np.maximum(low, best - reach), np.minimum(high, best + reach)
    if not skewed:
        best[:, 1 + SKEWNESS :: 4] = 0
    products = normal_equations(best, samples, used, skewed)
    squares = products[:, -1, -1].copy()
    rows = np.arange(len(best))
    damping, growth = np.full(len(best), 1e-2), np.full(len(best), 2.0)
    for _ in range(steps):
        here = best[rows]
        step, hope = _step(products, damping, here <= low[rows], here >= high[rows])
        going = hope > tolerance * squares[rows]
        if not going.all():
            rows, here, step, products, damping, growth = (
                each[going] for each in (rows, here, step, products, damping, growth)
            )
            if not len(rows):
                break
        trial = within(here + step * _trusted_share(step, here), low[rows], high[rows])
        step = trial - here
        promised = (step * (2 * products[:, :-1, -1] - (products[:, :-1, :-1] @ step[..., None])[..., 0])).sum(axis=1)
        found = normal_equations(trial, samples[rows], used[rows], skewed)
        gain = squares[rows] - found[:, -1, -1]
        better = gain > 0
        best[rows[better]], squares[rows[better]], products[better] = (
            trial[better],
            found[better, -1, -1],
            found[better],
        )
        quality = within(gain / np.maximum(promised, 1e-30), 0, 1)
        damping = np.maximum(damping * np.where(better, np.maximum(0.2, 1 - (2 * quality - 1) ** 3), growth), 1e-6)
        growth = np.where(better, 2.0, 2 * growth)
    converged = np.ones(len(best), bool)
    converged[rows] = False
    return best, squares, converged


def _step(
    products: np.ndarray, damping: np.ndarray, at_low: np.ndarray, at_high: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The damped step, and about how much it should gain. A parameter that presses on its bound stays there."""
    slope = products[:, :-1, -1]
    free = ~((at_low & (slope < 0)) | (at_high & (slope > 0)))
    diagonal = np.arange(slope.shape[1])
    scale = free / np.sqrt(products[:, diagonal, diagonal] + 1e-6 * products[:, -1:, -1] + 1e-20)
    curvature = products[:, :-1, :-1] * scale[:, :, None] * scale[:, None, :]
    curvature[:, diagonal, diagonal] = 1 + damping[:, None]
    step = np.linalg.solve(curvature, (slope * scale)[..., None])[..., 0] * scale
    return step, (step * slope).sum(axis=1)


def _trusted_share(step: np.ndarray, here: np.ndarray) -> np.ndarray:
    """Shortens a step that would throw an echo further than its linearisation holds."""
    change = np.abs(echoes_of(step))
    change[..., MEAN] *= np.exp(-echoes_of(here)[..., LN_WIDTH])
    skewness = echoes_of(here)[..., SKEWNESS]
    outward = skewness * echoes_of(step)[..., SKEWNESS] >= 0
    # Near its bound an echo has a cliff, and a cliff between two samples is a false minimum.
    change[..., SKEWNESS] /= np.where(outward, 0.55 * (1.05 - np.abs(skewness)), 0.5)
    return 1 / np.maximum(change.max(axis=(1, 2)), 1)[:, None]
