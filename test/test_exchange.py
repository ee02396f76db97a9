"""Other tools' exports coming in, and our exports going out."""

import json
import re

import pytest
from support import DATA, MEMORY, exactly, expected, read_csv, rows, write_csv, write_raster

PEERS = DATA / "peer_formats"
EXPECTED = expected(PEERS)
POINTS = EXPECTED["points"]
FIRST_IDS = {
    "ceo_sample.csv": 0,
    "ceo_plot.csv": 0,
    "earth_engine.csv": 0,
    "collect_earth.csv": 1,
    "sepal_collected.csv": 1,
    "acatama_export.gpkg": 1,
    "acatama_export.shp": 1,
}
AREAS = {"STRATA": PEERS / "sepal_area_rast.csv", "AREA_UNIT": "pixels", "PIXEL_SIZE": 30}


@pytest.fixture
def legend(tmp_path):
    return write_csv(tmp_path / "legend.csv", [{"label": n, "class": code} for code, n in EXPECTED["classes"].items()])


def sample_file(folder, first_id=1, **more):
    records = [
        {"id": each["id"] - 1 + first_id, "map": each["map"], "x": each["x"], "y": each["y"], "crs": "EPSG:32618"}
        for each in reversed(POINTS)
    ]
    return write_csv(folder / "sample.csv", [{**record, **more} for record in records])


def by_id(output, column="reference"):
    return {int(row["id"]): row[column] for row in rows(output)}


def check_estimates(result):
    assert (result["OVERALL"], result["OVERALL_SE"]) == tuple(map(exactly, EXPECTED["overall_accuracy"].values()))
    found = {str(row["class"]): {"estimate": row["area"], "se": row["area_se"]} for row in rows(result["CLASSES"])}
    assert found == {code: exactly(area) for code, area in EXPECTED["area_ha"].items()}


@pytest.fixture
def hectares(tmp_path):
    """Areas without pixel counts, so that there is no finite population correction."""
    records = [
        {"class": row["map_code"], "area_ha": int(row["map_area"]) * 0.09, "name": row["map_edited_class"]}
        for row in read_csv(AREAS["STRATA"])
    ]
    return write_csv(tmp_path / "areas.csv", records)


@pytest.mark.parametrize("name", FIRST_IDS)
def test_label_joins_every_export(run, tmp_path, legend, name):
    sample = sample_file(tmp_path, FIRST_IDS[name])
    result = run("label", SAMPLE=sample, LABELS=PEERS / name, LEGEND=legend, OUTPUT=MEMORY)
    assert by_id(result["OUTPUT"]) == {each["id"] - 1 + FIRST_IDS[name]: each["ref"] for each in POINTS}
    assert ("largest share: 3, 4, 8" in result["log"]) == (name == "ceo_plot.csv")


@pytest.mark.parametrize("name", FIRST_IDS)
def test_every_export_is_assessed_as_it_is(run, hectares, name):
    check_estimates(run("assess", SAMPLE=PEERS / name, STRATA=hectares, CLASSES=MEMORY))


@pytest.mark.parametrize("name", FIRST_IDS)
def test_every_export_is_assessed_with_its_map(run, public_data, legend, name):
    given = {"MAP": public_data / "tinigua" / "map.tif", "AREA_METHOD": "planar", "LEGEND": legend}
    result = run("assess", SAMPLE=PEERS / name, **given, CLASSES=MEMORY)
    assert [row["area"] for row in rows(result["CLASSES"])] == [
        exactly(area["estimate"]) for area in EXPECTED["area_ha"].values()
    ]


def test_sepal_points_and_areas(run, tmp_path):
    given = {"SAMPLE": PEERS / "sepal_points.csv", "LABELS": PEERS / "sepal_collected.csv"}
    labelled = run("label", **given, OUTPUT=tmp_path / "out.csv")["OUTPUT"]
    result = run("assess", SAMPLE=labelled, **AREAS, CLASSES=MEMORY)
    assert rows(result["CLASSES"])[1]["area"] == exactly(EXPECTED["area_ha"]["2"]["estimate"])


