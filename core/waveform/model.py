"""A waveform as a baseline plus echoes, with its Jacobian, for many waveforms at once.

A row of parameters is the baseline, then (ln energy, mean, ln width, skewness) for each echo, in samples.
The arrays with a value for each sample are float32, which halves the time; digitisers have at most 16 bits.
"""

from __future__ import annotations

from collections.abc import Iterator
from math import pi

import numpy as np

from .shape import ROOT_TWO_PI, SKEWNESS_FACTOR, alpha_of, shift_of

LN_ENERGY, MEAN, LN_WIDTH, SKEWNESS = range(4)
_LEAST_SKEWNESS = 1e-4  # at 0 the derivative by skewness is 0 / 0
_FAR = 6.0  # beyond this many scale units an echo is nil, and subnormal floats would slow everything down
_CACHED_VALUES = 32_000
# Abramowitz and Stegun (1964), 26.2.17: the normal tail to 7.5e-8, at a fifth of the cost of scipy's.
_TAIL_RATE = 0.2316419
_TAIL_TERMS = tuple(b / ROOT_TWO_PI for b in (1.330274429, -1.821255978, 1.781477937, -0.356563782, 0.319381530))


def echoes_of(parameters: np.ndarray) -> np.ndarray:
    """The echoes' parameters as (rows, echoes, 4)."""
    return parameters[:, 1:].reshape(len(parameters), (parameters.shape[1] - 1) // 4, 4)


def by_kind(echoes: np.ndarray) -> np.ndarray:
    """The last axis first, as a copy: on strided arrays, the last bit of numpy's exp depends on where they lie."""
    return echoes.transpose(-1, *range(echoes.ndim - 1)).copy()


def within(values: np.ndarray, low: np.ndarray | float, high: np.ndarray | float) -> np.ndarray:
    """Clips in place. On a few rows, np.clip spends longer on its checks than on the work."""
    return np.minimum(np.maximum(values, low, out=values), high, out=values)


def packed(baseline: np.ndarray, echoes: np.ndarray) -> np.ndarray:
    return np.column_stack([baseline, echoes.reshape(len(echoes), 4 * echoes.shape[1])])


def normal_equations(parameters: np.ndarray, samples: np.ndarray, used: np.ndarray, skewed: bool) -> np.ndarray:
    """For each row, [J r]'[J r]: J'J, with J'r in the last column and the sum of squares in the corner."""
    size = parameters.shape[1] + 1
    products = np.empty((len(parameters), size, size))
    for rows, terms in jacobians(parameters, samples, used, skewed):
        terms = terms.transpose(1, 0, 2)
        products[rows] = terms @ terms.transpose(0, 2, 1)
    return products


def residuals(parameters: np.ndarray, samples: np.ndarray, used: np.ndarray, skewed: bool) -> np.ndarray:
    """Samples minus model; 0 where a sample is not used."""
    result = np.empty_like(samples)
    for rows, terms in jacobians(parameters, samples, used, skewed):
        result[rows] = terms[-1]
    return result


def jacobians(
    parameters: np.ndarray, samples: np.ndarray, used: np.ndarray, skewed: bool
) -> Iterator[tuple[slice, np.ndarray]]:
    """Runs of rows that fit the processor's cache, each with (parameters + 1, rows, samples): J, then r."""
    echoes = by_kind(echoes_of(parameters).transpose(1, 0, 2))
    count, length = echoes.shape[1], samples.shape[1]
    constants = np.array((_skew_constants if skewed else _gaussian_constants)(*echoes), np.float32)[..., None]
    time = np.arange(length, dtype=np.float32)
    step = max(1, _CACHED_VALUES // (length * count))
    for start in range(0, len(samples), step):
        rows = slice(start, start + step)
        terms = np.empty((4 * count + 2, *samples[rows].shape), np.float32)
        slopes = [terms[1 + kind : -1 : 4] for kind in range(4)]
        (_skew_terms if skewed else _gaussian_terms)(time, used[rows], constants[:, :, rows], slopes)
        terms[0] = used[rows]
        left = np.subtract(samples[rows], parameters[rows, :1].astype(np.float32), out=terms[-1])
        left *= used[rows]
        for echo in slopes[LN_ENERGY]:
            left -= echo
        yield rows, terms


def _gaussian_constants(ln_energy: np.ndarray, mean: np.ndarray, ln_width: np.ndarray, _: np.ndarray) -> list:
    return [np.exp(ln_energy - ln_width) / ROOT_TWO_PI, mean, np.exp(-ln_width)]


def _gaussian_terms(time: np.ndarray, used: np.ndarray, constants: np.ndarray, out: list[np.ndarray]) -> None:
    height, mean, rate = constants
    z = within((time - mean) * rate, -_FAR, _FAR)
    square = z * z
    echo = np.multiply(np.exp(-0.5 * square) * height, used, out=out[LN_ENERGY])
    np.multiply(echo * z, rate, out=out[MEAN])
    np.multiply(echo, square - 1, out=out[LN_WIDTH])
    out[SKEWNESS][:] = 0


def _skew_constants(ln_energy: np.ndarray, mean: np.ndarray, ln_width: np.ndarray, skewness: np.ndarray) -> list:
    skewness = np.copysign(np.maximum(np.abs(skewness), _LEAST_SKEWNESS), skewness)
    shift, alpha = shift_of(skewness), alpha_of(skewness)
    spread = 1 - shift * shift
    rate = np.sqrt(spread) * np.exp(-ln_width)
    shift_slope = spread**2.5 / (3 * SKEWNESS_FACTOR * shift * shift)  # this and the next two are by skewness
    ln_scale_slope = shift / spread * shift_slope
    alpha_slope = 2 / pi * (alpha / shift) ** 3 * shift_slope
    height = 2 / ROOT_TWO_PI * np.exp(ln_energy) * rate
    return [height, mean, rate, shift, alpha, shift_slope, ln_scale_slope, alpha_slope]


def _skew_terms(time: np.ndarray, used: np.ndarray, constants: np.ndarray, out: list[np.ndarray]) -> None:
    height, mean, rate, shift, alpha, shift_slope, ln_scale_slope, alpha_slope = constants
    z = time - mean
    z *= rate
    z += shift
    x = alpha * within(z, -_FAR, _FAR)
    bell, edge = _bell(z), _bell(within(x, -_FAR, _FAR))
    bell *= height
    bell *= used
    echo = np.multiply(bell, _normal_cdf(x, edge), out=out[LN_ENERGY])
    edge *= bell
    edge /= ROOT_TWO_PI
    fall = z * echo  # minus the derivative by z
    fall -= np.multiply(alpha, edge, out=x)
    np.multiply(fall, rate, out=out[MEAN])
    edge *= z
    edge *= alpha_slope
    z -= shift
    z *= fall
    by_width = np.subtract(z, echo, out=out[LN_WIDTH])
    fall *= shift_slope
    edge -= fall
    np.add(np.multiply(by_width, ln_scale_slope, out=x), edge, out=out[SKEWNESS])


def _bell(z: np.ndarray) -> np.ndarray:
    exponent = z * z
    exponent *= -0.5
    return np.exp(exponent, out=exponent)


def _normal_cdf(x: np.ndarray, bell: np.ndarray) -> np.ndarray:
    """`bell` is exp(-x^2 / 2)."""
    t = np.abs(x)
    t += 1 / _TAIL_RATE
    np.divide(1 / _TAIL_RATE, t, out=t)
    tail = _TAIL_TERMS[0] * t
    for term in _TAIL_TERMS[1:]:
        tail += term
        tail *= t
    tail *= bell
    return np.abs(np.subtract(x > 0, tail, out=tail), out=tail)
