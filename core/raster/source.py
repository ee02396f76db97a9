"""One band of a raster, readable from any thread, with everything that makes a pixel nodata."""

from __future__ import annotations

import copy
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
from osgeo import gdal, gdal_array

from ..errors import InputError
from .boundary import Boundary
from .gdal_calls import checked
from .grid import Grid, Window

_CACHED_BYTES = 8 * 2**20  # how much GDAL may decode before its block cache is emptied


class ClassStyle(NamedTuple):
    name: str | None = None
    colour: str | None = None  # "#rrggbb"


class Raster:
    """A band and its nodata rules. It pickles, so that other processes can read it too.

    `crs`, `use_nodata`, `nodata_ranges` (closed intervals) and `styles` carry what the user set in
    QGIS, which GDAL does not see. `exclude` lists values to treat as nodata.
    """

    def __init__(
        self,
        uri: str | os.PathLike[str],
        band: int = 1,
        *,
        name: str | None = None,
        open_options: Sequence[str] = (),
        crs: str | None = None,
        use_nodata: bool = True,
        nodata_ranges: Sequence[tuple[float, float]] = (),
        exclude: Iterable[float] = (),
        styles: Mapping[int, ClassStyle] | None = None,
    ) -> None:
        self.uri, self.band, self.open_options = os.fspath(uri), band, list(open_options)
        self.name = f"'{name or os.path.basename(self.uri)}'"
        self.nodata_ranges = [*nodata_ranges, *((code, code) for code in exclude)]
        self.styles = dict(styles or {})
        self.boundary: Boundary | None = None
        self._idle: list[Any] = []
        with self.dataset() as dataset:
            self.band_count: int = dataset.RasterCount
            if not 1 <= band <= self.band_count:
                raise InputError(f"{self.name} has {self.band_count} band(s), not a band {band}. Choose another.")
            crs = crs or dataset.GetProjection() or None
            self.grid = Grid(dataset.RasterYSize, dataset.RasterXSize, tuple(dataset.GetGeoTransform()), crs)
            source = dataset.GetRasterBand(band)
            self.block_width, self.block_height = source.GetBlockSize()
            signed_bytes = source.GetMetadata("IMAGE_STRUCTURE").get("PIXELTYPE") == "SIGNEDBYTE"
            stored = np.int8 if signed_bytes else gdal_array.GDALTypeCodeToNumericTypeCode(source.DataType)
            self._stored_type = np.dtype(stored)
            self._scale, self._offset = source.GetScale() or 1.0, source.GetOffset() or 0.0
            self._has_mask = not source.GetMaskFlags() & (gdal.GMF_ALL_VALID | gdal.GMF_NODATA) or (
                source.GetMaskFlags() == gdal.GMF_PER_DATASET | gdal.GMF_NODATA
            )
            self._nodata = self._as_read(source.GetNoDataValue()) if use_nodata else None
        if self._stored_type.kind == "c":
            raise InputError(f"{self.name} holds complex numbers. Choose a raster of classes or real values.")
        self.dtype = self._scaled(np.empty(0, self._stored_type)).dtype

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_idle": []}

    def close(self) -> None:
        """Let go of the file, which Windows needs before it is deleted. Reading again reopens it."""
        self._idle.clear()

    def inside(self, shapes: Iterable[bytes | None], crs: str | None) -> Raster:
        """The same band, with nodata outside these polygons (WKB)."""
        clipped = copy.copy(self)
        clipped.boundary = Boundary(shapes, crs, self.grid)
        return clipped

    @contextmanager
    def dataset(self) -> Iterator[Any]:
        """A GDAL dataset that no other thread is using."""
        try:
            dataset = self._idle.pop()
        except IndexError:
            problem = f"{self.name} cannot be opened as a raster. Check that the file is there and whole"
            dataset = checked(problem, gdal.OpenEx, self.uri, gdal.OF_RASTER, open_options=self.open_options)
        yield dataset
        self._idle.append(dataset)

    def read(self, window: Window) -> tuple[np.ndarray, np.ndarray]:
        """The window's values, scaled and offset, and which of them are data."""
        values, unmasked = self.read_masked(window)
        if isinstance(unmasked, bool):  # numpy is slow to combine an array with one bool
            return values, self.is_data(values) if unmasked else np.zeros(values.shape, bool)
        return values, self.is_data(values) & unmasked

    def read_masked(self, window: Window) -> tuple[np.ndarray, np.ndarray | bool]:
        """The values, and which pixels the boundary and mask band let through (a bool for all or none).

        Nodata *values* are left to `is_data`: a count can drop them after counting, for free.
        """
        unmasked = self.boundary.mask(window) if self.boundary else True
        if unmasked is False:
            return np.zeros((window.height, window.width), self.dtype), False
        with self.dataset() as dataset:
            band = dataset.GetRasterBand(self.band)
            values = self._decoded(dataset, band, window).view(self._stored_type)
            if self._has_mask:
                unmasked = (self._decoded(dataset, band.GetMaskBand(), window) != 0) & unmasked
        return self._scaled(values), unmasked

    def is_data(self, values: np.ndarray) -> np.ndarray:
        floats = values.dtype.kind == "f"
        data = np.isfinite(values) if floats else np.ones(values.shape, bool)
        if self._nodata is not None:
            data &= values != self._nodata
        for bounds in self.nodata_ranges:
            with np.errstate(over="ignore"):
                low, high = np.array(bounds, values.dtype if floats else float)
            data &= (values < low) | (values > high)
        return data

    def _decoded(self, dataset: Any, band: Any, window: Window) -> np.ndarray:
        array = np.empty((window.height, window.width), gdal_array.GDALTypeCodeToNumericTypeCode(band.DataType))
        block_row_bytes = self.block_height * max(window.width, self.block_width) * array.itemsize
        rows = self.block_height * max(1, _CACHED_BYTES // block_row_bytes)
        problem = f"{self.name} is damaged or cut short near row {window.row}. Copy or export it again"
        for part in window.split(rows, window.width):
            target = array[part.within(window)]
            checked(problem, band.ReadAsArray, part.col, part.row, part.width, part.height, buf_obj=target)
            band.FlushCache()  # or blocks that are read once fill GDAL's cache
            if self.band_count > 1:
                dataset.FlushCache()  # interleaved bands are cached along with ours
        return array

    def _scaled(self, values: np.ndarray) -> np.ndarray:
        if (self._scale, self._offset) == (1, 0):
            return values
        return values.astype(float) * self._scale + self._offset

    def _as_read(self, stored: float | None) -> Any:
        """A stored value as `read` returns it, or None if the band's type cannot hold it."""
        if stored is None:
            return None
        if self._stored_type.kind == "f":
            limit = float(np.finfo(self._stored_type).max)
            if abs(abs(stored) / limit - 1) < 1e-5:  # the type's limit, written with too few digits
                stored = float(np.copysign(limit, stored))
            if not abs(stored) <= limit:
                return None
        elif self._stored_type.kind in "iu":
            limits = np.iinfo(self._stored_type)
            if not (limits.min <= stored <= limits.max and stored == int(stored)):
                return None
        return self._scaled(np.array([stored], self._stored_type))[0]


def read_together(rasters: Sequence[Raster], window: Window) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each raster's `read`. Bands of one file are decoded in one pass, since a block may hold them all."""
    first = rasters[0]
    if first.band_count == 1 or any(each.uri != first.uri or each._has_mask or each.boundary for each in rasters):
        yield from (raster.read(window) for raster in rasters)
        return
    problem = f"{first.name} is damaged or cut short near row {window.row}. Copy or export it again"
    place = window.col, window.row, window.width, window.height
    with first.dataset() as dataset:
        stored = [checked(problem, dataset.GetRasterBand(raster.band).ReadAsArray, *place) for raster in rasters]
        dataset.FlushCache()
    for raster, array in zip(rasters, stored):
        values = raster._scaled(array.view(raster._stored_type))
        yield values, raster.is_data(values)
