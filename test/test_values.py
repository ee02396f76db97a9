"""`assessvalues` against the reference case, the Meuse data and a census."""

import numpy as np
import pytest
from mapassay.core.estimation.design import Design
from mapassay.core.estimation.values import estimate_errors, point_errors
from support import MEMORY, REFERENCE, exactly, expected, polygon_layer, read_csv, rows, write_csv, write_raster

CASE = REFERENCE / "continuous"
NAMES = {"me": "mean_error", "mae": "mae", "rmse": "rmse", "r2": "r2", "ccc": "concordance"}


def metrics(result):
    return {(row["metric"], row["group"]): row for row in rows(result["METRICS"])}


def simple_design(units):
    return Design([0], np.zeros(units, int), np.ones(units), np.ones(units), np.zeros(1), np.nan)


def plots(tmp_path, references, **columns):
    """Units spread over a 60 × 60 UTM map, five in a row."""
    records = [
        {
            "x": 500_135 + 360 * (i % 5),
            "y": 3_999_835 - 450 * (i // 5),
            "reference": value,
            **{k: v[i] for k, v in columns.items()},
        }
        for i, value in enumerate(references)
    ]
    return write_csv(tmp_path / "plots.csv", records)


@pytest.mark.parametrize("case", ["continuous", "fractional"])
def test_reference_errors(run, case):
    folder = REFERENCE / case
    found = metrics(run("assessvalues", SAMPLE=folder / "sample.csv", STRATA=folder / "strata.csv", METRICS=MEMORY))
    for ours, theirs in NAMES.items():
        row, pair = found[ours, None], expected(folder)["with_fpc"][theirs]
        assert (row["estimate"], row["se"]) == (exactly(pair["estimate"]), exactly(pair["se"]))
        assert row["lo"] < row["estimate"] < row["hi"]


@pytest.mark.parametrize("estimator, map_mean", [("direct", None), ("difference", 103.24524)])
def test_reference_mean_and_total(run, tmp_path, estimator, map_mean):
    inputs = {"SAMPLE": CASE / "sample.csv", "STRATA": CASE / "strata.csv", "MAP_MEAN": map_mean}
    found = metrics(run("assessvalues", **inputs, METRICS=MEMORY, REPORT=tmp_path / "r.html"))
    pair = expected(CASE)["with_fpc"]["mean_reference"][estimator]
    for name, factor in (("mean", 1), ("total", 450)):
        assert found[name, None]["estimate"] == exactly(pair["estimate"] * factor)
        assert found[name, None]["se"] == exactly(pair["se"] * factor)
    assert f"<b>{pair['estimate']:.1f}</b>" in (tmp_path / "r.html").read_text(encoding="utf-8")


def test_meuse(run, public_data):
    folder = public_data / "meuse_zinc"
    inputs = {"SAMPLE": folder / "points.csv", "MAP": folder / "predicted.tif", "REFERENCE_FIELD": "zinc"}
    found = metrics(run("assessvalues", **inputs, DESIGN="simple", METRICS=MEMORY))
    for ours, theirs in {**NAMES, "me": "me"}.items():
        assert found[ours, None]["estimate"] == exactly(expected(folder)[theirs])


def test_ranges_and_regions_are_weighted_domains(run):
    inputs = {"SAMPLE": CASE / "sample.csv", "STRATA": CASE / "strata.csv"}
    found = metrics(run("assessvalues", **inputs, BREAKS="50,200", REGION_FIELD="stratum", METRICS=MEMORY))
    records = read_csv(CASE / "sample.csv")
    stratum = np.array([row["stratum"] for row in records])
    mapped, reference = (np.array([float(row[name]) for row in records]) for name in ("map", "reference"))
    areas = {row["stratum"]: float(row["area_ha"]) for row in read_csv(CASE / "strata.csv")}
    weight, top = np.array([areas[each] / np.sum(stratum == each) for each in stratum]), reference >= 200
    assert found["range_me", "200 and above"]["estimate"] == exactly(
        np.average(mapped - reference, weights=weight * top)
    )
    assert found["range_n", "below 50"]["estimate"] == np.sum(reference < 50)
    assert found["total", "low"]["estimate"] == exactly(reference[stratum == "low"].mean() * areas["low"])


def test_scale_offset_and_ground_area(run, tmp_path):
    from osgeo import gdal

    stored = np.repeat(np.arange(60, dtype=np.int16)[:, None] * 10, 4, axis=1)
    path = write_raster(tmp_path / "map.tif", stored, (10, 1, 0, 70, 0, -1), "EPSG:4326")
    dataset = gdal.Open(str(path), gdal.GA_Update)
    dataset.GetRasterBand(1).SetScale(0.1)
    dataset.GetRasterBand(1).SetOffset(5)
    del dataset
    records = [{"lon": 10.5 + row % 4, "lat": 69.5 - row, "reference": row + 5 - 2} for row in range(60)]
    result = run("assessvalues", SAMPLE=write_csv(tmp_path / "s.csv", records), MAP=path, DESIGN="simple")
    on_sphere = np.average(np.arange(60) + 5, weights=np.cos(np.radians(69.5 - np.arange(60))))
    assert result["ME"] == pytest.approx(2)
    assert result["MEAN"] == pytest.approx(on_sphere - 2, abs=0.1)  # counting pixels gives 4.6 less


def test_own_sample_of_a_part_of_the_map(run, refused, tmp_path):
    """The map's mean over more than the sampled area would bias the result."""
    values = np.tile(np.arange(60, dtype=np.float32), (60, 1)) + 0.5
    biomass = write_raster(tmp_path / "biomass.tif", values)
    strata = write_raster(tmp_path / "strata.tif", np.digitize(values, [10, 30]).astype(np.uint8), nodata=2)
    drawn = run("drawsample", MAP=strata, SIZE=200, SEED=1, OUTPUT=tmp_path / "drawn.gpkg")["OUTPUT"]
    sample = run("label", SAMPLE=drawn, REFERENCE_RASTER=biomass, LABEL_KIND="values", OUTPUT=MEMORY)["OUTPUT"]
    assert "Give the continuous map as MAP" in refused("assessvalues", SAMPLE=sample)
    loose = run("assessvalues", SAMPLE=sample, MAP=biomass)
    assert loose["MEAN"] == pytest.approx(15, abs=1.2) and "BOUNDARY" in loose["log"]
    west = polygon_layer({"west": "POLYGON((5e5 4e6, 500900 4e6, 500900 3998200, 5e5 3998200, 5e5 4e6))"})
    assert run("assessvalues", SAMPLE=sample, MAP=biomass, BOUNDARY=west)["MEAN"] == pytest.approx(15)


def test_decimal_commas(run, tmp_path):
    path = tmp_path / "plots.csv"
    path.write_text("map;reference\n1,5;1,25\n2,5;3\n10;8,5\n4;\n", encoding="utf-8")
    assert run("assessvalues", SAMPLE=path, DESIGN="simple")["ME"] == exactly((0.25 - 0.5 + 1.5) / 3)


@pytest.mark.parametrize(
    "references, message",
    [
        ([1, 2, "<5", 4], "'<5' in row 4"),
        ([1, 2, -9999, 4], "row 4 of 'plots.csv' is -9999"),
        ([1, 2], "at least 3"),
    ],
)
def test_bad_values_are_named(refused, tmp_path, references, message):
    assert message in refused("assessvalues", SAMPLE=plots(tmp_path, references, map=[2] * 4), DESIGN="simple")


def test_nodata_under_a_point(run, refused, tmp_path):
    values = np.full((60, 60), 12, np.float32)
    values[5, 16] = -1
    inputs = {"SAMPLE": plots(tmp_path, [10] * 20), "MAP": write_raster(tmp_path / "m.tif", values, nodata=-1)}
    assert "row 3" in refused("assessvalues", **inputs, DESIGN="simple")
    found = metrics(run("assessvalues", **inputs, DESIGN="simple", PARTIAL=True, METRICS=MEMORY, REPORT=MEMORY))
    assert (found["me", None]["estimate"], found["n", None]["estimate"]) == (pytest.approx(2), 19)
    assert found["r2", None]["estimate"] is None


def test_weights_equal_repeated_rows():
    rng = np.random.default_rng(1)
    mapped, reference, weight = rng.random(30), rng.random(30), rng.integers(1, 5, 30)
    repeated = point_errors(mapped.repeat(weight), reference.repeat(weight))
    assert point_errors(mapped, reference, weight) == pytest.approx(repeated)


def test_intervals_cover_skewed_errors():
    rng, design, hits = np.random.default_rng(2), simple_design(200), []
    for _ in range(1000):
        reference = rng.normal(100, 5, 200)
        errors = estimate_errors(design, reference + rng.exponential(size=200) - 0.5, reference)
        hits.append([e.lower <= truth <= e.upper for e, truth in ((errors.me, 0.5), (errors.rmse, 1.25**0.5))])
    assert (np.mean(hits, axis=0) >= 0.93).all() and (np.mean(hits, axis=0) < 0.985).all()
