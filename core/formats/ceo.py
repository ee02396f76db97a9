"""Collect Earth Online labels several points in a plot. This gives each plot one label for each interpreter."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from ..errors import InputError, listed
from ..labels import Label, distinct, to_label
from ..progress import Progress
from ..sample.legend import Legend
from .peers import only_question
from .table import Table, column_key
from .writer import plain_values

_ANSWER = re.compile(r"(.+?):(?! )(.+)")  # a colon within a question is followed by a space
_ROUNDING = 0.015  # percentages come with two decimals


def plots_of_points(table: Table, kind: str, legend: Legend, progress: Progress) -> Table:
    """From the sample file, whose `reference` is that of each point."""
    groups: dict[Any, list[int]] = defaultdict(list)
    for row, key in enumerate(zip(table.labels("id"), table.labels("interpreter"))):
        groups[key].append(row)
    point_ids = table.labels("sampleid")
    rows: list[list[int]] = []
    for group in groups.values():  # a point that stands twice is a second opinion, not a part of the plot
        rows += [group] if len({point_ids[row] for row in group}) == len(group) else [[row] for row in group]
    if len(rows) == len(table):
        return table
    assert table.points is not None
    centres = np.array([table.points[group].mean(axis=0) for group in rows])
    plots = replace(table.take([group[0] for group in rows]), points=centres)
    cells = table.columns["reference"]
    answers = [[cells[row] for row in group if cells[row] is not None] for group in rows]
    if kind != "classes":
        return plots.with_columns({"reference": [float(np.mean(each)) if each else None for each in answers]})
    return _with_largest(plots, [[(label, 1.0) for label in each] for each in answers], legend, progress)


def plots_of_percentages(
    table: Table, chosen: str | None, parameter: str, kind: str, legend: Legend, progress: Progress
) -> Table:
    """From the plot file, which has a column `question:answer` with the percentage of each answer."""
    if kind != "classes" and not legend.classes:
        if not (chosen and table.find(chosen)):
            raise InputError(
                f"Set {parameter} to the column of {table.name} with the percentage of your class, "
                f"one of: {listed((name for name in table.columns if ':' in name), 30)}."
            )
        shares = table.numbers(chosen) / (100 if kind == "shares" else 1)
        question = _ANSWER.fullmatch(table.require(chosen))
        answered = _percentages(table, question[1], parameter)[1].any(axis=1) if question else np.isfinite(shares)
        return table.with_columns({"reference": plain_values(np.where(answered, shares, np.nan))})
    answers, percentages = _percentages(table, chosen, parameter)
    if kind == "classes":
        parts = [[(answer, share) for answer, share in zip(answers, row) if share] for row in percentages.tolist()]
        return _with_largest(table, parts, legend, progress)
    values = Table({"class": legend.apply(answers)}, f"the answers of {table.name} after the legend").numbers("class")
    means = [float(row @ values / row.sum()) if row.any() else None for row in percentages]
    return table.with_columns({"reference": means})


def _percentages(table: Table, question: str | None, parameter: str) -> tuple[list[Label | None], np.ndarray]:
    questions = list(
        {column_key(found[1]): found[1] for found in map(_ANSWER.fullmatch, table.columns) if found}.values()
    )
    question = question or only_question(table, questions, parameter)
    columns = {
        name: name[cut.end() :]
        for name in table.columns
        for cut in re.finditer(":", name)
        if column_key(name[: cut.start()]) == column_key(question)
    }
    if not columns:
        raise InputError(f"There is no question '{question}' in {table.name}. Set {parameter} to {listed(questions)}.")
    percentages = np.nan_to_num(np.column_stack([table.numbers(name) for name in columns]))
    if (over := percentages.sum(axis=1) > 101).any():
        raise InputError(
            f"The answers to '{question}' add up to more than 100% in {table.rows_named(over)} of {table.name}. "
            f"Set {parameter} to the question's whole text, or use the project's sample file."
        )
    return [to_label(answer) for answer in columns.values()], percentages


def _with_largest(
    plots: Table, parts: Iterable[list[tuple[Label | None, float]]], legend: Legend, progress: Progress
) -> Table:
    """Each plot takes an answer of the class with its largest share. Answers that the legend merges count together."""
    labels = []
    mixed: list[Label | None] = []
    tied: list[Label | None] = []
    for plot, its_parts in zip(plots.labels("id"), parts):
        shares: dict[Label | None, float] = defaultdict(float)
        answers = {}
        for answer, share in its_parts:
            its_class = legend.classes.get(answer, answer)
            shares[its_class] += share
            answers[its_class] = answer
        largest = [each for each, share in shares.items() if share >= max(shares.values()) - _ROUNDING]
        labels.append(answers[largest[0]] if len(largest) == 1 else None)
        if len(shares) > 1:
            (mixed if len(largest) == 1 else tied).append(plot)
    if mixed:
        progress.warn(f"Mixed plots, which take the class with the largest share: {listed(distinct(mixed), 30)}.")
    if tied:
        progress.warn(f"Plots left unlabelled, since two classes share them equally: {listed(distinct(tied), 30)}.")
    return plots.with_columns({"reference": labels})
