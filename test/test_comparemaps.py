"""`comparemaps` against the reference cases, textbook formulas and simulation."""

import numpy as np
import pytest
from mapassay.core.estimation.design import Design
from mapassay.core.estimation.paired import compare_maps, paired_difference, paired_p_value
from support import MEMORY, REFERENCE, exactly, expected, patchy_map, read_csv, rows, write_csv, write_raster

SIMPLE = REFERENCE / "two_maps_simple_random"


def metrics(result):
    return {(row["metric"], row["group"]): row for row in rows(result["METRICS"])}


def two_strata(units=200):
    stratum = np.arange(units) % 2
    return Design([0, 1], stratum, np.array([4.0, 1.0])[stratum], np.ones(units), np.zeros(2), np.nan)


@pytest.mark.parametrize("case", ["two_maps", "two_maps_simple_random"])
def test_reference_case(run, tmp_path, case):
    folder, report = REFERENCE / case, tmp_path / "report.html"
    inputs = {"SAMPLE": folder / "sample.csv", "STRATA": folder / "strata.csv"}
    found, truth = metrics(run("comparemaps", **inputs, METRICS=MEMORY, REPORT=report)), expected(folder)
    for ours, theirs in (("overall_a", "map"), ("overall_b", "map_b"), ("difference", "difference")):
        row, pair = found[ours, None], truth["with_fpc"][theirs]
        assert (row["estimate"], row["se"]) == (exactly(pair["estimate"]), exactly(pair["se"]))
    assert "Map A is more accurate than map B" in report.read_text(encoding="utf-8")
    assert (("mcnemar_p", None) in found) == ("mcnemar" in truth)


def test_mcnemar(run):
    found = metrics(run("comparemaps", SAMPLE=SIMPLE / "sample.csv", DESIGN="simple", METRICS=MEMORY))
    test = expected(SIMPLE)["mcnemar"]
    assert found["only_a_right", None]["estimate"] == test["only_map_correct"]
    assert found["mcnemar_chi2", None]["estimate"] == exactly(test["uncorrected"]["chi_squared"])
    assert found["mcnemar_p", None]["estimate"] == exactly(test["uncorrected"]["p_value"])
    assert found["mcnemar_corrected_p", None]["estimate"] == exactly(test["corrected"]["p_value"])
    assert found["mcnemar_exact_p", None]["estimate"] == exactly(test["exact_p_value"])
    assert found["p_value", None]["estimate"] == pytest.approx(test["uncorrected"]["p_value"], rel=0.1)


def test_swapped_maps_and_regions(run, tmp_path):
    records = [
        {**row, "zone": "north" if i < 100 else "south"} for i, row in enumerate(read_csv(SIMPLE / "sample.csv"))
    ]
    inputs = {"SAMPLE": write_csv(tmp_path / "s.csv", records), "DESIGN": "simple", "REGION_FIELD": "zone"}
    result = run(
        "comparemaps", **inputs, MAP_FIELD="map_b", MAP_B_FIELD="map", METRICS=MEMORY, REPORT=tmp_path / "r.html"
    )
    leads = [(row["map_b"] == row["reference"]) - (row["map"] == row["reference"]) for row in records]
    assert metrics(result)["difference", "north"]["estimate"] == exactly(np.mean(leads[:100]))
    assert "Map B is more accurate than map A" in (tmp_path / "r.html").read_text(encoding="utf-8")


def test_class_difference_agrees_with_the_jackknife():
    records = read_csv(SIMPLE / "sample.csv")
    a, b, truth = (np.array([row[name] == "forest" for row in records], int) for name in ("map", "map_b", "reference"))
    n = len(records)
    design = Design([0], np.zeros(n, int), np.ones(n), np.ones(n), np.zeros(1), np.nan)
    found = compare_maps(design, a.tolist(), b.tolist(), truth.tolist()).users[1]
    without = (a @ truth - a * truth) / (a.sum() - a) - (b @ truth - b * truth) / (b.sum() - b)
    assert found.estimate == exactly(truth[a == 1].mean() - truth[b == 1].mean())
    assert found.se == pytest.approx(np.sqrt((n - 1) * without.var()), rel=0.02)


def test_rasters_on_an_own_sample(run, refused, tmp_path):
    truth = patchy_map(1, (90, 90))
    shifted, holed = np.roll(truth, 3, axis=0), truth.copy()
    holed[:8] = 0
    paths = [write_raster(tmp_path / f"{i}.tif", each, nodata=0) for i, each in enumerate((truth, shifted, holed))]
    drawn = run("drawsample", MAP=paths[1], SIZE=400, SEED=1, OUTPUT=tmp_path / "drawn.gpkg")["OUTPUT"]
    sample = run("label", SAMPLE=drawn, REFERENCE_RASTER=paths[0], OUTPUT=MEMORY)["OUTPUT"]
    row = metrics(run("comparemaps", SAMPLE=sample, MAP_B=paths[0], METRICS=MEMORY))["difference", None]
    assert row["lo"] < np.mean(shifted == truth) - 1 < row["hi"] < 0
    assert "set PARTIAL" in refused("comparemaps", SAMPLE=sample, MAP_B=paths[2])
    partial = run("comparemaps", SAMPLE=sample, MAP_B=paths[2], PARTIAL=True, METRICS=MEMORY, REPORT=MEMORY)
    assert metrics(partial)["overall_b", None]["estimate"] == pytest.approx(1)
    assert "MAP_B" in refused("comparemaps", SAMPLE=sample)


def test_the_same_map_twice(run, tmp_path):
    inputs = {"SAMPLE": SIMPLE / "sample.csv", "DESIGN": "simple", "MAP_B_FIELD": "map"}
    result = run("comparemaps", **inputs, REPORT=tmp_path / "r.html")
    assert (result["DIFFERENCE"], result["P_VALUE"]) == (0, 1) and "same class at every unit" in result["log"]
    assert "cannot tell which map" in (tmp_path / "r.html").read_text(encoding="utf-8")


def test_map_b_with_other_codes(run, refused, tmp_path):
    codes = {"forest": 1, "cropland": 2, "grassland": 3}
    records = [{**row, "map_b": codes[row["map_b"]]} for row in read_csv(SIMPLE / "sample.csv")]
    inputs = {"SAMPLE": write_csv(tmp_path / "s.csv", records), "DESIGN": "simple"}
    assert "LEGEND" in refused("comparemaps", **inputs)
    legend = write_csv(tmp_path / "legend.csv", [{"label": code, "class": name} for name, code in codes.items()])
    assert run("comparemaps", **inputs, LEGEND=legend)["DIFFERENCE"] == exactly(24 / 260)


def test_interval_covers_and_agrees_with_the_p_value():
    rng, design, hits = np.random.default_rng(1), two_strata(), []
    for repeat in range(400):
        luck = rng.random(200)
        right_a, right_b = luck > np.array([0.05, 0.3])[design.stratum], np.abs(luck - 0.065) > 0.025
        found = paired_difference(design, right_a, right_b)
        hits.append(found.lower <= 0.8 * 0.95 + 0.2 * 0.7 - 0.95 <= found.upper)
        if repeat < 30:
            assert (paired_p_value(design, right_a, right_b) < 0.05) == (found.upper < 0 or found.lower > 0)
    assert np.mean(hits) >= 0.93
