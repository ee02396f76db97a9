"""The strata table: ours, or another tool's with other column names and units."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from ..errors import InputError, listed
from ..formats.table import Table
from ..labels import Label, by_code_or_name, positions, to_label

if TYPE_CHECKING:
    from ..raster.census import Census

_HECTARES_PER = {"ha": 1.0, "km2": 100.0, "m2": 1e-4}
_UNIT_WORDS = {  # in order of preference
    "ha": r"ha|hectares?|hect[aá]reas?",
    "km2": r"km\^?[2²]|sq ?km|km ?sq",
    "m2": r"m\^?[2²]|sq ?m|m ?sq",
    "pixels": r"units|n?pix(els?)?|px|n?cells|count",
}
_STRATUM_COLUMNS = ("stratum", "strata", "map_code", "map_value", "class", "map_class", "code", "value", "map")
_NAME_COLUMNS = ("name", "map_edited_class", "class_name", "label")
_TOTAL_WORDS = re.compile(r"(grand )?(total[es]?|sum[ma]?e?|all|gesamt)\W*", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Strata:
    labels: list[Label]
    hectares: np.ndarray
    units: np.ndarray | None = None  # pixels
    clusters: np.ndarray | None = None
    n: np.ndarray | None = None  # sample units
    names: dict[Label, str] = field(default_factory=dict)
    colours: dict[Label, str] = field(default_factory=dict)
    extras: dict[str, Any] = field(default_factory=dict)  # other columns, passed on as they are

    def by_label(self, values: np.ndarray | None) -> dict[Label, float] | None:
        return None if values is None else dict(zip(self.labels, values.tolist()))

    def title(self, label: Label) -> str:
        return self.names.get(label, str(label))

    def resolved(self, label: Any) -> Label | None:
        """A stratum given by its code or its name."""
        return by_code_or_name(label, self.labels, self.names)

    def with_n(self, n: np.ndarray) -> Strata:
        return replace(self, n=n)

    def to_table(self) -> Table:
        counts = {"units": self.units, "clusters": self.clusters, "n": self.n}
        columns = {
            "stratum": self.labels,
            "name": [self.names.get(label) for label in self.labels],
            "area_ha": self.hectares,
            "share": self.hectares / self.hectares.sum(),
            **{name: values.astype(np.int64) for name, values in counts.items() if values is not None},
            "colour": [self.colours.get(label) for label in self.labels],
        }
        return Table({**columns, **self.extras}, "the strata")


def strata_of(census: Census) -> Strata:
    """A map's classes as strata, with the names and colours of its legend."""
    from ..raster.legend import class_styles

    codes = census.codes.tolist()
    styles = class_styles(census.raster, codes)
    return Strata(
        codes,
        census.hectares,
        census.pixels,
        names={code: style.name for code, style in styles.items() if style.name},
        colours={code: style.colour for code, style in styles.items() if style.colour},
    )


def read_strata(
    table: Table, area_field: str | None = None, area_unit: str = "auto", pixel_hectares: float | None = None
) -> Strata:
    """Read a strata table. The area's unit comes from `area_unit` or the column's name; it is never guessed."""
    if not len(table):
        raise InputError(f"There are no strata in {table.name}. Give a table with a row for each stratum.")
    key = table.find(*_STRATUM_COLUMNS) or next((name for name in table.columns if name != "fid"), "stratum")
    column, unit = _area_column(table, key, area_field, area_unit)
    table = _without_total(table, key, column)
    labels, sizes = stratum_labels(table, key), table.numbers(column)
    if (bad := ~(sizes >= 0)).any() or not sizes.any():
        raise InputError(
            f"The area in {table.rows_named(bad if bad.any() else ~bad)} of {table.name} is missing, "
            "negative or zero throughout. Give each stratum's area."
        )
    if unit == "pixels" and pixel_hectares is None:
        raise InputError(f"Column '{column}' of {table.name} counts pixels. Set PIXEL_SIZE to their width in metres.")
    pixels = column if unit == "pixels" else table.find("units", "pixels", "pixel_count")
    name, colour = table.find(*_NAME_COLUMNS), table.find("colour")
    used = {key, column, pixels, name, colour, *(table.find(each) for each in ("fid", "share", "clusters", "n"))}
    return Strata(
        labels,
        sizes * _HECTARES_PER.get(unit, pixel_hectares or 0.0),
        table.numbers(column) if unit == "pixels" else whole_numbers(table, pixels),
        whole_numbers(table, table.find("clusters")),
        names=_texts(table, name, labels),
        colours=_texts(table, colour, labels),
        extras={each: cells for each, cells in table.columns.items() if each not in used},
    )


