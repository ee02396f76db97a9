import numpy as np
import pytest
from scipy.spatial import cKDTree
from scipy.stats import chisquare
from support import MEMORY, patchy_map, rows, write_csv, write_raster

pytest.importorskip("osgeo")

from mapassay.core import Raster, take_census
from mapassay.core.sampling.selection import select_in_strata
from mapassay.core.sampling.spread import _hilbert

MODEL = "plan_efficient_sample"


@pytest.fixture
def class_map(tmp_path):
    return write_raster(tmp_path / "map.tif", patchy_map(1))


def labelled(run, sample, class_map, path):
    return run("label", SAMPLE=sample, REFERENCE_RASTER=class_map, OUTPUT=path)["OUTPUT"]


def test_the_curve_visits_every_cell_by_single_steps():
    x, y = np.indices((32, 32)).reshape(2, -1)
    distance = _hilbert(x, y, 5)
    order = np.argsort(distance)
    assert sorted(distance) == list(range(1024))
    assert (np.abs(np.diff(x[order])) + np.abs(np.diff(y[order])) == 1).all()


@pytest.mark.parametrize("width", [5, 60])  # thinned from all pixels, and from a pool of them
@pytest.mark.parametrize("option", ["spread", "existing"])
def test_chances_follow_pixel_area(tmp_path, width, option):
    path = write_raster(tmp_path / "map.tif", np.ones((7, width), np.uint8), (0, 1, 0, 70, 0, -10), "EPSG:4326")
    census, rng = take_census(Raster(path), for_sampling=True), np.random.default_rng(1)
    seen = np.zeros((7, width))
    for _ in range(500):
        first = select_in_strata(census, [[0]], [3], rng) if option == "existing" else None
        pixels = select_in_strata(census, [[0]], [6], rng, spread=first is None, existing=first)
        seen[pixels.rows, pixels.cols] += 1
    areas = -np.diff(np.sin(np.radians(np.arange(70, -1, -10))))
    assert seen.sum() == 3000
    assert chisquare(seen.sum(axis=1), 3000 * areas / areas.sum()).pvalue > 0.01
    assert chisquare(seen.sum(axis=0)).pvalue > 0.01


def test_spread_units_share_the_map_evenly(run, class_map):
    """Stevens and Olsen's measure: the variance of the area nearest to each unit."""
    cells = np.indices((400, 300))[:, ::3, ::3].reshape(2, -1).T * (30, -30) + (500_000, 4_000_000)
    unevenness = []
    for spread in (False, True):
        sample = rows(
            run("drawsample", MAP=class_map, SIZE=300, DESIGN="simple", SPREAD=spread, SEED=1, OUTPUT=MEMORY)["OUTPUT"]
        )
        nearest = cKDTree([(row["x"], row["y"]) for row in sample]).query(cells)[1]
        unevenness.append(np.var(np.bincount(nearest) * 300 / len(cells)))
    assert unevenness[1] < 0.13 and unevenness[0] > 0.22


@pytest.mark.parametrize(
    ("suffix", "design", "spread"),
    [("gpkg", "stratified", False), ("csv", "stratified", True), ("shp", "simple", False)],
)
def test_top_up_keeps_units_and_rewrites_weights(run, tmp_path, class_map, suffix, design, spread):
    options = {"MAP": class_map, "SEED": 5, "DESIGN": design, "SPREAD": spread}
    first = run("drawsample", SIZE=90, OUTPUT=MEMORY, **options)["OUTPUT"]
    pilot = labelled(run, first, class_map, tmp_path / f"pilot.{suffix}")
    output = run("drawsample", SIZE=600, EXISTING=pilot, OUTPUT=tmp_path / "more.gpkg", **options)["OUTPUT"]
    old, both = rows(first), rows(output)
    assert [row["id"] for row in both] == list(range(1, 601))
    assert [(row["x"], row["y"], str(row["reference"])) for row in both[:90]] == [
        (row["x"], row["y"], str(row["map"])) for row in old
    ]
    assert all(row["reference"] is None for row in both[90:])
    assert len({(row["x"], row["y"]) for row in both}) == 600
    assert sum(row["weight"] for row in both) == pytest.approx(old[0]["total_ha"])
    if design == "stratified":
        assert [row["weight"] * row["n_stratum"] / row["stratum_ha"] for row in both] == pytest.approx([1] * 600)
    apart = cKDTree([(row["x"], row["y"]) for row in old]).query([(row["x"], row["y"]) for row in both[90:]])[0]
    assert (apart < 65).sum() < 20  # the same seed must not put new units beside old ones
    assert run("assess", SAMPLE=labelled(run, output, class_map, MEMORY))["OVERALL"] == 1


