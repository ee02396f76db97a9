"""The skew-normal echo in its centred parameters: energy, mean, standard deviation and skewness.

Azzalini (1985), Scandinavian Journal of Statistics 12, 171-178. With delta = alpha / sqrt(1 + alpha^2),
`shift` is delta * sqrt(2 / pi): how many scale units the mean lies from the location.
"""

from __future__ import annotations

from math import pi, sqrt

import numpy as np
from scipy.special import ndtr

MAX_SKEWNESS = 0.99  # alpha = 27.9; the family ends at 0.9953
SKEWNESS_FACTOR = (4 - pi) / 2
ROOT_TWO_PI = sqrt(2 * pi)


def shift_of(skewness: np.ndarray) -> np.ndarray:
    ratio = np.cbrt(skewness / SKEWNESS_FACTOR)
    return ratio / np.sqrt(1 + ratio * ratio)


def alpha_of(skewness: np.ndarray) -> np.ndarray:
    shift = shift_of(skewness)
    return shift / np.sqrt(2 / pi - shift * shift)


def kurtosis_of(skewness: np.ndarray) -> np.ndarray:
    """Excess kurtosis. In this family the skewness fixes it."""
    return 2 * (pi - 3) * np.cbrt(skewness / SKEWNESS_FACTOR) ** 4


def density(time: np.ndarray, mean: np.ndarray, width: np.ndarray, skewness: np.ndarray) -> np.ndarray:
    """An echo of unit energy."""
    shift = shift_of(skewness)
    scale = width / np.sqrt(1 - shift * shift)
    z = (time - mean) / scale + shift
    return 2 / (scale * ROOT_TWO_PI) * np.exp(-z * z / 2) * ndtr(alpha_of(skewness) * z)


def peak_of(skewness: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mode and the height of an echo with mean 0, unit width and unit energy."""
    shift, alpha = shift_of(skewness), alpha_of(skewness)
    spread = np.sqrt(1 - shift * shift)
    z = shift - skewness * spread / 2 - np.sign(alpha) / 2 * np.exp(-2 * pi / np.maximum(np.abs(alpha), 0.1))
    for _ in range(3):  # Newton's method on the slope of the log density
        x = alpha * z
        hazard = np.exp(-x * x / 2) / (ROOT_TWO_PI * ndtr(x))
        z = z + (alpha * hazard - z) / (1 + alpha * alpha * hazard * (x + hazard))
    mode = (z - shift) / spread
    return mode, density(mode, np.zeros(1), np.ones(1), skewness)
