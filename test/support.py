"""What tests share: reference cases, small rasters and tables, and reading outputs back."""

import csv
import json
import pathlib

import numpy as np
import pytest

DATA = pathlib.Path(__file__).parent / "data"
REFERENCE = DATA / "reference"
MEMORY = "TEMPORARY_OUTPUT"
UTM = (500_000, 30, 0, 4_000_000, 0, -30)


def expected(folder):
    return json.loads((folder / "expected.json").read_text(encoding="utf-8"))


def exactly(value):
    """The tolerance of the reference cases. None stands for an undefined figure."""
    return pytest.approx(np.nan if value is None else value, rel=1e-9, abs=1e-12, nan_ok=True)


def read_csv(path):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def write_csv(path, records):
    with open(path, "w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(records[0]))
        writer.writeheader()
        writer.writerows(records)
    return path


def write_raster(path, values, geotransform=UTM, crs="EPSG:32633", nodata=None, options=()):
    """A GeoTIFF from an array of (rows, columns) or (bands, rows, columns)."""
    gdal, gdal_array, osr = (pytest.importorskip(f"osgeo.{name}") for name in ("gdal", "gdal_array", "osr"))
    bands = np.asarray(values).reshape(-1, *np.shape(values)[-2:])
    data_type = gdal_array.NumericTypeCodeToGDALTypeCode(bands.dtype.type)
    size = bands.shape[::-1]
    dataset = gdal.GetDriverByName("GTiff").Create(str(path), *size, data_type, list(options))
    dataset.SetGeoTransform(geotransform)
    if crs:
        reference = osr.SpatialReference()
        reference.SetFromUserInput(crs)
        dataset.SetSpatialRef(reference)
    for number, band in enumerate(bands, 1):
        if nodata is not None:
            dataset.GetRasterBand(number).SetNoDataValue(nodata)
        dataset.GetRasterBand(number).WriteArray(band)
    dataset.FlushCache()
    return path


def read_raster(path):
    from osgeo import gdal

    dataset = gdal.Open(str(path))
    return dataset.ReadAsArray()


def polygon_layer(shapes, crs="EPSG:32633"):
    """A memory layer from {name: WKT}, with the names in a field `name`."""
    from qgis.core import QgsFeature, QgsGeometry, QgsVectorLayer

    layer = QgsVectorLayer(f"MultiPolygon?crs={crs}&field=name:string", "polygons", "memory")
    for name, wkt in shapes.items():
        feature = QgsFeature(layer.fields())
        feature.setGeometry(QgsGeometry.fromWkt(wkt))
        feature.setAttributes([name])
        assert layer.dataProvider().addFeatures([feature])[0]
    return layer


def rows(layer):
    """An output layer or file as a list of dicts, with None for NULL."""
    from qgis.core import NULL, QgsVectorLayer

    if not isinstance(layer, QgsVectorLayer):
        layer = QgsVectorLayer(str(layer), "output")
    assert layer.isValid()
    names = layer.fields().names()
    return [
        {name: None if value == NULL else value for name, value in zip(names, feature.attributes())}
        for feature in layer.getFeatures()
    ]


def patchy_map(seed, shape=(300, 400), shares=(0.6, 0.3, 0.1), smoothness=6):
    """Classes 1, 2, ... in patches, with these shares of the pixels."""
    from scipy.ndimage import gaussian_filter

    field = gaussian_filter(np.random.default_rng(seed).standard_normal(shape), smoothness)
    return (1 + np.digitize(field, np.quantile(field, np.cumsum(shares)[:-1]))).astype(np.uint8)
