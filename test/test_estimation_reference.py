"""`core.assess` against R's survey package and the papers. data/reference/README.md has the sources."""

import numpy as np
import pytest
from mapassay.core import assess
from support import REFERENCE, exactly, expected, read_csv

CASES = [
    "olofsson2014",
    "olofsson2013",
    "stehman2014",
    "simple_random",
    "cluster_one_stage",
    "cluster_two_stage",
    "unequal_probability",
    "domains",
    "fractional",
]


def assess_case(case, fpc=True, sizes="strata.csv", strata="stratum", **options):
    sample, table = read_csv(REFERENCE / case / "sample.csv"), read_csv(REFERENCE / case / sizes)

    def column(name):
        return [row[name] for row in sample] if name in sample[0] else None

    def by_stratum(name):
        return {row["stratum"]: float(row[name]) for row in table} if name in table[0] else None

    return assess(
        column("map"),
        column("reference"),
        strata=column(strata),
        areas=by_stratum("area_ha"),
        units=by_stratum("units") if fpc else None,
        weights=column("weight"),
        clusters=column("cluster"),
        cluster_sizes=column("cluster_units"),
        cluster_counts=by_stratum("clusters"),
        regions=column("region"),
        shares=case == "fractional",
        **options,
    )


def assert_matches(result, block):
    def same(estimate, pair):
        assert (estimate.estimate, estimate.se) == (exactly(pair["estimate"]), exactly(pair["se"]))

    same(result.overall, block["overall"])
    assert set(map(str, result.classes)) == set(block["classes"])
    for label, figures in block["classes"].items():
        same(result.users[label], figures["users"])
        same(result.producers[label], figures["producers"])
        same(result.f1[label], figures["f1"])
        same(result.share[label], figures["area_proportion"])
        same(result.area[label], figures["area_ha"])
    matrix = [[block["error_matrix"][str(i)][str(j)] for j in result.classes] for i in result.classes]
    assert result.matrix == exactly(np.array(matrix))
    assert result.quantity_disagreement == exactly(block["quantity_disagreement"])
    assert result.allocation_disagreement == exactly(block["allocation_disagreement"])
    for region, part in block.get("domains", {}).items():
        assert_matches(result.regions[region], part)


@pytest.mark.parametrize("case", CASES)
def test_with_finite_population_correction(case):
    assert_matches(assess_case(case), expected(REFERENCE / case)["with_fpc"])


@pytest.mark.parametrize("case", [case for case in CASES if "cluster" not in case])
def test_without_finite_population_correction(case):
    assert_matches(assess_case(case, fpc=False), expected(REFERENCE / case)["without_fpc"])


def test_post_stratified():
    result = assess_case("simple_random", sizes="poststrata.csv", strata="map")
    assert_matches(result, expected(REFERENCE / "simple_random")["with_fpc"]["poststratified_conditional"])


def test_wald_intervals_are_those_that_olofsson_printed():
    result = assess_case("olofsson2014", fpc=False, interval="wald")
    for label, figures in expected(REFERENCE / "olofsson2014")["published"]["classes"].items():
        area = result.area[label]
        assert area.estimate == pytest.approx(figures["area_ha"]["estimate"], abs=0.5)
        assert area.upper - area.estimate == pytest.approx(figures["area_ha"]["ci95_half_width"], abs=1)
