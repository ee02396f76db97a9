"""Selection: exact, with the right probabilities, and the same for a seed."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support import MEMORY, UTM, patchy_map, polygon_layer, rows, write_csv, write_raster

pytest.importorskip("osgeo")

from mapassay.core import Raster, take_census
from mapassay.core.sampling.apportion import apportion
from mapassay.core.sampling.clusters import select_clusters
from mapassay.core.sampling.draw import draw_sample
from mapassay.core.sampling.selection import select_in_strata, select_on_grid

DESIGNS = ["stratified", "simple", "systematic", "cluster"]


def pixel_of(row):
    return int((UTM[3] - row["y"]) // 30), int((row["x"] - UTM[0]) // 30)


def test_apportion_keeps_the_total_and_the_bounds():
    rng = np.random.default_rng(1)
    for _ in range(300):
        count = rng.integers(1, 12)
        weights, least = rng.lognormal(0, 3, count), rng.integers(1, 20, count)
        most = least + rng.integers(0, 200, count)
        size = int(rng.integers(least.sum(), most.sum() + 1))
        counts = apportion(size, weights, least, most)
        assert counts.sum() == size and (counts >= least).all() and (counts <= most).all()
        if (free := (counts > least) & (counts < most)).any():  # one scale fits them all, within a unit
            assert ((counts - 1) / weights)[free].max() <= ((counts + 1) / weights)[free].min()


@pytest.mark.parametrize("design", DESIGNS)
def test_seed_gives_the_same_sample_whatever_the_tiling_or_threads(tmp_path, monkeypatch, design):
    values = patchy_map(1, (700, 4500), (0.1, 0.6, 0.3)) - 1
    layouts = [
        (),
        ("TILED=YES", "COMPRESS=LZW"),
        ("TILED=YES", "BLOCKXSIZE=1024", "BLOCKYSIZE=1024"),
        ("BLOCKYSIZE=700",),
    ]
    samples = []
    for threads, options in enumerate(layouts, 1):
        monkeypatch.setattr("os.cpu_count", lambda threads=threads: threads)
        path = write_raster(tmp_path / f"{threads}.tif", values, (10, 0.002, 0, 60, 0, -0.002), "EPSG:4326", 0, options)
        table = draw_sample(Raster(path), 180, 7, design=design).table
        samples.append([np.asarray(table.columns[name]).tolist() for name in ("x", "y", "map", "weight")])
    assert all(sample == samples[0] for sample in samples)
    assert draw_sample(Raster(path), 180, 8, design=design).table.columns["x"].tolist() != samples[0][0]


def test_every_rank_is_a_different_pixel_of_its_class(tmp_path):
    values = np.random.default_rng(2).integers(0, 3, (300, 4200), np.uint8)
    census = take_census(Raster(write_raster(tmp_path / "map.tif", values)), for_sampling=True)
    with ThreadPoolExecutor(3) as pool:
        found = census.locate({2: np.arange(np.count_nonzero(values == 2))}, executor=pool)
    hit = np.zeros(values.shape, bool)
    hit[found[2]] = True
    assert (hit == (values == 2)).all()


def test_chances_follow_pixel_area(tmp_path):
    path = write_raster(tmp_path / "map.tif", np.ones((8, 40), np.uint8), (0, 1, 0, 80, 0, -10), "EPSG:4326")
    census, rng = take_census(Raster(path), for_sampling=True), np.random.default_rng(3)
    drawn = np.concatenate([select_in_strata(census, [[0]], [10], rng).rows for _ in range(500)])
    expected = -np.diff(np.sin(np.radians(np.arange(80, -1, -10)))) / np.sin(np.radians(80)) * len(drawn)
    assert ((np.bincount(drawn) - expected) ** 2 / expected).sum() < 24.3  # chi-squared, 7 df, p = .001


@pytest.mark.parametrize("per_cluster", [None, 2])
def test_cut_blocks_keep_right_probabilities(tmp_path, per_cluster):
    values = (np.random.default_rng(4).random((10, 11)) < 0.6).astype(np.uint8)
    values[:3, :6] = 0
    census = take_census(Raster(write_raster(tmp_path / "map.tif", values, nodata=0)), "planar")
    rng, total, repeats = np.random.default_rng(5), np.zeros(values.shape), 500
    for _ in range(repeats):
        pixels = select_clusters(census, 10 * (per_cluster or 9), 3, per_cluster, rng).pixels
        np.add.at(total, (pixels.rows, pixels.cols), pixels.weights)
    # Each pixel's weight, averaged over the draws, is its own area.
    assert total / repeats / 0.09 == pytest.approx(values, abs=0.3 if per_cluster else 0.1)
    assert total.sum() / repeats / 0.09 == pytest.approx(values.sum(), rel=0.02)


def test_grid_gives_every_pixel_the_same_chance(tmp_path):
    census = take_census(Raster(write_raster(tmp_path / "map.tif", np.ones((7, 9), np.uint8))))
    rng, hits = np.random.default_rng(6), np.zeros((7, 9))
    for _ in range(600):
        pixels = select_on_grid(census, 20, rng)
        np.add.at(hits, (pixels.rows, pixels.cols), 1)
    assert hits / 600 == pytest.approx(np.full((7, 9), 20 / 63), abs=0.07)


def test_stratified_sample_follows_its_allocation(run, tmp_path):
    values = patchy_map(7)
    values[5, 5:9] = 9
    path = write_raster(tmp_path / "map.tif", values)
    counts = {1: 40, 2: 30, 3: 20, 9: 4}
    allocation = write_csv(tmp_path / "n.csv", [{"Stratum": code, "N": n} for code, n in counts.items()])
    result = run("drawsample", MAP=path, ALLOCATION=allocation, AREA_METHOD="planar", OUTPUT=MEMORY, STRATA=MEMORY)
    sample = rows(result["OUTPUT"])
    assert [row["id"] for row in sample] == list(range(1, 95))
    assert len(set(map(pixel_of, sample))) == 94
    assert all(values[pixel_of(row)] == row["map"] == row["stratum"] and row["reference"] is None for row in sample)
    assert {row["stratum"]: row["n"] for row in rows(result["STRATA"])} == counts
    for code in counts:
        weights = [row["weight"] for row in sample if row["stratum"] == code]
        assert weights == pytest.approx([0.09 * np.count_nonzero(values == code) / counts[code]] * counts[code])
    assert len({row["stratum"] for row in sample[:15]}) > 1
    again = run("drawsample", MAP=path, ALLOCATION=allocation, AREA_METHOD="planar", SEED=result["SEED"], OUTPUT=MEMORY)
    assert rows(again["OUTPUT"]) == sample


@pytest.mark.parametrize("design", DESIGNS)
def test_sample_stays_inside_the_boundary(run, tmp_path, design):
    path = write_raster(tmp_path / "map.tif", patchy_map(8))
    triangle = polygon_layer({"a": "POLYGON((500000 4000000, 506000 4000000, 500000 3994000, 500000 4000000))"})
    sample = rows(
        run("drawsample", MAP=path, BOUNDARY=triangle, SIZE=200, DESIGN=design, SEED=1, OUTPUT=MEMORY)["OUTPUT"]
    )
    assert 170 < len(sample) < 230
    assert all(sum(pixel_of(row)) < 200 for row in sample)


def test_continuous_map_is_sampled_without_strata(run, refused, tmp_path):
    values = np.random.default_rng(9).random((50, 60)).astype(np.float32)
    values[:20] = np.nan
    path = write_raster(tmp_path / "map.tif", values)
    sample = rows(run("drawsample", MAP=path, SIZE=50, DESIGN="simple", SEED=1, OUTPUT=MEMORY)["OUTPUT"])
    assert [row["map"] for row in sample] == [values[pixel_of(row)] for row in sample]
    assert "not a class map" in refused("drawsample", MAP=path, SIZE=50)


@pytest.mark.parametrize(
    "counts, cause",
    [
        ({1: 5, 2: 5}, "Stratum 3"),
        ({1: 5, 2: 5, 3: 5, 4: 5}, "not on the map"),
        ({1: 5, 2: 5, 3: 90_000}, "only 12,000"),
    ],
)
def test_allocation_must_fit_the_map(refused, tmp_path, counts, cause):
    allocation = write_csv(tmp_path / "n.csv", [{"stratum": code, "n": n} for code, n in counts.items()])
    assert cause in refused("drawsample", MAP=write_raster(tmp_path / "map.tif", patchy_map(1)), ALLOCATION=allocation)
