"""Class maps that are worked out window by window: from classes, from breaks, or from two others."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from operator import contains
from typing import Any, NamedTuple

import numpy as np

from ..errors import InputError, listed
from ..labels import to_label
from ..progress import Progress
from .align import Aligned, no_overlap
from .census import take_census
from .grid import Grid, Window
from .legend import class_styles
from .scan import window_size
from .source import Raster

_MAX_BREAKS = 250
_RAMP = (255, 247, 188), (0, 104, 55)


class Description(NamedTuple):
    name: str | None
    colour: str | None = None
    columns: dict[str, Any] = {}  # noqa: RUF012  (for the strata table)


class Layer(ABC):
    """Whole-number codes from `low` to `high` on a grid."""

    known: Sequence[int] = ()  # its codes, where they are known before it is read

    def __init__(
        self, name: str, grid: Grid, low: int, high: int, window_size: tuple[int, int], bytes_per_pixel: float
    ) -> None:
        self.name, self.grid, self.low, self.high = name, grid, low, high
        self.window_size, self.bytes_per_pixel = window_size, bytes_per_pixel
        self.why_empty = f"No pixel of {name} has data. Check its nodata, BOUNDARY and, for polygons, PIXEL_SIZE."
        fitting = [kind for kind in "BHhi" if np.iinfo(kind).min <= low and high < np.iinfo(kind).max]
        if not fitting:
            raise InputError(f"The codes of {name} are too large to number strata by. Reclassify to smaller codes.")
        self.dtype = np.dtype(fitting[0])  # its largest value is left for nodata

    @abstractmethod
    def read(self, window: Window) -> tuple[np.ndarray, np.ndarray]:
        """The window's codes, and which of them are data."""

    @abstractmethod
    def describe(self, code: int) -> Description: ...

    def title(self, code: int) -> str:
        return self.describe(code).name or str(code)

    def code_of(self, given: str) -> int:
        """A class given by its code or its name."""
        label = to_label(given)
        named = [code for code in self.known if to_label(self.describe(code).name) == label]
        if isinstance(label, int) and label in self.known:
            return label
        if label is not None and len(named) == 1:
            return named[0]
        names = {code: self.describe(code).name for code in self.known}
        choices = listed((f"{code} ({name})" if name else code for code, name in names.items()), 20)
        raise InputError(f"The target '{given}' is not on the map {self.name}. Set TARGET to one of: {choices}.")


class _FromRaster(Layer):
    def __init__(self, raster: Raster, on: Layer | None, progress: Progress) -> None:
        grid, size = (on.grid, on.window_size) if on else (raster.grid, window_size(raster))
        super().__init__(raster.name, grid, self.known[0], self.known[-1], size, raster.dtype.itemsize + 4)
        self._source = Aligned(raster, on.grid, on.name, progress) if on else raster


class MapClasses(_FromRaster):
    """A class map, on its own grid or `on` that of another layer."""

    def __init__(self, raster: Raster, area_method: str, progress: Progress, on: Layer | None = None) -> None:
        census = take_census(raster, area_method, progress=progress)
        self.known, self.hectares = census.codes.tolist(), float(census.hectares.sum())
        self._styles = class_styles(raster, self.known)
        super().__init__(raster, on, progress)

    def read(self, window: Window) -> tuple[np.ndarray, np.ndarray]:
        values, valid = self._source.read(window)
        with np.errstate(invalid="ignore"):  # nodata may not fit
            return values.astype(self.dtype, copy=False), valid

    def describe(self, code: int) -> Description:
        return Description(*self._styles[code])


