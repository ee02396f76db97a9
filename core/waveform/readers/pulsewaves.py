"""PulseWaves 0.3: pulses in a .pls, and their samples in a .wvs."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from math import inf
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...errors import InputError
from ...progress import Progress
from ..batches import Source, Waveform, check_length
from . import projection
from .binary import BinaryFile, check_scaling, companion, record_layout

OUTGOING, RETURNING = 1, 2
MAX_SEGMENTS = 255  # of one pulse
_PULSE_SIZE, _WAVES_HEADER, _MAX_RECORDS = 48, 60, 100_000
_FIRST_DESCRIPTOR = 200_000
_RECORD = "<16sI4xq64x"  # owner, id, length
_COMPOSITION = struct.Struct("<I8xHHfI")  # size, extra bytes, samplings, ns in a unit, compression
_SAMPLING = struct.Struct("<I4xBBxBffBBHIH2xfI")
_COUNTS = {8: "B", 16: "<H"}
_DURATIONS = {8: "b", 16: "<h", 32: "<i"}
_SAMPLE_TYPES = {8: "u1", 16: "<u2"}
_UNITS_TO_TARGET = 1000


class _Sampling(NamedTuple):
    size: int
    kind: int
    channel: int
    duration_bits: int
    duration_scale: float
    duration_offset: float
    segment_count_bits: int
    sample_count_bits: int
    segment_count: int
    sample_count: int
    sample_bits: int
    spacing: float  # ns
    compression: int


class _Segment(NamedTuple):
    duration: float  # from the anchor, in the descriptor's units
    sampling: _Sampling
    samples: np.ndarray


@dataclass(frozen=True)
class _Descriptor:
    extra_bytes: int
    unit: float  # ns
    samplings: list[_Sampling]


@dataclass(frozen=True)
class _Header:
    pulses_at: int
    pulse_count: int
    layout: np.dtype
    scale: np.ndarray
    offset: np.ndarray
    descriptors: dict[int, _Descriptor]


def open_pulsewaves(path: Path, progress: Progress) -> Source:
    with BinaryFile(path) as file:
        major, minor, size, pulses_at, count, form, pulse_size, compression, records = file.unpack(
            "<BBHqqI4xII8xI", 172
        )
        if compression:
            raise _compressed(file)
        if form or not _PULSE_SIZE <= pulse_size < 2**16:
            raise file.damaged(f"its pulses have format {form} and {pulse_size:,} bytes")
        file.require(pulses_at, count * pulse_size, f"{count:,} pulses")
        scale, offset = np.reshape(file.unpack("<6d", 256), (2, 3))
        check_scaling(file, scale, offset)
        descriptors, crs_records = _records(file, size, records)
        layout = record_layout(
            pulse_size, waves=("<i8", 8), anchor=(("<i4", 3), 16), target=(("<i4", 3), 28), descriptor=("u1", 44)
        )
        header = _Header(pulses_at, count, layout, scale, offset, descriptors)
        waves_path = _check_pulses(path, file, header, progress)
    return Source(
        file.name,
        f"PulseWaves {major}.{minor}",
        partial(_waveforms, path, waves_path, header),
        has_outgoing=any(each.kind == OUTGOING for one in descriptors.values() for each in one.samplings),
        crs=projection.crs_of(crs_records),
        label_names=("segment", "channel"),
    )


def _compressed(file: BinaryFile) -> InputError:
    return InputError(
        f"{file.name} is compressed, which is not supported. Decompress it to .pls and .wvs with pulsezip."
    )


def _records(file: BinaryFile, at: int, count: int) -> tuple[dict[int, _Descriptor], dict[int, bytes]]:
    what, size = "variable-length records", struct.calcsize(_RECORD)
    file.require(at, count * size, f"{count:,} {what}")
    if count > _MAX_RECORDS:
        raise file.damaged(f"it claims {count:,} {what}")
    descriptors, crs_records = {}, {}
    for _ in range(count):
        owner, key, length = file.unpack(_RECORD, at, what)
        file.require(at + size, length, what)
        data = file.read(at + size, min(length, projection.MAX_RECORD_BYTES), what)
        if owner.startswith(b"PulseWaves_Spec") and 0 < key - _FIRST_DESCRIPTOR < 256:
            descriptors[key - _FIRST_DESCRIPTOR] = _descriptor(file, data)
        elif owner.startswith(b"PulseWaves_Proj") and key in projection.RECORDS:
            crs_records[key] = data
        at += size + length
    return descriptors, crs_records


def _descriptor(file: BinaryFile, data: bytes) -> _Descriptor:
    samplings = []
    try:
        at, extra_bytes, count, unit, compression = _COMPOSITION.unpack_from(data)
        for _ in range(count):
            samplings.append(_Sampling(*_SAMPLING.unpack_from(data, at)))
            at += max(samplings[-1].size, _SAMPLING.size)
    except struct.error:
        raise file.damaged("a pulse descriptor is incomplete") from None
    if compression or any(each.compression for each in samplings):
        raise _compressed(file)
    if not 0 < unit < inf or not all(map(_is_sound, samplings)):
        raise file.damaged("a pulse descriptor has impossible sizes or times")
    return _Descriptor(extra_bytes, unit, samplings)


def _is_sound(sampling: _Sampling) -> bool:
    return (
        {sampling.segment_count_bits, sampling.sample_count_bits} <= {0, *_COUNTS}
        and sampling.duration_bits in (0, *_DURATIONS)
        and sampling.sample_bits in _SAMPLE_TYPES
        and 0 < sampling.spacing < inf
        and abs(sampling.duration_scale) + abs(sampling.duration_offset) < inf
    )


def _check_pulses(path: Path, file: BinaryFile, header: _Header, progress: Progress) -> Path:
    """Refuses a damaged pair of files before any fitting. Gives the path of the .wvs."""
    waves_path = companion(path, ".wvs")
    if waves_path is None:
        raise InputError(
            f"The waveforms of {file.name} are in '{path.with_suffix('.wvs').name}', which is missing. "
            "Put that file in the same folder; if you have a .wvz, decompress it with pulsezip."
        )
    with BinaryFile(waves_path) as waves:
        signature, compression = waves.unpack("<16sI", 0)
        if not signature.startswith(b"PulseWavesWaves"):
            raise waves.damaged("it does not start as a PulseWaves file does")
        if compression:
            raise _compressed(waves)
        for _, pulses in file.records(header.pulses_at, header.pulse_count, header.layout, "pulses"):
            progress.check()
            pulses = pulses[pulses["descriptor"] > 0]
            if unknown := set(np.unique(pulses["descriptor"]).tolist()) - header.descriptors.keys():
                raise file.damaged(f"its pulses use descriptor {min(unknown)}, which it does not define")
            if (pulses["waves"] < _WAVES_HEADER).any():
                raise file.damaged("the offsets of its waveforms are impossible")
            if len(pulses):
                last = pulses[pulses["waves"].argmax()]
                _segments(waves, int(last["waves"]), header.descriptors[int(last["descriptor"])])
    return waves_path


def _waveforms(path: Path, waves_path: Path, header: _Header) -> Iterator[Waveform]:
    with BinaryFile(path) as file, BinaryFile(waves_path) as waves:
        for before, pulses in file.records(header.pulses_at, header.pulse_count, header.layout, "pulses"):
            anchors = pulses["anchor"] * header.scale + header.offset
            directions = (pulses["target"].astype(float) - pulses["anchor"]) * header.scale / _UNITS_TO_TARGET
            rows = zip(pulses["descriptor"].tolist(), pulses["waves"].tolist(), anchors.tolist(), directions.tolist())
            for pulse, (index, at, anchor, direction) in enumerate(rows, before + 1):
                if not index:
                    continue
                descriptor = header.descriptors[index]
                segments = _segments(waves, at, descriptor)
                outgoing = next((each.samples for each in segments if each.sampling.kind == OUTGOING), None)
                returning = sorted((each for each in segments if each.sampling.kind == RETURNING), key=lambda s: s[0])
                for number, (duration, sampling, samples) in enumerate(returning, 1):
                    ray = [start + duration * step for start, step in zip(anchor, direction)]
                    ray += [step * sampling.spacing / descriptor.unit for step in direction]
                    done, ceiling = pulse / header.pulse_count, 2**sampling.sample_bits - 1
                    labels = number, sampling.channel
                    yield Waveform(pulse, samples, sampling.spacing, done, ray, ceiling, outgoing, labels)


def _segments(waves: BinaryFile, at: int, descriptor: _Descriptor) -> list[_Segment]:
    at += descriptor.extra_bytes

    def field(layouts: dict[int, str], bits: int, fixed: int) -> int:
        nonlocal at
        at += bits // 8
        return waves.unpack(layouts[bits], at - bits // 8, "waveforms")[0] if bits else fixed

    segments: list[_Segment] = []
    for sampling in descriptor.samplings:
        count = field(_COUNTS, sampling.segment_count_bits, sampling.segment_count)
        if len(segments) + count > MAX_SEGMENTS:
            raise waves.damaged(f"a pulse has over {MAX_SEGMENTS} segments")
        for _ in range(count):
            duration = field(_DURATIONS, sampling.duration_bits, 0) * sampling.duration_scale + sampling.duration_offset
            length = field(_COUNTS, sampling.sample_count_bits, sampling.sample_count)
            size = length * sampling.sample_bits // 8
            waves.require(at, size, "waveforms")
            check_length(length, waves.name)
            samples = np.frombuffer(waves.read(at, size, "waveforms"), _SAMPLE_TYPES[sampling.sample_bits])
            segments.append(_Segment(duration, sampling, samples))
            at += size
    return segments
