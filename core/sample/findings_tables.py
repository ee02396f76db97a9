"""The CLASSES, MATRIX and METRICS tables of an assessment."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ..estimation.classes import Assessment
from ..formats.metrics import Metric, estimate_columns, metrics_table
from ..formats.table import Table
from ..labels import Label
from .findings import Findings


def _parts(findings: Findings) -> list[tuple[Label | None, Assessment]]:
    return [(None, findings.result), *findings.result.regions.items()]


def classes_table(findings: Findings) -> Table:
    parts = _parts(findings)
    rows = [(region, part, label) for region, part in parts for label in part.classes]
    mapped = [part.matrix.sum(axis=1) * part.total_area for _, part in parts[1:]]
    return Table(
        {
            "class": [label for _, _, label in rows],
            "name": [findings.survey.title(label) for _, _, label in rows],
            "region": [region for region, _, _ in rows],
            "n": _counts(findings, np.concatenate([part.counts.sum(axis=1) for _, part in parts])),
            "n_ref": _counts(findings, np.concatenate([part.counts.sum(axis=0) for _, part in parts])),
            "mapped_ha": np.concatenate([findings.mapped_hectares, *mapped]),
            **estimate_columns("area", [part.area[label] for _, part, label in rows]),
            "margin": np.array([part.area[label].margin(findings.confidence) for _, part, label in rows]),
            **estimate_columns("share", [part.share[label] for _, part, label in rows]),
            **estimate_columns("ua", [part.users[label] for _, part, label in rows]),
            **estimate_columns("pa", [part.producers[label] for _, part, label in rows]),
            **estimate_columns("f1", [part.f1[label] for _, part, label in rows]),
        }
    )


def matrix_table(findings: Findings) -> Table:
    result = findings.result
    return Table(
        {
            "map": [label for label in result.classes for _ in result.classes],
            "reference": result.classes * len(result.classes),
            "count": _counts(findings, result.counts.ravel()),
            "share": result.matrix.ravel(),
            "area_ha": result.matrix.ravel() * result.total_area,
        }
    )


def metrics_of(findings: Findings) -> Table:
    """Figures of a whole map or region. The group is the region."""

    def metrics() -> Iterator[Metric]:
        for region, part in _parts(findings):
            yield "overall", region, part.overall
            yield "quantity_disagreement", region, part.quantity_disagreement
            yield "allocation_disagreement", region, part.allocation_disagreement
            yield "area_ha", region, part.total_area
            yield "n", region, round(part.counts.sum())
        yield "overall_by_count", None, findings.counted_overall
        yield "design_effect", None, findings.design_effect

    return metrics_table(metrics())


def _counts(findings: Findings, counts: np.ndarray) -> np.ndarray:
    return counts if findings.shares else np.rint(counts).astype(np.int64)