class Ranges(_FromRaster):
    """Codes from 1 for the ranges between breaks. A value equal to a break is in the range above it."""

    def __init__(self, raster: Raster, breaks: Sequence[float], progress: Progress, on: Layer | None = None) -> None:
        if (np.diff(breaks) <= 0).any() or len(breaks) > _MAX_BREAKS:
            raise InputError(
                f"BREAKS reads as {listed(f'{each:g}' for each in breaks)}. Give at most {_MAX_BREAKS} numbers in "
                "rising order, with decimal points, such as 0.2, 0.5."
            )
        self.known, self._breaks = range(1, len(breaks) + 2), list(breaks)
        # At the raster's own precision, a stored 0.7 is not below the break 0.7.
        self._limits = np.array(breaks, raster.dtype if raster.dtype.kind == "f" else float)
        super().__init__(raster, on, progress)

    def read(self, window: Window) -> tuple[np.ndarray, np.ndarray]:
        values, valid = self._source.read(window)
        codes = np.ones(values.shape, self.dtype)
        for limit in self._limits:
            codes += values >= limit
        return codes, valid

    def describe(self, code: int) -> Description:
        low, high = [np.nan, *self._breaks, np.nan][code - 1 : code + 1]
        name = f"{low:.10g} to under {high:.10g}"
        name = f"under {high:.10g}" if code == self.low else f"{low:.10g} or more" if code == self.high else name
        along = (code - 1) / len(self._breaks)
        colour = "#" + bytes(round(pale + along * (dark - pale)) for pale, dark in zip(*_RAMP)).hex()
        return Description(name, colour, {"low": low, "high": high})


class Pairs(Layer):
    """Two layers crossed. The code is the first's times 100 (or 1,000, … where that is too few) plus the second's."""

    def __init__(self, first: Layer, second: Layer, name: str) -> None:
        self.first, self.second = first, second
        self._floor = min(second.low, 0)
        self._base = max(10 ** len(str(second.high - self._floor)), 100)
        low, high = self.code(first.low, second.low), self.code(first.high, second.high)
        memory = first.bytes_per_pixel + second.bytes_per_pixel + 4
        super().__init__(name, second.grid, low, high, second.window_size, memory)

    def code(self, first: int, second: int) -> int:
        return first * self._base + second

    def parts(self, code: int) -> tuple[int, int]:
        first, second = divmod(code - self._floor, self._base)
        return first, second + self._floor

    def read(self, window: Window) -> tuple[np.ndarray, np.ndarray]:
        (first, valid), (second, also_valid) = self.first.read(window), self.second.read(window)
        codes = first.astype(np.int32)
        codes *= self._base
        codes += second
        return codes, valid & also_valid


class Change(Pairs):
    def __init__(self, first: Layer, second: Layer) -> None:
        super().__init__(first, second, f"{first.name} and {second.name}")
        self.why_empty = no_overlap(first.name, second.name)

    def describe(self, code: int) -> Description:
        before, after = self.parts(code)
        columns = {"class_a": before, "class_b": after}
        if before == after:
            return Description(f"Stable {self.first.title(before)}", self.first.describe(before).colour, columns)
        return Description(f"From {self.first.title(before)} to {self.second.title(after)}", None, columns)

    def code_of(self, given: str) -> int:
        label, (before, arrow, after) = to_label(given), given.replace("->", ">").partition(">")
        if arrow:
            return self.code(self.first.code_of(before), self.second.code_of(after))
        if isinstance(label, int) and all(map(contains, (self.first.known, self.second.known), self.parts(label))):
            return label
        example = self.first.known[0], self.second.known[-1]
        raise InputError(
            f"The target '{given}' is not on the map of change. With two dates, write TARGET as the class before "
            f"and the class after, such as {example[0]}>{example[1]}, or as its code, {self.code(*example)}."
        )


class ByRegion(Pairs):
    def __init__(self, regions: Layer, classes: Layer) -> None:
        super().__init__(regions, classes, classes.name)
        self.why_empty = classes.why_empty

    def describe(self, code: int) -> Description:
        region, inner = self.parts(code)
        name, colour, columns = self.second.describe(inner)
        place = self.first.describe(region)
        made_of = {"class": inner, "class_name": name, **columns, **place.columns}
        return Description(f"{name or f'Class {inner}'}, {place.name}", colour, made_of)
