"""Real waveforms, against what other tools read from them."""

import numpy as np
import pytest
from mapassay.core.errors import InputError
from mapassay.core.waveform.decomposition import decompose
from mapassay.core.waveform.readers import open_waveforms
from support import MEMORY, expected, rows

pytest.importorskip("osgeo.gdal")

LAS, PULSEWAVES = "riegl_las/100429_152240_2535pt_UTM.las", "riegl_pulsewaves/100429_152240_2535pt_UTM.pls"


@pytest.fixture
def data(public_data):
    return public_data / "waveforms"


def read(path):
    return list(open_waveforms(path).read())


@pytest.mark.parametrize("name, part", [(LAS, None), ("leica_las/internal.las", "internal")])
def test_las(data, name, part):
    waveforms, wanted = read(data / name), expected((data / name).parent)
    wanted = wanted[part] if part else wanted
    samples, point = np.concatenate([each.samples for each in waveforms]), wanted["first_point"]
    assert len(waveforms) == wanted["packets"]
    assert [len(samples), samples.sum(), samples.max()] == [
        wanted[key] for key in ("total_samples", "sample_sum", "sample_max")
    ]
    assert waveforms[-1].samples[:8].tolist() == wanted["last_waveform"]["first_samples"]
    ray = np.reshape(waveforms[0].ray, (2, 3))
    assert ray[0] + point["return_location_ps"] / 1000 * ray[1] == pytest.approx(point["xyz"], abs=1e-3)


def test_pulsewaves(data):
    waveforms, wanted = read(data / PULSEWAVES), expected(data / "riegl_pulsewaves")
    assert len(waveforms) == wanted["returning"]["segments"]
    assert sum(int(each.samples.sum()) for each in waveforms) == wanted["returning"]["sample_sum"]
    outgoing = {each.pulse: int(each.outgoing.sum()) for each in waveforms}
    assert (len(outgoing), sum(outgoing.values())) == (wanted["pulses"], wanted["outgoing"]["sample_sum"])
    for found, segment in zip(waveforms, wanted["first_pulse"]["segments"][1:]):
        assert found.ray[:3] == pytest.approx(segment["first_sample_xyz"], abs=1e-3)


def test_gedi(data):
    waveforms, wanted = read(next(data.glob("gedi_l1b/*.h5"))), expected(data / "gedi_l1b")
    assert len(waveforms) == wanted["shots"]
    for name, beam in wanted["beams"].items():
        its, shot = [each for each in waveforms if each.labels[0] == name], beam["first_shot"]
        assert sum(each.samples.sum(dtype=float) for each in its) == pytest.approx(beam["rx_sum"], rel=1e-8)
        assert its[0].labels[1] == shot["shot_number"]
        assert its[0].ray[:3] == [shot[f"{axis}_bin0"] for axis in ("longitude", "latitude", "elevation")]
        assert its[0].ray[2] + (shot["samples"] - 1) * its[0].ray[5] == pytest.approx(shot["elevation_lastbin"])


def test_both_copies_of_the_riegl_flight_give_the_same_echoes(data):
    def by_samples(name):
        found, waveforms = decompose(data / name).table(), read(data / name)
        assert "32633" in found.crs
        segments = found.columns.get("segment", np.ones(len(found), int))
        keys = {(each.pulse, (*each.labels, 1)[0]): tuple(each.samples.tolist()) for each in waveforms}
        values = [found.columns[name] for name in ("time", "energy", "width", "skewness", "first")]
        echoes = {}
        for key, row in zip(zip(found.columns["pulse"], segments), np.column_stack([*values, found.points])):
            echoes.setdefault(keys[key], []).append(row)
        return echoes

    las, pulsewaves = by_samples(LAS), by_samples(PULSEWAVES)
    assert len(las) == 2375
    a, b = (np.vstack([echoes[key] for key in las]) for echoes in (las, pulsewaves))
    assert np.array_equal(a[:, :4], b[:, :4])
    assert np.abs(a[:, 5:] - b[:, 5:]).max() < 0.01
    assert (a[:, 4] != b[:, 4]).sum() <= 17  # the segments that the LAS lacks
    assert len(a) == pytest.approx(expected(data / "riegl_las")["points"], rel=0.02)  # the scanner's own returns


def test_neon_fits_twice_as_well_as_gaussians(data):
    folder = data / "neon_harv"
    samples, wanted = np.array([each.samples for each in read(folder / "return.csv")]), expected(folder)
    assert [np.count_nonzero(samples), samples.sum()] == [
        wanted["return"][key] for key in ("recorded_samples", "sample_sum")
    ]
    result = decompose(folder / "return.csv", outgoing=folder / "outgoing.csv")
    found = result.table().columns
    assert result.summary.residual_ratio <= 0.5
    assert result.summary.median("rms") <= wanted["fit"]["median_rms_skew_normal"]
    assert np.array_equal(found["time"], decompose(folder / "return.csv", no_sample=0).table().columns["time"])
    from scipy.stats import skewnorm

    sent = skewnorm.stats(wanted["fit"]["outgoing_pulses"]["median_alpha"], moments="s")
    assert result.summary.median("out_skew") == pytest.approx(sent, abs=0.01)


@pytest.mark.parametrize("name, cause", [("leica_las/truncated.las", "past the end"), ("laz_wdz/fwf.laz", ".wdz")])
def test_bad_files_are_refused(data, refused, tmp_path, name, cause):
    assert cause in refused("decompose", INPUT=data / name, OUTPUT=tmp_path / "echoes.gpkg")
    assert not list(tmp_path.iterdir())


def test_species_of_the_drone_survey(data, run):
    wanted = expected(data / "species_uas")["svm"]
    base, both = wanted["mean_sd"], wanted["mean_sd_skew_kurt"]
    result = run(
        "comparefeatures",
        INPUT=data / "species_uas/TreeData.csv",
        CLASS_FIELD="Species",
        BASE_FIELDS=base["columns"],
        EXTRA_FIELDS=both["columns"][4:],
        GROUP_FIELD="Plot_Number",
        FOLDS=27,
        METRICS=MEMORY,
        CLASSES=MEMORY,
    )
    metrics = {row["metric"]: row["estimate"] for row in rows(result["METRICS"])}
    for side, model in (("a", base), ("b", both)):
        assert metrics[f"overall_{side}"] == pytest.approx(model["overall_accuracy"], abs=1e-6)
        matrix = np.array(model["confusion"])
        for name, axis in (("ua", 0), ("pa", 1)):
            found = [row[f"{name}_{side}"] for row in rows(result["CLASSES"])]
            assert found == pytest.approx(matrix.diagonal() / matrix.sum(axis))
    assert metrics["gain"] == -metrics["difference"] == pytest.approx(44 / 575)


def test_a_granule_with_a_hole_is_refused(data, tmp_path):
    granule = bytearray(next(data.glob("gedi_l1b/*.h5")).read_bytes())
    granule[200_000:200_300] = bytes(300)  # inside a compressed block
    (tmp_path / "a.h5").write_bytes(granule)
    with pytest.raises(InputError, match="cannot be read"):
        read(tmp_path / "a.h5")
