"""Writes labels into a sample, and says what could not be written."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import datetime
from operator import attrgetter
from typing import Any

import numpy as np

from ..errors import listed
from ..estimation.label_checks import likely_slips
from ..formats.table import Table
from ..formats.writer import plain_values
from ..labels import Label, distinct, to_label
from ..progress import SILENT, Progress
from ..sample.legend import Legend
from ..sample.stored import class_names
from .journal import time_text
from .reading import Reading, label_cells
from .votes import Vote, Votes, labels_of, tell

_OURS = ("label_by", "label_time", "label_conf", "label_note", "disputed")  # an old value goes with an old label


def unit_names(sample: Table, id_field: str | None = None) -> list[Any]:
    """What messages call the units."""
    column = sample.find(id_field, "id")
    return sample.labels(column) if column else [f"row {row + 1}" for row in range(len(sample))]


def with_class_names(legend: Legend, names: Mapping[Label, str]) -> Legend:
    """The legend, which now also turns the name of a class into its code."""
    codes: dict[Label | None, list[Label]] = {}
    for code, name in names.items():
        codes.setdefault(to_label(name), []).append(legend.classes.get(code, code))
    targets = set(legend.classes.values())
    known = {name: its[0] for name, its in codes.items() if isinstance(name, str) and len(set(its)) == 1}
    return Legend({**{name: code for name, code in known.items() if name not in targets}, **legend.classes})


def reading_for(sample: Table, reading: Reading) -> Reading:
    if reading.kind != "classes":
        return reading
    return replace(reading, legend=with_class_names(reading.legend, class_names(sample)))


def attach(
    sample: Table,
    votes: Votes,
    reading: Reading,
    *,
    overwrite: bool = False,
    origins: Mapping[str, list[Any]] | None = None,
    progress: Progress = SILENT,
) -> Table:
    """The sample with `reference` filled where a unit's votes agree. `origins` are columns that go with a label."""
    names, labels = unit_names(sample, reading.id_field), [None] * len(sample)
    if sample.find("reference"):
        labels = label_cells(sample, "reference", Reading(reading.kind))
    offered = [labels_of(its) for its in votes]
    differs = [len(new) == 1 and old is not None and old != new[0] for old, new in zip(labels, offered)]
    taken = [len(new) == 1 and (old is None or overwrite) for old, new in zip(labels, offered)]
    labels = [new[0] if take else old for old, new, take in zip(labels, offered, taken)]

    def ids(which: Iterable[bool]) -> list[Any]:
        return [name for name, is_one in zip(names, which) if is_one]

    disputed, flagged = [len(new) > 1 for new in offered], [any(vote.flagged for vote in its) for its in votes]
    tell(progress, "Ids with conflicting labels, none of which was taken; see 'Interpreter agreement'", ids(disputed))
    tell(progress, "Flagged ids", ids(flagged))
    outcome = "was replaced" if overwrite else "was kept; set REPLACE to take the new one"
    tell(progress, f"Ids whose existing label differs and {outcome}", ids(differs))
    tell(progress, "Ids that have no label", ids(label is None for label in labels))
    if reading.kind == "classes":
        _check_spelling(sample, labels, reading.legend, progress)

    columns: dict[str, Any] = {"reference": labels if reading.kind == "classes" else np.array(labels, float)}
    touched = [take or (label is None and bool(its)) for take, label, its in zip(taken, labels, votes)]
    more = {**_details(votes), **(origins or {}), "flagged": [1 if each else None for each in flagged]}
    for name, cells in {**more, "disputed": [1 if each else None for each in disputed]}.items():
        before = plain_values(sample.columns[found]) if (found := sample.find(name)) else [None] * len(sample)
        merged = [new if is_new else old for old, new, is_new in zip(before, cells, touched)]
        if name not in _OURS and not any(cell is not None for cell in cells):
            continue  # the sample's own column of that name stays as it is
        if found or any(cell is not None for cell in merged):
            columns[name] = merged
    return sample.with_columns(columns)


def _details(votes: Votes) -> dict[str, list[str | None]]:
    """Who said so, when and how surely, as columns."""

    def joined(its: list[Vote], part: str) -> str | None:
        cells = (getattr(vote, part) for vote in its if vote.label is not None or vote.flagged)
        texts = [time_text(cell) if isinstance(cell, datetime) else str(cell) for cell in cells if cell is not None]
        return "; ".join(dict.fromkeys(texts)) or None

    parts = {"label_by": "interpreter", "label_conf": "confidence", "label_note": "note", "label_time": "time"}
    everyone = [vote for its in votes for vote in its]
    return {
        name: [joined(its, part) for its in votes]
        if set(map(attrgetter(part), everyone)) - {None}
        else [None] * len(votes)
        for name, part in parts.items()
    }


def _check_spelling(sample: Table, labels: list[Any], legend: Legend, progress: Progress) -> None:
    on_map = distinct(legend.apply(sample.labels("map"))) if sample.find("map") else []
    known = [*on_map, *(label for label in legend.classes if label is not None), *legend.classes.values()]
    for slip, meant in likely_slips(labels, known).items():
        progress.warn(f"The label '{slip}' looks like a typing slip of '{meant}'. Correct it, or add it to LEGEND.")
    found = distinct(labels)
    if on_map and found and set(on_map).isdisjoint(found):
        progress.warn(
            f"The labels ({listed(found)}) and the map's classes ({listed(on_map)}) have nothing in common. "
            "Give a LEGEND table, with columns 'label' and 'class', that turns one into the other."
        )
