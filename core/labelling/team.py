"""Several interpreters' labels for one sample: the consensus and the disputes."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..errors import InputError, listed
from ..estimation.classes import MAX_ASSESSED_CLASSES
from ..formats.peers import with_our_names
from ..formats.table import Table
from ..labels import Label, Name, distinct, positions
from ..progress import SILENT, Progress
from .attach import reading_for, unit_names
from .journal import is_journal
from .prepare import units_of
from .reading import Reading, as_sample, label_cells, with_reference
from .votes import Vote, Votes, joined_votes, labels_of, table_votes, tell

MAX_INTERPRETERS = 100


@dataclass(frozen=True, eq=False)
class Team:
    sample: Table
    votes: Votes
    ids: list[Any]
    interpreters: list[Label]
    classes: list[Label]
    choices: np.ndarray  # (interpreters, units): class indices, or -1
    consensus: list[Label | None]
    disputed: np.ndarray
    tied: np.ndarray


def team_votes(
    table: Table, sample: Table | None, fields: list[str], reading: Reading, progress: Progress = SILENT
) -> tuple[Table, Votes]:
    """The units and their votes. Without a `sample`, the units are the table's own.

    `fields` are a column for each interpreter; without them, the table has a row for each unit and interpreter.
    """
    if fields and sample is None:
        sample = as_sample(table)
        return sample, _column_votes(sample, fields, reading_for(sample, reading))
    if sample is None and not is_journal(table):
        table = with_reference(table, reading, progress)
        sample = as_sample(units_of(table, reading.id_field, reading.interpreter_field, reading.label_field))
        return sample, joined_votes(sample, table, reading_for(sample, reading), progress)
    if sample is None:
        sample = as_sample(units_of(table, None, "label", "id_column"))
    reading = reading_for(sample, reading)
    if not fields:
        return sample, table_votes(sample, table, reading, progress)
    named = with_our_names(table)
    by_row = _column_votes(named, fields, reading)
    rows = joined_votes(
        sample, named.with_columns({"reference": list(range(len(table)))}), Reading(id_field=reading.id_field), progress
    )
    return sample, [[vote for row in its for vote in by_row[row.label]] for its in rows]


def _column_votes(table: Table, fields: list[str], reading: Reading) -> Votes:
    columns = list(dict.fromkeys(table.require(field, "LABEL_FIELDS") for field in fields))
    labels = [reading.finished(label_cells(table, column, reading)) for column in columns]
    return [[Vote(label, Name(column)) for label, column in zip(row, columns)] for row in zip(*labels)]


def team_of(sample: Table, votes: Votes, id_field: str | None = None, progress: Progress = SILENT) -> Team:
    ids = unit_names(sample, id_field)
    given = [vote for its in votes for vote in its if vote.label is not None]
    interpreters, classes = distinct(vote.interpreter for vote in given), distinct(vote.label for vote in given)
    unsigned = [
        unit for unit, its in zip(ids, votes) if any(v.label is not None and v.interpreter is None for v in its)
    ]
    if len(interpreters) < 2:
        found_ones = f"only those of {interpreters[0]}" if interpreters else "none with an interpreter's name"
        raise InputError(
            f"Agreement needs labels from at least two interpreters, but there are {found_ones}. Set "
            "INTERPRETER_FIELD to the column that says who labelled each row, or LABEL_FIELDS to a column for "
            "each interpreter. For labels made in the panel, put everyone's files into the sample's labels folder."
        )
    if unsigned:
        raise InputError(f"A label of id {listed(unsigned)} has no interpreter. Fill in who gave it.")
    for what, found, most in (
        ("interpreters", interpreters, MAX_INTERPRETERS),
        ("classes", classes, MAX_ASSESSED_CLASSES),
    ):
        if len(found) > most:
            raise InputError(
                f"There are {len(found):,} {what} ({listed(found, 3)}), and the limit is {most}. Check the columns."
            )
    who, which = ({label: i for i, label in enumerate(each)} for each in (interpreters, classes))
    choices, undecided = np.full((len(interpreters), len(sample)), -1), []
    for row, its in enumerate(votes):
        said = {(vote.interpreter, vote.label) for vote in its if vote.label is not None}
        times = Counter(interpreter for interpreter, _ in said)
        undecided += [ids[row]] * (len(times) < len(said))
        for interpreter, label in said:
            if interpreter is not None and times[interpreter] == 1:
                choices[who[interpreter], row] = which[label]
    tell(progress, "Ids with two labels from one interpreter, neither of which counts", undecided)
    if not ((choices >= 0).sum(axis=0) > 1).any():
        raise InputError(
            "No unit was labelled by more than one interpreter, so there is nothing to compare. "
            "Have some units labelled twice."
        )
    leaders = [Counter(index for index in column if index >= 0).most_common(2) for column in choices.T.tolist()]
    consensus = [classes[its[0][0]] if its and (len(its) == 1 or its[0][1] > its[1][1]) else None for its in leaders]
    disputed = np.array([len(labels_of(its)) > 1 for its in votes])
    tied = disputed & np.array([label is None for label in consensus])
    tell(progress, "Tied ids, which stay unlabelled", [ids[row] for row in np.flatnonzero(tied)])
    tell(progress, "Flagged ids", [unit for unit, its in zip(ids, votes) if any(vote.flagged for vote in its)])
    return Team(sample, votes, ids, interpreters, classes, choices, consensus, disputed, tied)


def consensus_table(team: Team) -> Table:
    """The sample with the majority's labels. A unit that nobody labelled keeps the reference that it had."""
    sample, labels = team.sample, (team.choices >= 0).sum(axis=0)
    before = sample.labels("reference") if sample.find("reference") else [None] * len(sample)
    voted = (labels > 0) | team.disputed
    winner = positions(team.consensus, team.classes)
    return sample.with_columns(
        {
            "reference": [new if has_votes else old for old, new, has_votes in zip(before, team.consensus, voted)],
            "n_labels": labels,
            "n_agree": ((team.choices == winner) & (winner >= 0)).sum(axis=0),
            "disputed": team.disputed.astype(int),
            "tied": team.tied.astype(int),
            "votes": [
                "; ".join(f"{vote.interpreter}: {vote.label}" for vote in its if vote.label is not None) or None
                for its in team.votes
            ],
        }
    )
