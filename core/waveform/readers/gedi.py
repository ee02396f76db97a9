"""GEDI Level 1B granules, through GDAL's multidimensional API."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from osgeo import gdal, gdal_array

from ...errors import InputError
from ...raster.gdal_calls import checked
from ..batches import Source, Waveform, check_length

SPACING = 1.0  # ns
CEILING = 4095  # the digitiser has 12 bits
_SHOTS_AT_ONCE = 256
_MAX_SPAN = 2**22  # samples read in one go
_AXES = ("longitude", "latitude", "elevation")


class _Beam:
    def __init__(self, group: Any, file_name: str) -> None:
        self._group, self.name, self._file_name = group, group.GetName(), file_name
        self._problem = f"{self.name} of {file_name} cannot be read. Download the whole L1B granule again"
        self._arrays: dict[str, Any] = {}
        self.shots = self.size("rx_sample_count")
        self.has_outgoing = {"txwaveform", "tx_sample_count", "tx_sample_start_index"} <= set(
            group.GetMDArrayNames() or ()
        )

    def size(self, name: str) -> int:
        if name not in self._arrays:
            problem = f"{self.name} of {self._file_name} has no '{name}'. Download it again, with that data set"
            folder, _, leaf = name.rpartition("/")
            group = checked(problem, self._group.OpenGroup, folder) if folder else self._group
            self._arrays[name] = checked(problem, group.OpenMDArray, leaf)
        if self._arrays[name].GetDimensionCount() != 1:
            raise InputError(f"{self._problem}.")
        return self._arrays[name].GetTotalElementsCount()

    def read(self, name: str, start: int, count: int) -> np.ndarray:
        if start < 0 or start + count > self.size(name):
            raise InputError(
                f"{self._file_name} is damaged or cut short: the shots of {self.name} run past the end of '{name}'. "
                "Download or subset it again."
            )
        array = self._arrays[name]
        kind = gdal_array.GDALTypeCodeToNumericTypeCode(array.GetDataType().GetNumericDataType())
        if kind is None:
            raise InputError(f"{self._problem}.")
        # Not ReadAsArray: where a block does not decompress, it gives whatever was in memory.
        return np.frombuffer(checked(self._problem, array.Read, [start], [count]) if count else b"", kind)

    def samples(self, side: str, start: int, count: int) -> list[np.ndarray]:
        """The received (rx) or transmitted (tx) waveforms of a run of shots."""
        lengths = self.read(f"{side}_sample_count", start, count).astype(np.int64)
        firsts = self.read(f"{side}_sample_start_index", start, count).astype(np.int64) - 1
        check_length(int(lengths.max()), self._file_name)
        filled = lengths > 0
        low = int(firsts[filled].min()) if filled.any() else 0
        span = int((firsts + lengths)[filled].max(initial=low)) - low
        if not 0 <= span <= _MAX_SPAN:
            return [self.read(f"{side}waveform", at, max(n, 0)) for at, n in zip(firsts.tolist(), lengths.tolist())]
        run = self.read(f"{side}waveform", low, span)
        return [run[at - low :][: max(n, 0)] for at, n in zip(firsts.tolist(), lengths.tolist())]

    def positions(self, end: str, start: int, count: int) -> np.ndarray:
        places = np.column_stack([self.read(f"geolocation/{axis}_{end}", start, count) for axis in _AXES])
        return np.where((np.abs(places[:, :2]) <= (180, 90)).all(axis=1, keepdims=True), places, np.nan)


def open_gedi(path: Path) -> Source:
    _dataset, beams = _open(path)
    return Source(
        f"'{path.name}'",
        "GEDI L1B",
        partial(_waveforms, path),
        has_outgoing=all(beam.has_outgoing for beam in beams),
        crs="EPSG:4326",
        label_names=("beam", "shot"),
    )


def _open(path: Path) -> tuple[Any, list[_Beam]]:
    """Keep the dataset for as long as the beams are read."""
    name = f"'{path.name}'"
    problem = f"{name} cannot be opened as HDF5. Download it again, and check that your GDAL has the HDF5 driver"
    dataset = checked(problem, gdal.OpenEx, str(path), gdal.OF_MULTIDIM_RASTER, ["HDF5", "netCDF"])
    root = checked(problem, dataset.GetRootGroup)
    groups = [
        checked(problem, root.OpenGroup, each) for each in sorted(root.GetGroupNames() or ()) if each[:4] == "BEAM"
    ]
    if not any("rxwaveform" in (group.GetMDArrayNames() or ()) for group in groups):
        raise InputError(f"{name} has no beam with 'rxwaveform'. Choose a GEDI Level 1B granule (GEDI01_B).")
    return dataset, [_Beam(group, name) for group in groups]


def _waveforms(path: Path) -> Iterator[Waveform]:
    _dataset, beams = _open(path)
    total, pulse = sum(beam.shots for beam in beams), 0
    for beam in beams:
        for start in range(0, beam.shots, _SHOTS_AT_ONCE):
            count = min(_SHOTS_AT_ONCE, beam.shots - start)
            received = beam.samples("rx", start, count)
            sent: list[Any] = beam.samples("tx", start, count) if beam.has_outgoing else [None] * count
            origin = beam.positions("bin0", start, count)
            travel = beam.positions("lastbin", start, count) - origin
            travel[:, 0] -= 360 * np.round(travel[:, 0] / 360)  # across the antimeridian
            rays = np.hstack([origin, travel / [[max(len(each) - 1, 1)] for each in received]])
            shots = beam.read("shot_number", start, count).tolist()
            for samples, outgoing, ray, shot in zip(received, sent, rays.tolist(), shots):
                pulse += 1
                # The shot number is text: it has more digits than a spreadsheet or a real column keeps.
                yield Waveform(pulse, samples, SPACING, pulse / total, ray, CEILING, outgoing, (beam.name, str(shot)))
