"""Waveform files that the tests write: sound, spelt in other ways, and damaged."""

import struct
import tracemalloc

import numpy as np
import pytest
from examples._waveforms import METRES_PER_NS, simulate, write_las
from mapassay.core.errors import InputError
from mapassay.core.waveform.decomposition import decompose
from mapassay.core.waveform.readers import binary, open_waveforms

pytest.importorskip("osgeo.gdal")

TRUTH = simulate(6, 1)
SAMPLES = np.round(TRUTH.samples).astype(int)
TIMES = TRUTH.time[np.isfinite(TRUTH.time)]


def samples_of(path):
    return [each.samples.tolist() for each in open_waveforms(path).read()]


def write_pulsewaves(path):
    """Three pulses straight down from 1000 m, each with an outgoing segment and two returning ones, late one first."""

    def sampling(kind, segment_bits, segments, bits):
        return struct.pack(
            "<I4xBBxBffBBHIH2xfI64x", 104, kind, 1, 32, 0.5, 0, segment_bits, 16, segments, 0, bits, 1, 0
        )

    def segment(duration, samples, kind):
        return struct.pack("<iH", 2 * duration, len(samples)) + samples.astype(kind).tobytes()

    descriptor = struct.pack("<I8xHHfI68x", 92, 2, 2, 1, 0) + sampling(1, 0, 1, 8) + sampling(2, 8, 0, 16)
    record = struct.pack("<16sI4xq64x", b"PulseWaves_Spec", 200_001, len(descriptor)) + descriptor
    waves, pulses = b"PulseWavesWaves".ljust(60, b"\0"), b""
    outgoing = np.round(3 + 200 * np.exp(-((np.arange(24) - 11) ** 2) / 8))
    for early, late in SAMPLES.reshape(3, 2, -1):
        pulses += struct.pack("<qq6i4xH2x", 0, len(waves), 5, 7, 1_000_000, 5, 7, 850_000, 0x4001)
        waves += b"xx" + segment(-10, outgoing, "u1") + b"\2" + segment(4000, late, "<u2") + segment(3000, early, "<u2")
    header = bytearray(b"PulseWavesPulse".ljust(352, b"\0"))
    struct.pack_into("<BBHqqI4xII8xI", header, 172, 0, 3, 352, 352 + len(record), 3, 0, 48, 0, 1)
    struct.pack_into("<6d", header, 256, 0.001, 0.001, 0.001, 0, 0, 0)
    path.write_bytes(bytes(header) + record + pulses)
    path.with_suffix(".wvs").write_bytes(waves)
    return path


def write_gedi(path, **changes):
    from osgeo import gdal, gdal_array

    arrays = {
        "rxwaveform": SAMPLES.ravel().astype("f4"),
        "rx_sample_count": np.full(6, 128, "u2"),
        "rx_sample_start_index": 1 + 128 * np.arange(6, dtype="u4"),
        "shot_number": np.arange(6, dtype="u4"),
        **{f"geolocation/longitude_{end}": np.full(6, -44.0) for end in ("bin0", "lastbin")},
        **{f"geolocation/latitude_{end}": np.full(6, -13.0) for end in ("bin0", "lastbin")},
        "geolocation/elevation_bin0": np.full(6, 800.0),
        "geolocation/elevation_lastbin": np.full(6, 800 - 127 * 0.15),
        **changes,
    }
    dataset = gdal.GetDriverByName("netCDF").CreateMultiDimensional(str(path))  # netCDF-4 is HDF5
    beam = dataset.GetRootGroup().CreateGroup("BEAM0101")
    groups = {"": beam, "geolocation": beam.CreateGroup("geolocation")}
    for name, values in arrays.items():
        if values is not None:
            folder, _, leaf = name.rpartition("/")
            kind = gdal.ExtendedDataType.Create(gdal_array.NumericTypeCodeToGDALTypeCode(values.dtype.type))
            dimension = groups[folder].CreateDimension(f"{leaf}_n", None, None, len(values))
            groups[folder].CreateMDArray(leaf, [dimension], kind).WriteArray(values)
    return path


def patch(path, at, layout, *values):
    data = bytearray(path.read_bytes())
    struct.pack_into(layout, data, at, *values)
    path.write_bytes(data)
    return path


