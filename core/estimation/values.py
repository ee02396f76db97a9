"""Errors of a continuous map or prediction. Error is map minus reference, and moments divide by Σw."""

from __future__ import annotations

from dataclasses import dataclass, replace
from math import inf, nan, sqrt
from typing import NamedTuple

import numpy as np

from .design import Design
from .estimate import Estimate
from .skewed import skewed_ratios

LEAST_UNITS = 3


class PointErrors(NamedTuple):
    """What is undefined is NaN."""

    me: float
    mae: float
    rmse: float
    r2: float  # 1 − MSE / variance of the reference, not a squared correlation
    ccc: float  # Lin's (1989) concordance


@dataclass(frozen=True)
class Errors:
    """The figures of `PointErrors` with intervals, for the whole map or a part of it."""

    me: Estimate
    mae: Estimate
    rmse: Estimate
    r2: Estimate
    ccc: Estimate
    reference_mean: Estimate
    reference_sum: Estimate  # Σ w reference / Σ w of the whole map: times its area, this part's total
    map_mean: float
    share: float  # of the whole map
    units: int


def point_errors(mapped: np.ndarray, reference: np.ndarray, weight: np.ndarray | None = None) -> PointErrors:
    """The estimates alone, for values that come with no sampling design."""
    weight = np.ones(len(reference)) if weight is None else weight
    top, bottom = (terms @ weight for terms in _ratio_terms(mapped, reference, weight))
    me, mae, mse, unexplained, discordance = (top / np.where(bottom > 0, bottom, nan)).tolist()
    return PointErrors(me, mae, sqrt(mse), 1 - unexplained, 1 - discordance)


def estimate_errors(
    design: Design, mapped: np.ndarray, reference: np.ndarray, inside: np.ndarray | None = None, confidence: float = 95
) -> Errors:
    """Design-based errors (Brus et al. 2011) of the rows that are `inside`; the others stay in the variance."""
    part = np.ones(len(reference)) if inside is None else inside.astype(float)
    weight = design.row_weight * part
    top, bottom = _ratio_terms(mapped, reference, weight)
    y = np.vstack([top, reference, reference]) * part
    x = np.vstack([bottom * part, part, np.ones(len(part))])
    are_squares = [False, False, True, True, True, False, False]
    me, mae, mse, unexplained, discordance, mean, total = skewed_ratios(design, y, x, are_squares, confidence)
    if reference.min() >= 0:
        mean, total = _not_negative(mean), _not_negative(total)
    return Errors(
        me=me,
        mae=_not_negative(mae),
        rmse=root(mse, mae),
        r2=_one_minus(unexplained, inf),
        ccc=_one_minus(discordance, 2.0),
        reference_mean=mean,
        reference_sum=total,
        map_mean=float(weight @ mapped / weight.sum()),
        share=float(weight.sum()),
        units=round(design.count @ part),
    )


def difference_estimate(map_mean: float, me: Estimate) -> Estimate:
    """The map's own mean less its mean error (Särndal, Swensson and Wretman 1992, section 6.3)."""
    return Estimate(map_mean - me.estimate, me.se, map_mean - me.upper, map_mean - me.lower)


def root(square: Estimate, absolute: Estimate) -> Estimate:
    """RMSE from MSE: the standard error is the delta method's, and the lower limit is at least that of MAE."""
    value = sqrt(square.estimate)
    se = square.se / (2 * value) if value else square.se
    return Estimate(value, se, max(sqrt(max(square.lower, 0.0)), absolute.lower), sqrt(square.upper))


def _ratio_terms(mapped: np.ndarray, reference: np.ndarray, weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The y and x (5, rows) of ME, MAE, MSE, 1 − R² and 1 − concordance as ratios Σwy / Σwx.

    Each x has the derivative of the moment that it stands for, so the ratio's standard error is the delta method's.
    """
    error = mapped - reference
    map_mean, reference_mean = _mean(mapped, weight), _mean(reference, weight)
    squares, ones = error**2, np.ones(len(error))
    apart = (mapped - reference_mean) ** 2 + (reference - map_mean) ** 2 - (map_mean - reference_mean) ** 2
    return (
        np.array([error, np.abs(error), squares, squares, squares]),
        np.array([ones, ones, ones, (reference - reference_mean) ** 2, apart]),
    )


def _mean(values: np.ndarray, weight: np.ndarray) -> float:
    """Exact for a constant, whose variance must be 0 and not a rounding error."""
    origin = values[weight.argmax()]
    return float(origin + weight @ (values - origin) / weight.sum())


def _not_negative(figure: Estimate) -> Estimate:
    return replace(figure, lower=max(figure.lower, 0.0))


def _one_minus(loss: Estimate, most: float) -> Estimate:
    return Estimate(1 - loss.estimate, loss.se, 1 - min(loss.upper, most), 1 - max(loss.lower, 0.0))
