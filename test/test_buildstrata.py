"""Strata rasters, against scipy's distance transform, GDAL's warper and counts by hand."""

import numpy as np
import pytest
from scipy.ndimage import distance_transform_edt
from support import MEMORY, UTM, patchy_map, polygon_layer, read_raster, rows, write_raster

gdal = pytest.importorskip("osgeo.gdal")

from mapassay.core import Raster
from mapassay.core.progress import SILENT
from mapassay.core.raster.align import Aligned


@pytest.fixture
def build(run, tmp_path):
    def build(**parameters):
        result = run("buildstrata", OUTPUT=tmp_path / "strata.tif", STRATA=MEMORY, **parameters)
        return read_raster(result["OUTPUT"]), {row["stratum"]: row for row in rows(result["STRATA"])}, result["log"]

    return build


def box(left, top, right, bottom):
    """A rectangle given in pixels of the UTM grid."""
    (x0, x1), (y0, y1) = UTM[0] + 30 * np.array([left, right]), UTM[3] - 30 * np.array([top, bottom])
    return f"MULTIPOLYGON((({x0} {y0}, {x1} {y0}, {x1} {y1}, {x0} {y1}, {x0} {y0})))"


@pytest.mark.parametrize("buffer", [None, 0, 1, 70])
def test_zones_have_no_seams(build, tmp_path, buffer):
    classes = patchy_map(3, (300, 4300), (0.05, 0.5, 0.44, 0.01)).astype(np.int32) - 1
    classes[250:262, 4090:4093] = classes[255, 100] = 3  # at the corner of four windows, and on a border of two
    classes[40:50, 4080:4096] = 0
    path = write_raster(tmp_path / "map.tif", classes, nodata=0, options=["TILED=YES"])
    zones, table, _ = build(MAP=path, TARGET="3", BUFFER=buffer)
    target, other = classes == 3, (classes != 3) & (classes != 0)
    outside = np.where(distance_transform_edt(~target) <= (3 if buffer is None else buffer), 3, 4)
    wanted = np.select([target, other], [np.where(distance_transform_edt(~other) < 1.5, 2, 1), outside], 255)
    assert (zones == wanted).all()
    assert {code: row["units"] for code, row in table.items()} == {
        code: (wanted == code).sum() for code in np.unique(wanted)[:-1]
    }
    assert (table[2]["zone"], table[2]["class"], table[4]["class"]) == ("edge", 3, None)


def test_classes_keep_their_codes(build, tmp_path):
    classes = np.array([[-5, 0, 255, 7, np.nan]], np.float32)
    strata, table, _ = build(MAP=write_raster(tmp_path / "map.tif", classes), EXCLUDE="7")
    assert strata.tolist() == [[-5, 0, 255, 32767, 32767]] and list(table) == [-5, 0, 255]


def test_breaks_are_compared_at_the_rasters_precision(build, tmp_path):
    values = np.array([[0.1, 0.2, 0.69, 0.7, 0.9, np.nan]], np.float32)
    strata, table, _ = build(MAP=write_raster(tmp_path / "map.tif", values), BREAKS="0.2, 0.7")
    assert strata.tolist() == [[1, 2, 2, 3, 3, 255]]
    assert [row["name"] for row in table.values()] == ["under 0.2", "0.2 to under 0.7", "0.7 or more"]


def test_change_between_two_grids(build, run, tmp_path):
    before = write_raster(tmp_path / "a.tif", np.array([[1, 1, 2, 2, 2, 2]] * 2, np.uint8))
    after = write_raster(tmp_path / "b.tif", np.array([[1, 1]], np.uint8), (UTM[0], 60, 0, UTM[3], 0, -60))
    strata, table, log = build(MAP=before, MAP_B=after)
    assert strata[0].tolist() == [101, 101, 201, 201, 255, 255]
    assert (table[201]["class_a"], table[201]["class_b"], table[201]["name"]) == (2, 1, "From 2 to 1")
    assert "nearest neighbour" in log and "no data at the second date" in log
    zones, table, _ = build(MAP=before, MAP_B=after, TARGET="2>1", BUFFER=1, CLASS_MAP=tmp_path / "change.tif")
    assert zones[0].tolist() == [4, 3, 2, 1, 255, 255] and table[1]["class"] == 201
    assert (read_raster(tmp_path / "change.tif") == strata).all()
    sample = run("drawsample", MAP=tmp_path / "change.tif", SIZE=8, OUTPUT=MEMORY)["OUTPUT"]
    assert {row["map_name"] for row in rows(sample)} == {"Stable 1", "From 2 to 1"}


