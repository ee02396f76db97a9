"""Simulated waveforms with known echoes, and a LAS file to hold them. The shapes come from scipy."""

import struct
from typing import NamedTuple

import numpy as np
from scipy.stats import skewnorm

BASELINE, HEIGHT = 20, 200
METRES_PER_NS = 0.1499
POINT_SIZES = {4: 57, 5: 63, 9: 59, 10: 67}


class Simulated(NamedTuple):
    samples: np.ndarray
    count: np.ndarray
    time: np.ndarray  # this and the rest are (waveforms, 3), NaN where there is no echo
    width: np.ndarray
    skewness: np.ndarray
    amplitude: np.ndarray


def echo_shapes(length, time, width, alpha):
    """Echoes of unit energy with this mean and standard deviation, sampled along a new last axis."""
    mean, variance = skewnorm.stats(alpha, moments="mv")
    scale = width / np.sqrt(variance)
    return skewnorm.pdf(np.arange(length), alpha[..., None], (time - mean * scale)[..., None], scale[..., None])


def simulate(waveforms, seed, gaps=(6, 9), alpha=5, snr=50, length=128):
    """One to three echoes, 2 to 4 samples wide and `gaps` widths apart. `snr` is the highest over the noise."""
    rng, shape = np.random.default_rng(seed), (waveforms, 3)
    count, width, alphas = rng.integers(1, 4, waveforms), rng.uniform(2, 4, shape), rng.uniform(-alpha, alpha, shape)
    steps = rng.uniform(*gaps, (waveforms, 2)) * (width[:, 1:] + width[:, :-1]) / 2
    time = np.column_stack([rng.uniform(20, 30, waveforms), steps]).cumsum(axis=1)
    present = np.arange(3) < count[:, None]
    amplitude = rng.uniform(0.4, 1, shape) * present
    amplitude *= HEIGHT / amplitude.max(axis=1, keepdims=True)
    shapes = echo_shapes(length, time, width, alphas)
    samples = BASELINE + (amplitude[..., None] * shapes / shapes.max(axis=2, keepdims=True)).sum(axis=1)
    truth = (np.where(present, each, np.nan) for each in (time, width, skewnorm.stats(alphas, moments="s"), amplitude))
    return Simulated(samples + rng.normal(0, HEIGHT / snr, samples.shape), count, *truth)


def write_las(path, samples, origins=None, packets=None, point_format=9, external=False, bits=16, spacing=1000):
    """Vertical beams from `origins`, in EPSG:32633. `packets` gives each point's waveform; by default one each."""
    minor, size, at = 4 if point_format > 5 else 3, POINT_SIZES[point_format], POINT_SIZES[point_format] - 29
    data = np.clip(np.round(samples), 0, 2**bits - 1).astype(f"<u{bits // 8}")
    packets = np.arange(len(data)) if packets is None else np.asarray(packets)
    origins = np.tile([500_000.0, 5_000_000, 100], (len(data), 1)) if origins is None else origins
    offset, location, per_ps = np.array([500_000, 5_000_000, 0]), 20_000, np.array([0, 0, METRES_PER_NS / 1000])
    fields = {
        "xyz": (("<i4", 3), 0, np.round((origins[packets] - location * per_ps - offset) * 1000)),
        "returns": ("u1", 14, 1),
        "descriptor": ("u1", at, 1),
        "offset": ("<u8", at + 1, 60 + packets * data[:1].nbytes),
        "size": ("<u4", at + 9, data[:1].nbytes),
        "line": (("<f4", 4), at + 13, [location, *per_ps]),
    }
    formats, offsets, values = zip(*fields.values())
    points = np.zeros(len(packets), {"names": list(fields), "formats": formats, "offsets": offsets, "itemsize": size})
    for name, value in zip(fields, values):
        points[name] = value
    descriptor = struct.pack("<BBIIdd", bits, 0, data.shape[1], spacing, 1, 0)
    keys = struct.pack("<12H", 1, 1, 0, 2, 1024, 0, 1, 1, 3072, 0, 1, 32633)
    records = b"".join(
        struct.pack("<2x16sHH32x", owner, key, len(body)) + body
        for owner, key, body in ((b"LASF_Spec", 100, descriptor), (b"LASF_Projection", 34735, keys))
    )
    header = bytearray(375 if minor == 4 else 235)
    points_at = len(header) + len(records)
    struct.pack_into("<4s2xH16xBB", header, 0, b"LASF", 4 if external else 2, 1, minor)
    struct.pack_into("<HIIBHI", header, 94, len(header), points_at, 2, point_format, size, len(points) * (minor == 3))
    struct.pack_into("<6d48xQ", header, 131, *[0.001] * 3, *offset, 0 if external else points_at + points.nbytes)
    if minor == 4:
        struct.pack_into("<Q", header, 247, len(points))
    waves = struct.pack("<2x16sHQ32x", b"LASF_Spec", 65535, data.nbytes) + data.tobytes()
    path.write_bytes(bytes(header) + records + points.tobytes() + (b"" if external else waves))
    if external:
        path.with_suffix(".wdp").write_bytes(waves)
    return path
