"""Curves, rules and pooling on arrays, against R's figures and exhaustive searches in exact fractions."""

from fractions import Fraction

import numpy as np
import pytest
from mapassay.core.errors import InputError
from mapassay.core.scores.calibration import boyce, brier
from mapassay.core.scores.curve import rank
from mapassay.core.scores.evaluation import evaluate_scores
from mapassay.core.scores.rules import choose_threshold
from support import REFERENCE, exactly, expected, read_csv

PUBLISHED_RULES = {
    "max_sens_spec": "max_sss",
    "sens_equals_spec": "equal_ss",
    "max_kappa": "max_kappa",
    "max_accuracy": "max_accuracy",
    "max_f1": "max_f1",
    "equal_prevalence": "prevalence",
    "closest_top_left": "top_left",
    "min_presence": "min_presence",
    "p10_presence": "p10",
}


def column(records, name):
    return np.array([float(record[name]) for record in records])


def check_published(run, known):
    assert (run.auc.estimate, run.auc.se) == exactly((known["auc"], known["auc_se"]))
    assert run.auc_pr == exactly(known["average_precision"])
    for name, cut in known["thresholds"].items():
        threshold = choose_threshold(run.curve, PUBLISHED_RULES[name])
        assert (threshold, *run.curve.counts_at(threshold)) == (cut["threshold"], cut["tp"], cut["fp"]), name


@pytest.mark.parametrize("field", ["score", "score_b"])
def test_reference_case(field):
    records = read_csv(REFERENCE / "scores" / "sample.csv")
    arguments = [column(records, name) for name in ("observed", field, "run")]
    plain, weighted = evaluate_scores(*arguments), evaluate_scores(*arguments, weights=column(records, "weight"))
    for name, both in expected(REFERENCE / "scores")["runs"].items():
        known, run = both[field], plain.runs[name]
        assert (run.auc.estimate, run.auc.se) == exactly((known["auc"]["estimate"], known["auc"]["se"]))
        assert run.auc_pr == exactly(known["average_precision"])
        assert weighted.runs[name].auc.estimate == exactly(known["weighted_auc"])
        cut = run.cut.threshold, run.cut.sens, run.cut.spec, run.cut.tss
        assert cut == exactly(tuple(known["max_sensitivity_specificity"].values()))


@pytest.mark.parametrize("model", ["gam", "see5", "sgb"])
def test_utah_trees(public_data, model):
    records = read_csv(public_data / "utah_trees" / "predictions.csv")
    result = evaluate_scores(column(records, "observed"), column(records, model), [each["species"] for each in records])
    for species, known in expected(public_data / "utah_trees")["species"].items():
        check_published(result.runs[species], known[model])
        assert brier(result.runs[species].curve, 1) == exactly(known[model]["brier"])


def test_bradypus(public_data):
    records, known = read_csv(public_data / "bradypus" / "scores.csv"), expected(public_data / "bradypus")
    run = evaluate_scores(column(records, "presence"), column(records, "score")).pooled
    check_published(run, known)
    assert boyce(run.curve).correlation == exactly(known["boyce"]["index"])


def search(present, scores, weights, rule, value):
    """Tries every threshold, lowest first, in exact fractions."""
    p, n = int(weights[present].sum()), int(weights[~present].sum())
    merits = {}
    for threshold in sorted(set(scores.tolist())):
        tp, fp = (int(weights[side & (scores >= threshold)].sum()) for side in (present, ~present))
        sens, spec, agreed = Fraction(tp, p), Fraction(n - fp, n), Fraction(tp + n - fp, p + n)
        chance = Fraction((tp + fp) * p + (p + n - tp - fp) * n, (p + n) ** 2)
        merits[threshold] = {
            "max_sss": sens + spec,
            "equal_ss": -abs(sens - spec),
            "max_kappa": (agreed - chance) / (1 - chance),
            "max_accuracy": agreed,
            "max_f1": Fraction(2 * tp, tp + fp + p),
            "prevalence": -abs(tp + fp - p),
            "top_left": -((1 - sens) ** 2) - (1 - spec) ** 2,
            "min_presence": threshold if sens == 1 else None,
            "p10": threshold if sens >= Fraction(9, 10) else None,
            "sensitivity": threshold if sens >= value else None,
            "specificity": 0 if spec >= value else None,
            "cost": -(value * (p - tp) + fp),
        }[rule]
    return max((each for each in merits if merits[each] is not None), key=merits.get, default=np.nan)


