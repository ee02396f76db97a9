"""A sample that is being topped up: its pixels, and the columns that it keeps."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..errors import InputError
from ..formats.coordinates import points_in
from ..formats.table import Table, column_key
from ..labels import to_labels
from ..progress import Progress
from ..raster.census import Census
from ..raster.lookup import values_at_points
from ..sample.stored import carries_design, with_types
from ..sample.strata import Strata
from .pilot import place_in_strata
from .selection import Pixels

_KEPT_COLUMNS = ("id", "reference", "seed")  # the other columns of the design are written anew
_STALE_COLUMNS = ("fid", "lon", "lat", "spread")  # true of the old rows alone


@dataclass(frozen=True, eq=False)
class Existing:
    table: Table
    pixels: Pixels
    drawn: np.ndarray  # in each stratum

    def merged_into(self, sample: Table) -> Table:
        """`sample` has these units first. They get their ids and labels back, and any column of the user's own."""
        added = len(sample) - len(self.table)
        ours = {column_key(name): name for name in sample.columns}
        columns = dict(sample.columns)
        for title, cells in self.table.columns.items():
            name, old = ours.get(column_key(title)), cells.tolist() if isinstance(cells, np.ndarray) else list(cells)
            if name == "reference" and all(isinstance(cell, float) and cell.is_integer() for cell in filter(None, old)):
                old = to_labels(old)  # a shapefile gives class codes back as real numbers
            if name in _KEPT_COLUMNS:
                new = max(old) + 1 + np.arange(added) if name == "id" else np.asarray(columns[name])[len(old) :]
                columns[str(name)] = old + new.tolist()
            elif name is None and column_key(title) not in _STALE_COLUMNS:
                columns[title] = old + [None] * added
        return replace(sample, columns=columns)


def read_existing(table: Table, census: Census, strata: Strata, design: str, progress: Progress) -> Existing:
    if len(table) and not carries_design(table):
        raise InputError(
            f"{table.name} does not carry a MapAssay design, so the chances of its units are unknown. Give a sample "
            "from 'Draw a sample' as EXISTING, with all of its columns."
        )
    stratum, stored = place_in_strata(table, strata)
    assert stored is not None
    if design not in ("stratified", stored.design):
        raise InputError(f"{table.name} is a {stored.design} sample. Set DESIGN={stored.design} to top it up.")
    if not all(isinstance(each, int) for each in table.labels("id")):
        raise InputError(f"Column 'id' of {table.name} has been changed. Use the ids as they were drawn.")
    raster = census.raster
    found = values_at_points(raster, points_in(table, raster.grid.crs), progress)
    codes = census.codes[stratum]
    if (moved := ~found.valid | (found.values != codes)).any():
        raise InputError(
            f"{table.name} comes from other strata, or its points were moved: {raster.name} has another value under "
            f"{table.rows_named(moved)}. Give the same MAP and STRATA_MAP as when it was drawn."
        )
    pixels = Pixels(found.rows, found.cols, codes, np.zeros(len(table)))
    return Existing(with_types(table), pixels, np.bincount(stratum, minlength=len(strata.labels)))
