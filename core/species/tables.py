"""The output tables of a comparison of features."""

from __future__ import annotations

import numpy as np

from ..formats.metrics import Metric, estimate_columns, metrics_table
from ..formats.table import Table
from .comparison import FeatureComparison, reversed_difference


def classes_table(found: FeatureComparison) -> Table:
    comparison = found.comparison
    columns = {"class": found.classes, "n": np.bincount(found.tested.classes)}
    for short, name in (("ua", "users"), ("pa", "producers")):
        a, b, difference = (getattr(each, name).values() for each in (comparison.a, comparison.b, comparison))
        gains = [reversed_difference(each) for each in difference]
        for title, estimates in (("a", list(a)), ("b", list(b)), ("gain", gains)):
            columns.update(estimate_columns(f"{short}_{title}", estimates))
    return Table(columns)


def metrics_of(found: FeatureComparison) -> Table:
    comparison = found.comparison
    metrics: list[Metric] = [
        ("overall_a", None, comparison.a.overall),
        ("overall_b", None, comparison.b.overall),
        ("difference", None, comparison.difference),
        ("gain", None, found.gain),
        ("p_value", None, comparison.p_value),
    ]
    return metrics_table(metrics)


def predictions_table(found: FeatureComparison) -> Table:
    a, b = ([found.classes[code] if code >= 0 else None for code in codes] for codes in found.predicted.tolist())
    folds = [each + 1 if each >= 0 else None for each in found.fold.tolist()]
    return found.table.with_columns({"fold": folds, "pred_a": a, "pred_b": b})
