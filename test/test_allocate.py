import numpy as np
import pytest
from mapassay.core import InputError, allocate, assess
from scipy.optimize import minimize
from support import MEMORY, REFERENCE, expected, patchy_map, rows, write_csv, write_raster

OLOFSSON = REFERENCE / "olofsson2014"
AREAS = {1: 20.0, 2: 15.0, 3: 320.0, 4: 645.0}


def counts(result):
    return [row["n"] for row in rows(result["OUTPUT"])]


def pilot_of(errors, n=50):
    """`errors` gives, for some strata, the wrong labels that their `n` units hold."""
    reference = [label for h in AREAS for label in (errors.get(h, []) + [h] * n)[:n]]
    return {"stratum": np.repeat(list(AREAS), n), "reference": reference}


def test_olofssons_size_and_the_error_really_reached(run, tmp_path):
    case = expected(OLOFSSON)["sample_size"]
    users = np.array(list(case["expected_users"].values()))
    result = run(
        "allocate",
        STRATA=OLOFSSON / "strata.csv",
        TARGET_SE=case["target_se_overall"],
        EXPECTED_UA=",".join(map(str, users)),
        OUTPUT=MEMORY,
        REPORT=tmp_path / "report.html",
    )
    n, pixels = np.array(counts(result)), np.array([0.2e6, 0.15e6, 3.2e6, 6.45e6])
    assert result["SIZE"] == n.sum() == case["n"] == 641
    assert n.tolist() == [50, 50, 179, 362]
    variance = (pixels / 1e7) ** 2 * users * (1 - users) / n * (1 - n / pixels)
    assert result["SE"] == pytest.approx(variance.sum() ** 0.5)
    report = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert f"{result['SE']:.2%}" in report and "misses the standard error" in report


@pytest.mark.parametrize(
    ("options", "wanted"),
    [
        ({"METHOD": "proportional", "SIZE": 1000}, [20, 15, 320, 645]),
        ({"METHOD": "equal", "SIZE": 400}, [100] * 4),
        ({"METHOD": "custom", "COUNTS": "75, 75, 165, 325"}, [75, 75, 165, 325]),
        ({"SIZE": 100}, [25] * 4),
        ({"SIZE": 586, "MINIMUM": 100}, [100, 100, 128, 258]),
        ({"METHOD": "optimal", "SIZE": 1045, "EXPECTED_SD": "2,4,1,0.9380", "MINIMUM": 1}, [41, 61, 326, 617]),
    ],
)
def test_methods(run, options, wanted):
    assert counts(run("allocate", STRATA=OLOFSSON / "strata.csv", OUTPUT=MEMORY, **options)) == wanted


def test_optimal_allocation_reaches_olofssons_target_with_many_small_strata():
    areas = {1: 900.0, 2: 95.0, **dict.fromkeys(range(3, 8), 1.0)}
    assert allocate(areas, target_se=0.015, method="optimal").se == pytest.approx(0.015, rel=0.01)
    balanced = allocate(areas, target_se=0.015)
    assert allocate(areas, size=balanced.size_to_reach_target()).se <= 0.015 < balanced.se


def test_from_a_map(run, tmp_path):
    classes = patchy_map(1)
    classes[0, :3] = 9
    result = run("allocate", MAP=write_raster(tmp_path / "map.tif", classes), EXCLUDE="1", SIZE=403, OUTPUT=MEMORY)
    assert counts(result) == [300, 100, 3]


@pytest.mark.parametrize("seed", range(30))
def test_counts_add_up_within_their_bounds(seed):
    rng = np.random.default_rng(seed)
    pixels = np.ceil(10 ** rng.uniform(0, 5, rng.integers(1, 12)))
    size = int(rng.integers(len(pixels), min(pixels.sum(), 3000) + 1))
    units = dict(enumerate(pixels))
    for method in ("balanced", "proportional", "equal", "optimal"):
        plan = allocate(units, units=units, size=size, method=method, target=0)
        n = np.array(list(plan.n.values()))
        assert n.sum() == size and (n >= 1).all() and (n <= pixels).all()
        assert np.isfinite(plan.margin) and len(plan.alternatives()) == 4


