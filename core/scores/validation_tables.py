"""Validation from a table of predictions, and its RUNS and METRICS tables."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..errors import listed
from ..formats.metrics import Metric, metrics_table
from ..formats.table import Table
from ..labels import encode
from ..progress import SILENT, Progress
from .runs import SUMMARY_ROWS
from .tested import Tested, read_tested
from .validation import FIGURES, Validation, validate_predictions

_MANY_CLASSES = 30


@dataclass(frozen=True, eq=False)
class Validated:
    result: Validation
    tested: Tested
    is_leave_one_out: bool
    observed: Any
    predicted: dict[str, Any]
    cautions: list[str]


def validate_table(
    table: Table,
    observed_field: str,
    predicted_fields: Sequence[str],
    run_field: str | None = None,
    kind: str = "classes",
    target: str | None = None,
    progress: Progress = SILENT,
) -> Validated:
    """A row that lacks any model's prediction is left out for all, so that the models face the same points."""
    fields = [table.require(observed_field, "OBSERVED_FIELD")]
    fields += dict.fromkeys(table.require(field, "PREDICTED_FIELDS") for field in predicted_fields)
    tested = read_tested(table, run_field)
    for field in fields:
        progress.check()
        tested = tested.without_empty(field)
    remedy = "For amounts set KIND=values; for scores of presence use 'Choose a threshold'."
    observed, *columns = (
        tested.table.classes(field, remedy) if kind == "classes" else tested.table.numbers(field) for field in fields
    )
    predicted, is_pooled = dict(zip(fields[1:], columns)), tested.is_leave_one_out
    result = validate_predictions(
        observed,
        predicted,
        None if is_pooled else tested.run_labels(),
        kind=kind,
        units=tested.units(encode(observed)[1] if kind == "classes" else np.asarray(observed)),
        target=target,
        progress=progress,
    )
    cautions = list(tested.cautions)
    for name, model in result.models.items():
        for figure in FIGURES[kind]:
            if undefined := [run for run, figures in model.runs.items() if np.isnan(figures[figure])]:
                cautions.append(
                    f"For '{name}', {figure} is undefined in run {listed(undefined)}, and left out of the mean."
                )
    classes = next(iter(result.models.values())).classes
    if len(classes) > _MANY_CLASSES and all(isinstance(label, int) for label in classes):
        cautions.append(f"There are {len(classes):,} classes. If these numbers are amounts, set KIND=values.")
    return Validated(result, tested, is_pooled, observed, predicted, cautions)


def runs_table(result: Validation) -> Table:
    names = [*map(str, result.run_sizes), *SUMMARY_ROWS]
    columns: dict[str, Any] = {
        "run": names * len(result.models),
        "model": [model for model in result.models for _ in names],
        "n": [*result.run_sizes.values(), *(None for _ in SUMMARY_ROWS)] * len(result.models),
    }
    for figure in FIGURES[result.kind]:
        columns[figure] = np.concatenate(
            [
                [
                    *(run[figure] for run in model.runs.values()),
                    *(getattr(model.over_runs[figure], row) for row in SUMMARY_ROWS),
                ]
                for model in result.models.values()
            ]
        )
    return Table(columns)


def metrics_of(result: Validation) -> Table:
    """Pooled figures, for the whole and by class, and then their mean and spread over the runs."""
    rows: list[Metric] = []
    models: list[str] = []
    for name, model in result.models.items():
        rows += [(figure, None, value) for figure, value in model.pooled.items()]
        rows += [(figure, label, value) for label, rates in model.classes.items() for figure, value in rates.items()]
        rows += [(figure, row, getattr(each, row)) for row in SUMMARY_ROWS for figure, each in model.over_runs.items()]
        models += [name] * (len(rows) - len(models))
    return metrics_table(rows).with_columns({"model": models})
