"""Class counts against numpy, and ground areas against closed forms and QGIS's geodesic measure."""

import pickle

import numpy as np
import pytest
from support import MEMORY, UTM, patchy_map, polygon_layer, rows, write_raster

gdal = pytest.importorskip("osgeo.gdal")

from mapassay.core import InputError, Raster, take_census
from mapassay.core.raster.mean import map_mean
from osgeo import ogr

MAJOR, ECCENTRICITY = 6378137.0, 0.0818191908426215


def band_hectares(north, south, degrees_wide):
    """The area between two parallels on WGS 84: Snyder (1987), equation 3-12."""

    def q(latitude):
        s = np.sin(np.radians(latitude))
        return (1 - ECCENTRICITY**2) * (s / (1 - (ECCENTRICITY * s) ** 2) + np.arctanh(ECCENTRICITY * s) / ECCENTRICITY)

    return MAJOR**2 * np.radians(degrees_wide) * (q(north) - q(south)) / 2e4


def counts(raster, **options):
    census = take_census(raster, **options)
    return dict(zip(census.codes.tolist(), census.pixels.tolist()))


def numpy_counts(values):
    return dict(zip(*(each.tolist() for each in np.unique(values.astype(np.int64), return_counts=True))))


def areas(run, path, **options):
    return {row["stratum"]: row for row in rows(run("mapareas", MAP=path, OUTPUT=MEMORY, **options)["OUTPUT"])}


@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.uint16, np.int32, np.uint32, np.float32, np.float64])
@pytest.mark.parametrize("classes", [2, 20, 200])
def test_counts_are_numpys(tmp_path, dtype, classes):
    rng = np.random.default_rng(classes)
    values = (rng.zipf(1.8, (300, 4300)) % classes - (0 if np.dtype(dtype).kind == "u" else 3)).astype(dtype)
    values[299, 4299] = 250
    assert counts(Raster(write_raster(tmp_path / "map.tif", values, nodata=1))) == numpy_counts(values[values != 1])