@pytest.mark.parametrize("point_format, external, bits", [(4, False, 8), (5, True, 16), (9, True, 8), (10, False, 32)])
def test_las_echoes_lie_on_the_beam(tmp_path, point_format, external, bits):
    path = write_las(tmp_path / "a.las", SAMPLES, point_format=point_format, external=external, bits=bits, spacing=500)
    assert samples_of(path) == SAMPLES.tolist()
    found = decompose(path).table()
    assert found.columns["time"] == pytest.approx(TIMES / 2, abs=0.2)
    wanted = [(500_000, 5_000_000, 100 - METRES_PER_NS * time / 2) for time in TIMES]
    assert np.abs(found.points - wanted).max() < 0.03
    assert "32633" in found.crs


def test_a_shared_packet_is_read_once_in_any_order(tmp_path, monkeypatch):
    monkeypatch.setattr(binary, "_BYTES_AT_ONCE", 200)
    path = write_las(tmp_path / "a.las", SAMPLES, packets=[2, 2, 0, 1, 2, 5, 0, 4, 3, 1])
    assert samples_of(path) == SAMPLES[[2, 0, 1, 5, 4, 3]].tolist()


def test_pulsewaves_numbers_echoes_along_the_pulse(tmp_path):
    found = decompose(write_pulsewaves(tmp_path / "a.pls")).table()
    start = np.repeat([3000, 4000] * 3, TRUTH.count)
    assert found.points[:, 2] == pytest.approx(1000 - 0.15 * (start + TIMES), abs=0.06)
    per_pulse = TRUTH.count.reshape(3, 2).sum(axis=1)
    assert found.columns["echo"].tolist() == [number + 1 for count in per_pulse for number in range(count)]
    assert np.abs(found.columns["out_skew"]).max() < 0.01


def test_gedi_echoes_lie_between_the_first_and_last_bin(tmp_path):
    found = decompose(write_gedi(tmp_path / "a.h5")).table()
    assert np.abs(found.points - [(-44, -13, 800 - 0.15 * time) for time in TIMES]).max() < 0.06


@pytest.mark.parametrize(
    "changes, cause",
    [
        ({"rxwaveform": None}, "Level 1B"),
        ({"geolocation/elevation_bin0": None}, "elevation_bin0"),
        ({"rx_sample_start_index": np.full(6, 2**31, "u4")}, "past the end"),
        ({"rx_sample_count": np.full(6, 60_000, "u2")}, "limit"),
    ],
)
def test_a_wrong_granule_is_refused(tmp_path, changes, cause):
    with pytest.raises(InputError, match=cause):
        samples_of(write_gedi(tmp_path / "a.h5", **changes))


@pytest.mark.parametrize(
    "at, layout, value, cause",
    [
        (247, "<Q", 2**40, "points run past the end"),
        (96, "<I", 2**31, "points run past the end"),
        (100, "<I", 2**32 - 1, "records run past the end"),
        (227, "<Q", 2**50, "packets run past the end"),
        (104, "B", 6, "no waveforms"),
        (104, "B", 137, "compressed"),
        (105, "<H", 3, "impossible"),
        (375 + 54 + 1, "B", 1, "compressed"),
        (375 + 54 + 2, "<I", 2**32 - 1, "limit"),
        (247, "<Q", 0, "no waveforms"),
    ],
)
def test_a_wrong_las_header_is_refused_on_opening(tmp_path, at, layout, value, cause):
    with pytest.raises(InputError, match=cause):
        open_waveforms(patch(write_las(tmp_path / "a.las", SAMPLES), at, layout, value))


def test_a_missing_or_short_companion_is_named(tmp_path):
    pairs = {
        ".wdp": write_las(tmp_path / "a.las", SAMPLES, external=True),
        ".wvs": write_pulsewaves(tmp_path / "a.pls"),
    }
    for suffix, path in pairs.items():
        other = path.with_suffix(suffix)
        other.write_bytes(other.read_bytes()[:-1])
        with pytest.raises(InputError, match=f"a{suffix}.* past the end"):
            open_waveforms(path)
        other.unlink()
        with pytest.raises(InputError, match=f"a{suffix}', which is missing"):
            open_waveforms(path)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("name", ["a.las", "b.las", "b.wdp", "c.pls", "c.wvs", "d.csv"])