def test_a_half_labelled_acatama_export(run, tmp_path, hectares):
    records = [
        {"ID": each["id"], "Label": "", "Is labeled as": each["ref"], "In thematic map as": each["map"], "Match": ""}
        for each in POINTS
    ]
    export = write_csv(tmp_path / "export.csv", [*records, {**dict.fromkeys(records[0], ""), "ID": 13}])
    check_estimates(run("assess", SAMPLE=export, STRATA=hectares, CLASSES=MEMORY))
    assert run("label", SAMPLE=export, LABELS=export)["UNLABELLED"] == 1


def test_column_names_in_other_spellings(run, tmp_path, hectares):
    for name in ("ceo_sample.csv", "ceo_plot.csv"):
        header, body = (PEERS / name).read_text(encoding="utf-8-sig").split("\n", 1)
        (tmp_path / name).write_text(f"{header.replace('_', ' ').title()}\n{body}")
        check_estimates(run("assess", SAMPLE=tmp_path / name, STRATA=hectares, CLASSES=MEMORY))


def test_names_against_codes_point_to_the_legend(refused, tmp_path):
    areas = write_csv(tmp_path / "areas.csv", [{"class": code, "area_ha": 10} for code in (1, 2, 5)])
    assert "LEGEND" in refused("assess", SAMPLE=PEERS / "ceo_sample.csv", STRATA=areas)


def test_ids_that_are_off_by_one_are_refused_and_can_be_joined_by_position(run, refused, tmp_path, legend):
    given = {"SAMPLE": sample_file(tmp_path, 1), "LEGEND": legend, "OUTPUT": MEMORY}
    assert "other places" in refused("label", **given, LABELS=PEERS / "ceo_sample.csv")
    result = run("label", **given, REFERENCE_LAYER=PEERS / "ceo_sample.csv")
    assert by_id(result["OUTPUT"]) == {each["id"]: each["ref"] for each in POINTS}


def test_several_interpreters_are_never_decided_silently(run, refused, hectares, legend):
    export = PEERS / "ceo_sample_interpreters.csv"
    result = run("label", SAMPLE=PEERS / "ceo_upload.csv", LABELS=export, LEGEND=legend, OUTPUT=MEMORY)
    assert [unit for unit, label in by_id(result["OUTPUT"]).items() if label is None] == [1, 3, 10, 11]
    assert "agreement' (2): 1, 3" in result["log"] and "Flagged ids (1): 10" in result["log"]
    assert by_id(result["OUTPUT"], "label_by")[0] == "ana@example.org; luis@example.org"
    assert "Interpreter agreement" in refused("assess", SAMPLE=export, STRATA=hectares)


def test_shares_from_a_plot_file(run, tmp_path):
    given = {"SAMPLE": sample_file(tmp_path, 0), "LABELS": PEERS / "ceo_plot.csv", "LABEL_KIND": "shares"}
    shares = by_id(run("label", **given, LABEL_FIELD="Forest change:Deforestation", OUTPUT=MEMORY)["OUTPUT"])
    assert [shares[unit] for unit in (0, 1, 3, 4)] == pytest.approx([0, 1, 0.2222, 0.5556])


def test_points_of_one_plot_are_not_rival_labels(run, tmp_path):
    answers = {0: "aab", 1: "ab", 2: "aaabbcc"}
    points = [
        {"plotid": plot, "sampleid": i, "lon": POINTS[plot]["lon"] + i * 1e-4, "lat": POINTS[plot]["lat"]}
        | {"email": "ana@example.org", "Cover": answer}
        for plot, its in answers.items()
        for i, answer in enumerate(its)
    ]
    legend = write_csv(tmp_path / "legend.csv", [{"label": k, "class": v} for k, v in {"a": 0, "b": 1, "c": 1}.items()])
    given = {"SAMPLE": sample_file(tmp_path, 0), "LABELS": write_csv(tmp_path / "ceo.csv", points), "LEGEND": legend}
    for kind, wanted in (("classes", [0, None, 1]), ("shares", pytest.approx([1 / 3, 1 / 2, 4 / 7]))):
        found = by_id(run("label", **given, LABEL_KIND=kind, OUTPUT=MEMORY)["OUTPUT"])
        assert [found[plot] for plot in answers] == wanted


