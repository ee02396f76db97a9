"""The RUNS, CURVE and METRICS tables of a threshold analysis."""

from __future__ import annotations

from collections.abc import Iterator
from math import nan
from typing import Any

import numpy as np

from ..formats.metrics import Metric, metrics_table
from ..formats.table import Table
from ..labels import Label
from .curve import Cut
from .evaluation import FIGURES, Performance
from .findings import Findings


def runs_table(findings: Findings) -> Table:
    """A row for each run, even one with no scored point: the k-th row belongs to the k-th raster."""
    result = findings.result
    names: list[Label] = [1] if findings.is_leave_one_out else findings.points.tested.runs
    runs = [result.runs.get(name) for name in names]

    def column(values: list[float], spread: Any = None) -> np.ndarray:
        return np.array([*values, *((spread.mean, spread.sd) if spread else (nan, nan))])

    figures = {
        name: column([run.figure(name) if run else nan for run in runs], result.over_runs[name]) for name in FIGURES
    }
    columns = {
        "run": [*map(str, names), "mean", "sd"],
        "presences": [*(run.presences if run else 0 for run in runs), None, None],
        "absences": [*(run.absences if run else 0 for run in runs), None, None],
        "auc": figures.pop("auc"),
        **{
            f"auc_{ending}": column([getattr(run.auc, part) if run else nan for run in runs])
            for ending, part in (("se", "se"), ("lo", "lower"), ("hi", "upper"))
        },
        **figures,
    }
    if findings.fit_name:
        columns[findings.fit_name] = column([findings.fit.get(name, nan) for name in names], findings.fit_spread)
    if findings.points.rasters and not findings.is_leave_one_out:
        columns["raster"] = [*findings.points.rasters.values(), None, None]
    return Table({**columns, "note": [*map(findings.notes.get, names), None, None]})


def curve_tables(findings: Findings) -> Iterator[Table]:
    for name, run in findings.result.runs.items():
        curve = run.curve
        yield Table(
            {
                "run": [str(name)] * len(curve.tp),
                "threshold": curve.thresholds.astype(float),
                "sens": curve.sens,
                "spec": curve.spec,
                "precision": curve.precision,
                "tss": curve.sens + curve.spec - 1,
                "tp": curve.tp,
                "fp": curve.fp,
                "fn": curve.positives - curve.tp,
                "tn": curve.negatives - curve.fp,
            }
        )


def metrics_of(findings: Findings) -> Table:
    """The whole (an empty group) is all points pooled. The other groups are the runs, `mean` and `sd`."""
    result = findings.result

    def of(group: Label | None, each: Performance, fit: float) -> Iterator[Metric]:
        yield from (("presences", group, each.presences), ("absences", group, each.absences), ("auc", group, each.auc))
        yield from ((name, group, each.figure(name)) for name in FIGURES[1:])
        if findings.fit_name:
            yield findings.fit_name, group, fit

    rows = list(of(None, result.pooled, findings.pooled_fit))
    for ending, cut in (("at_mean", findings.at_mean), ("out_of_run", result.out_of_run)):
        rows += [(f"{name}_{ending}", None, getattr(cut, name)) for name in Cut._fields[1:]]
    spreads = {
        **result.over_runs,
        **({findings.fit_name: findings.fit_spread} if findings.fit_name else {}),
        **{f"threshold_{rule}": figures["threshold"] for rule, figures in findings.rules.items()},
    }
    rows += [(name, group, getattr(spread, group)) for group in ("mean", "sd") for name, spread in spreads.items()]
    for name, run in result.runs.items():
        rows += of(name, run, findings.fit[name])
    return metrics_table(rows)


def unscored_table(findings: Findings) -> Table:
    missed = findings.points.missed
    return Table(
        {
            "row": np.array([each.row for each in missed], int),
            "id": [each.id for each in missed],
            "run": [str(each.run) for each in missed],
            "reason": ["on nodata" if each.on_nodata else "outside the raster" for each in missed],
        }
    )
