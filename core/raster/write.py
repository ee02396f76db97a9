"""Tiled, compressed GeoTIFFs, written window by window."""

from __future__ import annotations

import os
from collections.abc import Mapping
from itertools import product
from math import ceil
from types import TracebackType
from typing import Any

import numpy as np
from osgeo import gdal, gdal_array

from ..errors import InputError
from .crs import spatial_reference
from .gdal_calls import checked
from .grid import Grid, Window

TILE = 256


def colour_table(colours: Mapping[int, str]) -> Any:
    """GDAL's palette for {value: "#rrggbb"}."""
    palette = gdal.ColorTable()
    for value, colour in colours.items():
        palette.SetColorEntry(value, (*bytes.fromhex(colour[1:7]), 255))
    return palette


class RasterWriter:
    """A context manager for one thread. Windows should be made of whole tiles, or tiles are written twice."""

    def __init__(
        self, path: str, grid: Grid, dtype: Any, nodata: float, bands: int = 1, colours: Mapping[int, str] | None = None
    ) -> None:
        self._path = path
        self._problem = f"'{os.path.basename(path)}' could not be written. Check the free space on its disk"
        options = ["TILED=YES", f"BLOCKXSIZE={TILE}", f"BLOCKYSIZE={TILE}", "COMPRESS=DEFLATE", "ZLEVEL=1"]
        options += ["BIGTIFF=IF_SAFER", "NUM_THREADS=ALL_CPUS", "INTERLEAVE=BAND"]
        options += ["PREDICTOR=3"] if np.dtype(dtype).kind == "f" else []  # smaller, and no slower
        data_type = gdal_array.NumericTypeCodeToGDALTypeCode(np.dtype(dtype).type)
        create = gdal.GetDriverByName("GTiff").Create
        self.dataset = checked(self._problem, create, path, grid.width, grid.height, bands, data_type, options)
        self.dataset.SetGeoTransform(grid.geotransform)
        if grid.crs:
            self.dataset.SetSpatialRef(spatial_reference(grid.crs))
        for band in range(1, bands + 1):
            self.dataset.GetRasterBand(band).SetNoDataValue(nodata)
        if colours:  # kept in the file so that it looks the same in any program
            self.dataset.GetRasterBand(1).SetColorTable(colour_table(colours))

    def write(self, window: Window, values: np.ndarray, band: int = 1) -> None:
        target = self.dataset.GetRasterBand(band)
        checked(self._problem, target.WriteArray, values, window.col, window.row)
        checked(self._problem, lambda: target.FlushCache() or True)

    def __enter__(self) -> RasterWriter:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, traceback: TracebackType | None) -> None:
        close = getattr(self.dataset, "Close", self.dataset.FlushCache)  # before GDAL 3.8, letting go closes it
        try:
            checked(self._problem, lambda: close() or True)
        except InputError:
            if error is None:
                raise
        finally:
            self.dataset = close = None
        if error is None:
            self._check_tiles()

    def _check_tiles(self) -> None:
        """GDAL can lose the error of a tile that a compression thread failed to write."""
        dataset, end = checked(self._problem, gdal.Open, self._path), os.path.getsize(self._path)
        tiles = product(range(ceil(dataset.RasterXSize / TILE)), range(ceil(dataset.RasterYSize / TILE)))
        bands = [dataset.GetRasterBand(band + 1) for band in range(dataset.RasterCount)]
        for (x, y), band in product(tiles, bands):
            start, size = (int(band.GetMetadataItem(f"BLOCK_{key}_{x}_{y}", "TIFF") or 0) for key in ("OFFSET", "SIZE"))
            if not size or start + size > end:
                raise InputError(f"{self._problem}.")
