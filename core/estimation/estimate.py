"""An estimate with its standard error and interval."""

from __future__ import annotations

from dataclasses import dataclass
from math import nan
from statistics import NormalDist

from ..errors import InputError


@dataclass(frozen=True)
class Estimate:
    """What is undefined is NaN."""

    estimate: float = nan
    se: float = nan
    lower: float = nan
    upper: float = nan

    def scaled(self, factor: float) -> Estimate:
        return Estimate(self.estimate * factor, self.se * factor, self.lower * factor, self.upper * factor)

    def margin(self, confidence: float) -> float:
        """z × SE as a percentage of the estimate."""
        return 100 * z_value(confidence) * self.se / abs(self.estimate) if self.estimate else nan


def z_value(confidence: float) -> float:
    """The normal quantile for a two-sided interval at `confidence` percent."""
    if not 50 <= confidence <= 99.9:
        raise InputError(f"The confidence level is a percentage from 50 to 99.9, such as 95; got {confidence:g}.")
    return NormalDist().inv_cdf(0.5 + confidence / 200)


def wald(estimate: float, se: float, confidence: float) -> Estimate:
    half = z_value(confidence) * se
    return Estimate(float(estimate), float(se), float(estimate - half), float(estimate + half))
