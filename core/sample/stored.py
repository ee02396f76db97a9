"""The design that a MapAssay sample carries in its own columns. docs/tables.md describes them.

Users keep these samples for years: a column's name and meaning must not change without a migration.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..errors import InputError, listed
from ..formats.table import Table
from ..labels import Label, distinct, encode
from .strata import Strata

DESIGNS = ("stratified", "simple", "systematic", "cluster")
WHOLE_NUMBER_COLUMNS = ("id", "cluster", "cluster_px", "seed", "n_stratum", "n_total", "units", "clusters")
REAL_COLUMNS = ("weight", "stratum_ha", "total_ha", "x", "y")
_MARKERS = ("design", "n_total", "stratum_ha")


@dataclass(frozen=True, eq=False)
class StoredDesign:
    design: str
    seeds: list[Label]
    strata: Strata  # those that have rows; `n` is the number drawn
    size: int
    total_hectares: float


def carries_design(table: Table) -> bool:
    return all(table.find(name) for name in _MARKERS)


def read_stored_design(table: Table) -> StoredDesign | None:
    if not carries_design(table):
        return None
    labels, stratum = encode(table.labels("stratum"))
    if (stratum < 0).any():
        raise _edited(table, "stratum", stratum < 0)
    whole = np.zeros(len(table), int)
    designs = distinct(table.labels("design"))
    if len(designs) != 1 or designs[0] not in DESIGNS:
        raise InputError(
            f"Column 'design' of {table.name} holds {listed(designs) or 'nothing'}, not one of "
            f"{listed(DESIGNS)}. Samples cannot be pasted together; to add units, use EXISTING in 'Draw a sample'."
        )
    strata = Strata(
        labels,
        _constant(table, "stratum_ha", stratum),
        _constant(table, "units", stratum),
        _constant(table, "clusters", stratum) if designs[0] == "cluster" else None,
        _constant(table, "n_stratum", stratum),
    )
    size, total = (_constant(table, name, whole)[0] for name in ("n_total", "total_ha"))
    seeds = distinct(table.labels("seed")) if table.find("seed") else []
    return StoredDesign(str(designs[0]).lower(), seeds, strata, int(size), float(total))


def class_names(table: Table) -> dict[Label, str]:
    """The names of the map's classes that the sample holds."""
    if not (table.find("map") and table.find("map_name")):
        return {}
    pairs = zip(table.labels("map"), table.labels("map_name"))
    return {label: str(name) for label, name in pairs if label is not None and name is not None}


def with_types(table: Table) -> Table:
    """A sample whose design columns are numbers again, after a trip through a text file."""
    if not carries_design(table):
        return table
    whole = {name: table.labels(name) for name in ("stratum", "map", *WHOLE_NUMBER_COLUMNS) if table.find(name)}
    return table.with_columns({**whole, **{name: table.numbers(name) for name in REAL_COLUMNS if table.find(name)}})


def _constant(table: Table, column: str, group: np.ndarray) -> np.ndarray:
    """The value that a column has throughout each group."""
    values = table.numbers(column)
    firsts = values[np.unique(group, return_index=True)[1]]
    if (odd := ~np.isclose(values, firsts[group], rtol=1e-6, atol=0)).any():
        raise _edited(table, column, odd)
    return firsts


def _edited(table: Table, column: str, rows: np.ndarray) -> InputError:
    return InputError(
        f"Column '{column}' of {table.name} is empty or at odds with the rest in {table.rows_named(rows)}. Rows "
        "were added by hand, or two samples were pasted together. Use the sample as it was drawn; "
        "to add units, use EXISTING in 'Draw a sample'."
    )
