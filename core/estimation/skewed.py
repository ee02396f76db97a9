"""Intervals for ratios of continuous values, which are often skewed and heavy-tailed."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy.special import stdtrit

from .design import Design, group_sums
from .estimate import Estimate, z_value

_LEAST_FREEDOM = 2.0
# A sample understates a long tail. This is about the least factor that keeps RMSE's level in value_coverage.py.
_SKEWNESS_FACTOR = 1.3


def skewed_ratios(
    design: Design, y: np.ndarray, x: np.ndarray, are_squares: Sequence[bool], confidence: float = 95
) -> list[Estimate]:
    """Σwy / Σwx for each row of (figures, units), with the usual standard error and an asymmetric interval.

    A sample that misses a long tail has both a low estimate and a low standard error. So Student's limit on the
    side of the tail moves out by the Cornish–Fisher term (Johnson 1978). Squares have far longer tails, and take
    Hall's (1992) transformation with Satterthwaite's (1946) degrees of freedom. One draw gives no standard error.
    """
    z_value(confidence)
    y, x = np.broadcast_arrays(np.asarray(y, float), np.asarray(x, float))
    estimate, se = design.ratio(y, x)
    residual = y - np.nan_to_num(estimate)[:, None] * x
    skewness, tail_freedom = _shape(design, residual)
    draws = (x != 0) @ design.count if design.cluster is None else _clusters_reached(design.cluster, x)
    se = np.where(draws > 1, se, np.nan)
    freedom = np.clip(draws - 1, 1, design.degrees_of_freedom)
    near, t = stdtrit(np.array([freedom, np.minimum(freedom, tail_freedom)]), 0.5 + confidence / 200)
    a = np.maximum(_SKEWNESS_FACTOR * np.abs(skewness), 1e-6) / 3
    hall = (1 - np.cbrt(1 - 3 * a * (t + a / 2))) / a
    growth = _bottom_growth(design, residual * np.sign(skewness)[:, None], x)
    hall = np.maximum(hall / (1 + hall * se * growth / 2), t)  # the bottom's mean on the way to the limit
    far = np.where(are_squares, hall, near + np.abs(skewness) * (2 * near**2 + 1) / 6)
    lower = estimate - np.where(skewness < 0, far, near) * se
    upper = estimate + np.where(skewness < 0, near, far) * se
    return [Estimate(*row) for row in np.column_stack([estimate, se, lower, upper]).tolist()]


def _bottom_growth(design: Design, residual: np.ndarray, x: np.ndarray) -> np.ndarray:
    """The slope of x on the residual in its long tail: unseen units there would add to a ratio's bottom too."""
    usual = design.mean(x) / np.maximum(design.mean(x != 0), 1e-300)
    tail = np.maximum(residual, 0)
    return np.maximum(design.mean(tail * (x - usual[:, None])), 0) / np.maximum(design.mean(tail**2), 1e-300)


def _clusters_reached(cluster: np.ndarray, x: np.ndarray) -> np.ndarray:
    return np.count_nonzero(group_sums(cluster, np.abs(x), cluster.max() + 1), axis=-1)


def _shape(design: Design, residual: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The skewness of the estimate, and the degrees of freedom of its variance."""
    z, stratum, count = residual * (design.row_weight / design.count), design.stratum, design.count
    if design.cluster is not None:
        stratum = design.cluster_stratum
        z, count = group_sums(design.cluster, z, len(stratum)), np.ones(len(stratum))
    strata = len(design.strata)
    z = z - (group_sums(stratum, z * count, strata) / design.draws)[:, stratum]
    z = z / np.sqrt(np.maximum(z**2 @ count, 1e-300))[:, None]
    squares = z * z
    unsteadiness = squares**2 @ count - (group_sums(stratum, squares * count, strata) ** 2 / design.draws).sum(axis=1)
    return (squares * z) @ count, np.maximum(2 / np.maximum(unsteadiness, 1e-12), _LEAST_FREEDOM)
