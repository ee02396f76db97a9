"""Accuracy and area of a class map. Every figure is hits / (hits + misses) under the sample's design."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..errors import InputError
from ..labels import ByLabel, Label, distinct, positions
from ..progress import SILENT, Progress
from .design import Design
from .estimate import Estimate, wald, z_value
from .proportions import estimate_outcomes
from .units import ClassUnits, LabelledUnits, ShareUnits

MAX_ASSESSED_CLASSES = 300
MAX_REGIONS = 1_000
_BATCH_CELLS = 400_000  # figures × rows held at once


@dataclass(frozen=True, eq=False)
class Assessment:
    """Accuracy and area of the whole map, or of one region. Matrices have the map in their rows."""

    classes: list[Label]
    overall: Estimate
    area: ByLabel[Estimate]
    share: ByLabel[Estimate]  # of the map, or of the region
    users: ByLabel[Estimate]
    producers: ByLabel[Estimate]
    f1: ByLabel[Estimate]
    counts: np.ndarray  # sample units
    matrix: np.ndarray  # shares of the area, adding up to 1
    total_area: float  # estimated, for a region
    stratum_variance: np.ndarray  # (classes, strata): each stratum's share of the uncertainty of an area
    regions: ByLabel[Assessment]

    @property
    def quantity_disagreement(self) -> float:
        """Pontius and Millones (2011): the error that comes from the classes' totals."""
        return float(np.abs(self.matrix.sum(axis=0) - self.matrix.sum(axis=1)).sum() / 2)

    @property
    def allocation_disagreement(self) -> float:
        """Pontius and Millones (2011): the error that comes from where the classes are."""
        return float((np.minimum(self.matrix.sum(axis=0), self.matrix.sum(axis=1)) - self.matrix.diagonal()).sum())


def assess_classes(
    design: Design,
    mapped: Any,
    reference: Any,
    *,
    shares: bool = False,
    regions: Sequence[Label | None] | None = None,
    more_classes: Sequence[Label] = (),
    confidence: float = 95,
    interval: str = "score",
    progress: Progress = SILENT,
) -> Assessment:
    """Estimate from the labels (or, with `shares`, the fractions) of the design's rows.

    Olofsson et al. (2014) for strata that are the map's classes, and Stehman (2014) for any others.
    `more_classes` are on the map but not in the sample.
    """
    z_value(confidence)
    if interval not in ("score", "wald"):
        raise InputError(f"The interval is 'score' or 'wald', not '{interval}'.")
    region_names = distinct(regions or ())
    region = np.full(len(design.stratum), -1) if regions is None else positions(regions, region_names)
    units: LabelledUnits
    if shares:
        units = ShareUnits(design, region, np.asarray(mapped, float), np.asarray(reference, float))
    else:
        classes = distinct(mapped, more_classes, reference)
        _check_count(len(classes), MAX_ASSESSED_CLASSES, "classes", "Merge classes with LEGEND")
        units = ClassUnits.of(design, region, classes, mapped, reference)
    _check_count(len(region_names), MAX_REGIONS, "regions", "Report by larger regions")

    parts = len(region_names) + 1
    results = [
        _assess_part(units, i - 1 if i else None, confidence, interval, progress.part(i / parts, (i + 1) / parts))
        for i in range(parts)
    ]
    return replace(results[0], regions=ByLabel(zip(region_names, results[1:])))


def _check_count(count: int, limit: int, what: str, remedy: str) -> None:
    if count > limit:
        raise InputError(f"The sample has {count:,} {what}; the limit is {limit:,}. {remedy}, or check the columns.")


def _assess_part(
    units: LabelledUnits, region: int | None, confidence: float, interval: str, progress: Progress
) -> Assessment:
    design, classes = units.design, units.classes
    inside = np.ones(len(design.stratum)) if region is None else (units.region == region).astype(float)
    can_be_in, can_be_out = units.region_possible(region)
    batch = max(1, _BATCH_CELLS // (6 * (len(inside) + 20 * len(design.strata))))
    by_class: list[list[Estimate]] = []
    variances = []
    for start in range(0, len(classes), batch):
        progress(start / len(classes))
        these = np.arange(start, min(start + batch, len(classes)))
        mapped, actual, both = (each * inside for each in units.membership(these))
        held, other = units.holds[:, these].T & can_be_in, units.holds_other(these)
        anywhere, always = np.broadcast_to(can_be_in, held.shape), np.ones(held.shape, bool)
        left_out = other | can_be_out
        # hits, misses, and the strata in which a hit, a miss or neither can occur
        kinds = [
            (actual, 1 - actual, anywhere, always, ~always),  # area
            (both, mapped - both, held, held, left_out),  # user's
            (both, actual - both, held, other & can_be_in, always),  # producer's
            (both, mapped + actual - 2 * both, held, anywhere, left_out),  # Jaccard, which gives F1
        ]
        if region is not None:
            kinds.append((actual, inside - actual, anywhere, anywhere, always & can_be_out))  # share
        if start == 0:
            right = units.agreement()[None] * inside
            kinds.append((right, inside - right, anywhere[:1], anywhere[:1], can_be_out[None]))
        hit, miss, *possible = (np.concatenate(each) for each in zip(*kinds))
        membership = np.array([hit, miss, 1 - hit - miss])
        membership[membership < 1e-12] = 0
        at_risk = np.ones(hit.shape)
        at_risk[len(these) : 2 * len(these)] = mapped  # no other unit can enter user's accuracy
        figures = estimate_outcomes(
            design, membership, np.array(possible), confidence=confidence, interval=interval, at_risk=at_risk
        )
        estimates = figures.estimates
        if start == 0:
            *estimates, overall = estimates
        by_class += [estimates[i :: len(these)] for i in range(len(these))]
        variances.append(figures.stratum_variance[: len(these)])

    def column(kind: int) -> ByLabel[Estimate]:
        return ByLabel((label, row[kind]) for label, row in zip(classes, by_class))

    matrix, variance = units.matrix(design.row_weight * inside), np.vstack(variances)
    return Assessment(
        classes=classes,
        overall=overall,
        area=ByLabel((label, each.scaled(design.total_area)) for label, each in column(0).items()),
        share=column(0 if region is None else 4),
        users=column(1),
        producers=column(2),
        f1=ByLabel((label, _f1(each, confidence, interval)) for label, each in column(3).items()),
        counts=units.matrix(design.count * inside),
        matrix=matrix / matrix.sum(),
        total_area=design.total_area * (1.0 if region is None else float(matrix.sum())),
        stratum_variance=variance / np.maximum(variance.sum(axis=1, keepdims=True), 1e-300),
        regions=ByLabel(),
    )


def _f1(jaccard: Estimate, confidence: float, interval: str) -> Estimate:
    """F1 = 2J / (1 + J). Both test the same contrast, so the score limits carry over."""
    estimate, lower, upper = (2 * j / (1 + j) for j in (jaccard.estimate, max(jaccard.lower, 0), jaccard.upper))
    se = 2 * jaccard.se / (1 + jaccard.estimate) ** 2
    return wald(estimate, se, confidence) if interval == "wald" else Estimate(estimate, se, lower, upper)
