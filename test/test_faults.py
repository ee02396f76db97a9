"""Whatever goes wrong, the inputs stay intact and no partial output is left."""

import os
import pathlib
import subprocess
import sys

import pytest
from headless import ROOT
from support import MEMORY, REFERENCE, patchy_map, read_csv, rows, write_raster

CASE = {"SAMPLE": REFERENCE / "olofsson2014" / "sample.csv", "STRATA": REFERENCE / "olofsson2014" / "strata.csv"}


@pytest.fixture
def class_map(tmp_path):
    return write_raster(tmp_path / "map.tif", patchy_map(1))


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
    resource = pytest.importorskip("resource")
    before, limits = contents(tmp_path), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, limits[1]))  # writes past this fail, as on a full disk
    try:
        message = refused("drawsample", MAP=class_map, SIZE=6000, OUTPUT=tmp_path / f"sample.{suffix}")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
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
