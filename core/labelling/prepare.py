"""Makes a labelled sample of another tool's export, or of a sample and the panel's files, for estimation."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..errors import InputError, listed
from ..formats.peers import layout_of, truths
from ..formats.table import Table
from ..labels import Label, distinct, encode
from ..progress import SILENT, Progress
from ..sample.inputs import DesignInputs
from ..sample.legend import Legend
from ..sample.strata import read_strata
from .attach import reading_for, unit_names, with_class_names
from .reading import Reading, as_sample, id_column, with_reference
from .votes import Votes, joined_votes, journal_votes, labels_of, tell


def prepared(inputs: DesignInputs, kind: str, journals: Sequence[Table], progress: Progress = SILENT) -> DesignInputs:
    """The inputs as they are, unless the sample is another tool's export or has labels in `journals`."""
    layout = layout_of(inputs.sample)
    if layout and (layout.holds_labels or not journals or inputs.is_chosen("reference")):
        inputs = _from_export(inputs, kind, progress)
    if journals and len(inputs.sample) and not inputs.is_chosen("reference"):
        inputs = _with_panel_labels(inputs, journals, progress)
    return inputs


def _from_export(inputs: DesignInputs, kind: str, progress: Progress) -> DesignInputs:
    chosen = inputs.reference_field if inputs.is_chosen("reference") else None
    reading = Reading(kind, inputs.legend if kind == "classes" else Legend(), chosen, parameter="REFERENCE_FIELD")
    table = with_reference(inputs.sample, reading, progress)
    tell(progress, "Flagged ids", distinct(_flagged_ids(table)))
    if table.find("interpreter") and table.find("id"):
        units = units_of(table)
        votes = joined_votes(units, table, replace(reading, legend=Legend()), progress)
        table = units.with_columns({"reference": _undisputed(units, votes, reading)})
    inputs = replace(inputs, sample=table, reference_field=None)
    if kind != "classes":
        return inputs
    return replace(inputs, sample=table.with_columns({"reference": _as_codes(inputs, table.labels("reference"))}))


def _with_panel_labels(inputs: DesignInputs, journals: Sequence[Table], progress: Progress) -> DesignInputs:
    """The inputs with the sample's empty references filled from the panel's files."""
    sample = as_sample(inputs.sample)
    column = inputs.column("reference")
    before = sample.labels(column) if column else [None] * len(sample)
    reading = reading_for(sample, Reading())
    votes = journal_votes(sample, journals, reading, progress)
    differing = [
        unit
        for unit, old, its in zip(unit_names(sample), before, votes)
        if old is not None and labels_of(its) and old not in labels_of(its)
    ]
    tell(progress, "Ids whose reference column was used, although the panel has another label", differing)
    votes = [its if old is None else [] for old, its in zip(before, votes)]
    labels = _undisputed(sample, votes, Reading(legend=inputs.legend))
    if taken := len(labels) - labels.count(None):
        progress.note(f"{taken:,} labels were taken from the labelling panel's folder beside the sample.")
        merged = [old if new is None else new for old, new in zip(before, labels)]
        return replace(inputs, sample=sample.with_columns({"reference": merged}))
    return inputs


def units_of(table: Table, id_field: str | None = None, *without: str | None) -> Table:
    """A row for each id of a table of labels, with the columns that are the same in all its rows."""
    _, unit = encode(table.labels(id_column(table, id_field)))
    table, unit = table.take(unit >= 0), unit[unit >= 0]
    first = np.unique(unit, return_index=True)[1]
    unwanted = {table.find(name) for name in ("reference", "interpreter", "flagged", *without)}
    units, of_first = table.take(first), first[unit].tolist()
    same = [
        name
        for name, cells in table.columns.items()
        if name not in unwanted and (labels := table.labels(name)) == [labels[row] for row in of_first]
    ]
    return replace(units, columns={name: units.columns[name] for name in same})


def _flagged_ids(table: Table) -> list[Label | None]:
    flags = truths(table, "flagged")
    return [unit for unit, flag in zip(table.labels("id"), flags) if flag] if table.find("id") else []


def _undisputed(sample: Table, votes: Votes, reading: Reading) -> list[Label | None]:
    """Leaving out the disputed units would keep the easy ones, and flatter the map."""
    offered = [labels_of(its) for its in votes]
    if disputed := [unit for unit, its in zip(unit_names(sample), offered) if len(set(reading.finished(its))) > 1]:
        raise InputError(
            f"The interpreters disagree on id {listed(disputed)} of {sample.name}. "
            "Run 'Interpreter agreement', and assess its consensus."
        )
    return [its[0] if its else None for its in offered]


def _as_codes(inputs: DesignInputs, labels: list[Label | None]) -> list[Label | None]:
    """Answers that are the names of classes in the area table or the map's legend become their codes."""
    column = inputs.column("map")
    codes = distinct(inputs.sample.labels(column)) if column else []
    map_has_names = inputs.map is None and any(isinstance(code, str) for code in codes)
    if map_has_names or not any(isinstance(label, str) for label in labels):
        return labels
    names: dict[Label, str] = {}
    if inputs.strata is not None and not inputs.column("stratum"):
        names.update(read_strata(inputs.strata, inputs.area_field, inputs.area_unit, 1.0).names)
    if inputs.map is not None:
        from ..raster.legend import class_styles

        known = {*inputs.map.styles, *(code for code in codes if isinstance(code, int)), *range(256)}
        names.update({code: style.name for code, style in class_styles(inputs.map, known).items() if style.name})
    by_name = with_class_names(Legend(), names).classes
    return [label if label in inputs.legend.classes else by_name.get(label, label) for label in labels]
