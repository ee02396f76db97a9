"""Rules that choose a threshold among the observed scores (Liu et al. 2005; Freeman and Moisen 2008)."""

from __future__ import annotations

from collections.abc import Callable
from math import nan

import numpy as np

from ..errors import InputError, listed
from .curve import Curve
from .names import RULES

_TIE = 1e-13  # above rounding error, and below what one point in millions changes

VALUE_MEANINGS = {
    "sensitivity": "the required sensitivity, from 0 to 1",
    "specificity": "the required specificity, from 0 to 1",
    "cost": "the cost of a miss over that of a false alarm, above 0",
    "fixed": "the threshold, on the scale of the scores",
}


def _kappa(c: Curve) -> np.ndarray:
    called = c.tp + c.fp
    chance = called * c.negatives + (c.positives + c.negatives - called) * c.positives
    return 2 * (c.tp * c.negatives - c.fp * c.positives) / chance


_MERITS: dict[str, Callable[[Curve], np.ndarray]] = {
    "max_sss": lambda c: c.sens + c.spec,
    "equal_ss": lambda c: -np.abs(c.sens - c.spec),
    "max_kappa": _kappa,
    "max_accuracy": lambda c: (c.tp - c.fp) / (c.positives + c.negatives),
    "max_f1": lambda c: 2 * c.tp / (c.tp + c.fp + c.positives),
    "prevalence": lambda c: -np.abs(c.tp + c.fp - c.positives) / (c.positives + c.negatives),
    "top_left": lambda c: -np.sqrt((1 - c.sens) ** 2 + (1 - c.spec) ** 2),
}
_SENSITIVITIES = {"min_presence": 1.0, "p10": 0.9}


def check_rule(rule: str, value: float | None) -> None:
    if rule not in RULES:
        raise InputError(f"There is no rule '{rule}'. Choose one of: {listed(RULES, 20)}.")
    if rule in VALUE_MEANINGS and (
        value is None
        or (rule == "cost" and value <= 0)
        or (rule in ("sensitivity", "specificity") and not 0 <= value <= 1)
    ):
        found = "" if value is None else f" It is {value:g}."
        raise InputError(f"The rule '{rule}' needs RULE_VALUE: {VALUE_MEANINGS[rule]}.{found}")


def choose_threshold(curve: Curve, rule: str, value: float | None = None) -> float:
    """NaN where the curve has one class only, or no score reaches a required specificity."""
    if not curve.has_both_classes:
        return nan
    value = _SENSITIVITIES.get(rule, nan if value is None else value)
    if rule == "fixed":
        return float(value)
    if rule == "sensitivity" or rule in _SENSITIVITIES:
        return float(curve.thresholds[np.argmax(curve.sens >= value - _TIE)])
    if rule == "specificity":
        winners = curve.spec >= value - _TIE
    else:
        saving = (value * curve.tp - curve.fp) / (value * curve.positives + curve.negatives) if rule == "cost" else None
        merit = _MERITS[rule](curve) if saving is None else saving
        winners = merit >= merit.max() - _TIE
    return float(curve.thresholds[winners][-1]) if winners.any() else nan  # the lowest wins a tie
