"""How `assess` works out a design, and what it refuses."""

import numpy as np
import pytest
from support import MEMORY, REFERENCE, UTM, patchy_map, polygon_layer, read_csv, rows, write_csv, write_raster

pytest.importorskip("osgeo")


@pytest.fixture(scope="module")
def landscape(tmp_path_factory):
    """The map's file, the map, and the truth: the map shifted by two pixels."""
    values = patchy_map(1)
    return write_raster(tmp_path_factory.mktemp("map") / "map.tif", values), values, np.roll(values, 2, axis=1)


@pytest.fixture
def labelled(run, landscape, tmp_path):
    """Draws a sample through a CSV file and gives its rows, labelled from the truth."""

    def labelled(**options):
        path = tmp_path / "drawn.csv"
        run(
            "drawsample",
            **{"MAP": landscape[0], "SIZE": 300, "SEED": 1, "AREA_METHOD": "planar", **options},
            OUTPUT=path,
        )
        return [{**row, "reference": landscape[2][pixel_of(row)]} for row in read_csv(path)]

    return labelled


@pytest.fixture
def assessed(run, tmp_path):
    def assessed(records, **options):
        report = tmp_path / "report.html"
        sample = write_csv(tmp_path / "sample.csv", records)
        result = run("assess", SAMPLE=sample, CLASSES=MEMORY, REPORT=report, **options)
        text = " ".join(report.read_text(encoding="utf-8").split())
        return {(row["region"], row["class"]): row for row in rows(result["CLASSES"])}, text

    return assessed


@pytest.fixture
def refusal(refused, tmp_path):
    return lambda records, **options: refused("assess", SAMPLE=write_csv(tmp_path / "bad.csv", records), **options)


