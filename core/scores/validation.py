"""Class or value metrics of one or several models, for each run and pooled."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from math import nan
from typing import Any

import numpy as np

from ..errors import InputError, listed
from ..estimation.values import point_errors
from ..labels import ByLabel, Label, distinct, positions, to_label, to_labels
from ..progress import SILENT, Progress
from .runs import Spread, once_each, repeated_units, rows_by_run, spread_of
from .tested import TRUTHS

FIGURES = {"classes": ("overall", "precision", "recall", "f1"), "values": ("me", "mae", "rmse", "r2")}
MAX_CLASSES = 1_000


@dataclass(frozen=True, eq=False)
class ModelResult:
    """Each dict of figures has the keys FIGURES[kind]. What is undefined is NaN."""

    runs: ByLabel[dict[str, float]]
    over_runs: dict[str, Spread]
    pooled: dict[str, float]
    classes: ByLabel[dict[str, float]]  # pooled: n, precision, recall and f1


@dataclass(frozen=True, eq=False)
class Validation:
    kind: str
    models: dict[str, ModelResult]
    run_sizes: ByLabel[int]
    points: int  # distinct ones
    target: Label | None  # the class that precision, recall and F1 are of; None for the mean over classes


def validate_predictions(
    observed: Any,
    predicted: Mapping[str, Any],
    runs: Any = None,
    *,
    kind: str = "classes",
    units: Any = None,
    target: Any = None,
    progress: Progress = SILENT,
) -> Validation:
    """`predicted` maps each model's name to its predictions. `units` identifies a point across runs."""
    count = len(observed)
    if kind not in FIGURES:
        raise InputError(f"The kind is 'classes' or 'values', not '{kind}'.")
    if not count or not predicted or any(len(each) != count for each in predicted.values()):
        raise InputError("Observed and predicted values must be lists of one length, and not empty.")
    classes: list[Label] = []
    if kind == "classes":
        classes, (truth, *columns), target = _encoded(
            [observed, *predicted.values()], list(predicted), to_label(target)
        )
    else:
        truth, *columns = (np.asarray(each, float) for each in (observed, *predicted.values()))
        target = None
        if not np.isfinite([truth, *columns]).all():
            raise InputError("Some values are missing or infinite. Leave those points out.")
    rows, codes = rows_by_run(runs, count), repeated_units(units, count)
    weights = once_each(codes)

    def figures(guess: np.ndarray, truth: np.ndarray, weights: np.ndarray | None = None) -> dict[str, float]:
        progress.check()
        if kind == "values":
            return dict(zip(FIGURES[kind], point_errors(guess, truth, weights)))
        rates = _class_rates(guess, truth, weights, len(classes))
        summary = {
            name: spread_of(rates[name]).mean if target is None else float(rates[name][classes.index(target)])
            for name in FIGURES[kind][1:]
        }
        return {"overall": float(np.average(guess == truth, weights=weights)), **summary}

    models: dict[str, ModelResult] = {}
    for name, guess in zip(predicted, columns):
        progress(len(models) / len(columns))
        by_run = ByLabel({run: figures(guess[its], truth[its]) for run, its in rows.items()})
        spreads = {figure: spread_of(each[figure] for each in by_run.values()) for figure in FIGURES[kind]}
        rates = _class_rates(guess, truth, weights, len(classes)) if classes else {}
        by_class = ByLabel({label: {key: float(rates[key][i]) for key in rates} for i, label in enumerate(classes)})
        models[name] = ModelResult(by_run, spreads, figures(guess, truth, weights), by_class)
    sizes = ByLabel({run: len(truth[its]) for run, its in rows.items()})
    return Validation(kind, models, sizes, count if codes is None else int(codes.max()) + 1, target)


def _encoded(
    columns: list[Any], models: list[str], target: Label | None
) -> tuple[list[Label], list[np.ndarray], Label | None]:
    labels = [to_labels(column) for column in columns]
    if any(None in column for column in labels):
        raise InputError("Some classes are missing. Leave those points out.")
    found = distinct(*labels)
    # Yes and true are both 1, unless one column uses both: then they are classes of their own.
    if all(label in TRUTHS for label in found) and all(
        len(set(column)) == len({TRUTHS[label] for label in set(column)}) for column in labels
    ):
        labels = [[TRUTHS[label] for label in column] for column in labels]
        found, target = [0, 1], 1 if target is None else TRUTHS.get(target, target)
    if len(found) > MAX_CLASSES:
        raise InputError(
            f"There are {len(found):,} classes, and the limit is {MAX_CLASSES:,}. For amounts, set KIND=values."
        )
    for model, column in zip(models, labels[1:]):
        if len(found) > 2 and set(column).isdisjoint(labels[0]):
            raise InputError(
                f"'{model}' predicts {listed(distinct(column), 4)}, and the observed classes are "
                f"{listed(distinct(labels[0]), 4)}. Use the same codes or names in both, or set KIND=values."
            )
    if target is not None and target not in found:
        raise InputError(f"There is no class '{target}'. Set CLASS to one of: {listed(found, 20)}.")
    return found, [positions(column, found) for column in labels], target


def _class_rates(guess: np.ndarray, truth: np.ndarray, weights: np.ndarray | None, count: int) -> dict[str, np.ndarray]:
    """Precision, recall and F1 of each class (Sokolova and Lapalme 2009)."""
    hits = np.bincount(truth, (guess == truth) * (1.0 if weights is None else weights), count)
    called, real = (np.bincount(each, weights, count) for each in (guess, truth))
    wholes = {"precision": called, "recall": real, "f1": (called + real) / 2}
    return {"n": real, **{name: hits / np.where(whole > 0, whole, nan) for name, whole in wholes.items()}}
