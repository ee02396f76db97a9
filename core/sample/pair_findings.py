"""The comparison of two maps on one sample, with everything that its table and report say of it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from ..errors import InputError, listed
from ..estimation.label_checks import check_classes
from ..estimation.paired import Comparison, McNemar, compare_maps, mcnemar
from ..formats.coordinates import with_points
from ..formats.metrics import Metric, metrics_table
from ..formats.table import Table
from ..labels import Label, distinct
from ..progress import SILENT, Progress
from .inputs import DesignInputs
from .parts import check_enough_units, part_cautions
from .survey import Survey, read_survey

if TYPE_CHECKING:
    from ..raster.source import Raster

_USUAL_COLUMN = "map_b"
_HELD_IN = "(B)"  # a column that rides along while the survey drops rows
_EQUAL_WEIGHTS = 1.02


@dataclass(frozen=True, eq=False)
class PairFindings:
    survey: Survey
    comparison: Comparison
    confidence: float
    names: tuple[str, str]  # where each map's classes came from
    mcnemar: McNemar | None  # for a simple random sample
    bounds: tuple[float, float] | None  # of the difference, whatever the gaps hold
    cautions: list[str]


def compare_on_sample(
    inputs: DesignInputs,
    map_b: Raster | None = None,
    map_b_field: str | None = None,
    confidence: float = 95,
    progress: Progress = SILENT,
) -> PairFindings:
    """Map A is the one in `inputs`. A unit that either map lacks is left out of both."""
    classes_b, name_b = _read_map_b(inputs, map_b, map_b_field or _USUAL_COLUMN, progress.part(0, 0.2))
    survey = read_survey(_with_map_b(inputs, classes_b, name_b), progress=progress.part(0.2, 0.7))
    table, design = survey.table, survey.design
    check_enough_units(len(table), f"of {table.name} have a class on both maps and a reference label")
    mapped_b = inputs.legend.apply(table.labels(_HELD_IN))
    try:
        check_classes(mapped_b, survey.reference, np.ones(len(table), bool), table.rows_named)
    except InputError as error:
        raise InputError(f"Map B ({name_b}): {error}") from None
    comparison = compare_maps(
        design,
        survey.mapped,
        mapped_b,  # type: ignore[arg-type]  # checked above to have no gaps
        survey.reference,
        regions=survey.regions,
        confidence=confidence,
        progress=progress.part(0.7, 1),
    )
    from_raster = inputs.map is not None and not inputs.is_chosen("map")
    name_a = str(survey.map_name) if from_raster else f"column '{inputs.column('map')}'"
    return PairFindings(
        survey=survey,
        comparison=comparison,
        confidence=confidence,
        names=(name_a, name_b),
        mcnemar=mcnemar(comparison.only_a, comparison.only_b) if _is_simple_random(survey) else None,
        bounds=_bounds(survey, mapped_b),
        cautions=part_cautions(survey) + _cautions(survey, mapped_b),
    )


def pair_metrics(findings: PairFindings) -> Table:
    """The group is a region, or for `ua`, `pa` and `f1` a class."""
    whole = findings.comparison

    def metrics() -> Iterator[Metric]:
        for region, part in [(None, whole), *whole.regions.items()]:
            yield "overall_a", region, part.a.overall
            yield "overall_b", region, part.b.overall
            yield "difference", region, part.difference
            yield "p_value", region, part.p_value
            yield "only_a_right", region, part.only_a
            yield "only_b_right", region, part.only_b
        if findings.mcnemar:
            names = ("mcnemar_chi2", "mcnemar_p", "mcnemar_corrected_p", "mcnemar_exact_p")
            yield from ((name, None, value) for name, value in zip(names, findings.mcnemar))
        for label in whole.a.classes:
            for name, figure in (("ua", "users"), ("pa", "producers"), ("f1", "f1")):
                for ending, source in (("a", whole.a), ("b", whole.b), ("difference", whole)):
                    yield f"{name}_{ending}", label, getattr(source, figure)[label]

    return metrics_table(metrics())


def _read_map_b(
    inputs: DesignInputs, raster: Raster | None, column: str, progress: Progress
) -> tuple[list[Label | None], str]:
    sample = with_points(inputs.sample)
    if raster is None:
        column = sample.require(column, "MAP_B to the second raster, or MAP_B_FIELD")
        return sample.labels(column), f"column '{column}'"
    if column.casefold() != _USUAL_COLUMN:
        raise InputError("Both MAP_B and MAP_B_FIELD were given. Give the second map as one of them.")
    from ..raster.lookup import look_up

    if sample.crs is None and inputs.map is not None:
        sample = replace(sample, crs=inputs.map.grid.crs)
    return look_up(raster, sample, progress).classes(raster) if len(sample) else [], raster.name


def _with_map_b(inputs: DesignInputs, classes_b: list[Label | None], name_b: str) -> DesignInputs:
    """The inputs with map B in a column, and with no reference label where it has no class."""
    sample, column = inputs.sample, inputs.required_column("reference")
    reference = sample.labels(column)
    lacking = [b is None and label is not None for b, label in zip(classes_b, reference)]
    if any(lacking) and not inputs.partial:
        raise InputError(
            f"Map B ({name_b}) has no class for {sum(lacking):,} labelled unit(s) ({sample.rows_named(lacking)} of "
            f"{sample.name}). Check its extent and nodata. To leave them out of both maps, set PARTIAL."
        )
    kept = [None if lacks else label for label, lacks in zip(reference, lacking)]
    return replace(inputs, sample=sample.with_columns({column: kept, _HELD_IN: classes_b}))


def _is_simple_random(survey: Survey) -> bool:
    design, kind = survey.design, survey.plan.kind
    typical = (design.stratum_share / design.units)[design.stratum]
    is_even = (design.row_weight / typical).max() < _EQUAL_WEIGHTS
    return is_even and (kind == "simple" or (len(design.strata) == 1 and kind in ("stratified", "weighted")))


def _bounds(survey: Survey, mapped_b: list[Label | None]) -> tuple[float, float] | None:
    """Manski's (1989) worst case: one map alone is right on all of the area that has no label."""
    design, unknown = survey.design, survey.missing.unknown_share
    if not unknown.any():
        return None
    known = design.row_weight * (1 - unknown)[design.stratum]
    lead = known @ [(a == label) - (b == label) for a, b, label in zip(survey.mapped, mapped_b, survey.reference)]
    return float(lead - (1 - known.sum())), float(lead + (1 - known.sum()))


def _cautions(survey: Survey, mapped_b: list[Label | None]) -> list[str]:
    cautions = []
    if survey.mapped == mapped_b:
        cautions.append("The two maps show the same class at every unit. Check that they are not the same map.")
    labels = set(survey.reference)
    for name, own, other in (("A", survey.mapped, mapped_b), ("B", mapped_b, survey.mapped)):
        if strangers := distinct(set(own) - labels - set(other)):
            cautions.append(
                f"Only map {name} has the class {listed(strangers)}, and no reference label does, so it always "
                "counts as an error. If it is another name or code for a class, say so with LEGEND."
            )
    return cautions