@pytest.mark.parametrize(
    ("geotransform", "crs"),
    [
        ((UTM[0] + 600, 30, 0, UTM[3] + 90, 0, -30), "EPSG:32633"),
        ((UTM[0] - 111, 7.3, 0, UTM[3] - 50, 0, -6.1), "EPSG:32633"),
        ((UTM[0], 41, 9, UTM[3], 9, -41), "EPSG:32633"),
        ((14.99, 0.0004, 0, 36.15, 0, -0.0003), "EPSG:4326"),
    ],
)
def test_alignment_is_that_of_gdals_exact_warper(tmp_path, monkeypatch, geotransform, crs):
    monkeypatch.setattr("mapassay.core.raster.align._MAX_READ", 5000)
    values = np.random.default_rng(1).integers(0, 9, (300, 400)).astype(np.uint8)
    source = write_raster(tmp_path / "source.tif", values, geotransform, crs, nodata=0)
    target = write_raster(tmp_path / "target.tif", np.zeros((280, 330), np.uint8), nodata=0)
    grid = Raster(target).grid
    warped = gdal.GetDriverByName("MEM").CreateCopy("", gdal.Open(str(target)))
    gdal.Warp(warped, str(source), errorThreshold=0)
    found, valid = Aligned(Raster(source), grid, "the map", SILENT).read(grid.whole)
    assert valid.any() and (found * valid != warped.ReadAsArray()).mean() < 0.002


def test_polygons_with_names(build):
    shapes = {"Water": box(0, 0, 10, 4), "Forest": box(10, 0, 30, 4), "Hut": box(31, 0, 31.1, 0.1)}
    options = {"POLYGONS": polygon_layer(shapes), "CLASS_FIELD": "name", "PIXEL_SIZE": 10, "AREA_METHOD": "planar"}
    _, table, log = build(**options)
    assert {row["name"]: row["area_ha"] for row in table.values()} == pytest.approx({"Forest": 7.2, "Water": 3.6})
    assert "Hut got no pixel" in log
    _, table, _ = build(TARGET="water", BOUNDARY=polygon_layer({"half": box(0, 0, 20, 2)}), **options)
    assert [row["units"] for row in table.values()] == [29 * 6, 6, 3 * 6, 27 * 6]


def test_regions_keep_the_whole_map_and_tell_allocate_their_classes(build, run, tmp_path):
    classes = patchy_map(1)
    regions = polygon_layer({"West": box(0, 0, 200, 300), "East": box(200, 0, 350, 300)})
    options = {"MAP": write_raster(tmp_path / "map.tif", classes), "REGIONS": regions}
    strata, table, _ = build(**options)
    assert (strata == 100 * np.repeat([2, 1, 3], [200, 150, 50]) + classes).all()
    assert [(table[code]["class"], table[code]["region"]) for code in (103, 201, 302)] == [
        (3, "East"),
        (1, "West"),
        (2, None),
    ]
    for target in (None, "3"):
        margins = []
        for inputs in (options, {"MAP": options["MAP"]}):
            run("buildstrata", TARGET=target, STRATA=tmp_path / "strata.csv", **inputs)
            plan = run("allocate", STRATA=tmp_path / "strata.csv", METHOD="optimal", TARGET="3", SIZE=5000)
            margins.append(plan["MARGIN"])
        assert margins[0] == pytest.approx(margins[1], rel=0.01)


def test_cancel_leaves_nothing(refused, tmp_path):
    from qgis.core import QgsProcessingFeedback

    path, feedback = write_raster(tmp_path / "map.tif", np.tile(patchy_map(1), (12, 1))), QgsProcessingFeedback()
    feedback.progressChanged.connect(lambda percent: percent > 30 and feedback.cancel())
    assert "Cancelled" in refused("buildstrata", feedback=feedback, MAP=path, TARGET="3", OUTPUT=tmp_path / "out.tif")
    assert list(tmp_path.iterdir()) == [path]


def test_bad_input(refused, tmp_path):
    path = write_raster(tmp_path / "map.tif", patchy_map(1))
    far = write_raster(tmp_path / "far.tif", patchy_map(2), (0, 30, 0, 0, 0, -30))
    smooth = write_raster(tmp_path / "smooth.tif", np.linspace(0, 1, 100).reshape(10, 10))
    polygons = polygon_layer({"a": box(-900, 0, -800, 9)})
    for parameters, message in [
        ({"MAP": path, "TARGET": "7"}, "one of: 1, 2, 3"),
        ({"MAP": path, "MAP_B": far}, "do not overlap"),
        ({"MAP": path, "REGIONS": polygons}, "do not overlap"),
        ({"MAP": path, "MAP_B": path, "TARGET": "1>3"}, "not on the map"),
        ({"MAP": path, "MAP_B": path, "TARGET": "1"}, "1>3"),
        ({"MAP": smooth}, "BREAKS"),
        ({"MAP": smooth, "BREAKS": "0,5, 0,8"}, "rising order"),
        ({"POLYGONS": polygons, "CLASS_FIELD": "name"}, "PIXEL_SIZE"),
        ({"POLYGONS": polygons, "CLASS_FIELD": "name", "PIXEL_SIZE": 0.0003}, "in metres"),
        ({"POLYGONS": polygons, "PIXEL_SIZE": 30}, "CLASS_FIELD"),
        ({}, "exactly one of MAP, POLYGONS"),
    ]:
        assert message in refused("buildstrata", OUTPUT=tmp_path / "out.tif", **parameters)
    assert not list(tmp_path.glob("*out*")) and not list(tmp_path.glob(".mapassay*"))
