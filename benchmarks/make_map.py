"""Synthetic land-cover maps with the texture and layout of real products, made once and cached."""

import numpy as np
from osgeo import gdal, gdal_array, osr
from scipy import ndimage
from timing import CACHE

PATCH, NODATA = 2048, 0
RARE_CLASS, RARE_SHARE = 255, 1e-5
MAPS = {
    "tiles": {"size": 36_000},  # like one ESA WorldCover tile
    "strips": {"size": 20_000, "crs": 32633, "dtype": "Int16", "compress": "LZW", "strips": True},
    "large_strips": {"size": 36_000, "crs": 32633, "dtype": "Int16", "compress": "LZW", "strips": True},
}


def cached_map(name, **settings):
    """The path of a map in MAPS, or of one with these settings of `write_map`."""
    path = CACHE / f"{name}.tif"
    if not path.exists():
        write_map(path.with_suffix(".part"), **(settings or MAPS[name]))
        path.with_suffix(".part").rename(path)
    return path


def landscape(rng, classes):
    """A seamless patch of class codes: patches of all sizes, unequal shares, a rare class and some nodata."""

    def field():
        spectrum = np.fft.rfft2(rng.standard_normal((PATCH, PATCH)))
        return np.fft.irfft2(sum(s**1.4 * ndimage.fourier_gaussian(spectrum, s, n=PATCH) for s in (1.5, 6, 25, 100)))

    shares = 1 / np.arange(1, classes + 1) ** 1.5
    cuts = np.cumsum(rng.permutation(shares / shares.sum()))[:-1]
    cover, sea = field(), field()
    codes = 1 + np.digitize(cover, np.quantile(cover, cuts))
    codes[rng.random(codes.shape) < RARE_SHARE] = RARE_CLASS
    codes[sea < np.quantile(sea, 0.1)] = NODATA
    return codes


def write_map(path, size, classes=10, crs=4326, dtype="Byte", compress="DEFLATE", strips=False, seed=1):
    """Pixels are about 10 m wide, near 50° N. The same arguments give the same pixels."""
    gdal.UseExceptions()
    rng = np.random.default_rng(seed)
    data_type = gdal.GetDataTypeByName(dtype)
    patch = landscape(rng, classes).astype(gdal_array.GDALTypeCodeToNumericTypeCode(data_type))
    options = [f"COMPRESS={compress}", "BIGTIFF=IF_SAFER", "NUM_THREADS=ALL_CPUS"]
    options += [] if strips else ["TILED=YES", "BLOCKXSIZE=1024", "BLOCKYSIZE=1024"]
    raster = gdal.GetDriverByName("GTiff").Create(str(path), size, size, 1, data_type, options)
    target, lonlat = osr.SpatialReference(), osr.SpatialReference()
    for reference, code in ((target, crs), (lonlat, 4326)):
        reference.ImportFromEPSG(code)
        reference.SetAxisMappingStrategy(osr.OAMS_TRADITIONAL_GIS_ORDER)
    left, top, _ = osr.CoordinateTransformation(lonlat, target).TransformPoint(12, 51)
    pixel = 1 / 12_000 if target.IsGeographic() else 10
    raster.SetSpatialRef(target)
    raster.SetGeoTransform((left, pixel, 0, top, 0, -pixel))
    band = raster.GetRasterBand(1)
    band.SetNoDataValue(NODATA)
    for row in range(0, size, PATCH):
        shifted = np.roll(patch, rng.integers(PATCH, size=2), axis=(0, 1))
        band.WriteArray(np.tile(shifted, (1, -(-size // PATCH)))[: size - row, :size], 0, row)
    raster.FlushCache()
