"""The classes that the panel offers. They are kept with the labels, so that a team shares them."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Sequence
from itertools import cycle
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from ..errors import InputError, listed
from ..formats.reader import read_table
from ..formats.table import Table
from ..formats.writer import write_rows
from ..labels import Label, distinct, is_fraction, to_label
from ..sample.stored import class_names

if TYPE_CHECKING:
    from ..raster.source import Raster

COMMAND_KEYS = "cfgnu+-="
CLASS_KEYS = [key for key in "1234567890qwertyiopasdhjklzxvbm" if key not in COMMAND_KEYS]
_MAX_CLASSES = 300
_COLOURS = ("#009e73", "#e69f00", "#0072b2", "#d55e00", "#cc79a7", "#56b4e9", "#f0e442", "#777777")
_FILE = "classes.csv"


class LabelClass(NamedTuple):
    label: Label
    name: str
    colour: str
    key: str  # empty for a class that only has a button


def first_classes(sample: Table, raster: Raster | None = None, used: Sequence[Label] = ()) -> list[LabelClass]:
    """The classes of the map's legend, of the sample's `map` column, and those `used` already."""
    from ..raster.legend import class_styles
    from ..raster.lookup import look_up

    labels: list[Any] = [*used, *(sample.labels("map") if sample.find("map") else ())]
    names, colours = class_names(sample), {}
    if raster is not None:
        whole_palette = len(raster.styles) > len(CLASS_KEYS)  # with entries that no pixel has
        labels += [code for code, style in raster.styles.items() if style.name or not whole_palette]
        labels += [] if sample.find("map") else look_up(raster, sample).classes(raster)
        styles = class_styles(raster, [label for label in distinct(labels) if isinstance(label, int)])
        names.update({code: style.name for code, style in styles.items() if style.name})
        colours = {code: style.colour for code, style in styles.items()}
    found = distinct(labels)
    if len(found) > _MAX_CLASSES or any(map(is_fraction, found)):
        return []  # a continuous map has no classes to start from
    keys = [str(label) for label in found] if all(label in range(10) for label in found) else CLASS_KEYS
    return [
        LabelClass(label, names.get(label, str(label)), colours.get(label) or colour, key)  # type: ignore[arg-type]
        for label, colour, key in zip(found, cycle(_COLOURS), [*keys, *[""] * len(found)])
    ]


def checked_classes(rows: Sequence[Sequence[Any]]) -> list[LabelClass]:
    """Classes from cells for the class, its name, its colour and its key."""
    classes = []
    for (cell, name, colour, key), spare in zip(rows, cycle(_COLOURS)):
        label = to_label(cell)
        if label is None or is_fraction(label):
            raise InputError(f"'{cell or ''}' cannot be a class. Give each class a whole number or a word.")
        key = str(key or "").strip().lower()
        if len(key) > 1 or (key and key in COMMAND_KEYS):
            raise InputError(f"'{key}' cannot be a key. Use one letter or digit, other than {listed(COMMAND_KEYS)}.")
        classes.append(LabelClass(label, str(name or "").strip() or str(label), colour or spare, key))
    for what, values in (("class", [each.label for each in classes]), ("key", [each.key for each in classes])):
        if twice := [value for value, count in Counter(values).items() if count > 1 and value != ""]:
            raise InputError(f"The {what} {listed(twice)} is there twice. Change one.")
    return classes


def read_classes(folder: Path) -> list[LabelClass]:
    if not (folder / _FILE).exists():
        return []
    table = read_table(folder / _FILE)
    more = [table.labels(name) if table.find(name) else [None] * len(table) for name in LabelClass._fields[1:]]
    rows = [["" if cell is None else str(cell) for cell in row] for row in zip(table.labels("class"), *more)]
    try:
        return checked_classes(rows)
    except InputError as error:
        raise InputError(f"In '{folder / _FILE}': {error}") from None


def write_classes(folder: Path, classes: Sequence[LabelClass]) -> None:
    draft = folder / f"{_FILE}.new"
    with draft.open("w", encoding="utf-8-sig", newline="") as file:
        write_rows(file, [("class", *LabelClass._fields[1:]), *classes])
        file.flush()
        os.fsync(file.fileno())
    draft.replace(folder / _FILE)
