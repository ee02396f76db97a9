"""A map and a stand-in for the truth, merged into one scratch raster that simulated samples are drawn from."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..progress import SILENT, Progress
from ..raster.align import Aligned, no_overlap
from ..raster.census import Census, class_codes, take_census
from ..raster.grid import Window
from ..raster.layers import Description, Layer, MapClasses
from ..raster.source import Raster
from ..raster.stratify import scratch_folder, write_layer
from ..raster.zones import DEFAULT_BUFFER, Zones
from ..sample.strata import Strata
from .makeup import ZONES
from .simulation import Population

MAX_CLASSES = 200
_PER_CLASS = 2 * len(ZONES)


class _Merged(Layer):
    """Each pixel's class (as an index), zone and whether it is really the target, in one code."""

    def __init__(self, classes: MapClasses, truth: Raster, target: int, buffer: int, progress: Progress) -> None:
        self._classes, self._zones, self._target = classes, Zones(classes, target, buffer), target
        self._truth = Aligned(truth, classes.grid, classes.name, progress)
        memory = self._zones.bytes_per_pixel + truth.dtype.itemsize + 10
        super().__init__(classes.name, classes.grid, 0, _PER_CLASS * len(classes.known), classes.window_size, memory)
        self.why_empty = no_overlap(classes.name, truth.name)

    def read(self, window: Window) -> tuple[np.ndarray, np.ndarray]:
        (codes, valid), (truth, known) = self._classes.read(window), self._truth.read(window)
        if truth.dtype.kind == "f":
            class_codes(truth[known][::97], self._truth.raster)  # refuses a continuous raster
        merged = np.zeros(codes.shape, self.dtype)
        for code in self._classes.known[1:]:
            merged += codes >= code
        merged *= _PER_CLASS
        merged += 2 * (self._zones.read(window)[0] - 1) + (truth == self._target)
        return merged, valid & known

    def describe(self, code: int) -> Description:
        return Description(None)


@dataclass(frozen=True, eq=False)
class World:
    census: Census  # of the merged raster
    classes: list[int]
    target: int
    target_name: str | None

    def class_index(self, merged: np.ndarray) -> np.ndarray:
        """Among the classes that have a truth somewhere."""
        return np.searchsorted(np.unique(self.census.codes // _PER_CLASS), merged // _PER_CLASS)

    @staticmethod
    def is_target(merged: np.ndarray) -> np.ndarray:
        return merged % 2 == 1

    def by_class(self) -> tuple[Strata, Population]:
        found, population = self._grouped(self.census.codes // _PER_CLASS)
        return Strata([self.classes[i] for i in found], population.hectares, population.units), population

    def by_zone(self) -> tuple[Strata, Population]:
        found, population = self._grouped(self.census.codes % _PER_CLASS // 2)
        makeup = {"zone": [ZONES[i] for i in found], "class": [self.target] * len(found)}
        return Strata([i + 1 for i in found], population.hectares, population.units, extras=makeup), population

    def _grouped(self, key: np.ndarray) -> tuple[list[int], Population]:
        found, group = np.unique(key, return_inverse=True)
        hectares, units = (np.bincount(group, each) for each in (self.census.hectares, self.census.pixels))
        hits = np.bincount(group, self.census.hectares * self.is_target(self.census.codes))
        return found.tolist(), Population(hectares, units, hits / hectares)


@contextmanager
def open_world(
    class_map: Raster,
    truth: Raster,
    target: str,
    buffer: int = DEFAULT_BUFFER,
    area_method: str = "ground",
    progress: Progress = SILENT,
) -> Iterator[World]:
    classes = MapClasses(class_map, area_method, progress.part(0, 0.1))
    if len(classes.known) > MAX_CLASSES:
        raise InputError(f"{class_map.name} has over {MAX_CLASSES} classes, the limit here. Merge some first.")
    code = classes.code_of(target)
    with scratch_folder() as folder:
        path = str(Path(folder) / "merged.tif")
        write_layer(_Merged(classes, truth, code, buffer, progress), path, progress.part(0.1, 0.85))
        merged = Raster(path)
        try:
            census = take_census(merged, area_method, progress=progress.part(0.85, 1))
            world = World(census, list(classes.known), code, classes.describe(code).name)
            for raster, is_there in (
                (class_map, code in world.by_class()[0].labels),
                (truth, world.is_target(census.codes).any()),
            ):
                if not is_there:
                    raise InputError(
                        f"The target '{target}' is not on {raster.name} where the two rasters overlap. Choose "
                        "another TARGET, and check that both use the same class codes."
                    )
            if (lost := classes.hectares - census.hectares.sum()) > 1e-6 * classes.hectares:
                progress.warn(f"{lost:,.1f} ha of {class_map.name} have no data in {truth.name}, and were left out.")
            yield world
        finally:
            merged.close()  # Windows cannot delete an open file
