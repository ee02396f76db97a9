"""Which raster or band belongs to which run."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from pathlib import PurePath
from typing import NamedTuple

from osgeo import gdal

from ..errors import InputError, listed
from ..labels import Label
from ..raster.source import Raster


class Layer(NamedTuple):
    raster: Raster
    name: str  # as reports and the RUNS table show it
    numbered: str  # the part of the name that may hold the run's number


def layers_of(openers: Sequence[Callable[[int], Raster]]) -> list[Layer]:
    """One layer for each raster, or for each band of a single raster. An opener takes a band's number."""
    layers = []
    for open_band in openers:
        first = open_band(1)
        name = first.name[1:-1]
        with first.dataset() as dataset:
            titles = {
                number: dataset.GetRasterBand(number).GetDescription()
                for number in range(1, first.band_count + 1)
                if dataset.GetRasterBand(number).GetColorInterpretation() != gdal.GCI_AlphaBand
            }
        if len(titles) <= 1:
            layers.append(Layer(first, name, name.removesuffix(PurePath(first.uri).suffix)))
            continue
        if len(openers) > 1:
            raise InputError(
                f"{first.name} has {len(titles)} bands. Give one raster whose bands are the runs, "
                "or several rasters of one band each."
            )
        for number, title in titles.items():
            band = open_band(number)
            band.name = f"band {number} of {first.name}"
            layers.append(Layer(band, f"{name}, band {number}" + (f" ({title})" if title else ""), title))
    if len(layers) > 1 and len({layer.name for layer in layers}) == 1:  # such as run1/map.tif and run2/map.tif
        paths = ["/".join(PurePath(layer.raster.uri).parts[-2:]) for layer in layers]
        layers = [Layer(layer.raster, path, path) for layer, path in zip(layers, paths)]
    sources = [(layer.raster.uri, layer.raster.band) for layer in layers]
    if twice := [layer.name for i, layer in enumerate(layers) if sources[i] in sources[:i]]:
        raise InputError(f"RASTERS lists '{twice[0]}' twice. Give each run's raster once.")
    return layers


def pair(layers: Sequence[Layer], runs: Sequence[Label], source: str, remedy: str) -> list[str]:
    """Checks that the k-th layer can be the k-th run's, and gives a line for the log about each."""
    if len(layers) != len(runs):
        kind = "bands" if len({layer.raster.uri for layer in layers}) < len(layers) else "raster(s)"
        raise InputError(
            f"There are {len(layers)} {kind} but {len(runs)} run(s) in {source} ({listed(runs, 12)}). "
            f"Each run needs its own raster. {remedy}"
        )
    if (wrong := _contradiction([layer.numbered for layer in layers], runs)) is not None:
        raise InputError(
            f"Run {runs[wrong]} would be paired with '{layers[wrong].name}', but the numbers in the names say "
            f"otherwise. List the rasters in the order of the runs ({listed(runs, 12)}), or rename them. "
            f"Their order now is: {listed([layer.name for layer in layers], 12)}."
        )
    return [f"Run {run}: {layer.name}" for run, layer in zip(runs, layers)]


def _contradiction(names: Sequence[str], runs: Sequence[Label]) -> int | None:
    """The first place where the numbers that vary among the names disagree with the runs' order."""
    stated = _varying([str(run) for run in runs])
    expected = stated[0] if len(stated) == 1 else list(range(1, len(runs) + 1))
    columns = _varying(names)
    for column in columns:
        shift = column[0] - expected[0]
        counts_from_zero = {column[0], expected[0]} == {0, 1}
        if (shift == 0 or counts_from_zero) and all(a - b == shift for a, b in zip(column, expected)):
            return None
    for column in (each for each in columns if len(set(each)) == len(each)):
        is_series = max(column) - min(column) == len(column) - 1
        if len(stated) == 1 and set(column) & set(expected):
            return _first_difference(column, expected)
        if is_series and column != sorted(column):
            return _first_difference(column, sorted(column))
    if len(columns) > 1 and all(len(set(each)) < len(each) for each in columns):  # such as repeat2_fold3
        return _first_difference(list(zip(*columns)), sorted(zip(*columns)))
    return None


def _varying(names: Sequence[str]) -> list[list[int]]:
    """Each position at which the names hold different numbers."""
    numbers = [[int(digits) for digits in re.findall(r"[0-9]{1,18}", name)] for name in names]
    columns = list(zip(*numbers))
    if len(set(map(len, numbers))) > 1:
        columns += zip(*(each[::-1] for each in numbers))
    return [list(column) for column in dict.fromkeys(columns) if len(set(column)) > 1]


def _first_difference(found: Sequence[object], expected: Sequence[object]) -> int | None:
    return next((i for i, (a, b) in enumerate(zip(found, expected)) if a != b), None)
