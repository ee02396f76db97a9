"""One batch of waveforms to its echoes. This is the task that threads, or an executor's workers, run."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace
from math import inf

import numpy as np

from .background import padding_samples
from .batches import Batch
from .fit import Fits, fit_waveforms
from .model import by_kind
from .search import Settings
from .shape import alpha_of, density, kurtosis_of, peak_of

OK, CUT, SATURATED, FAILED = FLAGS = ("ok", "cut", "saturated", "failed")
EXAMPLES = 6
_CURVE_POINTS = 300


@dataclass(frozen=True)
class Options:
    settings: Settings
    no_sample: float | None = None
    finds_padding: bool = False
    saturation: float = inf


@dataclass(frozen=True)
class Example:
    """A waveform and its fit as curves, in ns, for the report."""

    pulse: int
    flag: str
    time: np.ndarray
    samples: np.ndarray
    curve_time: np.ndarray
    baseline: float
    echoes: np.ndarray  # (echoes, curve points), above the baseline


@dataclass(frozen=True)
class Decomposed:
    columns: dict[str, np.ndarray]  # a row for each echo
    points: np.ndarray
    done: float
    counts: Counter[
        str
    ]  # waveforms, and those that are empty, short or padded, or have an echo with each flag; unplaced echoes
    echo_counts: np.ndarray  # how many waveforms have 0, 1, 2, ... echoes
    by_waveform: np.ndarray  # of those with echoes: rms, Gaussian rms, noise, skewness of the outgoing pulse
    examples: list[Example]


def decompose_batch(options: Options, batch: Batch) -> Decomposed:
    samples, padded = _recorded(batch.samples, options)
    fits = fit_waveforms(samples, np.minimum(batch.ceiling, options.saturation), options.settings)
    row, number = np.nonzero(np.arange(fits.echoes.shape[1]) < fits.count[:, None])
    energy, mean, width, skewness = by_kind(fits.echoes[row, number])
    mode, peak = peak_of(skewness)
    flag = _flags(fits, samples, row, mean + mode * width, width)
    spacing, pulse = batch.spacing[row], batch.pulse[row]
    echo = 1 + np.arange(len(row)) - np.searchsorted(pulse, pulse)
    outgoing = _outgoing_skewness(batch, options)
    columns = {
        "pulse": pulse,
        "echo": echo,
        "time": mean * spacing,
        "amplitude": energy * peak / width,
        "energy": energy * spacing,
        "width": width * spacing,
        "alpha": alpha_of(skewness),
        "skewness": skewness,
        "kurtosis": kurtosis_of(skewness),
        "rms": fits.rms[row],
        "rms_gauss": fits.gaussian_rms[row],
        "baseline": fits.baseline[row],
        "noise": fits.noise[row],
        "flag": np.array(FLAGS)[flag],
        "first": ((echo == 1) & ~batch.continues[row]).astype(int),
        **({} if batch.outgoing is None else {"out_skew": outgoing[row]}),
        **{name: cells[row] for name, cells in batch.labels.items()},
    }
    short = np.isnan(fits.noise)
    counts = Counter({name: len(np.unique(row[flag == code])) for code, name in enumerate(FLAGS)})
    counts.update(waveforms=len(samples), short=int(short.sum()), padded=padded)
    counts.update(empty=int(((fits.count == 0) & ~short).sum()))
    worst = np.zeros(len(samples), int)
    np.maximum.at(worst, row, flag)
    points = batch.ray[row, :3] + mean[:, None] * batch.ray[row, 3:]
    placed = np.isfinite(points).all(axis=1)
    counts.update(unplaced=int((~placed).sum()))
    return Decomposed(
        columns,
        np.where(placed[:, None], points, np.nan),
        batch.done,
        counts,
        np.bincount(fits.count, minlength=fits.echoes.shape[1] + 1),
        np.column_stack([fits.rms, fits.gaussian_rms, fits.noise, outgoing])[fits.count > 0],
        [_example(batch, samples, fits, each, FLAGS[worst[each]]) for each in _varied_rows(fits.count, worst)],
    )


def _recorded(samples: np.ndarray, options: Options) -> tuple[np.ndarray, int]:
    """The samples with NaN where there is none, and how many rows were found to be padded."""
    samples = np.where(np.isfinite(samples), samples, np.nan)
    if options.no_sample is not None:
        return np.where(samples == np.float32(options.no_sample), np.nan, samples), 0
    if not options.finds_padding:
        return samples, 0
    padding = padding_samples(samples)
    return np.where(padding, np.nan, samples), int(padding.any(axis=1).sum())


def _flags(fits: Fits, samples: np.ndarray, row: np.ndarray, time: np.ndarray, width: np.ndarray) -> np.ndarray:
    """Each echo's index into FLAGS, from the samples within one width of its peak."""
    length = samples.shape[1]
    start, stop = np.round(time - width).astype(int), np.round(time + width).astype(int) + 1

    def any_near(marked: np.ndarray) -> np.ndarray:
        before = np.pad(marked.cumsum(axis=1), ((0, 0), (1, 0)))
        return before[row, stop.clip(0, length)] > before[row, start.clip(0, length)]

    cut = (start < 0) | (stop > length) | any_near(np.isnan(samples))
    return np.select([fits.failed[row], any_near(fits.saturated), cut], [3, 2, 1], 0)


def _outgoing_skewness(batch: Batch, options: Options) -> np.ndarray:
    if batch.outgoing is None:
        return np.full(len(batch.pulse), np.nan)
    settings = replace(options.settings, skewed=True, single=True)
    fits = fit_waveforms(_recorded(batch.outgoing, options)[0], batch.ceiling, settings)
    return np.where(fits.failed, np.nan, fits.echoes[:, 0, 3])


def _varied_rows(count: np.ndarray, flag: np.ndarray) -> list[int]:
    """The first waveform of each kind, then some of the others."""
    rows = np.flatnonzero(count)
    kinds = np.where(flag[rows] > 0, -flag[rows], np.minimum(count[rows], 3))
    firsts = rows[np.unique(kinds, return_index=True)[1]]
    return list(dict.fromkeys([*firsts.tolist(), *rows[:: max(1, len(rows) // EXAMPLES)].tolist()]))[:EXAMPLES]


def _example(batch: Batch, samples: np.ndarray, fits: Fits, row: int, flag: str) -> Example:
    energy, mean, width, skewness = fits.echoes[row, : fits.count[row]].T[..., None]
    recorded = np.flatnonzero(np.isfinite(samples[row]))
    start = max(int((mean - 5 * width).min()) - 10, recorded[0])
    stop = min(int((mean + 5 * width).max()) + 10, recorded[-1])
    time, curve_time = np.arange(start, stop + 1), np.linspace(start, stop, _CURVE_POINTS)
    echoes, spacing = energy * density(curve_time, mean, width, skewness), batch.spacing[row]
    pulse, baseline = int(batch.pulse[row]), float(fits.baseline[row])
    return Example(pulse, flag, time * spacing, samples[row, time], curve_time * spacing, baseline, echoes)