@pytest.mark.parametrize("method", ["balanced", "proportional", "equal", "optimal"])
def test_a_margin_takes_the_smallest_size_that_reaches_it(method):
    plan = allocate(AREAS, target_margin=15, target=1, method=method)
    assert plan.margin <= 15 < allocate(AREAS, size=plan.size - 1, target=1, method=method).margin


def test_several_targets_need_no_more_units_than_a_solver_finds():
    areas = {1: 100.0, 2: 110.0, 3: 190.0, 4: 600.0}
    plan = allocate(areas, target_margin=5, target=[1, 2], method="optimal", minimum=1, expected_ua=0.6)
    terms = np.array([(plan.planner.share * goal.sd / goal.mean) ** 2 for goal in plan.planner.goals])
    limit = {"type": "ineq", "fun": lambda x: 1 - terms @ np.exp(-x) / (0.05 / 1.959964) ** 2}
    best = minimize(lambda x: np.exp(x).sum() / 1000, np.full(4, 7.0), constraints=limit)
    assert max(plan.margins[1], plan.margins[2]) <= 5
    assert plan.size == pytest.approx(1000 * best.fun, abs=3)


def test_the_forecast_is_the_margin_that_assess_reports():
    rng, areas = np.random.default_rng(1), {1: 200.0, 2: 800.0}
    plan = allocate(areas, target_margin=8, target=1, method="optimal", expected_ua=0.8)
    mapped = np.repeat([1, 2], list(plan.n.values()))
    labels = (np.where(rng.random(plan.size) < np.where(mapped == 1, 0.8, 0.05), 1, 2) for _ in range(100))
    margins = [assess(mapped, each, areas=areas, interval="wald").area[1].margin(95) for each in labels]
    assert np.mean(margins) == pytest.approx(plan.margin, rel=0.02)


def test_a_rare_class_reports_less_than_its_real_margin():
    rng, areas = np.random.default_rng(1), {1: 5.0, 2: 995.0}
    plan = allocate(areas, size=400, target=1, expected_ua=0.801)
    mapped = np.repeat([1, 2], list(plan.n.values()))
    labels = (np.where(rng.random(400) < np.where(mapped == 1, 0.801, 0.001), 1, 2) for _ in range(400))
    margins = [assess(mapped, each, areas=areas, interval="wald").area[1].margin(95) for each in labels]
    assert np.mean(margins) == pytest.approx(plan.reported_margins[1], rel=0.1)
    assert plan.margin > 1.5 * np.mean(margins)


def test_a_pilot_moves_units_to_its_errors_and_starves_no_stratum():
    options = {"size": 1000, "target": 1, "method": "optimal"}
    clean = allocate(AREAS, pilot=pilot_of({1: [3] * 8}), **options)
    missed = allocate(AREAS, pilot=pilot_of({1: [3] * 8, 3: [1] * 5}), **options)
    assert clean.n[3] > 200 and clean.n[4] > 400
    assert missed.n[3] > 1.5 * clean.n[3] and missed.n[4] > 150
    assert missed.more.sum() == 800 and (missed.more >= 0).all()


def test_a_large_pilot_overrules_the_prior():
    pilot = pilot_of({1: [3] * 2500, 3: [1] * 250, 4: [1] * 100}, n=5000)
    plan = allocate(AREAS, size=20_000, target=1, pilot=pilot, expected_ua=0.99)
    reported = assess(pilot["stratum"], pilot["reference"], areas=AREAS).area[1].margin(95)
    assert plan.margin == pytest.approx(reported, rel=0.05)


