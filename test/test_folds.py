"""Folds on arrays, and `folds` in real QGIS."""

from collections import Counter

import numpy as np
import pytest
from mapassay.core.sampling.folds import assign_folds, hold_out
from scores_support import write_table
from support import MEMORY, polygon_layer, rows


def is_whole(groups, folds):
    return len(set(zip(groups, folds))) == len(set(groups))


def columns(layer, *names):
    records = rows(layer)
    return [np.array([record[name] for record in records]) for name in names]


def scattered(path, count=300, **more):
    rng = np.random.default_rng(1)
    lon, lat = rng.uniform(10, 12, count), rng.uniform(60, 61, count)
    return write_table(path, lon=lon, lat=lat, observed=(rng.random(count) < (lon - 10) / 3).astype(int), **more)


@pytest.mark.parametrize("seed", range(20))
def test_single_units_are_dealt_within_one_of_even(seed):
    rng = np.random.default_rng(seed)
    classes, folds = rng.integers(0, 3, rng.integers(30, 90)), int(rng.integers(2, 8))
    counts = np.zeros((folds, 3))
    np.add.at(counts, (assign_folds(classes, folds, rng), classes), 1)
    assert np.ptp(counts, axis=0).max() <= 1 and np.ptp(counts.sum(axis=1)) <= 1
    tested = np.bincount(classes[hold_out(classes, 0.3, rng)], minlength=3)
    assert tested.sum() == round(0.3 * len(classes)) and np.abs(tested - 0.3 * np.bincount(classes)).max() < 1.5


@pytest.mark.parametrize("count", [5, 6, 60, 402, 3000])
def test_groups_stay_whole_and_classes_even(count):
    rng = np.random.default_rng(count)
    groups = np.repeat(np.arange(count), rng.integers(1, 20, count))
    classes = (groups < count / 4).astype(int)
    fold, tested = assign_folds(classes, 5, rng, groups), hold_out(classes, 0.1, rng, groups)
    assert is_whole(groups, fold) and is_whole(groups, tested) and len(set(fold)) == 5 and 0 < tested.mean() < 1
    for kind in (0, 1) if count >= 60 else ():
        assert np.bincount(fold[classes == kind]) / (classes == kind).sum() == pytest.approx([0.2] * 5, abs=0.03)
        assert tested[classes == kind].mean() == pytest.approx(0.1, abs=0.03)