@pytest.mark.parametrize(
    "dtype, nodata", [(np.uint8, 255), (np.int16, -9999), (np.int32, 70_000), (np.float32, np.nan)]
)
def test_areas_of_many_classes_inside_a_boundary(tmp_path, dtype, nodata):
    step = 1 / 12_000
    values = (np.arange(300)[:, None] // 3 + np.arange(4200) // 2100 * 100).astype(dtype)
    values[:, 1000:1500], values[7, 7] = nodata, 254
    path = write_raster(tmp_path / "map.tif", values, (0, step, 0, 60, 0, -step), "EPSG:4326", nodata)
    east_of_column_5 = ogr.CreateGeometryFromWkt(f"POLYGON(({5 * step} 50, 9 50, 9 70, {5 * step} 70, {5 * step} 50))")
    census = take_census(Raster(path).inside([bytes(east_of_column_5.ExportToWkb())], None))
    edges = 60 - step * np.arange(301, dtype=np.longdouble)
    pixel = np.broadcast_to(band_hectares(edges[:-1], edges[1:], step).astype(float)[:, None], values.shape)
    data = np.r_[5:1000, 1500:4200]
    truth = np.bincount(values[:, data].astype(int).ravel(), pixel[:, data].ravel())
    assert dict(zip(census.codes.tolist(), census.pixels.tolist())) == numpy_counts(values[:, data])
    assert census.hectares == pytest.approx(truth[census.codes], rel=1e-4)


@pytest.mark.parametrize("step", [10, 1, 0.05, 1 / 12000])
@pytest.mark.parametrize("north", [90, 62])
def test_lonlat_areas(tmp_path, step, north):
    height = min(int(140 / step), 600)
    values = np.repeat(np.arange(height) // max(height // 9, 1) + 1, 30).reshape(height, 30).astype(np.uint8)
    values[-1, -1], values[0, 0] = 100, 101
    path = write_raster(tmp_path / "map.tif", values, (-120, step, 0, north, 0, -step), "EPSG:4326")
    edges = north - step * np.arange(height + 1, dtype=np.longdouble)
    truth = np.bincount(values.ravel(), np.repeat(band_hectares(edges[:-1], edges[1:], step).astype(float), 30))
    census = take_census(Raster(path))
    assert census.hectares == pytest.approx(truth[census.codes], rel=1e-4)


def test_web_mercator_areas(tmp_path):
    values = patchy_map(1, (900, 50))
    values[3, 3] = 7
    path = write_raster(tmp_path / "map.tif", values, (0, 9000, 0, 12e6, 0, -9000), "EPSG:3857")
    edges = np.degrees(np.arctan(np.sinh((12e6 - 9000 * np.arange(901)) / MAJOR)))
    pixel = np.repeat(band_hectares(edges[:-1], edges[1:], np.degrees(9000 / MAJOR)), 50)
    census = take_census(Raster(path))
    assert census.hectares == pytest.approx(np.bincount(values.ravel(), pixel)[census.codes], rel=1e-4)
    mean = map_mean(Raster(path))
    assert mean == pytest.approx((pixel.sum(), np.average(values.ravel(), weights=pixel)), rel=1e-4)


@pytest.mark.parametrize(
    "crs, geotransform",
    [
        ("EPSG:32633", (100_000, 200, 0, 6e6, 0, -200)),
        ("EPSG:32633", (300_000, 160, 90, 6e6, 90, -160)),
        ("EPSG:4326", (10, 0.004, 0.003, 60, 0.003, -0.004)),
        ("EPSG:3413", (500_000, 300, 0, -500_000, 0, -300)),
        ("EPSG:2263", (900_000, 30, 0, 200_000, 0, -30)),
        ("EPSG:3035", (4e6, 100, 0, 3e6, 0, -100)),
    ],
)
def test_areas_agree_with_qgis_geodesic_measure(run, tmp_path, crs, geotransform):
    from qgis.core import QgsCoordinateReferenceSystem, QgsCoordinateTransformContext, QgsDistanceArea, QgsGeometry

    boxes = {1: (0, 0, 40, 50), 2: (200, 4000, 300, 4200), 3: (150, 2500, 160, 2520)}
    values = np.zeros((300, 4200), np.uint8)
    for code, (top, left, bottom, right) in boxes.items():
        values[top:bottom, left:right] = code
    found = areas(run, write_raster(tmp_path / "map.tif", values, geotransform, crs))
    measure = QgsDistanceArea()
    measure.setSourceCrs(QgsCoordinateReferenceSystem(crs), QgsCoordinateTransformContext())
    measure.setEllipsoid("EPSG:7030")
    for code, (top, left, bottom, right) in boxes.items():
        corners = [(left, top), (right, top), (right, bottom), (left, bottom), (left, top)]
        ring = ",".join("{} {}".format(*gdal.ApplyGeoTransform(geotransform, *corner)) for corner in corners)
        shape = QgsGeometry.fromWkt(f"POLYGON(({ring}))").densifyByCount(10)
        assert found[code]["area_ha"] == pytest.approx(measure.measureArea(shape) / 1e4, rel=1e-4)
    assert 0 in found


def test_world_map_with_corners_off_the_globe(tmp_path):
    y, x = np.mgrid[-89.5:90, -179.5:180]
    values = ((x / 180) ** 2 + (y / 90) ** 2 < 1).astype(np.uint8)
    step = 18_040_095.7 / 180
    path = write_raster(tmp_path / "map.tif", values, (-180 * step, step, 0, 90 * step, 0, -step), "ESRI:54009", 0)
    assert take_census(Raster(path)).hectares[0] == pytest.approx(band_hectares(90, -90, 360), rel=1e-3)


def test_boundary_is_gdals_rasterisation(tmp_path):
    rng = np.random.default_rng(2)
    values = patchy_map(2, (600, 4300))
    path = write_raster(tmp_path / "map.tif", values, options=["TILED=YES"])
    shapes = []
    for centre in ((560_000, 3_990_000), (600_000, 3_995_000)):
        angles, radii = np.linspace(0, 2 * np.pi, 400, endpoint=False), rng.uniform(8_000, 30_000, 400)
        ring = [f"{centre[0] + r * np.cos(a)} {centre[1] + r * np.sin(a)}" for a, r in zip(angles, radii)]
        star = ogr.CreateGeometryFromWkt(f"POLYGON(({','.join([*ring, ring[0]])}))")
        shapes.append(star.Difference(star.Centroid().Buffer(3001)))
    vector = gdal.GetDriverByName("GPKG").Create(str(tmp_path / "shapes.gpkg"), 0, 0, 0, gdal.GDT_Unknown)
    layer = vector.CreateLayer("shapes")
    for shape in shapes:
        feature = ogr.Feature(layer.GetLayerDefn())
        feature.SetGeometry(shape)
        layer.CreateFeature(feature)
    mask = gdal.GetDriverByName("MEM").Create("", 4300, 600)
    mask.SetGeoTransform(UTM)
    gdal.RasterizeLayer(mask, [1], layer, burn_values=[1])
    clipped = Raster(path).inside([bytes(shape.ExportToWkb()) for shape in shapes], None)
    assert counts(pickle.loads(pickle.dumps(clipped))) == numpy_counts(values[mask.ReadAsArray() == 1])


def test_boundary_in_another_crs_follows_its_own_edges(run, tmp_path):
    path = write_raster(tmp_path / "map.tif", np.ones((1500, 1500), np.uint8), (200_000, 400, 0, 6.9e6, 0, -400))
    box = polygon_layer({"box": "POLYGON((11 58, 19 58, 19 61, 11 61, 11 58))"}, "EPSG:4326")
    assert areas(run, path, BOUNDARY=box)[1]["area_ha"] == pytest.approx(band_hectares(61, 58, 8), rel=1e-4)


def test_nan_mask_band_and_mosaic(tmp_path):
    values = patchy_map(3).astype(np.float32)
    values[:50], values[70, 70] = np.nan, np.nan
    left = write_raster(tmp_path / "left.tif", values)
    assert counts(Raster(left)) == numpy_counts(values[~np.isnan(values)])
    codes = patchy_map(4)
    paths = [write_raster(tmp_path / f"{i}.tif", codes, (500_000 + 15_000 * i, *UTM[1:]), nodata=9) for i in (0, 1)]
    gdal.BuildVRT(str(tmp_path / "mosaic.vrt"), [str(path) for path in paths]).FlushCache()
    assert counts(Raster(tmp_path / "mosaic.vrt")) == numpy_counts(np.hstack([codes, codes]))
    masked = gdal.Open(str(paths[0]), gdal.GA_Update)
    masked.CreateMaskBand(gdal.GMF_PER_DATASET)
    masked.GetRasterBand(1).GetMaskBand().WriteArray(np.where(np.isnan(values), 0, 255))
    masked = None
    assert counts(Raster(paths[0])) == numpy_counts(codes[~np.isnan(values)])


def test_what_the_user_set_in_qgis_counts(run, tmp_path):
    from qgis.core import QgsCoordinateReferenceSystem, QgsPalettedRasterRenderer, QgsRasterLayer, QgsRasterRange
    from qgis.PyQt.QtGui import QColor

    values = patchy_map(5, shares=(0.4, 0.3, 0.2, 0.1))
    layer = QgsRasterLayer(str(write_raster(tmp_path / "map.tif", values, crs=None, nodata=1)), "map")
    layer.setCrs(QgsCoordinateReferenceSystem("EPSG:32633"))
    layer.dataProvider().setUseSourceNoDataValue(1, False)
    layer.dataProvider().setUserNoDataValue(1, [QgsRasterRange(2, 2)])
    classes = [
        QgsPalettedRasterRenderer.Class(code, QColor("#102030"), name) for code, name in ((1, "Forêt"), (3, "3"))
    ]
    layer.setRenderer(QgsPalettedRasterRenderer(layer.dataProvider(), 1, classes))
    found = areas(run, layer, EXCLUDE="4", AREA_METHOD="planar")
    assert {code: (row["name"], row["colour"], row["units"]) for code, row in found.items()} == {
        1: ("Forêt", "#102030", 48_000),
        3: (None, "#102030", 24_000),
    }
    assert found[1]["area_ha"] == pytest.approx(48_000 * 0.09, rel=1e-12)


def test_file_takes_its_saved_style_and_gets_no_side_file(run, tmp_path):
    from qgis.core import QgsPalettedRasterRenderer, QgsRasterLayer
    from qgis.PyQt.QtGui import QColor

    (tmp_path / "in").mkdir()
    values = patchy_map(5).astype(np.float32)
    path, layer = (
        write_raster(tmp_path / "in" / "map.tif", values),
        QgsRasterLayer(str(write_raster(tmp_path / "a.tif", values))),
    )
    assert areas(run, path)[2]["name"] is None
    assert list(path.parent.iterdir()) == [path]
    layer.setRenderer(
        QgsPalettedRasterRenderer(layer.dataProvider(), 1, [QgsPalettedRasterRenderer.Class(2, QColor("red"), "Loss")])
    )
    layer.saveNamedStyle(str(path.with_suffix(".qml")))
    assert areas(run, path)[2]["name"] == "Loss"


def test_names_come_from_the_attribute_table(run, tmp_path):
    path = write_raster(tmp_path / "map.tif", patchy_map(6))
    table = gdal.RasterAttributeTable()
    table.CreateColumn("Value", gdal.GFT_Integer, gdal.GFU_MinMax)
    table.CreateColumn("Class", gdal.GFT_String, gdal.GFU_Name)
    for row, (code, name) in enumerate({3: "Water", 1: "Forest"}.items()):
        table.SetValueAsInt(row, 0, code)
        table.SetValueAsString(row, 1, name)
    dataset = gdal.Open(str(path), gdal.GA_Update)
    dataset.GetRasterBand(1).SetDefaultRAT(table)
    dataset = None
    assert [row["name"] for row in areas(run, path).values()] == ["Forest", None, "Water"]


def test_new_guinea_census(run, public_data):
    from support import expected

    folder = public_data / "new_guinea"
    found, census = areas(run, folder / "landcover2015.tif"), expected(folder)
    assert {str(code): row["units"] for code, row in found.items()} == census["pixel_counts"]["2015"]
    assert {str(code): row["area_ha"] for code, row in found.items()} == pytest.approx(
        census["truth"]["area_ha"], rel=1e-6
    )


@pytest.mark.parametrize(
    "values, options, cause",
    [
        (np.arange(20_000, dtype=np.int32).reshape(100, -1), {}, "more than 10,000"),
        (np.linspace(0, 1, 400).reshape(20, -1), {}, "not a class map"),
        (np.ones((5, 5), np.uint8), {"nodata": 1}, "no data pixels"),
        (np.ones((5, 5), np.uint8), {"crs": None}, "has no CRS"),
    ],
)
def test_unusable_maps_are_refused(tmp_path, values, options, cause):
    with pytest.raises(InputError, match=cause):
        take_census(Raster(write_raster(tmp_path / "map.tif", values, **options)))


@pytest.mark.parametrize("options", [(), ("COMPRESS=DEFLATE", "TILED=YES")])
def test_truncated_geotiff_is_refused(refused, tmp_path, options):
    whole = write_raster(tmp_path / "whole.tif", patchy_map(7, (900, 900)), options=options)
    gdal.Translate(str(tmp_path / "map.tif"), str(whole), creationOptions=list(options))
    data = (tmp_path / "map.tif").read_bytes()
    (tmp_path / "map.tif").write_bytes(data[: len(data) // 2])
    assert "cut short" in refused("mapareas", MAP=tmp_path / "map.tif", OUTPUT=tmp_path / "areas.csv")
    assert not (tmp_path / "areas.csv").exists()
