"""LAS 1.3 and 1.4 with waveform packets, inside the file or in a .wdp (ASPRS LAS specification 1.4)."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from ...errors import InputError
from ...progress import Progress
from ..batches import Source, Waveform, check_length
from . import projection
from .binary import BinaryFile, check_scaling, companion, record_layout

_PACKET_FIELDS_AT = {4: 28, 5: 34, 9: 30, 10: 38}  # by point format
_PACKET_FIELDS_SIZE = 29
_MAX_RECORDS = 100_000
_INTERNAL, _EXTERNAL = 2, 4
_DESCRIPTOR = struct.Struct("<BBII")  # bits, compression, samples, spacing in ps
_SAMPLE_TYPES = {1: "u1", 2: "<u2", 4: "<u4"}


@dataclass(frozen=True)
class _Descriptor:
    sample_type: np.dtype
    size: int  # bytes
    spacing: int  # ps
    ceiling: int


@dataclass(frozen=True)
class _Header:
    version: str
    encoding: int
    points_at: int
    point_count: int
    layout: np.dtype
    return_mask: int
    scale: np.ndarray
    offset: np.ndarray
    packets_at: int
    records: dict[int, bytes]  # packet descriptors and the CRS, by record id


def open_las(path: Path, progress: Progress) -> Source:
    """Checks every point's packet first, so that a damaged file is refused before any fitting."""
    with BinaryFile(path) as file:
        header = _header(file)
        descriptors: dict[int, _Descriptor] = {}
        end, upward, total = 0, 0, 0
        for _, points in _points(file, header):
            progress.check()
            for index in np.unique(points["descriptor"]).tolist():
                descriptors[index] = _descriptor(file, header, index)
                its = points[points["descriptor"] == index]
                if (its["size"] < descriptors[index].size).any():
                    raise file.damaged("some waveform packets are shorter than their descriptor says")
                end = max(end, int(its["packet"].max()) + descriptors[index].size)
            if not (np.isfinite(points["location"]).all() and np.isfinite(points["direction"]).all()):
                raise file.damaged("some waveforms have no valid position")
            upward, total = upward + int((points["direction"][:, 2] < 0).sum()), total + len(points)
        if not descriptors:
            raise _no_waveforms(file, "none of its points has a waveform packet")
        packets_path, base = _packets_file(path, header)
    with BinaryFile(packets_path) as packets:
        packets.require(base, end, "waveform packets")
    cautions = (
        f"By the LAS specification, most beams in {file.name} point upwards. If it was scanned from the air, "
        "its software reversed the beams' direction, and each waveform's echoes are mirrored about its point.",
    )
    return Source(
        file.name,
        f"LAS {header.version}",
        partial(_waveforms, path, header, descriptors, end),
        crs=projection.crs_of({key: data for key, data in header.records.items() if key in projection.RECORDS}),
        cautions=cautions if 2 * upward > total else (),
    )


def _no_waveforms(file: BinaryFile, reason: str) -> InputError:
    return InputError(
        f"{file.name} has no waveforms: {reason}. Ask for the full-waveform export: LAS 1.3 or 1.4 "
        "in point format 4, 5, 9 or 10, or PulseWaves."
    )


def _compressed(file: BinaryFile) -> InputError:
    return InputError(
        f"{file.name} is compressed, and LAZ points and compressed waveform packets (.wdz) are not supported. "
        "Decompress it to .las and .wdp first, for example with 'laszip -waveforms'."
    )


def _header(file: BinaryFile) -> _Header:
    (encoding,), (major, minor) = file.unpack("<H", 6), file.unpack("BB", 24)
    size, points_at, record_count, point_format, point_size, count = file.unpack("<HIIBHI", 94)
    if point_format & 0x3F not in _PACKET_FIELDS_AT or (major, minor) < (1, 3):
        raise _no_waveforms(file, f"it is LAS {major}.{minor} in point format {point_format & 0x3F}")
    if point_format & 0xC0:
        raise _compressed(file)
    at = _PACKET_FIELDS_AT[point_format]
    if point_size < at + _PACKET_FIELDS_SIZE or not 235 <= size <= points_at:
        raise file.damaged("the sizes in its header are impossible")
    scale, offset = np.reshape(file.unpack("<6d", 131), (2, 3))
    check_scaling(file, scale, offset)
    records = _records(file, size, record_count, "<2x16sHH32x")
    if minor >= 4:
        extended_at, extended_count, long_count = file.unpack("<QIQ", 235)
        records.update(_records(file, extended_at, extended_count, "<2x16sHQ32x"))
        count = long_count or count
    file.require(points_at, count * point_size, f"{count:,} points")
    layout = record_layout(
        point_size,
        xyz=(("<i4", 3), 0),
        returns=("u1", 14),
        time=("<f8", 20 if point_format < 6 else 22),
        descriptor=("u1", at),
        packet=("<u8", at + 1),
        size=("<u4", at + 9),
        location=("<f4", at + 13),
        direction=(("<f4", 3), at + 17),
    )
    (packets_at,), mask = file.unpack("<Q", 227), 7 if point_format < 6 else 15
    return _Header(f"{major}.{minor}", encoding, points_at, count, layout, mask, scale, offset, packets_at, records)


