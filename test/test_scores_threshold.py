"""`threshold` and the ready-made model, in real QGIS."""

import numpy as np
import pytest
from scores_support import write_table
from support import MEMORY, REFERENCE, exactly, expected, read_raster, rows, write_raster


def by_run(layer):
    return {row["run"]: row for row in rows(layer)}


def metrics(layer):
    return {(row["metric"], row["group"]): row["estimate"] for row in rows(layer)}


def points(path, cols, **columns):
    """Points on the first row of the default grid."""
    return write_table(path, x=[500_015 + 30 * col for col in cols], y=[3_999_985] * len(cols), **columns)


def rasters(folder, count, name="run{}.tif"):
    """Run k scores the absence's cell 0 and the presence's cell k / 100."""
    return [write_raster(folder / name.format(k), np.float32([[0, k / 100]])) for k in range(1, count + 1)]


def test_reference_case(run, tmp_path):
    folder = REFERENCE / "scores"
    result = run("threshold", INPUT=folder / "sample.csv", RUNS=MEMORY, CURVE=MEMORY, REPORT=tmp_path / "r.html")
    found, known = by_run(result["RUNS"]), {name: each["score"] for name, each in expected(folder)["runs"].items()}
    assert list(found) == ["1", "2", "3", "4", "mean", "sd"]
    for name, each in known.items():
        assert (found[name]["auc"], found[name]["auc_se"]) == exactly(tuple(each["auc"].values()))
    thresholds = [each["max_sensitivity_specificity"]["threshold"] for each in known.values()]
    assert (result["THRESHOLD"], found["sd"]["threshold"]) == exactly((np.mean(thresholds), np.std(thresholds, ddof=1)))
    best = max(row["tss"] for row in rows(result["CURVE"]) if row["run"] == "1")
    assert best == exactly(known["1"]["max_sensitivity_specificity"]["tss"])
    assert (tmp_path / "r.html").read_text(encoding="utf-8").count("<svg") == 4
    weighted = run("threshold", INPUT=folder / "sample.csv", WEIGHT_FIELD="Weight")
    assert weighted["AUC"] == exactly(np.mean([each["weighted_auc"] for each in known.values()]))


def test_australia_through_the_model(run, public_data, tmp_path):
    folder = public_data / "australia_runs"
    known = expected(folder)
    inputs = {"INPUT": folder / "points.csv", "OBSERVED_FIELD": "occ", "RUN_FIELD": "fold"}
    inputs["RASTERS"] = [folder / f"run{k}.tif" for k in range(1, 6)]
    result = run("threshold", **inputs, RUNS=MEMORY, METRICS=MEMORY)
    found, pooled = by_run(result["RUNS"]), metrics(result["METRICS"])
    names = {"auc": "auc", "auc_pr": "average_precision", "threshold": "threshold", "sens": "sensitivity", "tss": "tss"}
    for name, each in {**known["runs"], "mean": known["mean"], "sd": known["sd"]}.items():
        assert [found[name][ours] for ours in names] == exactly([each[theirs] for theirs in names.values()])
    assert (pooled["auc", None], pooled["brier", None]) == exactly((known["pooled"]["auc"], known["pooled"]["brier"]))
    result = run("ensemble", RASTERS=inputs["RASTERS"], RUNS=result["RUNS"], VOTE_COUNT=MEMORY)
    votes = np.bincount(read_raster(result["VOTE_COUNT"]).ravel())[:6]
    assert votes.tolist() == known["ensemble"]["cells_by_runs_voting_present"]
    run("species_model", **inputs, **{"ensemble:binary": tmp_path / "binary.tif"})
    assert (read_raster(tmp_path / "binary.tif") == 1).sum() == result["SUITABLE_CELLS"] == 6395


