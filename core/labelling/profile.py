"""A band, or NDVI, through time at one place."""

from __future__ import annotations

import re
from collections.abc import Sequence
from datetime import date, timedelta
from math import floor, isfinite, nan
from typing import Any, NamedTuple

import numpy as np

from ..errors import InputError
from ..raster.crs import transform
from ..raster.gdal_calls import checked
from ..raster.lookup import pixel_positions
from ..raster.source import Raster

_YEAR = r"(?<![0-9])((?:19[7-9]|20[0-9])[0-9])"
_DATES = (
    re.compile(_YEAR + r"[-_./]?(0[1-9]|1[0-2])[-_./]?(0[1-9]|[12][0-9]|3[01])(?![0-9])"),
    re.compile(_YEAR + r"()([0-3][0-9]{2})(?![0-9])"),  # the day of the year, as MODIS has it
    re.compile(_YEAR + r"[-_./]?(0[1-9]|1[0-2])()(?![0-9])"),
    re.compile(_YEAR + r"()()(?![0-9])"),
)


class Step(NamedTuple):
    """The bands of one raster that show one moment."""

    title: str
    day: date | None
    raster: Raster
    bands: list[int]


class Series(NamedTuple):
    titles: list[str]
    times: list[float]  # in days where every step has a date, else 0, 1, 2...
    values: list[float]  # NaN for nodata


def date_in(text: str) -> date | None:
    for pattern in _DATES:
        if found := pattern.search(text):
            year, month, day = (int(part or 1) for part in found.groups())
            return date(year, month, 1) + timedelta(days=day - 1)
    return None


class Profile:
    """`band` counts within a date's bands. With `red`, the value is NDVI, and `band` is the near infrared."""

    def __init__(self, rasters: Sequence[Raster], band: int = 1, red: int | None = None) -> None:
        self._wanted = [band] if red is None else [band, red]
        lone_stack = len(rasters) == 1 and self._wanted == [1]
        self._steps = [step for raster in rasters for step in _steps(raster, lone_stack)]
        self._is_dated = all(step.day for step in self._steps)
        if self._is_dated:
            self._steps.sort(key=lambda step: step.day or date.min)
        if short := [step for step in self._steps if len(step.bands) < max(self._wanted)]:
            raise InputError(
                f"{short[0].raster.name} has {len(short[0].bands)} band(s) for {short[0].title}, "
                f"not a band {max(self._wanted)}. Choose another."
            )

    def at(self, point: np.ndarray, crs: str | None) -> Series:
        systems = {step.raster.grid.crs for step in self._steps}
        places = {each: transform(point[None], crs, each) for each in systems}
        values = []
        for step in self._steps:
            row, col = (float(each[0]) for each in pixel_positions(step.raster.grid, places[step.raster.grid.crs]))
            first, *red = (_value(step.raster, step.bands[band - 1], row, col) for band in self._wanted)
            values.append((first - red[0]) / (first + red[0] or nan) if red else first)
        times = [step.day.toordinal() if step.day and self._is_dated else i for i, step in enumerate(self._steps)]
        return Series([step.title for step in self._steps], list(map(float, times)), values)


def _steps(raster: Raster, lone_stack: bool) -> list[Step]:
    """Bands with dates in their names are grouped by date. Others are one moment, unless they are all there is."""
    with raster.dataset() as dataset:
        names = {band: dataset.GetRasterBand(band).GetDescription() for band in range(1, raster.band_count + 1)}
    days = {band: date_in(name) for band, name in names.items()}
    if all(days.values()):
        return [
            Step(str(day), day, raster, [band for band in days if days[band] == day])
            for day in dict.fromkeys(days.values())
        ]
    if lone_stack:
        return [Step(name or f"band {band}", None, raster, [band]) for band, name in names.items()]
    day = date_in(raster.name)
    return [Step(str(day or raster.name.strip("'")), day, raster, list(names))]


def _value(raster: Raster, number: int, row: float, col: float) -> float:
    # Not Raster.read: it would open the file, and decode its block, once for each of hundreds of bands.
    if not (0 <= row < raster.grid.height and 0 <= col < raster.grid.width):
        return nan

    def pixel(band: Any) -> float:
        return float(checked(f"{raster.name} cannot be read", band.ReadAsArray, floor(col), floor(row), 1, 1)[0, 0])

    with raster.dataset() as dataset:
        band = dataset.GetRasterBand(number)
        value = pixel(band) * (band.GetScale() or 1) + (band.GetOffset() or 0)
        is_data = pixel(band.GetMaskBand()) and not any(low <= value <= high for low, high in raster.nodata_ranges)
    return value if is_data and isfinite(value) else nan