def _records(file: BinaryFile, at: int, count: int, layout: str) -> dict[int, bytes]:
    what, size = "variable-length records", struct.calcsize(layout)
    if count:
        file.require(at, count * size, f"{count:,} {what}")
    if count > _MAX_RECORDS:
        raise file.damaged(f"it claims {count:,} {what}")
    found = {}
    for _ in range(count):
        owner, key, length = file.unpack(layout, at, what)
        owner = owner.partition(b"\0")[0]
        wanted = (owner == b"LASF_Spec" and 100 <= key < 355) or (
            owner == b"LASF_Projection" and key in projection.RECORDS
        )
        if wanted:
            found[key] = file.read(at + size, min(length, projection.MAX_RECORD_BYTES), what)
        at += size + length
    return found


def _descriptor(file: BinaryFile, header: _Header, index: int) -> _Descriptor:
    data = header.records.get(99 + index, b"")
    if len(data) < _DESCRIPTOR.size:
        raise file.damaged(f"its points use waveform descriptor {index}, which it does not define")
    bits, compression, samples, spacing = _DESCRIPTOR.unpack_from(data)
    if compression:
        raise _compressed(file)
    width = -(-bits // 8)
    if width not in _SAMPLE_TYPES or not samples or not spacing:
        raise file.damaged(f"waveform descriptor {index} has {samples:,} samples of {bits} bits, {spacing:,} ps apart")
    check_length(samples, file.name)
    return _Descriptor(np.dtype(_SAMPLE_TYPES[width]), samples * width, spacing, 2**bits - 1)


def _packets_file(path: Path, header: _Header) -> tuple[Path, int]:
    """The file that holds the packets, and the byte that their offsets count from."""
    if header.packets_at and header.encoding & (_INTERNAL | _EXTERNAL) != _EXTERNAL:
        return path, header.packets_at
    if external := companion(path, ".wdp"):
        return external, 0
    raise InputError(
        f"The waveforms of '{path.name}' are in '{path.with_suffix('.wdp').name}', which is missing. "
        "Put that file in the same folder."
    )


def _points(file: BinaryFile, header: _Header) -> Iterator[tuple[float, np.ndarray]]:
    """Runs of the points that have a packet, each with the share of the file read."""
    for before, points in file.records(header.points_at, header.point_count, header.layout, "points"):
        yield (before + len(points)) / header.point_count, points[(points["descriptor"] > 0) & (points["size"] > 0)]


def _waveforms(path: Path, header: _Header, descriptors: dict[int, _Descriptor], end: int) -> Iterator[Waveform]:
    """Each packet once, in the order of the first point that uses it."""
    packets_path, base = _packets_file(path, header)
    smallest = min(each.size for each in descriptors.values())
    seen = np.zeros(end // smallest // 8 + 1, np.uint8)  # a bit a packet, since points may be in any order
    pulse, started = 0, 0.0
    with BinaryFile(path) as file, BinaryFile(packets_path) as packets:
        for done, points in _points(file, header):
            slots = points["packet"].astype(np.int64) // smallest
            first = np.sort(np.unique(slots, return_index=True)[1])
            first = first[seen[slots[first] >> 3] >> (slots[first] & 7) & 1 == 0]
            np.bitwise_or.at(seen, slots[first] >> 3, (1 << (slots[first] & 7)).astype(np.uint8))
            new = points[first]
            direction = new["direction"].astype(float)
            spacing = np.array([descriptors[index].spacing for index in new["descriptor"].tolist()])
            origin = new["xyz"] * header.scale + header.offset + new["location"][:, None] * direction
            rays = np.hstack([origin, -spacing[:, None] * direction]).tolist()
            shares = np.linspace(started, done, len(new)).tolist()
            continues = _continues(points, slots, header.return_mask)[first].tolist()
            for index, at, ray, share, later in zip(
                new["descriptor"].tolist(), new["packet"].tolist(), rays, shares, continues
            ):
                kind, pulse = descriptors[index], pulse + 1
                samples = np.frombuffer(packets.read(base + at, kind.size, "waveform packets"), kind.sample_type)
                yield Waveform(pulse, samples, kind.spacing / 1000, share, ray, kind.ceiling, continues=later)
            started = done


def _continues(points: np.ndarray, slots: np.ndarray, return_mask: int) -> np.ndarray:
    """Whether the first return of each point's shot is in another packet."""
    numbers = points["returns"] & return_mask
    return ~np.isin(slots, slots[numbers <= 1]) & np.isin(points["time"], points["time"][numbers == 1])
