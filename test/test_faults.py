"""Whatever goes wrong, the inputs stay intact and no partial output is left."""

import contextlib
import os
import pathlib
import re
import subprocess
import sys

import numpy as np
import pytest
from headless import ROOT
from support import MEMORY, REFERENCE, patchy_map, read_csv, rows, write_csv, write_raster

CASE = {"SAMPLE": REFERENCE / "olofsson2014" / "sample.csv", "STRATA": REFERENCE / "olofsson2014" / "strata.csv"}


@pytest.fixture
def class_map(tmp_path):
    return write_raster(tmp_path / "map.tif", patchy_map(1))


@contextlib.contextmanager
def disk_full_after(size):
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))  # writes past this fail, as on a full disk
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def contents(folder):
    return {path.name: path.is_file() and path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("at_percent", [0, 50])
def test_cancel_keeps_the_old_output(refused, class_map, tmp_path, at_percent):
    from qgis.core import QgsProcessingFeedback

    (tmp_path / "sample.csv").write_text("days of work")
    before, feedback = contents(tmp_path), QgsProcessingFeedback()
    feedback.progressChanged.connect(lambda percent: percent >= at_percent and feedback.cancel())
    outputs = {"OUTPUT": tmp_path / "sample.csv", "STRATA": tmp_path / "strata.gpkg"}
    assert "Cancelled" in refused("drawsample", feedback=feedback, MAP=class_map, SIZE=100, **outputs)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("suffix", ["csv", "gpkg", "shp", "xlsx", "geojson"])
def test_full_disk_leaves_nothing(refused, class_map, tmp_path, suffix):
    before = contents(tmp_path)
    with disk_full_after(200_000):
        message = refused("drawsample", MAP=class_map, SIZE=6000, OUTPUT=tmp_path / f"sample.{suffix}")
    assert "free space" in message and contents(tmp_path) == before


def test_unwritable_output_stops_the_run_before_any_other_is_written(refused, tmp_path):
    (tmp_path / "file").write_text("")
    for report in (tmp_path / "absent" / "report.html", tmp_path / "file" / "report.html"):
        assert "cannot be written" in refused("assess", **CASE, CLASSES=tmp_path / "classes.csv", REPORT=report)
    assert list(contents(tmp_path)) == ["file"]


def test_locked_output_puts_the_others_back(refused, tmp_path, monkeypatch):
    outputs = {"CLASSES": tmp_path / "classes.csv", "MATRIX": tmp_path / "matrix.csv"}
    for path in outputs.values():
        path.write_text("old")
    before, replace = contents(tmp_path), os.replace

    def as_on_windows(source, target):
        if source == outputs["MATRIX"]:
            raise PermissionError(13, "The file is in use")
        replace(source, target)

    monkeypatch.setattr(os, "replace", as_on_windows)
    assert "Close it" in refused("assess", **CASE, **outputs)
    assert contents(tmp_path) == before


def test_output_that_is_an_input_is_refused(run, refused, class_map, tmp_path):
    sample, strata = tmp_path / "sample.gpkg", tmp_path / "strata.csv"
    run("drawsample", MAP=class_map, SIZE=100, OUTPUT=sample, STRATA=strata)
    before = contents(tmp_path)
    detour = tmp_path / ".." / tmp_path.name / "strata.csv"
    assert "also an input" in refused("drawsample", MAP=class_map, ALLOCATION=strata, OUTPUT=detour)
    assert "also an input" in refused(
        "assess", SAMPLE=f"{sample}|layername=sample", REFERENCE_FIELD="map", CLASSES=sample
    )
    same_table = f"ogr:dbname='{sample}' table=\"sample\" (geom)"
    assert "also an input" in refused("assess", SAMPLE=sample, REFERENCE_FIELD="map", CLASSES=same_table)
    assert "its own file" in refused("assess", **CASE, CLASSES=tmp_path / "a.csv", MATRIX=tmp_path / "a.csv")
    assert contents(tmp_path) == before
    run("assess", SAMPLE=sample, REFERENCE_FIELD="map", CLASSES=f"ogr:dbname='{sample}' table=\"classes\" (geom)")
    assert len(rows(f"{sample}|layername=classes")) == 3 and len(rows(f"{sample}|layername=sample")) == 100


@pytest.mark.parametrize("suffix", ["csv", "gpkg", "shp", "xlsx", "geojson"])
def test_sample_keeps_its_design_in_any_format_and_path(run, class_map, tmp_path, suffix):
    folder = tmp_path / "Año 2020 森林"
    folder.mkdir()
    draw = {"MAP": class_map, "SIZE": 120, "SEED": 1, "DESIGN": "cluster"}
    results = [
        run("assess", SAMPLE=run("drawsample", **draw, OUTPUT=path)["OUTPUT"], REFERENCE_FIELD="map", MAP=class_map)
        for path in (MEMORY, folder / f"échantillon.{suffix}")
    ]
    assert results[1]["OVERALL_LO"] == pytest.approx(results[0]["OVERALL_LO"], rel=1e-6)


@pytest.mark.parametrize(
    "parameters, message",
    [
        ({"SIZE": "abc"}, "plain number"),
        ({"SIZE": 3.7}, "whole number"),
        ({"SIZE": 3e9}, "must be from 1"),
        ({"SIZE": 2_000_000}, "1,000,000"),
        ({"SIZE": 10, "DESIGN": "random"}, "stratified, simple"),
        ({"SIZE": 10, "BAND": 2}, "1 band"),
        ({"SIZE": 10, "EXCLUDE": "forest"}, "not a number"),
        ({"SIZE": 10, "MAP": "absent.tif"}, "cannot be opened"),
        ({"SIZE": 10, "MAP": None}, "MAP"),
        ({"ALLOCATION": "absent.csv"}, "cannot be opened"),
        ({"SIZE": 10, "OUTPUT": "sample.docx"}, "Use .gpkg"),
        ({}, "exactly one of ALLOCATION, SIZE"),
    ],
)
def test_bad_parameters(refused, class_map, parameters, message):
    assert message in refused("drawsample", **{"MAP": class_map, **parameters})


def test_unknown_parameter_is_named(run, class_map):
    assert "BOUNDRY" in run("mapareas", MAP=class_map, BOUNDRY="x")["log"]


@pytest.mark.skipif(sys.platform == "win32", reason="the launcher is a shell script")
@pytest.mark.parametrize("locale", ["de_DE.UTF-8", "zh_CN.UTF-8"])
def test_qgis_process_in_another_locale(processing, tmp_path, locale):
    output = pathlib.Path(tmp_path / "Fläche 森林.csv")
    arguments = [f"{name}={value}" for name, value in {**CASE, "CLASSES": output, "CONFIDENCE": "99.5"}.items()]
    command = [ROOT / "scripts" / "qgis_process", "run", "mapassay:assess", "--json", "--", *arguments]
    subprocess.run(command, env={**os.environ, "LC_ALL": locale, "LANG": locale}, check=True, capture_output=True)
    assert float(read_csv(output)[0]["area"]) == pytest.approx(21_158, abs=0.5)


def test_geopackage_without_a_crs_is_not_taken_as_degrees(run, tmp_path):
    values, sample = patchy_map(1), tmp_path / "sample.gpkg"
    run(
        "drawsample",
        MAP=write_raster(tmp_path / "bare.tif", values, crs=None),
        SIZE=60,
        AREA_METHOD="planar",
        OUTPUT=sample,
    )
    assert run("assess", SAMPLE=sample, REFERENCE_FIELD="map", MAP=write_raster(tmp_path / "map.tif", values))[
        "OVERALL"
    ] == pytest.approx(1)


@pytest.mark.parametrize("short", [20, 5000])
@pytest.mark.parametrize("suffix", ["tif", "shp"])
def test_disk_that_fills_at_the_last_moment(run, refused, class_map, tmp_path, suffix, short):
    noise = write_raster(tmp_path / "noise.tif", np.random.default_rng(1).random((700, 700), np.float32))
    algorithm, inputs = {
        "tif": ("ensemble", {"RASTERS": [noise], "THRESHOLD": 0.5}),
        "shp": ("drawsample", {"MAP": class_map, "SIZE": 900, "SEED": 1}),
    }[suffix]
    run(algorithm, **inputs, OUTPUT=tmp_path / f"whole.{suffix}")
    with disk_full_after(max(path.stat().st_size for path in tmp_path.glob("whole.*")) - short):
        message = refused(algorithm, **inputs, OUTPUT=tmp_path / f"cut.{suffix}")
    assert "free space" in message and not list(tmp_path.glob("cut.*"))


def test_full_disk_leaves_no_raster(refused, tmp_path):
    noise = write_raster(tmp_path / "noise.tif", np.random.default_rng(1).random((1500, 1500), np.float32))
    before = contents(tmp_path)
    with disk_full_after(200_000):
        messages = [
            refused("ensemble", RASTERS=[noise], THRESHOLD=0.5, OUTPUT=tmp_path / "mean.tif"),
            refused("buildstrata", MAP=noise, BREAKS="0.25,0.5,0.75", OUTPUT=tmp_path / "strata.tif"),
        ]
    assert [message for message in messages if "free space" not in message] == []
    assert contents(tmp_path) == before


@pytest.mark.skipif(sys.platform != "linux", reason="reads the size of the process from /proc")
def test_limits_are_refused_under_a_cap_on_memory(refused, class_map, tmp_path):
    import resource

    continuous = write_raster(tmp_path / "heights.tif", np.arange(4000**2, dtype=np.int32).reshape(4000, -1))
    with open(tmp_path / "huge.csv", "wb") as file:
        file.truncate(501 * 2**20)
    (tmp_path / "long.csv").write_text("map,reference\n" + "1,1\n" * 5_000_001)
    ids = write_csv(tmp_path / "ids.csv", [{"map": i, "reference": i} for i in range(20_000)])
    limits = resource.getrlimit(resource.RLIMIT_DATA)
    used = int(re.search(r"VmData:\s+(\d+)", pathlib.Path("/proc/self/status").read_text())[1]) * 1024
    resource.setrlimit(resource.RLIMIT_DATA, (used + 600 * 2**20, limits[1]))
    try:
        assert "10,000" in refused("mapareas", MAP=continuous)
        assert "500 MB" in refused("assess", SAMPLE=tmp_path / "huge.csv")
        assert "5,000,000" in refused("assess", SAMPLE=tmp_path / "long.csv")
        assert "300" in refused("assess", SAMPLE=ids, DESIGN="simple")
        assert "1,000,000" in refused("drawsample", MAP=class_map, SIZE=2_000_000_000)
        assert "Lower SIZE" in refused(
            "drawsample", MAP=class_map, SIZE=9000, DESIGN="cluster", CLUSTER_SIZE=1000, PER_CLUSTER=1
        )
    finally:
        resource.setrlimit(resource.RLIMIT_DATA, limits)


@pytest.mark.parametrize("fids", [["2", "1"], ["a", "b"]])
def test_fid_column_of_a_csv_can_go_into_a_geopackage(run, class_map, tmp_path, fids):
    units = [{"fid": fid, "id": i, "x": 500_100, "y": 3_999_900 - 90 * i} for i, fid in enumerate(fids)]
    run("label", SAMPLE=write_csv(tmp_path / "s.csv", units), REFERENCE_RASTER=class_map, OUTPUT=tmp_path / "s.gpkg")
    assert [row["reference"] for row in rows(tmp_path / "s.gpkg")] == patchy_map(1)[[3, 6], 3].tolist()
