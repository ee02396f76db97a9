"""`validate`, against figures worked by hand and by scikit-learn."""

import numpy as np
import pytest
from mapassay.core.scores.validation import validate_predictions
from scores_support import write_table
from support import MEMORY, exactly, rows


def figures(layer, *names):
    return {(row["model"], row["run"]): tuple(row[name] for name in names) for row in rows(layer)}


def test_against_scikit_learn():
    peer = pytest.importorskip("sklearn.metrics")
    rng = np.random.default_rng(1)
    truth, run = rng.integers(2, 6, 400), rng.integers(1, 4, 400)
    guess, amount = np.where(rng.random(400) < 0.6, truth, rng.integers(2, 6, 400)), truth + rng.normal(0.2, 1, 400)
    classes = validate_predictions(truth, {"m": guess}, run).models["m"]
    values = validate_predictions(truth, {"m": amount}, run, kind="values").models["m"]
    for k in (1, 2, 3):
        y, a, b = truth[run == k], guess[run == k], amount[run == k]
        known = peer.accuracy_score(y, a), *peer.precision_recall_fscore_support(y, a, average="macro")[:3]
        assert tuple(classes.runs[k].values()) == exactly(known)
        known = (
            (b - y).mean(),
            peer.mean_absolute_error(y, b),
            peer.mean_squared_error(y, b) ** 0.5,
            peer.r2_score(y, b),
        )
        assert tuple(values.runs[k].values()) == exactly(known)


def test_two_classifiers_side_by_side(run, tmp_path):
    source = write_table(
        tmp_path / "p.csv",
        run=[2, 2, 2, 2, 10, 10, 10, 10],
        observed=["yes", "Yes", "no", "no", "yes", "no", "yes", "no"],
        a=[1, 0, 0, 0, 1, 0, 1, 1],
        b=[0, 0, 0, 0, 1, 1, "NA", 0],
    )
    result = run("validate", INPUT=source, PREDICTED_FIELDS=["a", "b"], RUNS=MEMORY, REPORT=tmp_path / "r.html")
    found = figures(result["RUNS"], "overall", "precision", "recall", "f1")
    assert [name for model, name in found if model == "a"] == ["2", "10", "mean", "sd", "variance"]
    assert found["a", "2"] == exactly((3 / 4, 1, 1 / 2, 2 / 3))
    assert found["a", "10"] == exactly((2 / 3, 1 / 2, 1, 2 / 3))
    assert found["a", "variance"] == exactly(((1 / 12) ** 2 / 2, 1 / 8, 1 / 8, 0))
    assert (found["b", "2"], found["b", "mean"][1]) == ((0.5, None, 0, 0), 0.5)
    assert "precision is undefined in run 2" in (tmp_path / "r.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("options", [{"METHOD": "loo"}, {"METHOD": "loo", "GROUP_FIELD": "g"}])
def test_leave_one_out_is_pooled(run, tmp_path, options):
    source = write_table(tmp_path / "p.csv", observed=[1, 2, 3, 6], predicted=[2, 2, 5, 5], g=list("aabb"))
    splits = run("folds", INPUT=source, SPLITS=MEMORY, **options)["SPLITS"]
    result = run("validate", INPUT=splits, KIND="values", RUNS=MEMORY, REPORT=tmp_path / "r.html")
    found = figures(result["RUNS"], "me", "mae", "rmse", "r2")
    assert found["predicted", "mean"] == exactly((0.5, 1, 1.5**0.5, 1 - 6 / 14))
    assert found["predicted", "variance"] == (None,) * 4


@pytest.mark.parametrize(
    "identity", [{"unit_id": [1, 2, 1, 3]}, {"x": [5, 6, 5, 7], "y": [0] * 4}, {"id": list("abac")}]
)
def test_a_repeated_point_counts_once_when_pooled(run, tmp_path, identity):
    columns = {"run": [1, 1, 2, 2], "observed": ["oak", "ash", "oak", "elm"], "predicted": ["ash", "Ash", "ash", "elm"]}
    result = run("validate", INPUT=write_table(tmp_path / "p.csv", **columns, **identity), METRICS=MEMORY)
    found = {(row["metric"], row["group"]): row["estimate"] for row in rows(result["METRICS"])}
    assert (found["overall", None], found["overall", "mean"], found["precision", "ash"]) == exactly((2 / 3, 0.5, 0.5))


@pytest.mark.parametrize(
    ("predicted", "options", "message"),
    [
        ([0.2, 0.8], {}, "KIND=values"),
        (["oak", "ash"], {}, "same codes or names"),
        (["oak", 2], {"KIND": "values"}, "not a number"),
        ([1, 2], {"CLASS": "3"}, "no class '3'"),
        ([1, 2], {"PREDICTED_FIELDS": "rf"}, "no column 'rf'"),
    ],
)
def test_bad_input(refused, tmp_path, predicted, options, message):
    assert message in refused(
        "validate", INPUT=write_table(tmp_path / "p.csv", observed=[1, 2], predicted=predicted), **options
    )
