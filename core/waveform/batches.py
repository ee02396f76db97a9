"""Waveforms as readers give them, and the batches that they are fitted in."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from math import inf, nan
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from ..errors import InputError

MIN_SAMPLES = 8
MAX_SAMPLES = 8192
BATCH_SAMPLES = 2**17  # a fraction of a second of work, so that Cancel is prompt
NO_RAY = (nan,) * 6


class Waveform(NamedTuple):
    """One stretch of samples. Those of one pulse follow each other, earliest first."""

    pulse: int
    samples: np.ndarray
    spacing: float  # ns
    done: float  # the share of the file read so far
    ray: Sequence[float] = NO_RAY  # x, y, z of the first sample, then their change from one sample to the next
    ceiling: float = inf  # the digitiser's highest count
    outgoing: np.ndarray | None = None
    labels: tuple[Any, ...] = ()  # a value for each of the source's `label_names`
    continues: bool = False  # an earlier return of the same shot is in another packet


@dataclass(frozen=True)
class Source:
    name: str  # as messages call it
    kind: str
    read: Callable[[], Iterator[Waveform]]
    has_positions: bool = True
    has_outgoing: bool = False
    crs: str | None = None
    label_names: tuple[str, ...] = ()
    cautions: tuple[str, ...] = ()


@dataclass(frozen=True)
class Batch:
    """The fields of `Waveform` as arrays. Samples are NaN where none was recorded."""

    pulse: np.ndarray
    samples: np.ndarray
    spacing: np.ndarray
    done: float
    ray: np.ndarray
    ceiling: np.ndarray
    outgoing: np.ndarray | None
    labels: Mapping[str, np.ndarray]
    continues: np.ndarray


def check_length(count: int, name: str) -> None:
    if count > MAX_SAMPLES:
        raise InputError(
            f"{name} has a waveform of {count:,} samples, and the limit is {MAX_SAMPLES:,}. "
            "If the file is sound, cut its waveforms to the part with echoes."
        )


def batches_of(source: Source) -> Iterator[Batch]:
    """Batches of whole pulses. Their limits depend on the file alone."""
    waiting: list[Waveform] = []
    longest = 0
    for _, group in groupby(source.read(), attrgetter("pulse")):
        pulse = list(group)
        length = max(
            32, *(max(len(each.samples), 0 if each.outgoing is None else len(each.outgoing)) for each in pulse)
        )
        check_length(length, source.name)
        longest = max(longest, length)
        if waiting and longest * (len(waiting) + len(pulse)) > BATCH_SAMPLES:
            yield _batch(waiting, source)
            waiting, longest = [], length
        waiting += pulse
    if not waiting:
        raise InputError(f"There are no waveforms in {source.name}. Choose a file that has some.")
    yield _batch(waiting, source)


def _batch(waveforms: list[Waveform], source: Source) -> Batch:
    pulse, samples, spacing, done, ray, ceiling, outgoing, labels, continues = zip(*waveforms)
    return Batch(
        np.array(pulse),
        _padded(samples),
        np.array(spacing, float),
        done[-1],
        np.array(ray, float),
        np.array(ceiling, float),
        _padded(() if each is None else each for each in outgoing) if source.has_outgoing else None,
        {name: np.array(cells) for name, cells in zip(source.label_names, zip(*labels))},
        np.array(continues),
    )


def _padded(arrays: Iterable[Any]) -> np.ndarray:
    rows = list(arrays)
    lengths = np.array([len(row) for row in rows])
    padded = np.full((len(rows), max(lengths.max(), 1)), np.nan, np.float32)
    with np.errstate(over="ignore"):
        padded[np.arange(padded.shape[1]) < lengths[:, None]] = np.concatenate(rows)
    return padded
