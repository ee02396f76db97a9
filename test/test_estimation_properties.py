"""What must hold for any sample, and the score interval against a slow, direct computation."""

from dataclasses import astuple

import numpy as np
import pytest
from mapassay.core import InputError, assess
from scipy.optimize import brentq, minimize
from scipy.stats import norm

KINDS = ["by_class", "other_strata", "weights", "clusters", "regions"]


def random_sample(seed, kind):
    rng = np.random.default_rng(seed)
    classes, size = rng.integers(2, 6), rng.integers(40, 300)
    mapped = np.resize(np.arange(classes), size)
    reference = np.where(rng.random(size) < rng.choice([0.6, 0.9, 0.99, 1]), mapped, rng.integers(classes, size=size))
    sample = {
        "mapped": mapped,
        "reference": reference,
        "strata": mapped if kind == "by_class" else np.arange(size) // 4 % classes,
    }
    if kind == "weights":
        sample["weights"] = rng.lognormal(0, 1, size)
    if kind == "clusters":
        sample["clusters"] = np.arange(size) // 4
    if kind == "regions":
        sample["regions"] = rng.integers(3, size=size)
    return sample, dict(enumerate(rng.lognormal(5, 2, classes)))


def figures(result, classes=None):
    groups = (result.share, result.users, result.producers, result.f1)
    estimates = [result.overall, *(group[label] for group in groups for label in classes or result.classes)]
    return np.array([astuple(each) for each in estimates])


def same(values):
    return pytest.approx(values, rel=1e-5, abs=1e-7, nan_ok=True)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(6))
def test_order_names_and_weight_scale_change_nothing(seed, kind):
    sample, areas = random_sample(seed, kind)
    result = assess(**sample, areas=areas)
    order = np.random.default_rng(seed).permutation(len(sample["mapped"]))
    changed = {name: values[order] * (1e6 if name == "weights" else 1) for name, values in sample.items()}
    names = ["Zèbre", "water", "Forest", "b 10", "b 2"]
    for column, spell in (("mapped", str), ("strata", str.lower), ("reference", lambda name: f" {name.upper()} ")):
        changed[column] = [spell(names[code]) for code in changed[column]]
    renamed = assess(**changed, areas={names[code]: area for code, area in areas.items()})
    assert figures(renamed, [names[code] for code in result.classes]) == same(figures(result))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(8))
def test_areas_add_up_and_intervals_nest_inside_the_possible_range(seed, kind):
    sample, areas = random_sample(100 + seed, kind)
    inner = None
    for confidence in (50, 80, 95, 99.9):
        result = assess(**sample, areas=areas, confidence=confidence)
        assert sum(each.estimate for each in result.area.values()) == pytest.approx(sum(areas.values()))
        found = np.vstack([figures(part) for part in (result, *result.regions.values())])
        estimate, _, lower, upper = found[~np.isnan(found[:, 0])].T
        assert ((lower >= 0) & (lower <= estimate) & (estimate <= upper) & (upper <= 1) & (lower < upper)).all()
        if inner:
            assert (lower <= inner[0] + 1e-6).all() and (upper >= inner[1] - 1e-6).all()
        inner = lower, upper


@pytest.mark.parametrize("kind", ["by_class", "other_strata", "clusters"])
def test_a_census_has_no_error(kind):
    sample, _ = random_sample(2, kind)
    units = dict(enumerate(np.bincount(sample["strata"]).tolist()))
    clusters = {h: len(set(sample["clusters"][sample["strata"] == h])) for h in units} if "clusters" in sample else None
    result = assess(**sample, areas=units, units=units, cluster_counts=clusters)
    estimate, se, lower, upper = figures(result).T
    assert result.overall.estimate == pytest.approx(np.mean(sample["mapped"] == sample["reference"]))
    assert (se == 0).all() and lower == same(estimate) and upper == same(estimate)


def test_counts_are_repeated_rows():
    counts, mapped, reference = [40, 3, 0, 5, 90], [1, 1, 1, 2, 2], [1, 2, 3, 1, 2]
    listed = assess(np.repeat(mapped, counts), np.repeat(reference, counts), areas={1: 5, 2: 95})
    assert figures(assess(mapped, reference, counts=counts, areas={1: 5, 2: 95})) == same(figures(listed))