def test_model_keeps_the_order_of_twelve_runs_read_as_text(run, tmp_path):
    source = points(tmp_path / "p.csv", [0, 1] * 12, observed=[0, 1] * 12, run=np.repeat(range(1, 13), 2))
    outputs = {"threshold:report": tmp_path / "r.html", "threshold:runs": tmp_path / "runs.csv"}
    run(
        "species_model", INPUT=source, RASTERS=rasters(tmp_path, 12), **outputs, **{"ensemble:vote": tmp_path / "v.tif"}
    )
    found = by_run(tmp_path / "runs.csv")
    assert [float(found[str(k)]["threshold"]) for k in range(1, 13)] == pytest.approx(np.arange(1, 13) / 100)
    assert read_raster(tmp_path / "v.tif").tolist() == [[0, 1]]
    assert '10</th><td class="text">run10.tif' in (tmp_path / "r.html").read_text(encoding="utf-8")


def test_rasters_must_match_the_runs(run, refused, tmp_path):
    source = points(tmp_path / "p.csv", [0, 1] * 10, observed=[0, 1] * 10, run=[f"r{i // 2 + 1}" for i in range(20)])
    files = rasters(tmp_path, 10, "v2_run{}_2024.tif")
    assert "Run r10: v2_run10_2024.tif" in run("threshold", INPUT=source, RASTERS=files)["log"]
    assert "Run r1 would be paired with 'v2_run10_2024.tif'" in refused(
        "threshold", INPUT=source, RASTERS=sorted(files)
    )
    assert "9 raster(s) but 10 run(s)" in refused("threshold", INPUT=source, RASTERS=files[:9])
    assert "twice" in refused("threshold", INPUT=source, RASTERS=files[:9] + files[:1])
    stack = write_raster(tmp_path / "stack.tif", np.float32([[[0, k]] for k in range(1, 11)]))
    assert run("threshold", INPUT=source, RASTERS=[stack])["THRESHOLD"] == 5.5


@pytest.mark.parametrize(
    ("names", "agree"),
    [
        ("sp_0 sp_1 sp_2", True),
        ("2019 2020 2021", True),
        ("seed42 seed7 seed913", True),
        ("rf gam glm", True),
        ("rep1_f1 rep1_f2 rep2_f1", True),
        ("rep1_f1 rep2_f1 rep1_f2", False),
        ("sp_1 sp_0 sp_2", False),
        ("run1 run2 run4", False),
        ("run2_auc71 run1_auc80 run3_auc85", False),
        ("run2 run1 v3_run3", False),
    ],
)
def test_numbers_in_names(names, agree):
    pytest.importorskip("osgeo")
    from mapassay.core.scores.pairing import _contradiction

    assert (_contradiction(names.split(), [1, 2, 3]) is None) == agree


def test_every_raster_on_the_same_points(run, refused, tmp_path):
    inputs = {"INPUT": points(tmp_path / "p.csv", [0, 1], observed=[0, 1]), "RASTERS": rasters(tmp_path, 3)}
    assert "RUN_FIELD" in refused("threshold", **inputs)
    found = metrics(run("threshold", **inputs, SAME_POINTS=True, METRICS=MEMORY)["METRICS"])
    assert (found["presences", None], found["sens_out_of_run", None]) == (1, None)
    assert found["threshold", "mean"] == pytest.approx(0.02)


@pytest.mark.parametrize(("yes", "no", "scale"), [("1.0", "0", 1), ("TRUE", "false", 100), ("Yes", " no", 1000)])
def test_spellings_and_scales(run, tmp_path, yes, no, scale):
    source = write_table(tmp_path / "p.csv", Observed=[yes, yes, no, no], SCORE=np.array([0.9, 0.5, 0.5, 0.25]) * scale)
    row = by_run(run("threshold", INPUT=source, RUNS=MEMORY)["RUNS"])["1"]
    assert (row["auc"], row["threshold"], row["brier"]) == exactly((0.875, 0.5 * scale, (0.01 + 0.5 + 0.0625) / 4))
    assert "too few presences" in row["note"]


def test_background_gives_boyce_and_no_brier(run, tmp_path):
    scores = np.concatenate([np.linspace(0, 1, 2001), np.linspace(0, 1, 1001) ** 0.5])
    source = write_table(tmp_path / "p.csv", observed=[0] * 2001 + [1] * 1001, score=scores)
    row = by_run(run("threshold", INPUT=source, ABSENCES="background", RUNS=MEMORY, REPORT=tmp_path / "r.html")["RUNS"])
    assert row["1"]["boyce"] > 0.999 and "brier" not in row["1"]
    assert "Brier" not in (tmp_path / "r.html").read_text(encoding="utf-8")


