"""The OUTPUT and SPLITS tables of a fold plan."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from ..errors import InputError
from ..formats.table import MAX_ROWS, Table
from ..progress import SILENT, Progress
from .fold_plan import FoldPlan


def folds_table(plan: FoldPlan) -> Table:
    """The input with `fold`, and `fold_2`, ... for further repeats. A hold-out has `role` in its place."""
    stem = "role" if plan.options.test_share else "fold"
    columns = {
        f"{stem}_{i + 1}" if i else stem: _roles(fold == 0) if stem == "role" else fold + 1
        for i, fold in enumerate(plan.fold)
    }
    return plan.table.with_columns({**columns, **_shared_columns(plan)})


def splits_tables(plan: FoldPlan, progress: Progress = SILENT) -> Iterator[Table]:
    """For each run, every unit with its role."""
    count = len(plan.table)
    if count * plan.runs > MAX_ROWS:
        raise InputError(
            f"SPLITS would have {count * plan.runs:,} rows ({count:,} units in {plan.runs:,} runs), and the limit is "
            f"{MAX_ROWS:,}. Use fewer runs, or skip SPLITS and use OUTPUT."
        )
    shared = {"unit_id": np.arange(1, count + 1), **_shared_columns(plan)}

    def split(run: int) -> Table:
        progress(run / plan.runs)
        repeat, fold = divmod(run, plan.options.folds)
        roles = _roles(plan.fold[repeat] == fold)
        return plan.table.with_columns(
            {"run": np.full(count, run + 1), "role": roles, "repeat": np.full(count, repeat + 1), **shared}
        )

    return map(split, range(plan.runs))


def _shared_columns(plan: FoldPlan) -> dict[str, Any]:
    blocks = {"block": plan.blocks.of_unit + 1} if plan.blocks else {}
    return {**blocks, "cv_method": [plan.options.method] * len(plan.table)}


def _roles(is_test: np.ndarray) -> list[str]:
    return np.where(is_test, "test", "train").tolist()
