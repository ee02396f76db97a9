import numpy as np
import pytest
from support import MEMORY, UTM, expected, patchy_map, rows, write_raster

pytest.importorskip("osgeo")

from mapassay.core import Raster, assess
from mapassay.core.sampling.simulation import Population, post_stratified_repeats, stratified_repeats

DESIGNS = ["simple", "systematic", "cluster", "proportional", "balanced", "optimal"]


def metrics(result):
    return {(row["metric"], row["group"]): row["estimate"] for row in rows(result["METRICS"])}


def test_simulated_samples_are_estimated_as_assess_does():
    population = Population(np.array([10.0, 30.0, 60.0]), np.array([100.0, 300.0, 600.0]), np.zeros(3))

    def assessed(n, hits, areas):
        strata = np.repeat(list(areas), n)
        reference = np.concatenate([np.where(np.arange(size) < k, 1, 9) for size, k in zip(n, hits)])
        units = {key: 10 * area for key, area in areas.items()}
        share = assess(strata, reference, areas=areas, units=units).share[1]
        return pytest.approx([share.estimate, share.se, share.lower, share.upper], rel=1e-5)

    n, hits = np.array([[20, 1, 50]]), np.array([[17, 0, 2]])
    assert np.ravel(stratified_repeats(population, n, hits / n)[:4]) == assessed(n[0], hits[0], {1: 10, 2: 30, 3: 60})
    n[0, 1] = 0
    assert np.ravel(post_stratified_repeats(population, n, n, hits)[:4]) == assessed([20, 50], [17, 2], {1: 10, 3: 90})
    n[0, 1] = 1  # a unit in a class that can expect less than one
    population = Population(np.array([10, 0.5, 89.5]), np.array([100.0, 5, 895]), np.zeros(3))
    assert np.ravel(post_stratified_repeats(population, n, n, hits)[:4]) == assessed([20, 51], [17, 2], {1: 10, 3: 90})


def test_six_designs_against_theory(run, tmp_path):
    classes = patchy_map(1)
    truth = np.roll(classes, 2, axis=1)
    paths = {
        "MAP": write_raster(tmp_path / "a.tif", classes),
        "REFERENCE_RASTER": write_raster(tmp_path / "b.tif", truth),
    }
    options = {"TARGET": "3", "SIZE": 450, "REPEATS": 400, "SEED": 1, "AREA_METHOD": "planar"}
    found = metrics(run("comparedesigns", METRICS=MEMORY, REPORT=tmp_path / "report.html", **paths, **options))
    assert found["true_ha", None] == pytest.approx(1080)
    rates = np.array([(truth[classes == code] == 3).mean() for code in (1, 2, 3)])
    proportional = 196 * np.sqrt(np.array([0.6, 0.3, 0.1]) @ (rates * (1 - rates)) / 450) / 0.1
    blocks = (truth[:, :399] == 3).reshape(100, 3, 133, 3).mean(axis=(1, 3))
    assert found["margin", "proportional"] == pytest.approx(proportional, rel=0.005)
    assert found["margin", "simple"] == pytest.approx(proportional, rel=0.1)
    assert found["margin", "systematic"] == pytest.approx(proportional, rel=0.3)
    assert found["margin", "cluster"] == pytest.approx(196 * blocks.std() / 50**0.5 / 0.1, rel=0.1)
    assert found["labels_needed", "balanced"] == 450 > 1.5 * found["labels_needed", "optimal"]
    for design in DESIGNS:
        assert abs(found["bias", design]) < found["margin", design] / 10 and found["coverage", design] > 0.92
    assert "<b>optimal with buffer</b>" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_reads_do_not_grow_with_repeats_and_a_seed_repeats(run, tmp_path, monkeypatch):
    path, reads, read = write_raster(tmp_path / "a.tif", patchy_map(1)), [], Raster.read_masked
    shifted = write_raster(tmp_path / "b.tif", patchy_map(1), (UTM[0] + 40, *UTM[1:]))
    monkeypatch.setattr(Raster, "read_masked", lambda self, window: reads.append(self.name) or read(self, window))
    counts, results = [], []
    for repeats in (10, 10, 40):
        reads.clear()
        results.append(
            run(
                "comparedesigns",
                MAP=path,
                REFERENCE_RASTER=shifted,
                TARGET="3",
                REPEATS=repeats,
                SEED=2,
                METRICS=MEMORY,
            )
        )
        counts.append((reads.count("'a.tif'"), reads.count("'b.tif'")))
    assert counts[0] == counts[2] and min(counts[0]) > 0
    assert metrics(results[0]) == metrics(results[1])
    assert "nearest neighbour" in results[0]["log"] and "were left out" in results[0]["log"]


def test_a_stand_in_that_equals_the_map(run, tmp_path):
    path = write_raster(tmp_path / "a.tif", patchy_map(1, (30, 40)))
    run("comparedesigns", MAP=path, REFERENCE_RASTER=path, TARGET="3", REPEATS=10, REPORT=tmp_path / "report.html")
    assert "cannot be told apart" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_bad_input(refused, tmp_path):
    path = write_raster(tmp_path / "a.tif", patchy_map(1))
    for truth, target, message in [
        (write_raster(tmp_path / "far.tif", patchy_map(1), (0, 30, 0, 0, 0, -30)), "3", "do not overlap"),
        (write_raster(tmp_path / "codes.tif", 10 * patchy_map(1)), "3", "same class codes"),
        (write_raster(tmp_path / "smooth.tif", patchy_map(1) / 7), "3", "not a class map"),
        (path, "8", "not on the map"),
        (path, None, "TARGET is missing"),
    ]:
        assert message in refused("comparedesigns", MAP=path, REFERENCE_RASTER=truth, TARGET=target)


def test_half_the_labels_on_new_guinea(run, public_data):
    folder, ratios = public_data / "new_guinea", []
    census = expected(folder)["pixel_counts"]["2015"]
    paths = {"MAP": folder / "landcover2001.tif", "REFERENCE_RASTER": folder / "landcover2015.tif"}
    for target in "12379":
        found = metrics(run("comparedesigns", TARGET=target, REPEATS=10, METRICS=MEMORY, **paths))
        assert found["true_ha", None] == pytest.approx(9 * census[target], rel=1e-4)
        ratios.append((found["margin", "balanced"] / found["margin", "optimal"]) ** 2)
    assert min(ratios) > 1 and np.exp(np.log(ratios).mean()) > 2
