"""`agreement` against R's survey package, and on a team's export."""

from itertools import combinations

import numpy as np
import pytest
from mapassay.core.estimation.agreement import agreements
from support import DATA, MEMORY, REFERENCE, exactly, expected, read_csv, rows, write_csv

CASE = REFERENCE / "interpreters"
FIELDS = [f"interpreter_{each}" for each in "abc"]


def metrics_of(result):
    return {(row["metric"], row["group"]): row for row in rows(result["METRICS"])}


def long_form(path):
    records = [
        {"plot": i, "stratum": row["stratum"], "who": field, "cover": row[field]}
        for i, row in enumerate(read_csv(CASE / "sample.csv"))
        for field in FIELDS
        if row[field]
    ]
    return {"LABELS": write_csv(path, records), "ID_FIELD": "plot", "INTERPRETER_FIELD": "who", "LABEL_FIELD": "cover"}


@pytest.mark.parametrize("form", ["wide", "long"])
@pytest.mark.parametrize("variant", ["unweighted", "with_fpc", "without_fpc"])
def test_reference_case(run, tmp_path, form, variant):
    wide = {"LABELS": CASE / "sample.csv", "LABEL_FIELDS": FIELDS}
    given = wide if form == "wide" else long_form(tmp_path / "long.csv")
    if variant != "unweighted":
        strata = read_csv(CASE / "strata.csv")
        kept = [{k: v for k, v in row.items() if k != "units" or variant == "with_fpc"} for row in strata]
        given["STRATA"] = write_csv(tmp_path / "strata.csv", kept)
    metrics, wanted = metrics_of(run("agreement", **given, METRICS=MEMORY)), expected(CASE)[variant]

    def check(key, value):
        row = metrics[key]
        if variant == "unweighted":
            assert (row["estimate"], row["se"]) == (exactly(value), None)
        else:
            assert {"estimate": row["estimate"], "se": row["se"]} == exactly(value)
            assert 0 <= row["lo"] < row["estimate"] < row["hi"] <= 1

    for pair, figures in wanted["pairs"].items():
        group = " / ".join(f"interpreter_{each}" for each in pair.split("_"))
        assert metrics["units", group]["estimate"] == figures["n"]
        check(("agreement", group), figures["agreement"])
        for name, value in figures["classes"].items():
            check(("class_agreement", f"{group}: {name}"), value)
    check(("unanimous", None), wanted["unanimous"]["agreement"])
    assert metrics["unanimous_units", None]["estimate"] == wanted["unanimous"]["n"]


def test_each_interpreters_areas_are_those_of_assess(run):
    design = {"STRATA": CASE / "strata.csv"}
    metrics = metrics_of(run("agreement", LABELS=CASE / "sample.csv", LABEL_FIELDS=FIELDS, **design, METRICS=MEMORY))
    for field in FIELDS:
        alone = run("assess", SAMPLE=CASE / "sample.csv", REFERENCE_FIELD=field, **design, PARTIAL=True, CLASSES=MEMORY)
        for row in rows(alone["CLASSES"]):
            found = metrics["area", f"{field}: {row['class']}"]
            assert [found[each] for each in ("estimate", "se", "lo", "hi")] == pytest.approx(
                [row[each] for each in ("area", "area_se", "area_lo", "area_hi")], rel=1e-6
            )
    first, second = (metrics["area", f"{field}: forest"]["estimate"] for field in FIELDS[:2])
    assert metrics["area_difference", f"{FIELDS[0]} / {FIELDS[1]}: forest"]["estimate"] == exactly(first - second)


def test_consensus_of_a_collect_earth_online_export(run, tmp_path):
    peers = DATA / "peer_formats"
    names = expected(peers)["classes"]
    legend = write_csv(tmp_path / "legend.csv", [{"label": name, "class": code} for code, name in names.items()])
    outputs = {"OUTPUT": tmp_path / "consensus.gpkg", "DISPUTED": MEMORY, "REPORT": tmp_path / "report.html"}
    result = run("agreement", LABELS=peers / "ceo_sample_interpreters.csv", LEGEND=legend, **outputs)
    consensus = {int(row["id"]): row["reference"] for row in rows(result["OUTPUT"])}
    assert [consensus[plot] for plot in (0, 1, 2, 3, 4, 10, 11)] == [1, 2, 5, None, 2, None, None]
    assert {int(row["id"]): row["tied"] for row in rows(result["DISPUTED"])} == {1: 0, 3: 1}
    assert result["DISPUTED"].isSpatial() and result["TIED"] == 1
    assert result["AGREEMENT"] == exactly((1 + 1 / 3 + 1 + 0) / 4)
    areas = {"STRATA": peers / "sepal_area_rast.csv", "AREA_UNIT": "pixels", "PIXEL_SIZE": 30}
    assert 0 < run("assess", SAMPLE=result["OUTPUT"], **areas)["OVERALL"] < 1


def test_text_stays_text(run, tmp_path):
    odd = '=<b>"Forêt"'
    records = [{"id": i, "<i>": odd, "_b": odd if i else "$x$", "weight": 5} for i in range(4)]
    outputs = {"OUTPUT": tmp_path / "out.csv", "REPORT": tmp_path / "report.html"}
    run("agreement", LABELS=write_csv(tmp_path / "in.csv", records), LABEL_FIELDS=["<i>", "_b"], **outputs)
    page = outputs["REPORT"].read_text(encoding="utf-8")
    assert "=<b>" not in page and "<i> and" not in page and "=&lt;b&gt;&#34;Forêt" in page
    assert read_csv(outputs["OUTPUT"])[1]["reference"] == f"'{odd}"


def test_bad_input_names_the_cause(refused, tmp_path):
    def message(records, **more):
        return refused("agreement", LABELS=write_csv(tmp_path / "in.csv", records), **more)

    assert "LABELS" in refused("agreement")
    assert "only those of ana" in message([{"id": 1, "interpreter": "ana", "label": 1}])
    assert "INTERPRETER_FIELD" in message([{"id": 1, "label": 1}, {"id": 1, "label": 2}])
    assert "nothing to compare" in message([{"id": i, "interpreter": i, "label": 1} for i in (1, 2)])
    assert "LEGEND" in message([{"a": 1, "b": "forest"}, {"a": 2, "b": "water"}], LABEL_FIELDS=["a", "b"])


@pytest.mark.parametrize("seed", range(5))
def test_overall_agreement_is_the_mean_share_of_agreeing_pairs(seed):
    choices = np.random.default_rng(seed).integers(-1, 3, (4, 40))
    pairs = [list(combinations(column[column >= 0], 2)) for column in choices.T]
    wanted = np.mean([np.mean([a == b for a, b in its]) for its in pairs if its])
    assert agreements(choices, 3, None).together.overall.estimate == exactly(wanted)
