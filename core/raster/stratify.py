"""Builds a strata raster and the table that says what each stratum is."""

from __future__ import annotations

import colorsys
import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
from osgeo import gdal

from ..errors import InputError, NotAClassMapError, listed
from ..formats.table import Table
from ..progress import SILENT, Progress
from ..sample.strata import Strata
from .align import no_overlap
from .area import pixel_areas
from .census import MAX_CLASSES, take_census
from .gdal_calls import checked
from .grid import Window
from .layers import ByRegion, Change, Layer, MapClasses, Ranges
from .polygons import PolygonClasses, Regions
from .regions import region_column
from .scan import scan
from .source import Raster
from .write import RasterWriter, colour_table
from .zones import DEFAULT_BUFFER, Zones

_GOLDEN_TURN = 0.381966  # successive hues stay far apart
_MAX_NAMED_CODE = 65_535


@contextmanager
def scratch_folder() -> Iterator[str]:
    """Unlike TemporaryDirectory, it hides no error behind a file that Windows finds still open."""
    folder = tempfile.mkdtemp(prefix="mapassay-")
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def classes_of(
    raster: Raster,
    breaks: Sequence[float] = (),
    area_method: str = "ground",
    progress: Progress = SILENT,
    on: Layer | None = None,
) -> Layer:
    return Ranges(raster, breaks, progress, on) if breaks else MapClasses(raster, area_method, progress, on)


def build_strata(
    classes: Layer,
    path: str | None,
    *,
    target: str | None = None,
    buffer: int = DEFAULT_BUFFER,
    regions: Table | None = None,
    region_field: str | None = None,
    area_method: str = "ground",
    progress: Progress = SILENT,
) -> Strata:
    """Write the strata to `path`, if any: the `classes`, or the zones of their `target`, in each of the `regions`."""
    pixel_areas(classes.grid, area_method, classes.name)  # a missing CRS is refused before the long work
    layer = classes if target is None else Zones(classes, classes.code_of(target), buffer)
    places = None
    if regions is not None:
        field = region_column(regions, region_field)
        places = Regions(regions, field, classes.grid, progress.part(0, 0.05))
        layer = ByRegion(places, layer)
    with scratch_folder() as folder:
        path = path or os.path.join(folder, "strata.tif")
        write_layer(layer, path, progress.part(0.05, 0.85))
        strata = _described(layer, path, area_method, progress.part(0.85, 1))
        _store_legend(path, strata, layer.dtype)
    if target is not None and not {"interior", "edge"} & set(strata.extras["zone"]):
        raise InputError(f"The target '{target}' is not on the map: no pixel has it. Choose another TARGET.")
    if places is not None and all(region is None for region in strata.extras["region"]):
        raise InputError(no_overlap(places.name, classes.name))
    if places is not None and None in strata.extras["region"]:
        progress.note(f"A part of the map is outside {places.name}, and has its own strata. BOUNDARY leaves it out.")
    _warn_of_losses(classes, places, strata, layer is classes, progress)
    return strata


def _warn_of_losses(classes: Layer, places: Layer | None, strata: Strata, is_plain: bool, progress: Progress) -> None:
    first = classes.first if isinstance(classes, Change) else classes
    for polygons in (first, places):
        if isinstance(polygons, PolygonClasses) and polygons.overlaps:
            progress.warn(f"Polygons of {polygons.name} overlap. There, the last class in sorted order was taken.")
    if isinstance(first, MapClasses) and (lost := first.hectares - strata.hectares.sum()) > 1e-6 * first.hectares:
        progress.warn(f"{lost:,.1f} ha of {first.name} have no data at the second date, and were left out.")
    if isinstance(classes, PolygonClasses) and is_plain and (small := set(classes.known) - set(strata.labels)):
        names = listed(map(classes.title, sorted(small)))
        progress.warn(f"Class {names} got no pixel. If its polygons are small, lower PIXEL_SIZE.")


def write_layer(layer: Layer, path: str, progress: Progress) -> None:
    windows, nodata = list(layer.grid.whole.split(*layer.window_size)), np.iinfo(layer.dtype).max
    memory = layer.bytes_per_pixel + 3 * layer.dtype.itemsize  # finished windows wait for the writer
    has_data = False
    with RasterWriter(path, layer.grid, layer.dtype, nodata) as writer:
        blocks = scan(partial(_block, layer, nodata), windows, memory, progress=progress)
        for window, block in zip(windows, blocks):
            writer.write(window, block)
            has_data = has_data or block.min() < nodata
    if not has_data:
        raise InputError(layer.why_empty)


def _block(layer: Layer, nodata: int, window: Window) -> np.ndarray:
    codes, valid = layer.read(window)
    block = codes.astype(layer.dtype)
    if layer.dtype.kind == "u":
        block |= np.subtract(valid, 1, dtype=layer.dtype)  # all ones where invalid; far quicker than a masked copy
    else:
        block[~valid] = nodata
    return block


def _described(layer: Layer, path: str, area_method: str, progress: Progress) -> Strata:
    """Measured on the file itself, the sizes are those that a later draw finds."""
    try:
        census = take_census(Raster(path), area_method, progress=progress)
    except NotAClassMapError:
        raise InputError(f"That makes over {MAX_CLASSES:,} strata. Merge classes or regions, or set TARGET.") from None
    codes = census.codes.tolist()
    found = [layer.describe(code) for code in codes]
    return Strata(
        codes,
        census.hectares,
        census.pixels,
        names={code: each.name for code, each in zip(codes, found) if each.name},
        colours={code: each.colour or _colour(i) for i, (code, each) in enumerate(zip(codes, found))},
        extras={column: [each.columns[column] for each in found] for column in found[0].columns},
    )


def _colour(index: int) -> str:
    shades = colorsys.hls_to_rgb(index * _GOLDEN_TURN % 1, 0.55, 0.6)
    return "#" + bytes(round(255 * shade) for shade in shades).hex()


def _store_legend(path: str, strata: Strata, dtype: np.dtype) -> None:
    """With the names and colours in the file, a sample drawn from it later knows them too."""
    dataset = checked(f"'{os.path.basename(path)}' could not be written", gdal.Open, path, gdal.GA_Update)
    dataset.GetGeoTransform()  # GDAL loads the side file now; loading it later would discard the names
    band = dataset.GetRasterBand(1)
    codes: Any = strata.labels
    if strata.names and codes[0] >= 0 and codes[-1] <= _MAX_NAMED_CODE:
        band.SetCategoryNames([strata.names.get(code, "") for code in range(codes[-1] + 1)])
    if dtype == np.uint8:
        band.SetColorTable(colour_table({code: strata.colours[code] for code in codes}))