def test_a_corrupted_file_is_read_or_refused_in_little_memory(tmp_path, name):
    files = {
        "a": write_las(tmp_path / "a.las", SAMPLES, point_format=4),
        "b": write_las(tmp_path / "b.las", SAMPLES, external=True),
        "c": write_pulsewaves(tmp_path / "c.pls"),
        "d": write_table(tmp_path / "d.csv", [HEADER, *SAMPLES]),
    }
    sound, rng, refusals = (tmp_path / name).read_bytes(), np.random.default_rng(list(name.encode())), 0
    tracemalloc.start()
    for trial in range(150):
        data = bytearray(sound)
        for at in rng.integers(0, min(len(data), 900), rng.integers(1, 6)):
            size = int(rng.choice([1, 2, 4, 8]))
            data[at : at + size] = (b"\xff" * size, bytes(size), rng.bytes(size))[rng.integers(3)]
        (tmp_path / name).write_bytes(data[: rng.integers(len(data))] if trial % 5 == 0 else data)
        try:
            decompose(files[name[0]]).table() if trial % 25 == 1 else samples_of(files[name[0]])
        except InputError:
            refusals += 1
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert refusals >= 20 and peak < 30e6


HEADER = [f"s{i}" for i in range(128)]


def write_table(path, rows, separator=",", encoding="utf-8"):
    path.write_text("".join(separator.join(map(str, row)) + "\n" for row in rows), encoding)
    return path


@pytest.mark.parametrize(
    "rows, separator, encoding",
    [
        (SAMPLES, ",", "utf-8-sig"),
        ([[f"{value}.000" for value in row] for row in SAMPLES], " ", "utf-8"),
        ([range(128), *SAMPLES], "\t", "utf-16"),
        ([["Vol d'été"], [], HEADER, *SAMPLES[:3], [], HEADER, *SAMPLES[3:], [], ["From the archive"]], ",", "cp1252"),
        ([HEADER, *([f"{value},00" for value in row] for row in SAMPLES)], ";", "utf-8"),
        ([["", "Plot 2", *HEADER], *([i, "north", *row] for i, row in enumerate(SAMPLES))], ",", "utf-8"),
        (
            [["id", *HEADER], ["", *["mV"] * 128], *(["w", *row] for row in SAMPLES), ["Total", *sum(SAMPLES)]],
            ",",
            "utf-8",
        ),
        ([HEADER, *([f"w{i}", *row] for i, row in enumerate(SAMPLES))], ",", "utf-8"),
        ([[i, *row] for i, row in enumerate(SAMPLES, 1)], ",", "utf-8"),
        ([sorted(HEADER), *SAMPLES[:, np.argsort(HEADER)]], ",", "utf-8"),
    ],
)
def test_tables_as_people_save_them(tmp_path, rows, separator, encoding):
    assert samples_of(write_table(tmp_path / "a.csv", rows, separator, encoding)) == SAMPLES.tolist()


def test_rows_may_differ_in_length(tmp_path):
    rows = [row[: 110 + 3 * i] for i, row in enumerate(SAMPLES)]
    assert decompose(write_table(tmp_path / "a.csv", rows)).table().columns["time"] == pytest.approx(TIMES, abs=0.4)


def test_a_table_gives_positions_ids_and_outgoing_pulses(tmp_path):
    header = ["ID", "X", "Y", "Z", "dx", "dy", "dz", "crs", *HEADER]
    rows = [[f"p{i}", 10, 20, 300, 0.01, 0, -0.15, "EPSG:32618", *row] for i, row in enumerate(SAMPLES)]
    path, sent = write_table(tmp_path / "a.csv", [header, *rows]), simulate(40, 2, snr=1000)
    single = sent.count == 1
    outgoing = write_table(tmp_path / "out.csv", sent.samples[single][:6])
    found = decompose(path, spacing=2, outgoing=outgoing).table()
    assert np.abs(found.points - [(10 + 0.02 * time, 20, 300 - 0.3 * time) for time in TIMES]).max() < 0.12
    assert "32618" in found.crs and found.columns["id"][-1] == "p5"
    assert found.columns["out_skew"] == pytest.approx(np.repeat(sent.skewness[single, 0][:6], TRUTH.count), abs=0.01)
    with pytest.raises(InputError, match="fewer rows"):
        decompose(path, outgoing=write_table(outgoing, SAMPLES[:5])).table()


@pytest.mark.parametrize(
    "rows, cause",
    [
        ([], "no row with"),
        ([["time", "value"], [1, 20], [2, 30]], "no row with"),
        ([HEADER, SAMPLES[0], [*SAMPLES[1, :-1], "high"]], "'high' in row 3"),
        ([HEADER, SAMPLES[0], [*SAMPLES[1], 1, 2]], "Row 3"),
        ([np.tile(SAMPLES[0], 70)], "limit"),
    ],
)
def test_a_wrong_table_is_refused(tmp_path, rows, cause):
    with pytest.raises(InputError, match=cause):
        samples_of(write_table(tmp_path / "a.csv", rows))