def test_a_run_with_one_class_is_left_out_and_training_rows_are_not_scored(run, tmp_path):
    source = write_table(
        tmp_path / "p.csv",
        run=["<a>", "<a>", "<a>", "b", "b"],
        role=["test", "Test", "train", "test", "test"],
        observed=[1, 0, 0, 1, 1],
        score=[0.6, 0.2, 0.99, 0.1, 0.3],
    )
    result = run("threshold", INPUT=source, RUNS=MEMORY, REPORT=tmp_path / "r.html")
    assert (result["AUC"], result["THRESHOLD"], by_run(result["RUNS"])["b"]["auc"]) == (1, 0.6, None)
    html = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert "Run b: one class only" in html and "Run b: one class only" in result["log"] and "<a>" not in html


def test_points_that_miss_the_data(run, refused, tmp_path):
    raster = write_raster(tmp_path / "s.tif", np.float32([[0.1, 0.7, -9999]]), nodata=-9999)
    source = points(tmp_path / "p.csv", [0, 1, 2, 9], observed=[0, 1, 1, 0], id=list("abcd"))
    result = run(
        "threshold",
        INPUT=source,
        RASTERS=[raster],
        RULE="fixed",
        RULE_VALUE=0.7,
        RUNS=MEMORY,
        UNSCORED=MEMORY,
        REPORT=tmp_path / "r.html",
    )
    assert by_run(result["RUNS"])["1"]["sens"] == 1  # the Float32 cell is at the threshold
    assert [(row["id"], row["reason"]) for row in rows(result["UNSCORED"])] == [
        ("c", "on nodata"),
        ("d", "outside the raster"),
    ]
    assert "2 test rows with no score" in (tmp_path / "r.html").read_text(encoding="utf-8")
    for cols, cause in (([2, 2], "nodata"), ([8, 9], "outside")):
        assert cause in refused("threshold", INPUT=points(tmp_path / "q.csv", cols, observed=[0, 1]), RASTERS=[raster])


@pytest.mark.parametrize("method", ["holdout", "loo"])
def test_splits_feed_it_directly(run, tmp_path, method):
    rng = np.random.default_rng(1)
    observed = np.arange(40) % 2
    source = write_table(tmp_path / "p.csv", observed=observed, score=rng.random(40) + observed / 3)
    splits = run("folds", INPUT=source, METHOD=method, REPEATS=6, SEED=1, SPLITS=MEMORY)["SPLITS"]
    tested = {row["unit_id"]: row for row in rows(splits) if row["role"] == "test"}.values()
    high, low = (np.array([float(row["score"]) for row in tested if row["observed"] == side]) for side in "10")
    found = metrics(run("threshold", INPUT=splits, METRICS=MEMORY)["METRICS"])
    assert (found["presences", None], found["auc", None]) == exactly((len(high), (high[:, None] > low).mean()))


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({"observed": [1, 2]}, {}, "1/0, true/false"),
        ({"observed": [1, 1]}, {}, "both classes"),
        ({"score": ["", ""]}, {}, "All test rows"),
        ({"role": ["train", "train"]}, {}, "role 'test'"),
        ({"w": [1, -1]}, {"WEIGHT_FIELD": "w"}, "negative"),
        ({}, {"RULE": "sensitivity", "RULE_VALUE": 90}, "from 0 to 1"),
        ({}, {"RULE": "fixed"}, "needs RULE_VALUE"),
        ({}, {"RUN_FIELD": "fold"}, "no column 'fold'"),
        ({"observed": [1, 0, 1, 0], "score": [0.9, 0, 900, 0], "run": [1, 1, 2, 2]}, {}, "different scales"),
    ],
)
def test_bad_input(refused, tmp_path, columns, options, message):
    source = write_table(tmp_path / "p.csv", **{"observed": [1, 0], "score": [0.9, 0.1], **columns})
    assert message in refused("threshold", INPUT=source, **options)
