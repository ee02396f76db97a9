"""The area and the area-weighted mean of a continuous raster."""

from __future__ import annotations

from concurrent.futures import Executor
from functools import partial
from math import fsum
from typing import NamedTuple

import numpy as np

from ..errors import InputError
from ..progress import SILENT, Progress
from .area import PixelAreas, pixel_areas
from .grid import Window
from .scan import CELL_HEIGHT, CELL_WIDTH, scan, windows_of
from .source import Raster


class MapMean(NamedTuple):
    hectares: float
    mean: float


def map_mean(
    raster: Raster, area_method: str = "ground", *, progress: Progress = SILENT, executor: Executor | None = None
) -> MapMean:
    sums = partial(_sums, raster, pixel_areas(raster.grid, area_method, raster.name))
    memory = raster.dtype.itemsize + 3
    parts = list(scan(sums, windows_of(raster), memory, progress=progress, executor=executor))
    hectares, total = (fsum(column) for column in zip(*parts))
    if hectares == 0:
        raise InputError(f"{raster.name} has no data pixels. Check its nodata and the boundary.")
    return MapMean(hectares, total / hectares)


def _sums(raster: Raster, areas: PixelAreas, window: Window) -> tuple[float, float]:
    values, valid = raster.read(window)
    hectares = total = 0.0
    for cell in window.split(CELL_HEIGHT // 8, CELL_WIDTH):  # small enough to stay in the processor's cache
        part = cell.within(window)
        if valid[part].any():
            area = areas.of_window(cell)
            hectares += np.einsum("rc,rc->", area, valid[part])
            total += np.einsum("rc,rc->", area, np.where(valid[part], values[part], 0))
    return hectares, total
