"""Cross-validates a classifier with the base features (A) and with base plus extra features (B) on the same folds."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from math import nan

import numpy as np

from ..errors import InputError, listed
from ..estimation.design import Design
from ..estimation.estimate import Estimate
from ..estimation.paired import Comparison, compare_maps
from ..formats.table import Table
from ..labels import Label, distinct, encode, positions
from ..parallel import run_in_order
from ..progress import SILENT, Progress
from ..sampling.folds import assign_folds
from ..seeds import choose_seed
from .svm import Training, classify

DEFAULT_FOLDS = 10
MAX_LABELLED = 20_000  # an SVM's time grows with the square of this
MAX_CLASSES = 50
FEW_GROUPS = 10


@dataclass(frozen=True, eq=False)
class FeatureComparison:
    table: Table
    classes: list[Label]
    base: list[str]
    extra: list[str]
    group_field: str | None
    tested: Training  # the labelled rows that have every feature; the extra features come last
    fold: np.ndarray  # of each row of the table, from 0; -1 where it was not tested
    predicted: np.ndarray  # (2, rows): indices into `classes`, -1 where a feature is missing
    comparison: Comparison
    confidence: float
    tuned: bool
    seed: int
    cautions: list[str]

    @property
    def gain(self) -> Estimate:
        """Overall accuracy with the extra features minus that without."""
        return reversed_difference(self.comparison.difference)

    @property
    def folds(self) -> int:
        return int(self.fold.max()) + 1

    @property
    def groups(self) -> int:
        return int(self.tested.groups.max()) + 1

    @property
    def newly_labelled(self) -> int:
        return int(((self.fold < 0) & (self.predicted[1] >= 0)).sum())


def reversed_difference(difference: Estimate) -> Estimate:
    return Estimate(0 - difference.estimate, difference.se, 0 - difference.upper, 0 - difference.lower)


def compare_features(
    table: Table,
    class_field: str,
    base: Sequence[str],
    extra: Sequence[str],
    *,
    group_field: str | None = None,
    folds: int | None = None,
    tune: bool = False,
    confidence: float = 95,
    seed: int | None = None,
    progress: Progress = SILENT,
) -> FeatureComparison:
    """Predictions are pooled over the folds. Rows with no class are labelled by models of all the others."""
    class_field = table.require(class_field, "CLASS_FIELD")
    group_field = table.require(group_field, "GROUP_FIELD") if group_field else None
    base, extra = _feature_names(table, base, extra, class_field, group_field)
    features = np.column_stack([table.numbers(name) for name in (*base, *extra)])
    labels = table.classes(class_field)
    complete, known = np.isfinite(features).all(axis=1), np.array([label is not None for label in labels], bool)
    rows = np.flatnonzero(complete & known)
    reference = [label for label, usable in zip(labels, complete) if label is not None and usable]
    classes = distinct(reference)
    gaps = [name for name, values in zip((*base, *extra), features.T) if np.isnan(values).any()]
    _check_classes(table, class_field, classes, len(rows), gaps)
    tested = Training(features[rows], positions(reference, classes), _groups(table.take(rows), group_field))
    seed, fold = choose_seed(seed), np.full(len(table), -1)
    count = folds or min(DEFAULT_FOLDS, int(tested.groups.max()) + 1)
    fold[rows] = assign_folds(
        tested.classes, count, np.random.default_rng(seed), tested.groups if group_field else None
    )

    def predict(task: tuple[int, int]) -> tuple[int, np.ndarray, np.ndarray]:
        model, held_out = task
        width, targets = (len(base), features.shape[1])[model], np.flatnonzero(complete & (fold == held_out))
        training = Training(tested.features[:, :width], tested.classes, tested.groups).part(fold[rows] != held_out)
        return model, targets, classify(training, features[targets, :width], tune, seed, progress)

    tasks = [(model, int(held_out)) for held_out in np.unique(fold[complete]) for model in (0, 1)]
    predicted = np.full((2, len(table)), -1)
    for model, targets, codes in run_in_order(predict, tasks, len(tasks), progress=progress.part(0, 0.9)):
        predicted[model, targets] = codes
    a, b = ([classes[code] for code in codes[rows]] for codes in predicted)
    design = _design(tested.groups, clustered=group_field is not None)
    comparison = compare_maps(design, a, b, reference, confidence=confidence, progress=progress.part(0.9, 1))
    cautions = _cautions(tested, classes, group_field)
    if gaps:
        cautions.append(
            f"Rows left out of both models since they lack a feature: {int((~complete).sum()):,} of {len(table):,} "
            f"({table.rows_named(~complete)}). The gaps are in {listed(gaps)}."
        )
    return FeatureComparison(
        table, classes, base, extra, group_field, tested, fold, predicted, comparison, confidence, tune, seed, cautions
    )


def _feature_names(
    table: Table, base: Sequence[str], extra: Sequence[str], class_field: str, group_field: str | None
) -> tuple[list[str], list[str]]:
    base = list(dict.fromkeys(table.require(name, "BASE_FIELDS") for name in base))
    extra = [name for name in dict.fromkeys(table.require(each, "EXTRA_FIELDS") for each in extra) if name not in base]
    if not base:
        raise InputError("BASE_FIELDS is empty. Choose at least one numeric column.")
    if not extra:
        raise InputError("EXTRA_FIELDS adds nothing to BASE_FIELDS. Choose at least one other numeric column.")
    for name, role in ((class_field, "class"), (group_field, "group")):
        if name in base + extra:
            raise InputError(f"Column '{name}' holds the {role}, so it cannot be a feature too. Leave it out of them.")
    return base, extra


def _check_classes(table: Table, class_field: str, classes: list[Label], rows: int, gaps: list[str]) -> None:
    if len(classes) < 2:
        remedy = f"fill the gaps in {listed(gaps)}" if gaps else "choose another CLASS_FIELD"
        raise InputError(
            f"The rows of {table.name} that have every feature hold {'one class' if classes else 'no class'} in "
            f"'{class_field}', and a classifier needs two. Label more rows, or {remedy}."
        )
    if len(classes) > MAX_CLASSES or len(classes) == rows:
        raise InputError(
            f"Column '{class_field}' has {len(classes):,} values in {rows:,} rows. Choose a column with at most "
            f"{MAX_CLASSES} classes and several rows of each."
        )
    if rows > MAX_LABELLED:
        raise InputError(f"{table.name} has {rows:,} labelled rows, and the limit is {MAX_LABELLED:,}. Use a sample.")


def _groups(table: Table, group_field: str | None) -> np.ndarray:
    if group_field is None:
        return np.arange(len(table))
    names, groups = encode(table.columns[group_field])
    if (groups < 0).any():
        raise InputError(f"Column '{group_field}' is empty in {table.rows_named(groups < 0)}. Give those a group.")
    if len(names) < 2:
        raise InputError(f"Column '{group_field}' has one group, so none can be held out. Choose another, or none.")
    return groups


def _design(groups: np.ndarray, clustered: bool) -> Design:
    """Equal weights, with the groups as clusters: trees of one plot are not independent evidence."""
    ones = np.ones(len(groups))
    clusters = (groups, np.ones(groups.max() + 1)) if clustered else (None, None)
    return Design([1], np.zeros(len(groups), np.intp), ones, ones, np.zeros(1), nan, *clusters)


def _cautions(tested: Training, classes: list[Label], group_field: str | None) -> list[str]:
    cautions = []
    if lone := [name for code, name in enumerate(classes) if not np.ptp(tested.groups[tested.classes == code])]:
        cautions.append(
            f"These classes occur in one {'group' if group_field else 'row'} only, so the model that tests them "
            f"has never seen them: {listed(lone)}."
        )
    if group_field and tested.groups.max() + 1 < FEW_GROUPS:
        cautions.append(f"There are only {tested.groups.max() + 1} groups, so the intervals are wide and rough.")
    return cautions
