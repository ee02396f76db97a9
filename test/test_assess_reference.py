"""The `assess` algorithm against the reference cases and the public Tinigua data."""

import pytest
from support import MEMORY, REFERENCE, exactly, expected, rows

COLUMNS = {"ua": "users", "pa": "producers", "f1": "f1", "area": "area_ha", "share": "area_proportion"}


def assert_classes_match(records, block):
    assert {str(row["class"]) for row in records} == set(block["classes"])
    for row in records:
        for column, key in COLUMNS.items():
            pair = block["classes"][str(row["class"])][key]
            for ours, theirs in ((row[column], pair["estimate"]), (row[f"{column}_se"], pair["se"])):
                assert ours is None if theirs is None else ours == exactly(theirs)


@pytest.mark.parametrize(
    "case, options",
    [
        ("olofsson2014", {}),
        ("olofsson2013", {}),
        ("stehman2014", {}),
        ("simple_random", {}),
        ("cluster_one_stage", {}),
        ("cluster_two_stage", {"CLUSTER_SIZE_FIELD": "cluster_units"}),
        ("unequal_probability", {}),
        ("domains", {"REGION_FIELD": "region"}),
        ("fractional", {"LABEL_KIND": "shares"}),
    ],
)
def test_reference_case(run, tmp_path, case, options):
    folder, report = REFERENCE / case, tmp_path / "report.html"
    outputs = {"CLASSES": MEMORY, "MATRIX": MEMORY, "METRICS": MEMORY, "REPORT": report}
    result = run("assess", SAMPLE=folder / "sample.csv", STRATA=folder / "strata.csv", **outputs, **options)
    block, classes = expected(folder)["with_fpc"], rows(result["CLASSES"])
    assert result["OVERALL"] == exactly(block["overall"]["estimate"])
    assert result["OVERALL_SE"] == exactly(block["overall"]["se"])
    for region, part in {None: block, **block.get("domains", {})}.items():
        assert_classes_match([row for row in classes if row["region"] == region], part)
    for row in rows(result["MATRIX"]):
        assert row["share"] == exactly(block["error_matrix"][str(row["map"])][str(row["reference"])])
    metrics = {row["metric"]: row["estimate"] for row in rows(result["METRICS"]) if row["group"] is None}
    assert metrics["quantity_disagreement"] == exactly(block["quantity_disagreement"])
    assert f"{100 * block['overall']['estimate']:.1f}%" in report.read_text(encoding="utf-8")


@pytest.mark.parametrize("design", ["auto", "simple"])
def test_simple_random_sample_is_post_stratified(run, design):
    folder = REFERENCE / "simple_random"
    result = run(
        "assess", SAMPLE=folder / "sample.csv", STRATA=folder / "poststrata.csv", DESIGN=design, CLASSES=MEMORY
    )
    assert_classes_match(rows(result["CLASSES"]), expected(folder)["with_fpc"]["poststratified_conditional"])


@pytest.mark.parametrize(
    "sample, design, block, tolerance",
    [
        ("stratified_labelled.csv", "stratified", "fpc", 1e-9),
        ("stratified_labelled.gpkg", "stratified", "fpc", 1e-9),
        ("simple_labelled.csv", "simple", "as_stratified", 1e-3),
        ("systematic_labelled.csv", "systematic", "as_stratified", 1e-3),
    ],
)
@pytest.mark.parametrize("stated", [False, True])
def test_tinigua(run, public_data, sample, design, block, tolerance, stated):
    folder = public_data / "tinigua"
    options = {"MAP": folder / "map.tif", "AREA_METHOD": "planar", "DESIGN": design if stated else "auto"}
    result = run("assess", SAMPLE=folder / sample, REFERENCE_FIELD="ref", CLASSES=MEMORY, **options)
    truth = expected(folder)[design][block]
    assert result["OVERALL_SE"] == pytest.approx(truth["overall_accuracy"]["se"], rel=tolerance)
    for row in rows(result["CLASSES"]):
        assert row["mapped_ha"] == exactly(expected(folder)["map"]["area_ha"][str(row["class"])])
        for column, key in (("area", "area_ha"), ("ua", "users_accuracy"), ("pa", "producers_accuracy")):
            pair = truth[key][str(row["class"])]
            assert row[column] == pytest.approx(pair["estimate"], rel=1e-9)
            assert row[f"{column}_se"] == pytest.approx(pair["se"], rel=tolerance, abs=1e-12)
