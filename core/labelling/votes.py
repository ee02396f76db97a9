"""Joins labels to a sample's units by id, and checks by position that they are the same units."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from ..errors import InputError, listed
from ..formats.coordinates import with_points
from ..formats.peers import truths
from ..formats.table import Table
from ..labels import Label, distinct, positions
from ..progress import SILENT, Progress
from .journal import is_journal, saved_times
from .places import Neighbours, has_place, in_metres
from .reading import Reading, id_column, label_cells, unit_ids, with_reference

_SAME_PLACE_METRES = 1.0
_SAME_PLOT_METRES = 1_000.0


class Vote(NamedTuple):
    """What one interpreter, or one row of a table, says of a unit."""

    label: Any = None  # a class or a number; None where the unit was only flagged, or its label was withdrawn
    interpreter: Label | None = None
    confidence: str | None = None
    note: str | None = None
    flagged: bool = False
    time: Any = None


Votes = list[list[Vote]]  # for each row of the sample


def tell(progress: Progress, what: str, ids: Sequence[Any]) -> None:
    if ids:
        progress.warn(f"{what} ({len(ids):,}): {listed(ids, 30)}.")


def table_votes(sample: Table, table: Table, reading: Reading, progress: Progress = SILENT) -> Votes:
    if is_journal(table):
        return journal_votes(sample, [table], reading, progress)
    return joined_votes(sample, with_reference(table, reading, progress), reading, progress)


def joined_votes(sample: Table, table: Table, reading: Reading, progress: Progress = SILENT) -> Votes:
    """From a table that has been through `with_reference`."""
    if reading.id_field and not sample.find(reading.id_field):
        table.require(reading.id_field, "ID_FIELD")
    own_ids, ids = unit_ids(sample, reading.id_field), table.labels(id_column(table, reading.id_field))
    rows, found = (
        positions(ids, own_ids),
        _votes(table, reading.finished(table.columns[table.require("reference")]), reading),
    )
    if (rows < 0).all():
        raise InputError(
            f"No id of {table.name} ({listed(distinct(ids), 5)}) is in {sample.name} ({listed(own_ids, 5)}). "
            "Check that the labels are for this sample, and set ID_FIELD to the column that both share."
        )
    elsewhere = _misplaced(sample, table, rows)
    if elsewhere.sum() > (rows >= 0).sum() / 2:
        raise InputError(
            f"The ids of {table.name} stand for other places than in {sample.name} "
            f"({table.rows_named(elsewhere)}), so the labels would go to the wrong units. Check the sample, "
            "ID_FIELD and the CRS. If the units were numbered anew, give the file as REFERENCE_LAYER of 'Label a "
            "sample', which joins by position."
        )
    tell(
        progress, f"Ids of {table.name} that are not in the sample", distinct(ids[i] for i in np.flatnonzero(rows < 0))
    )
    if no_id := [i for i, each in enumerate(ids) if each is None and found[i].label is not None]:
        progress.warn(f"There is a label but no id in {table.rows_named(no_id)} of {table.name}.")
    tell(
        progress,
        "Ids left out, since their label was given at another place",
        distinct(ids[i] for i in np.flatnonzero(elsewhere)),
    )
    votes: Votes = [[] for _ in own_ids]
    for row, vote, is_elsewhere in zip(rows.tolist(), found, elsewhere.tolist()):
        if row >= 0 and not is_elsewhere:
            votes[row].append(vote)
    twice = [unit for unit, its in zip(own_ids, votes) if len({vote.interpreter for vote in its}) < len(its)]
    tell(progress, f"Duplicated ids in {table.name}", twice)
    return votes


def journal_votes(sample: Table, journals: Sequence[Table], reading: Reading, progress: Progress = SILENT) -> Votes:
    """Each interpreter's latest word on each unit. A row for another place belongs to another sample."""
    from ..raster.crs import short_name

    crs = with_points(sample).crs
    ids_in = cache(partial(unit_ids, sample))
    places = in_metres(sample, crs)
    entries: list[tuple[datetime, int, Vote]] = []
    foreign = 0
    for table in journals:
        progress.check()
        table = with_points(replace(table, points=None, shapes=None, crs=None))
        if table.crs == short_name(crs):  # PROJ text may have lost the datum
            table = replace(table, crs=crs)
        column = sample.find(reading.id_field or table.columns[table.require("id_column")][0])
        own_ids = ids_in(column) if column else []
        rows, times = positions(table.labels("id"), own_ids), saved_times(table)
        apart = np.linalg.norm(in_metres(table, crs) - places[rows], axis=1)
        ours = (rows >= 0) & (apart <= _SAME_PLACE_METRES)
        foreign += int((~ours).sum())
        found = _votes(table, reading.finished(label_cells(table, "label", reading)), Reading())
        entries += [(times[i], int(rows[i]), found[i]._replace(time=times[i])) for i in np.flatnonzero(ours)]
    if foreign:
        progress.warn(
            f"{foreign:,} saved entries were left out, since no unit of {sample.name} has their id and place. "
            "They belong to another sample, or the units were moved or renumbered."
        )
    latest: list[dict[Any, Vote]] = [{} for _ in places]
    for _, row, vote in sorted(entries, key=lambda entry: entry[0]):
        latest[row][vote.interpreter] = vote
    return [list(each.values()) for each in latest]


def labels_of(votes: Sequence[Vote]) -> list[Any]:
    """The different labels among a unit's votes."""
    return list(dict.fromkeys(vote.label for vote in votes if vote.label is not None))


def _votes(table: Table, labels: list[Any], reading: Reading) -> list[Vote]:
    def texts(*names: str) -> list[str | None]:
        column = table.find(*names)
        cells = table.columns[column] if column else [None] * len(table)
        return [None if cell in (None, "") else str(cell) for cell in cells]

    chosen = reading.interpreter_field
    who = table.require(chosen, "INTERPRETER_FIELD") if chosen else table.find("interpreter", "label_by", "operator")
    interpreters = table.labels(who) if who else [None] * len(table)
    details = texts("confidence"), texts("note", "notes", "flagged_reason"), truths(table, "flagged")
    return list(map(Vote, labels, interpreters, *details, texts("time", "label_time")))


def _misplaced(sample: Table, table: Table, rows: np.ndarray) -> np.ndarray:
    """The table's rows that lie far from the unit with their id, or plainly at another unit."""
    crs, elsewhere = with_points(sample).crs, np.zeros(len(table), bool)
    if not (crs and with_points(table).crs and has_place(sample).any()):
        return elsewhere
    units, places = in_metres(sample, crs), in_metres(table, crs)
    apart = np.linalg.norm(places - units[rows], axis=1)
    doubtful = (rows >= 0) & (apart > _SAME_PLACE_METRES)
    if doubtful.any():
        nearest, _ = Neighbours(units).nearest(places[doubtful])
        elsewhere[doubtful] = apart[doubtful] > np.minimum(3 * nearest + _SAME_PLACE_METRES, _SAME_PLOT_METRES)
    return elsewhere
