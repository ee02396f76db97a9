"""A land-cover map, the map of an earlier year, and a truth to label from."""

import numpy as np
from osgeo import gdal, gdal_array, osr
from scipy.ndimage import gaussian_filter


def make(folder):
    rng = np.random.default_rng(1)
    land = gaussian_filter(rng.standard_normal((500, 600)), 8)
    crs = osr.SpatialReference()
    crs.ImportFromEPSG(32633)
    for name in ("map", "earlier", "truth"):
        seen = land / land.std() + gaussian_filter(rng.standard_normal(land.shape), 2)
        classes = (1 + np.digitize(seen, (0.3, 1.4))).astype(np.uint8)
        dataset = gdal.GetDriverByName("GTiff").CreateCopy(str(folder / f"{name}.tif"), gdal_array.OpenArray(classes))
        dataset.SetGeoTransform((500_000, 30, 0, 4_000_000, 0, -30))
        dataset.SetSpatialRef(crs)
        dataset.FlushCache()
