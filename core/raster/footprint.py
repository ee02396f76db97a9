"""Any raster as a map of one class, so that a continuous map can be counted and sampled too."""

from __future__ import annotations

import numpy as np

from .grid import Window
from .source import Raster


class Footprint(Raster):
    """1 where the raster has data, and nodata elsewhere."""

    def __init__(self, raster: Raster) -> None:
        self.__dict__.update(vars(raster))
        self._raster = raster

    def read_masked(self, window: Window) -> tuple[np.ndarray, np.ndarray | bool]:
        return self._raster.read(window)[1].view(np.uint8), True

    def is_data(self, values: np.ndarray) -> np.ndarray:
        return values == 1