@pytest.mark.parametrize(("kind", "theirs"), [("ceo", "ceo_upload.csv"), ("collectearth", "sepal_points.csv")])
def test_plot_files_match_the_tools_layout(run, tmp_path, kind, theirs):
    wanted, sample = read_csv(PEERS / theirs), sample_file(tmp_path, int(kind != "ceo"), stratum="secret")
    blind = read_csv(run("exportsample", SAMPLE=sample, FORMAT=kind, OUTPUT=MEMORY)["OUTPUT"])
    columns = list(wanted[0])[: 3 if kind == "ceo" else 6]
    assert list(blind[0]) == columns
    assert [float(row[name]) for row in blind for name in columns] == pytest.approx(
        [float(row[name]) for row in wanted for name in columns], abs=1e-7
    )
    shown = read_csv(run("exportsample", SAMPLE=sample, FORMAT=kind, BLIND=False, OUTPUT=MEMORY)["OUTPUT"])
    assert [list(row.values())[-1] for row in shown] == [str(each["map"]) for each in POINTS]


def test_kml_outlines_a_rotated_pixel(run, tmp_path):
    from osgeo import ogr

    grid = (10, 0.003, 0.001, 50, 0.001, -0.003)
    recorded = {"id": "<a> & é", "x": 10.002, "y": 49.999, "crs": "EPSG:4326", "pixel": "0.003 0.001 0.001 -0.003"}
    sources = [
        {"SAMPLE": write_csv(tmp_path / "ours.csv", [{**recorded, "map": "secret"}])},
        {
            "SAMPLE": write_csv(tmp_path / "theirs.csv", [{"id": "<a> & é", "lon": 10.0025, "lat": 49.9985}]),
            "MAP": write_raster(tmp_path / "map.tif", [[1.0]], grid, "EPSG:4326"),
        },
    ]
    for given in sources:
        path = run("exportsample", **given, FORMAT="kml", OUTPUT=MEMORY)["OUTPUT"]
        dataset = ogr.Open(path)
        feature = dataset.GetLayer(0).GetNextFeature()
        ring = json.loads(feature.GetGeometryRef().ExportToJson())["geometries"][1]["coordinates"][0]
        assert {tuple(corner[:2]) for corner in ring} == {
            (10, 50),
            (10.003, 50.001),
            (10.004, 49.998),
            (10.001, 49.997),
        }
        assert feature["Name"] == "<a> & é" and path.endswith(".kml")
        with open(path, encoding="utf-8") as file:
            assert "secret" not in file.read()


@pytest.mark.parametrize(("kind", "tag", "field"), [("kml", "description", "description"), ("gpx", "desc", "desc")])
def test_labels_written_into_an_export_come_back_to_their_units(run, tmp_path, kind, tag, field):
    sample, path = sample_file(tmp_path, pixel="30 0 0 -30"), tmp_path / f"out.{kind}"
    run("exportsample", SAMPLE=sample, FORMAT=kind, OUTPUT=path)
    path.write_text(re.sub(r"<name>(\d+)</name>", rf"\g<0><{tag}>10\1</{tag}>", path.read_text()))
    result = run("label", SAMPLE=sample, LABELS=path, LABEL_FIELD=field, OUTPUT=MEMORY)
    assert by_id(result["OUTPUT"]) == {unit: int(f"10{unit}") for unit in range(1, 13)}


def test_exports_that_the_tool_would_reject_are_refused(refused, tmp_path):
    def message(record, **more):
        given = {"SAMPLE": write_csv(tmp_path / "s.csv", [record]), "OUTPUT": tmp_path / "out.csv"}
        return refused("exportsample", **{**given, **more})

    assert "whole numbers" in message({"id": "a", "lon": 1, "lat": 2})
    assert "no CRS" in message({"id": 1, "x": 1, "y": 2})
    assert "not on Earth" in message({"id": 1, "lon": 500_000, "lat": 4_000_000})
    assert ".kml" in message({"id": 1, "lon": 1, "lat": 2}, FORMAT="kml")
    assert not (tmp_path / "out.csv").exists()
