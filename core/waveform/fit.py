"""Finds how many echoes each waveform has, and fits them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .background import baseline_and_noise, saturated_samples
from .batches import MIN_SAMPLES
from .model import by_kind
from .search import MAX_ECHOES, EchoSearch, Settings


@dataclass(frozen=True)
class Fits:
    """A row for each waveform. Levels are in the samples' units, and times in samples."""

    count: np.ndarray
    echoes: np.ndarray  # (rows, MAX_ECHOES, 4): energy, mean, width and skewness, in order of time
    baseline: np.ndarray
    noise: np.ndarray
    rms: np.ndarray
    gaussian_rms: np.ndarray  # of as many Gaussian echoes
    failed: np.ndarray
    saturated: np.ndarray  # (rows, samples)


def fit_waveforms(samples: np.ndarray, ceiling: np.ndarray, settings: Settings) -> Fits:
    """Fit rows of samples, with NaN where none was recorded. A row's result does not depend on the others."""
    rows, width = samples.shape
    baseline, noise, rms, gaussian_rms = np.full((4, rows), np.nan)
    echoes = np.full((rows, MAX_ECHOES, 4), np.nan)
    count, failed, saturated = np.zeros(rows, int), np.zeros(rows, bool), np.zeros(samples.shape, bool)
    fits = Fits(count, echoes, baseline, noise, rms, gaussian_rms, failed, saturated)
    recorded = np.isfinite(samples)
    lengths = (recorded * np.arange(1, width + 1)).max(axis=1, initial=1)
    padded_lengths = np.where(recorded.sum(axis=1) >= MIN_SAMPLES, 2 ** np.ceil(np.log2(lengths)).astype(int), 0)
    for length in np.unique(padded_lengths[padded_lengths > 0]):
        group = np.flatnonzero(padded_lengths == length)
        padded = np.full((len(group), length), np.nan, np.float32)
        padded[:, :width] = np.where(recorded[group, :length], samples[group, :length], np.nan)
        _fit_group(padded, ceiling[group], settings, fits, group)
    return fits


def _fit_group(samples: np.ndarray, ceiling: np.ndarray, settings: Settings, fits: Fits, rows: np.ndarray) -> None:
    baseline, noise = baseline_and_noise(samples)
    saturated = saturated_samples(samples, ceiling, baseline, noise)
    height = np.maximum(np.nanmax(samples, axis=1) - baseline, noise)
    scaled = ((samples - baseline[:, None]) / height[:, None]).astype(np.float32)
    search = EchoSearch(scaled, saturated, noise / height, settings)
    search.run()
    echoes = np.where(np.arange(MAX_ECHOES)[:, None] < search.count[:, None, None], search.echoes, np.nan)
    ln_energy, mean, ln_width, skewness = by_kind(echoes)
    fits.echoes[rows] = np.stack([np.exp(ln_energy) * height[:, None], mean, np.exp(ln_width), skewness], axis=2)
    fits.count[rows], fits.failed[rows], fits.noise[rows] = search.count, search.failed | search.crowded, noise
    fits.baseline[rows] = baseline + search.baseline * height
    for rms, squares in ((fits.rms, search.squares), (fits.gaussian_rms, search.gaussian_squares)):
        rms[rows] = height * np.sqrt(squares / np.maximum(search.size, 1))
    fits.saturated[rows, : samples.shape[1]] = saturated[:, : fits.saturated.shape[1]]
