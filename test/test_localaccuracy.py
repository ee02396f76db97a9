"""`localaccuracy` against the Libya data, brute force and a planted patch of errors."""

import tracemalloc

import numpy as np
import pytest
from mapassay.core.errors import CancelledError
from mapassay.core.estimation.correlogram import error_correlogram
from mapassay.core.estimation.design import Design
from mapassay.core.estimation.local_fit import fit_local
from mapassay.core.progress import Progress
from support import MEMORY, exactly, expected, polygon_layer, read_raster, rows, write_csv, write_raster


def metrics(result):
    return {(row["metric"], row["group"]): row["estimate"] for row in rows(result["METRICS"])}


def scattered(units, cluster_size=None):
    rng = np.random.default_rng(1)
    points = rng.random((units, 2)) * 1e4
    clusters = (np.arange(units) // cluster_size, np.ones(units // cluster_size)) if cluster_size else ()
    design = Design([0], np.zeros(units, int), rng.uniform(1, 5, units), np.ones(units), np.zeros(1), 1, *clusters)
    return design, points, rng.random(units) < 0.5 + points[:, 0] / 25e3


def brute_force(places, points, right, weight, bandwidth, gaussian, left_out=False):
    distance = np.where(left_out, np.inf, np.linalg.norm(places[:, None] - points, axis=2))
    if gaussian:
        kernel = np.exp(-0.5 * (distance / bandwidth) ** 2) * weight
    else:
        kernel = (1 - (distance / np.sort(distance)[:, [bandwidth - 1]]).clip(0, 1) ** 2) ** 2 * weight
    return kernel @ right / kernel.sum(axis=1), kernel.sum(axis=1) ** 2 / (kernel**2).sum(axis=1)


def field_points(tmp_path, units=600, west_only=False, in_patch=0.1):
    """Points on a 200 × 200 UTM map of class 1 in the north and 2 in the south, with a patch around pixel (50, 60)."""
    rng = np.random.default_rng(3)
    row, col = rng.random((2, units)) * [[200], [80 if west_only else 200]]
    mapped = 1 + (row >= 100)
    right = rng.random(units) < np.where(np.hypot(row - 50, col - 60) < 35, in_patch, 0.92)
    columns = {"x": 500_000 + 30 * col, "y": 4e6 - 30 * row, "map": mapped, "reference": np.where(right, mapped, 3)}
    records = [{**dict(zip(columns, cells)), "half": cells[2]} for cells in zip(*columns.values())]
    classes = np.repeat([1, 2], 100).astype(np.uint8)[:, None].repeat(200, axis=1)
    raster = write_raster(tmp_path / "map.tif", classes, nodata=0)
    return {"SAMPLE": write_csv(tmp_path / "points.csv", records), "MAP": raster, "DESIGN": "simple"}


def test_libya(run, public_data, tmp_path):
    folder = public_data / "libya_local"
    inputs = {"SAMPLE": folder / "points.csv", "DESIGN": "simple", "KERNEL": "gaussian", "CELLS": 20}
    for bandwidth, brier in expected(folder)["loo_brier_gaussian"].items():
        found = metrics(run("localaccuracy", **inputs, BANDWIDTH=bandwidth, METRICS=MEMORY))
        assert found["brier", None] == exactly(brier)
        assert found["brier_flat", None] == exactly(expected(folder)["loo_brier_constant"])
    assert 5_000 < run("localaccuracy", **inputs, REPORT=tmp_path / "r.html")["BANDWIDTH"] < 20_000
    assert "no better than a constant" in (tmp_path / "r.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("gaussian, bandwidth", [(False, 12), (False, 400), (True, 300), (True, 2000)])
def test_surface_and_scores_equal_brute_force(gaussian, bandwidth):
    pytest.importorskip("osgeo")
    from mapassay.core.raster.surface import Surface, surface_grid

    design, points, right = scattered(900, cluster_size=3)
    fit = fit_local(design, points, right, gaussian=gaussian, bandwidth=bandwidth)
    arguments = (points, right, design.weight, bandwidth, gaussian)
    left_out = brute_force(points, *arguments, design.cluster[:, None] == design.cluster)[0]
    assert fit.smoother.left_out([bandwidth / 2, bandwidth, 2 * bandwidth])[1] == pytest.approx(left_out, abs=1e-4)
    assert fit.skill().brier.estimate == pytest.approx(np.average((left_out - right) ** 2, weights=design.weight), 1e-4)
    grid = surface_grid(points, None, None, 257)
    values = Surface(grid, fit.smoother, bandwidth, np.asarray, None).values()
    cells = np.random.default_rng(2).integers(8, 249, (2, 1500))
    accuracy, units = brute_force(grid.centres(*cells), *arguments)
    assert values[0][tuple(cells)] == pytest.approx(accuracy, abs=0.005)
    assert values[1][tuple(cells)] == pytest.approx(units, rel=0.02)


@pytest.mark.parametrize("kernel", ["adaptive", "gaussian"])
def test_planted_patch_is_found(run, tmp_path, kernel):
    outputs = {"OUTPUT": tmp_path / "local.tif", "METRICS": MEMORY, "REPORT": tmp_path / "r.html"}
    result = run("localaccuracy", **field_points(tmp_path), KERNEL=kernel, REGION_FIELD="half", **outputs)
    accuracy, found = read_raster(result["OUTPUT"])[0], metrics(result)
    assert accuracy[40:60, 50:70].mean() < 0.25 and accuracy[120:][accuracy[120:] >= 0].mean() > 0.85
    assert found["beats_constant", None] == 1 and found["brier_gain", "1"] > found["brier_gain", "2"]
    assert found["clustered_to", "1"] > 500 and found["clustered_to", "2"] == 0
    assert "varies from place to place" in (tmp_path / "r.html").read_text(encoding="utf-8")


def test_errors_without_a_pattern(run, tmp_path):
    result = run("localaccuracy", **field_points(tmp_path, in_patch=0.92), METRICS=MEMORY)
    assert metrics(result)["beats_constant", None] == 0 and "no better than a constant" in result["log"]


def test_nodata_where_there_is_no_support(run, tmp_path):
    inputs = field_points(tmp_path, west_only=True)
    values = read_raster(run("localaccuracy", **inputs, CLASS="1", OUTPUT=tmp_path / "local.tif")["OUTPUT"])
    assert (values[:, :100, :80] >= 0).all()
    assert (values[:, :, 110:] == -1).all() and (values[:, 130:] == -1).all()


def test_boundary_sets_the_extent_and_the_mask(run, tmp_path):
    triangle = polygon_layer({"part": "POLYGON((5e5 4e6, 503000 4e6, 5e5 3997000, 5e5 4e6))"})
    inputs = {**field_points(tmp_path), "BOUNDARY": triangle, "PARTIAL": True}
    accuracy = read_raster(run("localaccuracy", **inputs, OUTPUT=tmp_path / "local.tif")["OUTPUT"])[0]
    assert max(accuracy.shape) <= 102 and accuracy[20, 20] >= 0 and accuracy[52, 52] == -1


def test_degrees_across_the_equator_and_at_60_north_are_metres(run, tmp_path):
    _, points, right = scattered(200)
    scores = []
    for latitude, metres in ((0, (111_320, 110_574)), (60, (55_800, 111_412))):
        places = (points - 5e3) / metres + (20, latitude)
        records = [{"lon": x, "lat": y, "map": 1, "reference": 2 - each} for (x, y), each in zip(places, right)]
        inputs = {"SAMPLE": write_csv(tmp_path / "s.csv", records), "DESIGN": "simple", "KERNEL": "gaussian"}
        scores.append(metrics(run("localaccuracy", **inputs, BANDWIDTH=600, CELLS=50, METRICS=MEMORY))["brier", None])
    in_plane = brute_force(points, points, right, 1, 600, True, np.eye(200, dtype=bool))[0]
    assert scores == pytest.approx([np.mean((in_plane - right) ** 2)] * 2, rel=1e-3)


@pytest.mark.parametrize(
    "options, message",
    [
        ({"CLASS": "7"}, "have 1, 2"),
        ({"BANDWIDTH": 5000}, "KERNEL=gaussian"),
        ({"BANDWIDTH": 0.05, "KERNEL": "gaussian"}, "in metres"),
    ],
)
def test_bad_options_are_named(refused, tmp_path, options, message):
    assert message in refused("localaccuracy", **field_points(tmp_path), **options, OUTPUT=tmp_path / "local.tif")
    assert not (tmp_path / "local.tif").exists()


@pytest.mark.parametrize("kernel", ["adaptive", "gaussian"])
@pytest.mark.parametrize("places, message", [([0, 1], "at least 3"), ([5, 5, 5], "one place"), ([0, 0, 0, 1, 2], None)])
def test_very_few_units(run, refused, tmp_path, kernel, places, message):
    records = [{"x": 1000 * each, "y": 5000, "map": 1, "reference": 1} for each in places]
    inputs = {"SAMPLE": write_csv(tmp_path / "s.csv", records), "DESIGN": "simple", "KERNEL": kernel, "CELLS": 30}
    if message:
        assert message in refused("localaccuracy", **inputs)
    else:
        result = run("localaccuracy", **inputs, OUTPUT=MEMORY, REPORT=MEMORY)
        assert set(read_raster(result["OUTPUT"])[0].ravel()) - {-1} == {1}


def test_correlogram_equals_morans_formula():
    _, points, right = scattered(300)
    found, centred = error_correlogram(points, ~right), right - right.mean()
    distance = np.linalg.norm(points[:, None] - points, axis=2)
    for start, end, moran in zip(found.start, found.end, found.moran):
        near = (distance > start) & (distance <= end)
        assert moran == exactly(300 / near.sum() * (centred @ near @ centred) / (centred @ centred))


def test_memory_stays_small_and_cancel_stops_it():
    pytest.importorskip("osgeo")
    from mapassay.core.raster.surface import Surface, surface_grid

    design, points, right = scattered(10_000)
    tracemalloc.start()
    fit = fit_local(design, points, right, gaussian=True, bandwidth=700)
    surface = Surface(surface_grid(points, None, None, 1000), fit.smoother, 700, np.asarray, None)
    assert surface.values().shape == (2, 1000, 1000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100e6  # units × units alone would be 800 MB
    with pytest.raises(CancelledError):
        surface.values(Progress(cancelled=lambda: True))