@pytest.mark.parametrize(
    ("crs", "lon"), [("EPSG:4326", 15), ("EPSG:3857", 15), ("EPSG:2263", -74), ("EPSG:4326", 179.9)]
)
def test_blocks_are_true_metres_in_any_crs(run, tmp_path, crs, lon):
    from mapassay.core.raster.crs import transform

    # 40 × 40 points, 500 m apart on the ground, fill 4 × 4 blocks of 5 km.
    local = np.stack(np.meshgrid(*[np.arange(-9750.0, 10_000, 500)] * 2), axis=-1).reshape(-1, 2)
    x, y = transform(local, f"+proj=aeqd +lat_0=60 +lon_0={lon} +datum=WGS84", crs).T
    source = write_table(tmp_path / "p.csv", x=x, y=y, crs=[crs] * len(x))
    block, fold = columns(
        run("folds", INPUT=source, BLOCK_SIZE=5000, FOLDS=4, OUTPUT=MEMORY)["OUTPUT"], "block", "fold"
    )
    assert is_whole(list(map(tuple, local // 5000)), block) and sorted(Counter(block).values()) == [100] * 16
    assert is_whole(block, fold) and np.bincount(fold).tolist() == [0, 400, 400, 400, 400]


def test_default_blocks_and_their_splits(run, tmp_path):
    source = scattered(tmp_path / "p.csv")
    result = run(
        "folds", INPUT=source, REPEATS=2, OUTPUT=MEMORY, SPLITS=tmp_path / "s.gpkg", REPORT=tmp_path / "r.html", SEED=4
    )
    block, fold, second, observed = columns(result["OUTPUT"], "block", "fold", "fold_2", "observed")
    assert len(set(block)) >= 25 and is_whole(block, fold) and not is_whole(fold, second)
    presences = np.bincount(fold[observed == "1"])[1:]
    assert np.ptp(presences) <= 3
    number, role, unit = columns(result["SPLITS"], "run", "role", "unit_id")
    assert len(number) == 3000
    np.testing.assert_array_equal(role == "test", np.where(number <= 5, fold[unit - 1], second[unit - 1] + 5) == number)
    html = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert "Presences" in html and f"<td>{presences[0]}</td>" in html and f"{result['BLOCK_SIZE']:,.0f} m" in html
    chosen = run("folds", INPUT=source, OUTPUT=MEMORY)
    assert rows(run("folds", INPUT=source, SEED=chosen["SEED"], OUTPUT=MEMORY)["OUTPUT"]) == rows(chosen["OUTPUT"])


@pytest.mark.parametrize(
    "options", [{}, {"TEST_SHARE": 0.3}, {"METHOD": "kfold"}, {"METHOD": "holdout"}, {"METHOD": "loo"}]
)
def test_groups_are_never_split(run, tmp_path, options):
    source = scattered(tmp_path / "p.csv", 120, site=[f"{'Ss'[i % 2]}ite {i // 6}" for i in range(120)])
    result = run(
        "folds", INPUT=source, GROUP_FIELD="site", SEED=1, SPLITS=MEMORY, REPORT=tmp_path / "r.html", **options
    )
    number, role, site = columns(result["SPLITS"], "run", "role", "site")
    assert is_whole(list(zip(number, np.char.lower(site))), role)
    assert (role == "test").sum() == (36 if "TEST_SHARE" in options or options.get("METHOD") == "holdout" else 120)


def test_polygons_keep_their_shape(run):
    shapes = {str(i): f"MULTIPOLYGON((({i}000 0,{i}500 0,{i}500 500,{i}000 0)))" for i in range(500, 510)}
    output = run("folds", INPUT=polygon_layer(shapes), OUTPUT=MEMORY)["OUTPUT"]
    assert [feature.geometry().area() for feature in output.getFeatures()] == [125_000] * 10
    assert set(columns(output, "fold")[0]) == {1, 2, 3, 4, 5}


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        ({"a": [1, 2, 3]}, {}, "METHOD=kfold"),
        ({"a": [1, 2, 3]}, {"METHOD": "kfold"}, "only 3"),
        ({"x": [1, 2], "y": [3, 4]}, {}, "degrees or metres"),
        ({"lon": [1, 2], "lat": [3, 140]}, {}, "swapped"),
        ({"lon": [1, 1], "lat": [3, 3]}, {}, "one place"),
        ({"lon": [1, 1.01], "lat": [3, 3]}, {"BLOCK_SIZE": 50_000}, "only 1 block"),
        ({"a": [0.5, 0.7]}, {"METHOD": "kfold", "CLASS_FIELD": "a"}, "regression"),
        ({"a": range(2300)}, {"METHOD": "loo", "SPLITS": MEMORY}, "skip SPLITS"),
    ],
)
def test_bad_input(refused, tmp_path, table, options, message):
    assert message in refused("folds", INPUT=write_table(tmp_path / "p.csv", **table), **options)


def test_rounding_noise_does_not_change_a_seeds_folds():
    """Other class codes add the same numbers in another order, as another processor would."""
    for seed in range(10):
        groups, classes = np.random.default_rng(seed).integers(0, (40, 2), (600, 2)).T
        first, second = (assign_folds(each, 5, np.random.default_rng(seed), groups) for each in (classes, 1 - classes))
        np.testing.assert_array_equal(first, second)


def test_proposed_blocks_do_not_cut_up_a_few_tight_clusters(run, tmp_path):
    rng = np.random.default_rng(1)
    site = np.repeat(range(8), 30)
    lon, lat = (rng.uniform(0, 3, (8, 2))[site] + rng.normal(0, 1e-4, (240, 2))).T
    result = run("folds", INPUT=write_table(tmp_path / "p.csv", lon=lon, lat=lat), OUTPUT=MEMORY)
    assert is_whole(site, *columns(result["OUTPUT"], "fold"))


def test_repeated_block_hold_outs_differ(run, tmp_path):
    result = run("folds", INPUT=scattered(tmp_path / "p.csv"), TEST_SHARE=0.3, REPEATS=10, SEED=1, SPLITS=MEMORY)
    tested = (columns(result["SPLITS"], "role")[0] == "test").reshape(10, -1)
    assert len(np.unique(tested, axis=0)) == 10 and tested.any(axis=0).mean() > 0.85
    assert tested.mean(axis=1) == pytest.approx([0.3] * 10, abs=0.02)