def direct_limits(hits, sizes, contrast_of, estimate):
    """Inverts the test as it is defined, with a general optimiser for the constrained likelihood."""
    z = norm.ppf(0.975)

    def excess(value, side):
        c, target = contrast_of(value)
        fit = minimize(
            lambda q: -(hits * np.log(q) + (sizes - hits) * np.log1p(-q)).sum() / 100,
            (hits + 0.5) / (sizes + 1),
            jac=lambda q: -(hits / q - (sizes - hits) / (1 - q)) / 100,
            bounds=[(1e-10, 1 - 1e-10)] * len(c),
            constraints={"type": "eq", "fun": lambda q: c @ q - target, "jac": lambda q: c},
            method="SLSQP",
            options={"ftol": 1e-15, "maxiter": 500},
        )
        q = fit.x
        variance = (c**2 * q * (1 - q) / sizes).sum()
        skew = (z * z - 1) * (c**3 * q * (1 - q) * (1 - 2 * q) / sizes**2).sum() / (6 * variance**1.5)
        return side * (c @ (hits / sizes) - target) / np.sqrt(variance) - max(z + side * skew, 1)

    return brentq(excess, estimate / 4, estimate, (1,)), brentq(excess, estimate, min(4 * estimate, 0.9995), (-1,))


@pytest.mark.filterwarnings("ignore:Values in x were outside bounds")
@pytest.mark.parametrize("hits", [(66, 1, 2), (50, 0, 4), (70, 9, 14)])
def test_score_limits_invert_the_test(hits):
    hits, sizes, shares = np.array(hits), np.array([75, 165, 325]), np.array([0.02, 0.33, 0.65])
    result = assess([0, 1, 2] * 2, [0, 0, 0, 1, 1, 2], counts=[*hits, *(sizes - hits)], areas=dict(enumerate(shares)))
    for found, contrast_of in (
        (result.area[0], lambda area: (shares, area)),
        (result.producers[0], lambda ratio: (shares * (np.array([1, 0, 0]) - ratio), 0)),
    ):
        direct = direct_limits(hits, sizes, contrast_of, found.estimate)
        assert (found.lower, found.upper) == pytest.approx(direct, rel=1e-4)


def test_rare_class_is_covered_where_wald_fails():
    rng, areas, truth = np.random.default_rng(1), {1: 0.01, 2: 0.99}, 0.01 * 0.8 + 0.99 * 0.003
    covered = {"score": 0, "wald": 0}
    for right, missed in zip(rng.binomial(50, 0.8, 200), rng.binomial(400, 0.003, 200)):
        for interval in covered:
            counts = [right, 50 - right, missed, 400 - missed]
            area = assess([1, 1, 2, 2], [1, 2, 1, 2], counts=counts, areas=areas, interval=interval).area[1]
            covered[interval] += area.lower <= truth <= area.upper
    assert covered["score"] >= 184 and covered["wald"] < 160


def test_odd_classes_give_finite_results():
    result = assess([1] * 20 + [2] * 20, [1] * 18 + [7] * 2 + [1] * 20, areas={1: 60, 2: 40})
    assert result.area[7].estimate == pytest.approx(6) and np.isnan(result.users[7].estimate)
    assert astuple(result.producers[7]) == (0, 0, 0, 0)  # the map has no pixel of it
    assert result.area[2].estimate == 0 < result.area[2].upper and np.isnan(result.producers[2].estimate)
    assert result.users[2].estimate == result.f1[2].estimate == 0 < result.users[2].upper


@pytest.mark.parametrize("clusters", [None, [i // 5 for i in range(50)] + [99]])
def test_a_stratum_of_one_unit_is_uncertain(clusters):
    labels = [1] * 50 + [2]
    result = assess(labels, labels, areas={1: 50, 2: 50}, clusters=clusters)
    assert result.area[2].se == pytest.approx(25) and result.users[2].se == pytest.approx(0.5)
    assert result.users[2].lower < 0.15


@pytest.mark.parametrize(
    "options, message",
    [
        ({"weights": [1, 0, 1, 1]}, r"weight in row\(s\) 2 "),
        ({"weights": [1, 1, -1, np.nan]}, r"weight in row\(s\) 3, 4 "),
        ({"areas": {1: 5}}, r"Stratum 2 \(row\(s\) 3, 4"),
        ({"areas": {1: 5, 2: 5, 3: 1}}, "Stratum 3 has area but no labelled unit"),
        ({"reference": [1, 1, None, None]}, "Stratum 2 has area but no labelled unit"),
        ({"units": {1: 1, 2: 9}}, "2 units in stratum 1"),
        ({"clusters": [1, 2, 2, 3]}, r"more than one stratum \(row\(s\) 2, 3\)"),
        ({"reference": [1, 0.4, 2, 2]}, "LABEL_KIND=shares"),
        ({"reference": ["a", "a", "b", "b"]}, "LEGEND"),
        ({"confidence": 0.95}, "percentage"),
        ({"areas": None}, "Give `areas`"),
        ({"counts": [1, 0.5, 1, 1]}, "whole number"),
    ],
)
def test_bad_input_names_its_cause(options, message):
    with pytest.raises(InputError, match=message):
        assess(**{"mapped": [1, 1, 2, 2], "reference": [1, 2, 2, 2], "areas": {1: 5, 2: 5}, **options})