def read_allocation(table: Table) -> dict[Label, int]:
    """The number of units to draw in each stratum, from a table with `stratum` and `n`."""
    key = table.find(*_STRATUM_COLUMNS) or table.require("stratum")
    table = _without_total(table, key, table.require("n"))
    counts = whole_numbers(table, "n")
    if counts is None:
        raise InputError(f"Column 'n' of {table.name} is empty. Run 'Allocate a sample' to fill it.")
    return dict(zip(stratum_labels(table, key), counts.astype(int).tolist()))


def stratum_labels(table: Table, key: str) -> list[Label]:
    cells = table.labels(key)
    labels = [label for label in cells if label is not None]
    if len(labels) < len(cells):
        rows = table.rows_named([label is None for label in cells])
        raise InputError(f"There is no stratum in {rows} of {table.name}. Fill it in, or delete the row.")
    index = positions(labels, dict.fromkeys(labels))
    if (repeated := np.bincount(index)[index] > 1).any():
        raise InputError(
            f"Stratum {listed({labels[i]: 0 for i in np.flatnonzero(repeated)})} stands more than once in "
            f"{table.name} ({table.rows_named(repeated)}). Keep one row for each stratum."
        )
    return labels


def whole_numbers(table: Table, column: str | None) -> np.ndarray | None:
    """A column of counts, or None if it is absent or empty."""
    if column is None or np.isnan(values := table.numbers(column)).all():
        return None
    if (bad := ~(values >= 0) | (values != np.rint(values))).any():
        raise InputError(
            f"Column '{column}' of {table.name} must hold whole numbers of 0 or more. Correct {table.rows_named(bad)}."
        )
    return values


def _texts(table: Table, column: str | None, labels: list[Label]) -> dict[Label, str]:
    cells = table.columns[column] if column else ()
    return {label: str(cell).strip() for label, cell in zip(labels, cells) if to_label(cell) is not None}


def _unit_named(column: str) -> str | None:
    words = re.sub(r"[\W_]+", " ", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", column).replace("^", "")).strip().lower()
    if re.search(r"\b(1 ?000+|thousands?|millions?|mil|10 ?[3³6])\b", words):
        return None
    return next((unit for unit, pattern in _UNIT_WORDS.items() if re.search(rf"\b(area)?({pattern})\b", words)), None)


def _area_column(table: Table, key: str, area_field: str | None, area_unit: str) -> tuple[str, str]:
    if area_field:
        candidates = [table.require(area_field, "AREA_FIELD")]
    else:
        others = [name for name in table.columns if name != key]
        by_unit = {unit: [name for name in others if _unit_named(name) == unit] for unit in _UNIT_WORDS}
        unnamed = [name for name in others if re.search("[aá]rea|size|surface|fläche", name.lower())]
        unnamed = [name for name in unnamed if _unit_named(name) is None]
        choices = [by_unit["ha"], by_unit["km2"], by_unit["m2"], unnamed, by_unit["pixels"]]
        if area_unit != "auto":
            choices = [by_unit[area_unit], unnamed, *choices]
        candidates = next(filter(None, choices), [])
        if (ours := table.find("area_ha")) in candidates:
            candidates = [str(ours)]
    if len(candidates) != 1:
        raise InputError(
            f"It is not clear which column of {table.name} holds the areas. Its columns are: "
            f"{listed(table.columns, 30)}. Set AREA_FIELD and AREA_UNIT."
        )
    column, named = candidates[0], _unit_named(candidates[0])
    if area_unit == "auto" and named is None:
        raise InputError(
            f"The unit of column '{column}' in {table.name} is unknown. Set AREA_UNIT to ha, km2, m2 or pixels."
        )
    if area_unit != "auto" and named not in (None, area_unit):
        raise InputError(
            f"AREA_UNIT is {area_unit}, but the name of column '{column}' in {table.name} says {named}. "
            "Correct AREA_UNIT, or rename the column."
        )
    return column, named or area_unit


def _without_total(table: Table, key: str, column: str) -> Table:
    """Spreadsheets often end with a row of totals, which is no stratum."""
    if len(table) < 2:
        return table
    label, values = table.labels(key)[-1], table.numbers(column)
    is_sum = np.isclose(values[-1], np.nansum(values[:-1]), rtol=1e-3)
    titled = label is None or _TOTAL_WORDS.fullmatch(str(label))
    return table.take(slice(-1)) if titled and (is_sum or np.isnan(values[-1])) else table
