"""`label` from a raster, polygons, field points and plain tables."""

import numpy as np
import pytest
from support import MEMORY, polygon_layer, rows, write_csv, write_raster


def unit(number, col, **more):
    return {"id": number, "x": 500_015 + 30 * col, "y": 3_999_985, "crs": "EPSG:32633", "map": 1, **more}


@pytest.fixture
def sample(tmp_path):
    return write_csv(tmp_path / "sample.csv", [unit(i + 1, 10 * i) for i in range(4)])


def strip(path, values, dtype, nodata=None):
    """A raster with these values under the four units."""
    return write_raster(path, np.repeat(np.array([values], dtype), 10, axis=1), nodata=nodata)


def references(result):
    return [row["reference"] for row in rows(result["OUTPUT"])]


def test_raster_gives_classes_and_leaves_nodata_empty(run, sample, tmp_path):
    raster = strip(tmp_path / "r.tif", [0, -3, 9, 2], "int16", nodata=9)
    result = run("label", SAMPLE=sample, REFERENCE_RASTER=raster, OUTPUT=tmp_path / "out.gpkg")
    assert references(result) == [0, -3, None, 2]
    assert (result["LABELLED"], result["UNLABELLED"]) == (3, 1)


def test_raster_gives_values_and_shares(run, refused, sample, tmp_path):
    raster = strip(tmp_path / "r.tif", [0.25, 0, np.nan, 12.5], "float32")
    given = {"SAMPLE": sample, "REFERENCE_RASTER": raster, "OUTPUT": MEMORY}
    assert references(run("label", **given, LABEL_KIND="values")) == [0.25, 0, None, 12.5]
    assert "LABEL_KIND" in refused("label", **given)
    assert "12.5" in refused("label", **given, LABEL_KIND="shares")
    given["REFERENCE_RASTER"] = strip(tmp_path / "c.tif", [1, 2, 2, 1], "uint8")
    legend = write_csv(tmp_path / "legend.csv", [{"label": 1, "class": 0}, {"label": 2, "class": 1}])
    assert references(run("label", **given, LABEL_KIND="shares", LEGEND=legend)) == [0, 1, 1, 0]


def test_table_reports_unmatched_duplicated_and_conflicting_ids(run, sample, tmp_path):
    pairs = [("1.0", "Forest"), (1, "forest "), (2, "Forest"), (2, "Water"), (3, "Forrest"), (77, "Water")]
    labels = write_csv(tmp_path / "labels.csv", [{"ID": id_, "cover": label} for id_, label in pairs])
    legend = write_csv(tmp_path / "legend.csv", [{"label": "Forest", "class": 1}, {"label": "Water", "class": 2}])
    result = run("label", SAMPLE=sample, LABELS=labels, LEGEND=legend, OUTPUT=MEMORY)
    assert references(result) == ["1", None, "Forrest", None]
    for message in ("not in the sample (1): 77", "'labels.csv' (2): 1, 2", "agreement' (1): 2", "slip of 'Forest'"):
        assert message in result["log"]


def test_existing_labels_are_kept_unless_replaced(run, tmp_path):
    sample = write_csv(tmp_path / "s.csv", [unit(i + 1, i, reference=old) for i, old in enumerate([5, "", 6])])
    labels = write_csv(tmp_path / "labels.csv", [{"id": 1, "label": 1}, {"id": 2, "label": 2}])
    kept = run("label", SAMPLE=sample, LABELS=labels, OUTPUT=MEMORY)
    assert references(kept) == [5, 2, 6] and "was kept" in kept["log"]
    assert references(run("label", SAMPLE=sample, LABELS=labels, REPLACE=True, OUTPUT=MEMORY)) == [1, 2, 6]


def test_the_names_of_the_maps_classes_become_their_codes(run, tmp_path):
    sample = write_csv(tmp_path / "s.csv", [unit(1, 0, map_name="Forêt <old>"), unit(2, 9, map=2, map_name="=Water")])
    labels = write_csv(tmp_path / "labels.csv", [{"id": 1, "label": "=water"}, {"id": 2, "label": "Forêt <old>"}])
    assert references(run("label", SAMPLE=sample, LABELS=labels, OUTPUT=MEMORY)) == [2, 1]


