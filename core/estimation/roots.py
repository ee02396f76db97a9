"""Many scalar roots at once. scipy has this only from version 1.15."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

_WIDENINGS = 7
_MAX_STEPS = 60


def rising_roots(
    function: Callable[[np.ndarray], np.ndarray], start: np.ndarray, step: np.ndarray, tolerance: float
) -> np.ndarray:
    """For each element, a point near `start` where the function rises through 0.

    Steps that double find a bracket, which Chandrupatla's (1997) method narrows. An element that
    never changes sign gets the farthest point tried. The last call is at the points returned.
    """
    b, fb = start, function(start)
    step = np.where(fb < 0, step, -step)
    a, fa = b + step, function(b + step)
    for _ in range(_WIDENINGS):
        unbracketed = fa * fb > 0
        if not unbracketed.any():
            break
        step = step * 2
        b, fb = np.where(unbracketed, a, b), np.where(unbracketed, fa, fb)
        a = np.where(unbracketed, a + step, a)
        fa = function(a)
    done = fa * fb > 0
    with np.errstate(divide="ignore", invalid="ignore"):
        t = np.nan_to_num(fa / (fa - fb), nan=0.5).clip(0.02, 0.98)
        for _ in range(_MAX_STEPS):
            done |= (np.abs(fa) < tolerance) | (np.abs(b - a) < tolerance * 1e-3)
            if done.all():
                break
            new = np.where(done, a, a + t * (b - a))
            f_new = function(new)
            same_side = f_new * fa > 0
            c, fc = np.where(same_side, a, b), np.where(same_side, fa, fb)
            b, fb = np.where(same_side, b, a), np.where(same_side, fb, fa)
            a, fa = new, f_new
            xi, phi = (a - b) / (c - b), (fa - fb) / (fc - fb)
            smooth = (phi * phi < xi) & ((1 - phi) ** 2 < 1 - xi)
            quadratic = fa / (fb - fa) * fc / (fb - fc) + (c - a) / (b - a) * fa / (fc - fa) * fb / (fc - fb)
            t = np.where(smooth, quadratic, 0.5)
    return a
