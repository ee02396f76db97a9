"""From a map to an estimate, compared with a census."""

import numpy as np
import pytest
from support import MEMORY, expected, patchy_map, read_raster, rows, write_raster

pytest.importorskip("osgeo")

from mapassay.core import Raster, take_census
from mapassay.core.estimation.estimate import Estimate
from mapassay.core.formats.table import Table
from mapassay.core.raster.lookup import look_up
from mapassay.core.sample.findings import assess_survey
from mapassay.core.sample.inputs import DesignInputs
from mapassay.core.sample.survey import read_survey
from mapassay.core.sampling.draw import draw_sample

NORTH_TO_EQUATOR = (0, 0.2, 0, 70, 0, -0.2)


def estimate(sample, truth, **inputs):
    labelled = sample.with_columns({"reference": look_up(truth, sample).classes(truth)})
    return assess_survey(read_survey(DesignInputs(labelled, **inputs)), interval="wald").result


def assert_unbiased(estimates, truth):
    assert np.mean(estimates) == pytest.approx(truth, abs=3.5 * np.std(estimates) / np.sqrt(len(estimates)))


@pytest.fixture(scope="module")
def lonlat(tmp_path_factory):
    """A map from 0 to 70° N whose errors are all in the north, its truth, and the true share of class 2."""
    folder, mapped = tmp_path_factory.mktemp("lonlat"), patchy_map(1, (350, 200), (0.8, 0.2), 3)
    actual = mapped.copy()
    actual[:90][np.random.default_rng(2).random((90, 200)) < 0.6] = 2
    paths = [
        write_raster(folder / f"{i}.tif", each, NORTH_TO_EQUATOR, "EPSG:4326")
        for i, each in enumerate((mapped, actual))
    ]
    latitude = np.radians(70 - 0.2 * (np.arange(350) + 0.5))
    row_area = np.cos(latitude) / (1 - 0.00669438 * np.sin(latitude) ** 2) ** 2
    return *map(Raster, paths), np.average((actual == 2).mean(axis=1), weights=row_area)


@pytest.mark.parametrize("design", ["stratified", "simple", "systematic", "cluster"])
def test_our_samples_are_unbiased_from_0_to_70_north(lonlat, design):
    class_map, truth, share = lonlat
    samples = (draw_sample(class_map, 900, seed, design=design).table for seed in range(40))
    assert_unbiased([estimate(sample, truth).share[2].estimate for sample in samples], share)


def test_simple_sample_is_unbiased_for_a_class_that_it_often_misses(tmp_path):
    raster = Raster(write_raster(tmp_path / "map.tif", patchy_map(6, (60, 60), (0.6, 0.395, 0.005))))
    samples = (draw_sample(raster, 100, seed, design="simple").table for seed in range(150))
    assert_unbiased([estimate(sample, raster).share.get(3, Estimate(0)).estimate for sample in samples], 0.005)


def test_equal_chances_per_pixel_are_weighted_by_area(lonlat):
    class_map, truth, share = lonlat
    values, rng, found = read_raster(class_map.uri), np.random.default_rng(3), {"pixel": [], "area": []}
    for _ in range(30):
        pixels = np.concatenate([rng.choice(np.flatnonzero(values == code), 400, replace=False) for code in (1, 2)])
        sample = Table({}, points=class_map.grid.centres(*np.divmod(pixels, 200)), crs="EPSG:4326")
        for selection, shares in found.items():
            shares.append(estimate(sample, truth, map=class_map, selection=selection).share[2].estimate)
    assert_unbiased(found["pixel"], share)
    assert np.mean(found["area"]) > 1.1 * share


def test_model_with_a_census_gives_the_true_areas(run, tmp_path):
    mapped = patchy_map(4, (30, 40))
    actual = np.roll(mapped, 1, axis=0)
    inputs = {"MAP": write_raster(tmp_path / "map.tif", mapped), "SIZE": mapped.size}
    outputs = {"assess:classes": MEMORY, "assess:report": tmp_path / "report.html"}
    result = run("assess_map", REFERENCE_RASTER=write_raster(tmp_path / "truth.tif", actual), **inputs, **outputs)
    classes = rows(result["assess:classes"])
    assert [row["share"] for row in classes] == pytest.approx(np.bincount(actual.ravel())[1:] / actual.size)
    assert [row["area_se"] for row in classes] == [0, 0, 0] and (tmp_path / "report.html").exists()


def test_new_guinea_mean_over_seeds_is_the_census(run, public_data):
    folder = public_data / "new_guinea"
    truth, found = expected(folder)["truth"]["area_ha"], []
    maps = {"MAP": folder / "landcover2001.tif", "REFERENCE_RASTER": folder / "landcover2015.tif"}
    for seed in range(12):
        result = run("assess_map", **maps, SIZE=4000, SEED=seed, **{"assess:classes": MEMORY})
        found.append({str(row["class"]): row["area"] for row in rows(result["assess:classes"])})
    # The true standard errors, from the census: a dozen skewed estimates would understate them.
    census = np.array(expected(folder)["crosstab_rows_2001_cols_2015"])
    pixels, sizes = census.sum(axis=1, keepdims=True), np.array([[row["n"]] for row in rows(result["assess:classes"])])
    errors = 9 * np.sqrt((census * (pixels - census) / sizes).sum(axis=0) / len(found))
    for (code, area), error in zip(truth.items(), errors):
        assert np.mean([areas[code] for areas in found]) == pytest.approx(area, abs=3.5 * error)


def test_scan_on_a_dask_cluster_equals_the_threaded_one(dask_executor, tmp_path):
    from mapassay.core.raster.mean import map_mean

    path = write_raster(tmp_path / "map.tif", patchy_map(5, (2500, 600)), (0, 0.01, 0, 70, 0, -0.01), "EPSG:4326")
    threaded, spread = (take_census(Raster(path), for_sampling=True, executor=each) for each in (None, dask_executor))
    assert threaded.hectares.tolist() == spread.hectares.tolist() and (threaded.entries == spread.entries).all()
    ranks = {1: np.arange(0, 800_000, 9_999)}
    assert np.array_equal(threaded.locate(ranks)[1], spread.locate(ranks, executor=dask_executor)[1])
    assert map_mean(Raster(path)) == map_mean(Raster(path), executor=dask_executor)
