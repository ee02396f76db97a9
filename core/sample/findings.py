"""The assessment of a survey, with everything that its tables and report say of it."""

from __future__ import annotations

from dataclasses import dataclass
from math import nan
from typing import NamedTuple

import numpy as np

from ..errors import listed
from ..estimation.classes import Assessment, assess_classes
from ..estimation.label_checks import likely_slips
from ..labels import Label, distinct, positions
from ..progress import SILENT, Progress
from .legend import Legend
from .parts import part_cautions
from .plan import AREAS_AGREE
from .survey import Survey

FEW_UNITS = 30


class Weakest(NamedTuple):
    """The class whose area is least certain, and the stratum that most of that comes from."""

    label: Label
    stratum: Label
    variance_share: float
    stratum_share: float
    stratum_units: float


@dataclass(frozen=True, eq=False)
class Findings:
    """Arrays follow `result.classes`."""

    survey: Survey
    result: Assessment
    confidence: float
    interval: str
    shares: bool
    mapped_hectares: np.ndarray
    mapped_is_exact: bool  # else it is estimated from the sample
    counted_overall: float  # as if all units weighed the same
    counted_users: np.ndarray
    counted_producers: np.ndarray
    design_effect: float  # of overall accuracy
    weakest: Weakest | None
    share_bounds: np.ndarray | None  # (classes + 1, 2), overall accuracy last, whatever the gaps hold
    cautions: list[str]

    @property
    def thinly_sampled(self) -> list[tuple[Label, float, float]]:
        """Classes with few units on the map or in the reference, and those two counts."""
        counts = self.result.counts
        rows = zip(self.result.classes, counts.sum(axis=1), counts.sum(axis=0))
        return [row for row in rows if min(row[1:]) < FEW_UNITS]


def assess_survey(
    survey: Survey,
    legend: Legend | None = None,
    confidence: float = 95,
    interval: str = "score",
    progress: Progress = SILENT,
) -> Findings:
    shares = isinstance(survey.reference, np.ndarray)
    census = {} if shares else _mapped_by_census(survey, legend or Legend())
    result = assess_classes(
        survey.design,
        survey.mapped,
        survey.reference,
        shares=shares,
        regions=survey.regions,
        more_classes=list(census),
        confidence=confidence,
        interval=interval,
        progress=progress,
    )
    design, counts = survey.design, result.counts
    mapped = result.matrix.sum(axis=1) * result.total_area
    if census:
        mapped = np.array([census.get(label, 0.0) for label in result.classes])
    pure_strata = len(set(zip(design.stratum.tolist(), survey.mapped))) == len(design.strata)
    right = _agreement(survey, shares)
    simple_variance = design.mean((right - result.overall.estimate) ** 2) / max(design.units.sum() - 1, 1)
    with np.errstate(invalid="ignore"):
        users, producers = counts.diagonal() / counts.sum(axis=1), counts.diagonal() / counts.sum(axis=0)
    return Findings(
        survey=survey,
        result=result,
        confidence=confidence,
        interval=interval,
        shares=shares,
        mapped_hectares=mapped,
        mapped_is_exact=bool(census) or (pure_strata and survey.plan.absorbing is None),
        counted_overall=float(counts.trace() / counts.sum()),
        counted_users=users,
        counted_producers=producers,
        design_effect=result.overall.se**2 / simple_variance if simple_variance > 1e-20 else nan,
        weakest=_weakest(survey, result),
        share_bounds=_share_bounds(survey, result, right, shares),
        cautions=_cautions(survey, list(census), shares),
    )


def _mapped_by_census(survey: Survey, legend: Legend) -> dict[Label, float]:
    """The map's own areas, if it covers the area that was sampled."""
    sizes = survey.class_sizes
    if sizes is None or not abs(sizes.hectares.sum() / survey.design.total_area - 1) < AREAS_AGREE:
        return {}
    scale = survey.design.total_area / sizes.hectares.sum()  # one may be planar and the other on the ground
    merged = legend.apply(sizes.labels)
    classes = distinct(merged)
    return dict(zip(classes, np.bincount(positions(merged, classes), sizes.hectares * scale).tolist()))


def _agreement(survey: Survey, shares: bool) -> np.ndarray:
    if shares:
        return 1 - np.abs(survey.mapped - survey.reference)
    return np.array([mapped == actual for mapped, actual in zip(survey.mapped, survey.reference)], float)


def _weakest(survey: Survey, result: Assessment) -> Weakest | None:
    shares = [result.share[label] for label in result.classes]
    widths = [(each.upper - each.lower) / each.estimate if each.estimate else 0 for each in shares]
    if not max(widths) > 0:
        return None
    i = int(np.argmax(widths))
    h, design = int(result.stratum_variance[i].argmax()), survey.design
    return Weakest(
        result.classes[i], design.strata[h], result.stratum_variance[i, h], design.stratum_share[h], design.units[h]
    )


def _share_bounds(survey: Survey, result: Assessment, right: np.ndarray, shares: bool) -> np.ndarray | None:
    """Manski's (1989) worst case: the unlabelled area is all of the class, or none of it."""
    design, unknown = survey.design, survey.missing.unknown_share
    if not unknown.any():
        return None
    known = design.row_weight * (1 - unknown)[design.stratum]
    if shares:
        by_class = [known @ survey.reference, known @ (1 - survey.reference)]
    else:
        by_class = np.bincount(positions(survey.reference, result.classes), known, len(result.classes)).tolist()
    least = np.array([*by_class, known @ right])
    return np.column_stack([least, least + 1 - known.sum()])


def _cautions(survey: Survey, census_classes: list[Label], shares: bool) -> list[str]:
    cautions = part_cautions(survey)
    if shares:
        return cautions
    on_map = distinct(survey.mapped, census_classes)
    slips = likely_slips(survey.reference, on_map)
    for label, meant in slips.items():
        rows = survey.table.rows_named([each == label for each in survey.reference])
        cautions.append(
            f"The label '{label}' ({rows}) looks like a typing slip for '{meant}'. It was counted as a class of "
            "its own: correct it, or merge the two with LEGEND."
        )
    if unmapped := [label for label in distinct(survey.reference) if label not in on_map and label not in slips]:
        cautions.append(
            f"No unit is mapped as {listed(survey.title(label) for label in unmapped)}, so every unit with such a "
            "reference label counts as an error. If it is another name for a map class, say so with LEGEND."
        )
    return cautions