def test_a_pilot_says_how_many_more_and_where(run, tmp_path):
    pilot = pilot_of({1: [3] * 8})
    records = [{"Stratum": h, "Reference": label} for h, label in zip(*pilot.values())]
    strata = write_csv(tmp_path / "strata.csv", [{"stratum": h, "area_ha": area} for h, area in AREAS.items()])
    options = {"STRATA": strata, "PILOT": write_csv(tmp_path / "pilot.csv", records), "TARGET": "1", "OUTPUT": MEMORY}
    result = run("allocate", TARGET_MARGIN=20, METHOD="optimal", REPORT=tmp_path / "report.html", **options)
    assert [row["n"] - row["n_more"] for row in rows(result["OUTPUT"])] == [50] * 4
    assert result["MORE"] == result["SIZE"] - 200 > 0 and 19.9 < result["MARGIN"] <= 20
    assert f"{result['MORE']} more units" in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert run("allocate", TARGET_MARGIN=90, **options)["MORE"] == 0


def test_size_for_a_mean(run, tmp_path):
    assert run("allocate", EXPECTED_SD="40", TARGET_SE=2, REPORT=tmp_path / "report.html")["SIZE"] == 400
    # Cochran (1977), equation 5.27: (Σ W S / SE)² = (0.25 × 80 + 0.75 × 20)²
    assert allocate({1: 25, 2: 75}, expected_sd=[80, 20], target_se=1, method="optimal").n == {1: 700, 2: 525}


@pytest.mark.parametrize("whole", [False, True])
def test_size_for_a_mean_from_a_pilot_of_values(whole):
    rng, stratum = np.random.default_rng(2), np.repeat([1, 2], 300)
    values = rng.normal(200, np.where(stratum == 1, 80, 20)).round(0 if whole else 2)
    options = {"areas": {1: 25, 2: 75}, "target_se": 0.5, "method": "optimal"}
    textbook = (0.25 * values[:300].std(ddof=1) + 0.75 * values[300:].std(ddof=1)) ** 2 / 0.25
    pilot = {"stratum": stratum, "reference": values}
    assert allocate(pilot=pilot, **options).size == pytest.approx(textbook, rel=0.01)
    with_map = allocate(pilot={**pilot, "map": values + rng.normal(0, 15, 600)}, **options)
    assert with_map.size == pytest.approx((15 / 0.5) ** 2, rel=0.15)


def test_a_stratum_without_area_is_left_out():
    assert allocate({1: 30, 2: 0, 3: 10}, size=200, expected_ua=[0.9, 0.8, 0.7]).n == {1: 150, 3: 50}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "exactly one of SIZE"),
        ({"size": 100, "target_se": 0.01}, "SIZE and TARGET_SE were given"),
        ({"size": 3}, "larger sample"),
        ({"size": 100, "minimum": 50}, "Lower MINIMUM"),
        ({"size": 100, "target": 7}, "not on the map"),
        ({"target_margin": 10}, "Set TARGET"),
        ({"target_margin": 0.001, "target": 1}, "1,000,000"),
        ({"target_se": 1}, "fraction"),
        ({"target_se": 0}, "above 0"),
        ({"size": 100, "expected_ua": 85}, "0.85"),
        ({"size": 100, "expected_ua": [0.8, 0.9]}, "4 strata"),
        ({"size": 100, "expected_sd": 3, "target": 1}, "Leave out one"),
        ({"counts": [1, 2, 3, 4]}, "METHOD=custom"),
        ({"method": "custom", "counts": [9, 0, 3, 4]}, "stratum 2"),
        ({"method": "custom", "counts": [1, 2, 3, 4], "size": 11}, "add up to 10"),
        ({"size": 150, "pilot": pilot_of({})}, "already drawn"),
        ({"size": 300, "pilot": {"stratum": [1, 8], "reference": [1, 1]}}, "other strata"),
        ({"size": 300, "pilot": {"stratum": [1, 2], "reference": [None, None]}}, "Label the pilot"),
    ],
)
def test_bad_requests(options, message):
    with pytest.raises(InputError, match=message):
        allocate(AREAS, **options)