def test_values_with_decimal_commas(run, refused, sample, tmp_path):
    labels = tmp_path / "labels.csv"
    labels.write_text("plot;agb\n1;12,5\n2;0\n3;NA\n")
    given = {"SAMPLE": sample, "LABELS": labels, "ID_FIELD": "plot", "LABEL_KIND": "values", "OUTPUT": MEMORY}
    assert references(run("label", **given)) == [12.5, 0, None, None]
    labels.write_text("plot;agb\n1;12,5\n2;cloud\n")
    assert "'cloud' in row 3" in refused("label", **given)


def test_polygons(run, processing, sample):
    def box(left, right):
        return f"POLYGON(({left} 3999000, {right} 3999000, {right} 4001000, {left} 4001000, {left} 3999000))"

    layer = polygon_layer({"forest": box(500_000, 500_400), "water": box(500_400, 500_700)})
    assert references(run("label", SAMPLE=sample, REFERENCE_LAYER=layer, OUTPUT=MEMORY)) == [
        *("forest", "forest", "water", None)
    ]


def test_field_points_within_a_distance_on_the_ground(run, tmp_path):
    # At 60° N, 0.0001° of longitude is 5.58 m.
    sample = write_csv(tmp_path / "s.csv", [{"id": i, "lon": i, "lat": 60} for i in (1, 2, 3, 4)])
    seen = [(1.0005, "a"), (2.0006, "a"), (3.0001, "b"), (3.0004, "a"), (4.0001, "a"), (3.9999, "b")]
    points = [{"longitude": lon, "latitude": 60, "label": label, "photo": f"{lon}.jpg"} for lon, label in seen]
    points = write_csv(tmp_path / "p.csv", [*points, {"longitude": "", "latitude": "", "label": "a", "photo": ""}])
    result = run("label", SAMPLE=sample, REFERENCE_LAYER=points, OUTPUT=MEMORY)
    assert references(result) == ["a", None, "b", None]
    first = rows(result["OUTPUT"])[0]
    assert (first["distance_m"], first["photo"]) == (pytest.approx(27.9, abs=0.01), "1.0005.jpg")
    assert "took the nearest (1): 3" in result["log"] and "agreement' (1): 4" in result["log"]


def test_geotagged_photos(run, processing, tmp_path):
    from osgeo import gdal

    for name, seconds in (("forest", 0), ("water", 36), ("untagged", None)):
        picture = gdal.GetDriverByName("MEM").Create("", 8, 8)
        place = {
            "Latitude": "(60) (0) (0)",
            "LatitudeRef": "N",
            "Longitude": f"(10) (0) ({seconds})",
            "LongitudeRef": "E",
        }
        picture.SetMetadata({f"EXIF_GPS{key}": value for key, value in place.items() if seconds is not None})
        gdal.GetDriverByName("JPEG").CreateCopy(str(tmp_path / f"{name}.jpg"), picture)
    photos = processing.run("native:importphotos", {"FOLDER": str(tmp_path), "OUTPUT": MEMORY})["OUTPUT"]
    sample = write_csv(tmp_path / "s.csv", [{"id": i, "lon": 10.0001 + i / 100, "lat": 60} for i in range(3)])
    result = run("label", SAMPLE=sample, REFERENCE_LAYER=photos, LABEL_FIELD="filename", OUTPUT=MEMORY)
    assert references(result) == ["forest", "water", None]


def test_bad_input_names_the_cause(refused, sample, tmp_path):
    def message(records, **more):
        labels = write_csv(tmp_path / "labels.csv", records)
        return refused("label", **{"SAMPLE": sample, "LABELS": labels, "OUTPUT": MEMORY, **more})

    assert "exactly one" in refused("label", SAMPLE=sample, OUTPUT=MEMORY)
    assert "No id of" in message([{"id": "p1", "label": 1}])
    assert "could be in a, b" in message([{"id": 1, "a": 1, "b": 2}])
    assert "no column 'plot'" in message([{"id": 1, "label": 1}], ID_FIELD="plot")
    twice = write_csv(tmp_path / "twice.csv", [unit(1, 0), unit(1, 5)])
    assert "more than once" in message([{"id": 1, "label": 1}], SAMPLE=twice)