@pytest.mark.parametrize("rule", [*PUBLISHED_RULES.values(), "sensitivity", "specificity", "cost"])
def test_rules_match_an_exhaustive_search_on_tied_weighted_scores(rule):
    rng = np.random.default_rng(1)
    for _ in range(40):
        present = np.append(rng.random(18) < 0.4, [True, False])
        scores, weights = 100.0 * (rng.integers(0, 7, 20) + present), rng.integers(1, 3, 20)
        found = choose_threshold(rank(present, scores, weights * 0.1).curve, rule, 0.8)
        assert found == exactly(search(present, scores, weights, rule, Fraction(4, 5)))


def test_constant_scores_have_no_skill():
    run = evaluate_scores([1, 1, 0, 0, 0], [0.4] * 5).pooled
    assert (run.auc.estimate, run.auc.se, run.auc_pr, *run.cut) == exactly((0.5, 0, 0.4, 0.4, 1, 0, 0.4, 0))
    assert np.isnan(boyce(run.curve).correlation)


def test_boyce_keeps_whole_scores_on_window_edges():
    from scipy.stats import spearmanr

    rng = np.random.default_rng(2)
    scores = np.append(rng.integers(0, 1001, 400), [0, 1000])
    present = rng.random(402) < scores / 2000
    windows = [(9 * i <= scores) & (scores <= 9 * i + 100) for i in range(101)]
    ratios = [(inside & present).sum() / (inside & ~present).sum() for inside in windows]
    assert boyce(rank(present, scores / 1000).curve).correlation == exactly(spearmanr(ratios, range(101))[0])


def test_a_point_tested_in_several_runs_counts_once():
    rng = np.random.default_rng(3)
    present = rng.random(60) < 0.5
    scores = rng.random(60) + 0.4 * present
    units = np.concatenate([np.arange(60), np.arange(20), np.arange(10)])
    once = evaluate_scores(present, scores).pooled
    pooled = evaluate_scores(present[units], scores[units], [1] * 60 + [2] * 20 + [3] * 10, units=units).pooled
    assert (pooled.presences, pooled.absences) == (present.sum(), 60 - present.sum())
    assert (pooled.auc.estimate, pooled.auc.se, pooled.auc_pr, *pooled.cut) == exactly(
        (once.auc.estimate, once.auc.se, once.auc_pr, *once.cut)
    )


def test_out_of_run_thresholds_never_see_the_points_that_they_judge():
    rng = np.random.default_rng(4)
    truth = rng.random(80) < 0.5
    units = np.concatenate([rng.permutation(80)[:35] for _ in range(4)])
    run, present = np.repeat(range(4), 35), truth[units]
    scores = (rng.random(140) + 0.3 * present).round(2)
    right = np.zeros(140, bool)
    for i in range(4):
        others = [(run == j) & ~np.isin(units, units[run == i]) for j in range(4) if j != i]
        threshold = np.mean([search(present[j], scores[j], np.ones(j.sum(), int), "max_sss", 1) for j in others])
        right[run == i] = ((scores >= threshold) == present)[run == i]
    by_point = [[right[units == unit].mean() for unit in set(units[side])] for side in (present, ~present)]
    found = evaluate_scores(present, scores, run, units=units).out_of_run
    assert (found.sens, found.spec) == exactly(tuple(map(np.mean, by_point)))


def test_equal_thresholds_have_that_mean_exactly():
    assert evaluate_scores([1, 0] * 3, [0.1, 0.0] * 3, [1, 1, 2, 2, 3, 3]).threshold == 0.1


@pytest.mark.parametrize("arguments", [([1, 2], [0.1, 0.2]), ([1, 0], [0.1, np.nan]), ([1, 0], [0.1]), ([], [])])
def test_bad_arrays_are_refused(arguments):
    with pytest.raises(InputError):
        evaluate_scores(*arguments)