def pixel_of(row):
    return int((UTM[3] - float(row["y"])) // 30), int((float(row["x"]) - UTM[0]) // 30)


def only(records, *columns):
    return [{name: row[name] for name in columns} for row in records]


def by_hand(records, values, wanted, counted=lambda row: True):
    """The stratified estimator of an area: Olofsson et al. (2014), equation 9."""
    return sum(
        0.09
        * np.count_nonzero(values == code)
        * np.mean([row["reference"] in wanted and counted(row) for row in records if row["stratum"] == str(code)])
        for code in np.unique(values)
    )


@pytest.mark.parametrize("design", ["stratified", "simple", "systematic"])
def test_own_sample_needs_nothing_else(labelled, assessed, landscape, design):
    records = labelled(DESIGN=design)
    classes, report = assessed(records)
    for code in (1, 2, 3):
        assert classes[None, code]["area"] == pytest.approx(by_hand(records, landscape[1], [code]))
        assert classes[None, code]["mapped_ha"] == pytest.approx(0.09 * np.count_nonzero(landscape[1] == code))
    assert "seed 1." in report and design in report and "does not say how" not in report


def test_own_cluster_sample(labelled, assessed):
    records = labelled(DESIGN="cluster", CLUSTER_SIZE=7, PER_CLUSTER=5)
    classes, report = assessed(records)
    share = np.average([row["reference"] == 2 for row in records], weights=[float(row["weight"]) for row in records])
    assert classes[None, 2]["area"] == pytest.approx(share * 120_000 * 0.09)
    assert "two-stage cluster sample" in report and "design effect" in report


def test_foreign_sample_takes_the_maps_classes_as_strata(labelled, assessed, landscape):
    from mapassay.core.raster.crs import transform

    records = labelled()
    own, _ = assessed(records)
    lonlat = transform(np.array([[float(row["x"]), float(row["y"])] for row in records]), "EPSG:32633", "EPSG:4326")
    foreign = [{"Lon": x, "Lat": y, "Reference": row["reference"]} for (x, y), row in zip(lonlat, records)]
    classes, report = assessed(foreign, MAP=landscape[0], AREA_METHOD="planar")
    assert classes[None, 3] == pytest.approx(own[None, 3])
    assert report.index("classes were taken as its strata") < report.index("covers")


def test_another_map_keeps_the_design(labelled, assessed, landscape, tmp_path):
    records, perfect = labelled(), write_raster(tmp_path / "perfect.tif", landscape[2])
    own, _ = assessed(records)
    foreign = only(records, "x", "y", "reference")
    for sample, options in ((records, {}), (foreign, {"STRATA_MAP": landscape[0]})):
        classes, _ = assessed(sample, MAP=perfect, AREA_METHOD="planar", **options)
        assert classes[None, 3]["area_se"] == pytest.approx(own[None, 3]["area_se"])
        assert classes[None, 3]["ua"] == 1 > classes[None, 3]["ua_lo"] > 0.85
        assert classes[None, 3]["mapped_ha"] == pytest.approx(0.09 * np.count_nonzero(landscape[2] == 3))


def test_legend_merges_classes_and_keeps_the_strata(labelled, assessed, landscape, tmp_path):
    records, name = labelled(), "<b>Open $x$ & 'wet'</b>"
    legend = write_csv(tmp_path / "legend.csv", [{"label": 2, "class": name}, {"label": 3, "class": name}])
    classes, report = assessed(records, LEGEND=legend)
    assert classes[None, name]["area"] == pytest.approx(by_hand(records, landscape[1], [2, 3]))
    assert "<b>Open" not in report and "&lt;b&gt;Open $x$" in report and "in 3 strata" in report


def test_regions_from_polygons(labelled, assessed, landscape):
    records = labelled()
    halves = {
        name: f"POLYGON(({x} 3990000, {x + 6000} 3990000, {x + 6000} 4000000, {x} 4000000, {x} 3990000))"
        for name, x in (("west", 500_000), ("east", 506_000))
    }
    classes, report = assessed(records, REGIONS=polygon_layer(halves))
    west = by_hand(records, landscape[1], [2], lambda row: float(row["x"]) < 506_000)
    assert classes["west", 2]["area"] == pytest.approx(west) and "<h3>east</h3>" in report
    assert classes["east", 2]["area"] == pytest.approx(classes[None, 2]["area"] - west)


def test_units_not_yet_reached_are_left_out(labelled, assessed, landscape):
    records = labelled()
    classes, report = assessed(
        [{**row, "reference": row["reference"] if i < 100 else ""} for i, row in enumerate(records)]
    )
    assert classes[None, 2]["area"] == pytest.approx(by_hand(records[:100], landscape[1], [2]))
    assert "200 units at the end of the random order" in report and "Worst-case" not in report


def test_many_gaps_need_partial_and_get_bounds(labelled, assessed, refusal, landscape):
    records = labelled()
    cloudy = [{**row, "reference": "" if i % 2 and i < 280 else row["reference"]} for i, row in enumerate(records)]
    assert "PARTIAL" in refusal(cloudy)
    _, report = assessed(cloudy, PARTIAL=True)
    assert f"<td>{by_hand(cloudy, landscape[1], [1]):,.0f} ha</td>" in report
    assert f"<td>{by_hand(cloudy, landscape[1], [1, '']):,.0f} ha</td>" in report


def test_removed_and_repeated_rows(labelled, assessed, refusal):
    records = labelled()
    assert "Only 299 of the 300" in refusal(records[1:])
    assert "1 unit was deleted" in assessed(records[1:], PARTIAL=True)[1]
    assert "more than once" in refusal([records[1], *records[1:]])
    assert "gone from" in refusal([row for row in records if row["stratum"] != "3"], PARTIAL=True)
    assert "Stratum 3 has area but no labelled" in refusal(
        [{**row, "reference": "" if row["stratum"] == "3" else 1} for row in records]
    )


@pytest.mark.parametrize("own", [True, False])
@pytest.mark.parametrize("cut", ["selection", "filter"])
def test_cut_sample_is_refused(run, refused, labelled, landscape, tmp_path, own, cut):
    from qgis.core import QgsProcessingFeatureSourceDefinition, QgsProject, QgsVectorLayer

    records = labelled() if own else only(labelled(), "id", "x", "y", "reference")
    layer = QgsVectorLayer(str(write_csv(tmp_path / "sample.csv", records)), "sample")
    QgsProject.instance().addMapLayer(layer)
    if cut == "filter":
        layer.setSubsetString("id <> '5'")
    else:
        layer.selectByExpression("id <> '5'")
    sample = QgsProcessingFeatureSourceDefinition(layer.id(), cut == "selection")
    assert "PARTIAL" in refused("assess", SAMPLE=sample, MAP=landscape[0])
    classes = rows(run("assess", SAMPLE=sample, MAP=landscape[0], PARTIAL=True, CLASSES=MEMORY)["CLASSES"])
    assert sum(row["n"] for row in classes) == 299
    QgsProject.instance().removeMapLayer(layer)


def test_sample_of_part_of_the_map_needs_a_boundary(labelled, assessed, refusal, landscape):
    corner = polygon_layer({"a": "POLYGON((500000 4000000, 512000 4000000, 500000 3991000, 500000 4000000))"})
    records = labelled(BOUNDARY=corner)
    foreign = only(records, "x", "y", "reference")
    assert "BOUNDARY" in refusal(foreign, MAP=landscape[0])
    classes, _ = assessed(foreign, MAP=landscape[0], BOUNDARY=corner, AREA_METHOD="planar")
    assert classes[None, 1]["area"] == pytest.approx(assessed(records)[0][None, 1]["area"])


def test_refusals_name_the_cause(labelled, refusal, refused, landscape, tmp_path):
    records, path = labelled(), landscape[0]
    bare, points = only(records, "map", "reference"), only(records, "x", "y", "reference")
    assert "Nothing says how" in refusal(bare)
    assert "REFERENCE_FIELD" in refusal(only(records, "map"))
    assert "no column 'truth'" in refusal(records, REFERENCE_FIELD="truth")
    assert "no CRS" in refusal([{**row, "x": 15.1, "y": 36.1} for row in points], MAP=path)
    assert "1 of 300 points lie outside" in refusal([{**points[0], "x": 0}, *points[1:]], MAP=path)
    assert "have no sizes" in refusal([{**row, "stratum": i % 2} for i, row in enumerate(points)], MAP=path)
    assert "STRATA_MAP" in refusal([{**row, "map": 1} for row in points], MAP=path)
    assert "DESIGN=auto" in refusal(records, DESIGN="simple")
    assert "LEGEND" in refusal([{**row, "reference": "Forest"} for row in records])
    legend = write_csv(tmp_path / "legend.csv", [{"label": "Forest", "class": 1}])
    assert "no row for the reference label Bog" in refusal(
        [{**records[0], "reference": "Bog"}, *records[1:]], LEGEND=legend
    )
    other = write_csv(tmp_path / "strata.csv", [{"stratum": code, "area_ha": 3600} for code in (1, 2, 3)])
    assert "carries its own sizes" in refusal(records, STRATA=other)
    assert "weights give stratum" in refusal([{**row, "weight": 1} for row in bare], STRATA=other)
    (tmp_path / "empty.csv").write_text("map,reference\n")
    assert "no units" in refused("assess", SAMPLE=tmp_path / "empty.csv")


def test_equal_weights_only_when_design_says_so(labelled, assessed):
    records = only(labelled(DESIGN="simple"), "map", "reference")
    classes, report = assessed([{**row, "weight": i + 1} for i, row in enumerate(records)], DESIGN="simple")
    assert "weight column was not used" in report
    assert classes[None, 1]["share"] == pytest.approx(np.mean([row["reference"] == 1 for row in records]))
    assert classes[None, 1]["area"] is None


def test_simple_sample_that_missed_a_rare_class(labelled, assessed, landscape, tmp_path):
    values = landscape[1].copy()
    values[0, :3] = 9
    records = labelled(MAP=write_raster(tmp_path / "rare.tif", values), DESIGN="simple")
    classes, report = assessed(records, MAP=tmp_path / "rare.tif", AREA_METHOD="planar")
    assert sum(row["area"] for row in classes.values()) == pytest.approx(120_000 * 0.09)
    assert classes[None, 9]["area"] == 0 and classes[None, 9]["area_hi"] > classes[None, 9]["mapped_ha"] > 0
    assert "merged with the largest class" in report


def test_published_matrix_as_rows_with_counts(assessed):
    matrix = [[66, 0, 5, 4], [0, 55, 8, 12], [1, 0, 153, 11], [2, 1, 9, 313]]  # Olofsson et al. (2014), table 8
    names = ["deforestation", "forest_gain", "stable_forest", "stable_non_forest"]
    records = [{"map": a, "reference": b, "n": matrix[i][j]} for i, a in enumerate(names) for j, b in enumerate(names)]
    classes, _ = assessed(records, COUNT_FIELD="n", STRATA=REFERENCE / "olofsson2014" / "strata.csv")
    assert classes[None, "deforestation"]["area"] == pytest.approx(21_158, abs=0.5)
    assert classes[None, "deforestation"]["area_se"] == pytest.approx(3_141.55, abs=0.01)


def test_typing_slip_is_named(assessed):
    records = read_csv(REFERENCE / "olofsson2014" / "sample.csv")
    records[3]["reference"] = "deforestaton"
    _, report = assessed(records, STRATA=REFERENCE / "olofsson2014" / "strata.csv")
    assert "(row 5) looks like a typing slip" in report
