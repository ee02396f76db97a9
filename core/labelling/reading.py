"""Brings any table of labels, and any sample, into one form."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..errors import InputError, listed
from ..formats import ceo, peers
from ..formats.coordinates import with_points
from ..formats.table import Table
from ..formats.writer import plain_values
from ..labels import Label, distinct
from ..progress import SILENT, Progress
from ..sample.legend import Legend
from ..sample.stored import with_types


@dataclass(frozen=True)
class Reading:
    """How to read labels. A field that is None is found by its usual names."""

    kind: str = "classes"  # or "shares" or "values"
    legend: Legend = field(default_factory=Legend)
    label_field: str | None = None
    id_field: str | None = None
    interpreter_field: str | None = None
    parameter: str = "LABEL_FIELD"  # as messages call label_field

    def finished(self, cells: list[Any]) -> list[Any]:
        """The cells of `with_reference` after the legend, which numbers have been through already."""
        return self.legend.apply(cells) if self.kind == "classes" else cells


def as_sample(table: Table) -> Table:
    """Our sample or another tool's, with its positions and our column names."""
    if not len(table):
        raise InputError(f"There are no units in {table.name}. Choose a sample that is not empty.")
    return with_types(with_points(peers.with_our_names(table)))


def chosen_id(id_field: str) -> str | None:
    """None for ID_FIELD's default, which also stands for other tools' names of the id."""
    return None if id_field.casefold() == "id" else id_field


def id_column(table: Table, chosen: str | None = None) -> str:
    """KML and GPX hold the id as a name, and GDAL adds an empty `id` to KML."""
    usual = filter(None, map(table.find, ("id", "plotid", "name")))
    filled = next((column for column in usual if distinct(table.labels(column))), None)
    return table.find(chosen) or filled or table.require(chosen or "id", "ID_FIELD")


def unit_ids(sample: Table, chosen: str | None = None) -> list[Label]:
    """The sample's ids, which must tell its units apart."""
    column = id_column(sample, chosen)
    ids = sample.labels(column)
    if None in ids:
        rows = sample.rows_named([each is None for each in ids])
        raise InputError(f"There is no id in {rows} of {sample.name} (column '{column}'). Give every unit its own.")
    if repeated := [each for each, count in Counter(ids).items() if count > 1]:
        raise InputError(
            f"Id {listed(repeated)} stands more than once in {sample.name} (column '{column}'), so a label could "
            "go to the wrong unit. Give every unit its own id, or choose another id column."
        )
    return [each for each in ids if each is not None]


def with_reference(table: Table, reading: Reading, progress: Progress = SILENT) -> Table:
    """The table with our column names, and its labels in `reference`: classes before the legend, or numbers."""
    if not len(table):
        raise InputError(f"There are no rows in {table.name}. Choose a table with labels.")
    layout, named = peers.layout_of(table), peers.with_our_names(table)
    if layout:
        progress.note(f"Reading {table.name} as a file from {layout.tool}.")
    if layout is peers.CEO_PLOTS:
        arguments = reading.label_field, reading.parameter, reading.kind, reading.legend
        named = ceo.plots_of_percentages(named, *arguments, progress)
    else:
        column = _label_column(table, layout, reading)
        progress.note(f"The labels are in column '{column}' of {table.name}.")
        cells = label_cells(table, column, reading)
        named = replace(named, columns={**_without(named, "reference"), "reference": cells})
    if layout is peers.CEO_SAMPLES:
        named = ceo.plots_of_points(named, reading.kind, reading.legend, progress)
    if layout:  # those tools flag what could not be labelled
        pairs = zip(named.columns[named.require("reference")], peers.truths(named, "flagged"))
        named = named.with_columns({"reference": [None if flagged else cell for cell, flagged in pairs]})
    return named


def label_cells(table: Table, column: str, reading: Reading) -> list[Any]:
    """A column as classes before the legend, or as numbers after it. Empty cells are None."""
    if reading.kind == "classes":
        return table.classes(column, "For shares or measured values, set LABEL_KIND.")
    if reading.legend.classes:
        labels = table.labels(column)
        if lacking := [label for label in distinct(labels) if label not in reading.legend.classes]:
            raise InputError(
                f"The legend has no row for {listed(lacking)} of {table.name}. Give each label its number as 'class'."
            )
        table = table.with_columns({column: reading.legend.apply(labels)})
    values = table.numbers(column)
    if reading.kind == "shares" and (bad := (values < 0) | (values > 1)).any():
        raise InputError(
            f"A share is between 0 and 1, but {table.name} gives {values[np.argmax(bad)]:g} "
            f"({table.rows_named(bad)}). Divide percentages by 100, or give a LEGEND that turns classes into 1 and 0."
        )
    return plain_values(values)


def _label_column(table: Table, layout: peers.Layout | None, reading: Reading) -> str:
    if reading.label_field is None:
        for other in filter(None, (reading.id_field, reading.interpreter_field)):
            table = table if layout else Table(_without(table, other), table.name)
    return peers.answer_column(table, layout, reading.label_field, reading.parameter)


def _without(table: Table, column: str) -> dict[str, Any]:
    unwanted = table.find(column)
    return {name: cells for name, cells in table.columns.items() if name != unwanted}
