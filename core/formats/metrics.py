"""The long METRICS table, and the four columns of an estimate."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np

from ..estimation.estimate import Estimate
from ..labels import Label
from .table import Table

Metric = tuple[str, "Label | str | None", "Estimate | float"]  # name, group (None for the whole), value


def estimate_columns(name: str, estimates: Sequence[Estimate]) -> dict[str, np.ndarray]:
    values = np.array([(each.estimate, each.se, each.lower, each.upper) for each in estimates], float).reshape(-1, 4)
    return dict(zip((name, f"{name}_se", f"{name}_lo", f"{name}_hi"), values.T))


def metrics_table(metrics: Iterable[Metric]) -> Table:
    rows = list(metrics)
    estimates = [value if isinstance(value, Estimate) else Estimate(value) for _, _, value in rows]
    figures = dict(zip(("estimate", "se", "lo", "hi"), estimate_columns("", estimates).values()))
    groups = [None if group is None else str(group) for _, group, _ in rows]
    return Table({"metric": [name for name, _, _ in rows], "group": groups, **figures})
