"""Positional accuracy from error vectors in metres: measured minus reference, as east, north and up."""

from __future__ import annotations

from dataclasses import dataclass
from math import hypot, nan, sqrt
from typing import Any

import numpy as np
from scipy.special import ndtr

from ..errors import InputError
from ..labels import Name
from .design import Design
from .estimate import Estimate
from .skewed import skewed_ratios
from .values import LEAST_UNITS, root

NSSDA_LEAST_RATIO = 0.6
BLUNDER_SPREADS = 3.5
_SMALLEST_BLUNDER = 0.001  # metres; below that it is rounding
_NODES = 400


@dataclass(frozen=True)
class Axis:
    bias: Estimate
    rmse: Estimate


@dataclass(frozen=True)
class Vertical(Axis):
    points: int
    nssda: float
    p95: float
    rmse_total: float  # with the reference's own error; NaN if that is not given


@dataclass(frozen=True, eq=False)
class PositionalAccuracy:
    points: int
    x: Axis
    y: Axis
    z: Vertical | None
    bias_r: float  # the length of the mean error vector
    rmse_r: Estimate
    rmse_r_total: float  # with the reference's own error; NaN if that is not given
    rmse_r_unbiased: float  # what a shift by the bias would leave
    rmse_r_without_blunders: float
    nssda: float  # NaN where RMSE in x and in y are too unequal for the standard
    nssda_equal: float  # the standard's formula for equal ones, whether they are or not
    ce90: float
    ce95: float
    p95: float
    blunder: np.ndarray  # for each point, horizontally
    blunder_z: np.ndarray


def positional_accuracy(
    errors: Any, reference_rmse: float | None = None, reference_rmse_z: float | None = None, confidence: float = 95
) -> PositionalAccuracy:
    """From errors (points, 2 or 3), with NaN for a missing height.

    RMSE and the NSSDA figures follow FGDC-STD-007.3-1998, appendix 3-A.

    >>> positional_accuracy([[3, 4], [-3, 4], [3, -4]]).rmse_r.estimate
    5.0
    """
    errors = np.asarray(errors, float)
    if errors.ndim != 2 or errors.shape[1] not in (2, 3) or len(errors) < LEAST_UNITS:
        raise InputError(f"Give the errors of at least {LEAST_UNITS} points, each as x, y or as x, y, z.")
    plane = errors[:, :2]
    if not np.isfinite(plane).all():
        raise InputError("Some errors in x or y are missing. Leave those points out.")
    squares = (plane**2).sum(axis=1)
    x, y = (Axis(*_bias_and_rmse(each, confidence)) for each in plane.T)
    rmse_r = _bias_and_rmse(np.sqrt(squares), confidence)[1]
    smaller, larger = sorted((x.rmse.estimate, y.rmse.estimate))
    bias, covariance, blunder = plane.mean(axis=0), np.cov(plane.T, bias=True), _blunders(plane)

    heights = errors[:, 2] if errors.shape[1] == 3 else np.full(len(errors), nan)
    z, blunder_z, has_height = None, np.zeros(len(errors), bool), ~np.isnan(heights)
    if has_height.sum() >= LEAST_UNITS:
        z = _vertical(heights[has_height], reference_rmse_z, confidence)
        blunder_z[has_height] = _blunders(heights[has_height, None])
    return PositionalAccuracy(
        points=len(errors),
        x=x,
        y=y,
        z=z,
        bias_r=hypot(*bias),
        rmse_r=rmse_r,
        rmse_r_total=_in_quadrature(rmse_r, reference_rmse),
        rmse_r_unbiased=sqrt(covariance.trace()),
        rmse_r_without_blunders=sqrt(squares[~blunder].mean()),
        nssda=2.4477 * (smaller + larger) / 2 if smaller >= NSSDA_LEAST_RATIO * larger else nan,
        nssda_equal=1.7308 * rmse_r.estimate,
        ce90=circular_error(bias, covariance, 0.90),
        ce95=circular_error(bias, covariance, 0.95),
        p95=float(np.quantile(np.sqrt(squares), 0.95)),
        blunder=blunder,
        blunder_z=blunder_z,
    )


def circular_error(bias: np.ndarray, covariance: np.ndarray, share: float) -> float:
    """The radius around the true position that holds `share` of a bivariate normal error.

    The density is integrated over the disc in its principal axes: numerically along the narrow one, and
    in closed form along the wide one.
    """
    variances, axes = np.linalg.eigh(covariance)
    scale = sqrt(variances.clip(0).sum() + bias @ bias)
    if scale == 0:
        return 0.0
    narrow, wide = np.maximum(np.sqrt(variances.clip(0)) / scale, 1e-9)
    across, along = bias @ axes / scale
    angles = (np.arange(_NODES) + 0.5) * np.pi / _NODES  # nodes crowd at the ends, where the chord changes fastest

    def held(radius: float) -> float:
        start, end = np.clip([across - 8 * narrow, across + 8 * narrow], -radius, radius)
        at = (start + end) / 2 + (end - start) / 2 * np.cos(angles)
        density = np.exp(-0.5 * ((at - across) / narrow) ** 2) / (narrow * sqrt(2 * np.pi))
        chord = np.sqrt(np.maximum(radius**2 - at**2, 0))
        inside = ndtr((chord - along) / wide) - ndtr((-chord - along) / wide)
        return (density * inside) @ np.sin(angles) * (end - start) / 2 * np.pi / _NODES

    low, high = 0.0, 1 / sqrt(1 - share)  # Markov's bound
    for _ in range(45):
        middle = (low + high) / 2
        low, high = (middle, high) if held(middle) < share else (low, middle)
    return high * scale


def _vertical(errors: np.ndarray, reference_rmse: float | None, confidence: float) -> Vertical:
    bias, rmse = _bias_and_rmse(errors, confidence)
    p95 = float(np.quantile(np.abs(errors), 0.95))
    return Vertical(bias, rmse, len(errors), 1.96 * rmse.estimate, p95, _in_quadrature(rmse, reference_rmse))


def _in_quadrature(rmse: Estimate, reference_rmse: float | None) -> float:
    return nan if reference_rmse is None else hypot(rmse.estimate, reference_rmse)


def _bias_and_rmse(errors: np.ndarray, confidence: float) -> tuple[Estimate, Estimate]:
    ones = np.ones(len(errors))
    independent = Design([Name("all")], np.zeros(len(errors), int), ones, ones, np.zeros(1), nan)
    terms = np.array([errors, np.abs(errors), errors**2])
    bias, mae, mse = skewed_ratios(independent, terms, ones, [False, False, True], confidence)
    return bias, root(mse, mae)


def _blunders(errors: np.ndarray) -> np.ndarray:
    """Errors (points, axes) far from the median one, by a spread that a few blunders cannot inflate."""
    apart = np.abs(errors - np.median(errors, axis=0))
    spread = 1.4826 * np.median(apart, axis=0)
    # Where coordinates are coarse, most errors can be equal, and the median says nothing of the spread.
    spread = np.where(spread > _SMALLEST_BLUNDER / 10, spread, np.sqrt(np.pi / 2) * apart.mean(axis=0))
    return np.linalg.norm(apart, axis=1) > max(BLUNDER_SPREADS * float(np.linalg.norm(spread)), _SMALLEST_BLUNDER)