def test_top_up_to_every_pixel_keeps_the_users_columns(run, tmp_path):
    path = write_raster(tmp_path / "map.tif", np.array([[1, 1, 1, 2, 2]] * 4, np.uint8))
    first = rows(run("drawsample", MAP=path, SIZE=16, OUTPUT=MEMORY)["OUTPUT"])
    pilot = write_csv(tmp_path / "pilot.csv", [{**row, "Note": f"n{row['id']}"} for row in reversed(first)])
    both = rows(run("drawsample", MAP=path, SIZE=20, EXISTING=pilot, SPREAD=True, OUTPUT=MEMORY)["OUTPUT"])
    assert len({(row["x"], row["y"]) for row in both}) == 20
    assert all(row["Note"] == (f"n{row['id']}" if row["id"] <= 16 else None) for row in both)


def test_bad_top_ups(run, refused, tmp_path, class_map):
    first = rows(run("drawsample", MAP=class_map, SIZE=90, SEED=1, OUTPUT=MEMORY)["OUTPUT"])
    grid = run("drawsample", MAP=class_map, SIZE=90, DESIGN="systematic", OUTPUT=MEMORY)["OUTPUT"]
    same_areas = write_raster(tmp_path / "same.tif", patchy_map(2))
    other_areas = write_raster(tmp_path / "other.tif", patchy_map(1, shares=(0.5, 0.3, 0.2)))
    options = {"MAP": class_map, "SIZE": 200, "EXISTING": write_csv(tmp_path / "pilot.csv", first)}
    for changes, message in [
        ({"MAP": same_areas}, "other strata"),
        ({"STRATA_MAP": other_areas}, "other strata"),
        ({"SIZE": 60}, "counts the 90 existing units"),
        ({"DESIGN": "simple"}, "DESIGN=stratified"),
        ({"DESIGN": "cluster"}, "stratified and simple"),
        ({"EXISTING": grid}, "cannot be topped up"),
        ({"EXISTING": write_csv(tmp_path / "cut.csv", first[1:])}, "Only 89 of the 90"),
        ({"EXISTING": write_csv(tmp_path / "bare.csv", [{"x": 1, "y": 2}])}, "does not carry"),
    ]:
        assert message in refused("drawsample", **{**options, **changes})


def test_the_model_plans_and_then_tops_up_to_a_margin(run, tmp_path, class_map):
    truth = write_raster(tmp_path / "truth.tif", np.roll(patchy_map(1), 1, axis=0))

    def plan(name, **more):
        outputs = {"drawsample:sample": "gpkg", "buildstrata:strata": "tif", "allocate:report": "html"}
        paths = {output: tmp_path / f"{name}.{suffix}" for output, suffix in outputs.items()}
        run(MODEL, MAP=class_map, TARGET="3", SEED=1, **paths, **more)
        return labelled(run, paths["drawsample:sample"], truth, tmp_path / f"{name}_labelled.gpkg")

    pilot = plan("pilot", SIZE=300)
    assert {row["stratum"] for row in rows(pilot)} == {1, 2, 3, 4}
    final = plan("final", TARGET_MARGIN=4, PILOT=pilot)
    area = rows(run("assess", SAMPLE=final, CLASSES=MEMORY)["CLASSES"])[2]
    assert len(rows(final)) > 300 and 2 < area["margin"] < 4.5
    assert area["area_lo"] < 0.1 * 300 * 400 * 0.09 < area["area_hi"]
