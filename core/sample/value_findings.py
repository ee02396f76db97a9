"""The assessment of a continuous map, with everything that its table and report say of it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import floor, inf, log10
from typing import NamedTuple

import numpy as np

from ..errors import InputError
from ..estimation.estimate import Estimate
from ..estimation.values import Errors, difference_estimate, estimate_errors
from ..formats.metrics import Metric, metrics_table
from ..formats.table import Table
from ..labels import Label
from ..progress import SILENT, Progress
from .inputs import DesignInputs
from .nodata_codes import check_no_codes
from .parts import check_enough_units, part_cautions, region_masks
from .plan import AREAS_AGREE
from .survey import Survey, read_survey

_RANGES = 8  # at most, unless the user gives breaks
_MAX_BREAKS = 100
_UNITS_IN_RANGE = 8


class Range(NamedTuple):
    name: str
    errors: Errors


@dataclass(frozen=True, eq=False)
class ValueFindings:
    survey: Survey
    confidence: float
    errors: Errors
    map_mean: float | None  # over the whole sampled area, where that is known
    mean: Estimate  # by the difference estimator if there is a `map_mean`, else from the reference alone
    by_reference: list[Range]
    by_map: list[Range]
    regions: dict[Label, Errors]
    cautions: list[str]

    @property
    def total(self) -> Estimate:
        """Of a value that is per hectare."""
        return self.mean.scaled(self.survey.design.total_area)

    def total_of(self, region: Errors) -> Estimate:
        return region.reference_sum.scaled(self.survey.design.total_area)

    @property
    def relative_efficiency(self) -> float:
        """How many times as many units the sample alone would need, to be as precise as it is with the map."""
        return (self.errors.reference_mean.se / self.errors.me.se) ** 2 if self.errors.me.se else inf


def assess_value_sample(
    inputs: DesignInputs,
    map_mean: float | None = None,
    breaks: Sequence[float] = (),
    confidence: float = 95,
    progress: Progress = SILENT,
) -> ValueFindings:
    if len(breaks) > _MAX_BREAKS:
        raise InputError(f"BREAKS holds {len(breaks):,} values; the limit is {_MAX_BREAKS}. Give fewer.")
    survey = read_survey(inputs, "values", progress=progress.part(0, 0.8))
    _check_values(survey, inputs)
    design, mapped, reference = survey.design, survey.mapped, survey.reference

    def errors_of(inside: np.ndarray | None) -> Errors:
        progress.check()
        return estimate_errors(design, mapped, reference, inside, confidence)

    def ranges_of(values: np.ndarray) -> list[Range]:
        edges = sorted(set(breaks)) or round_breaks(values)
        index = np.digitize(values, edges)
        return [Range(_range_name(edges, i), errors_of(index == i)) for i in np.unique(index).tolist()]

    errors, cautions = errors_of(None), part_cautions(survey)
    if map_mean is None and survey.map_mean is not None:
        if obstacle := _why_not_the_maps_mean(survey, inputs):
            cautions.append(obstacle)
        else:
            map_mean = survey.map_mean.mean
    elif map_mean is not None and abs(map_mean - errors.map_mean) > _plausible_gap(survey):
        cautions.append(
            f"MAP_MEAN is {map_mean:g}, but the map averages {errors.map_mean:g} at the sample's units, which is "
            "too far off for chance. Check its unit and the area that it covers: the mean and total rest on it."
        )
    if survey.missing.gaps:
        cautions.append(
            f"{survey.missing.gaps:,} unit(s) have no reference value or no map value, and were left out. The "
            "figures hold only if those units are like the rest of their strata."
        )
    return ValueFindings(
        survey=survey,
        confidence=confidence,
        errors=errors,
        map_mean=map_mean,
        mean=errors.reference_mean if map_mean is None else difference_estimate(map_mean, errors.me),
        by_reference=ranges_of(reference),
        by_map=ranges_of(mapped),
        regions={name: errors_of(inside) for name, inside in region_masks(survey)},
        cautions=cautions,
    )


def round_breaks(values: np.ndarray) -> list[float]:
    """Round, evenly spaced breaks, less those that would leave a range with only a few units."""
    low, high = np.quantile(values, [0.02, 0.98])
    if high == low:
        return []
    power = 10.0 ** floor(log10((high - low) / _RANGES))
    step = next(each * power for each in (1, 2, 2.5, 5, 10, 20) if each * power * _RANGES >= high - low)
    breaks, below = [], 0
    for multiple in range(floor(low / step) + 1, floor(high / step) + 1):
        edge = float(f"{multiple * step:.12g}")
        count = int(np.count_nonzero(values < edge))
        if min(count - below, len(values) - count) >= _UNITS_IN_RANGE:
            breaks.append(edge)
            below = count
    return breaks


def value_metrics(findings: ValueFindings) -> Table:
    """The group is a region, or for the `range_` metrics a range of the reference value."""

    def figures(errors: Errors, group: Label | None) -> Iterator[Metric]:
        yield from ((name, group, getattr(errors, name)) for name in ("me", "mae", "rmse", "r2", "ccc"))
        yield "n", group, errors.units

    def metrics() -> Iterator[Metric]:
        yield from figures(findings.errors, None)
        yield "mean", None, findings.mean
        yield "total", None, findings.total
        yield "mean_direct", None, findings.errors.reference_mean
        yield "map_mean", None, Estimate() if findings.map_mean is None else findings.map_mean
        yield "area_ha", None, findings.survey.design.total_area
        for region, errors in findings.regions.items():
            yield from figures(errors, region)
            yield "mean", region, errors.reference_mean
            yield "total", region, findings.total_of(errors)
        for name, errors in findings.by_reference:
            yield "range_me", name, errors.me
            yield "range_mae", name, errors.mae
            yield "range_rmse", name, errors.rmse
            yield "range_n", name, errors.units

    return metrics_table(metrics())


def _check_values(survey: Survey, inputs: DesignInputs) -> None:
    table = survey.table
    check_enough_units(len(table), f"of {table.name} have both a map value and a reference value")
    check_no_codes(survey.reference, "reference value", table)
    check_no_codes(survey.mapped, "map value", table, "Set it as the map's nodata, or put it in EXCLUDE.")
    from_own_column = inputs.map is None and not inputs.is_chosen("map")
    if survey.seeds and from_own_column and table.labels("map") == table.labels("stratum"):
        raise InputError(
            f"Column 'map' of {table.name} holds the strata that the sample was drawn from, not a map's values. "
            "Give the continuous map as MAP."
        )


def _why_not_the_maps_mean(survey: Survey, inputs: DesignInputs) -> str | None:
    """The difference estimator is biased unless the mean is that of the assessed values, over the sampled area."""
    assert survey.map_mean is not None
    outcome = "So the mean and total come from the reference values alone, which is sound but less precise."
    if inputs.is_chosen("map"):
        return f"The values assessed are those of MAP_FIELD, not of MAP. {outcome} Give their mean as MAP_MEAN."
    mapped, sampled = survey.map_mean.hectares, survey.design.total_area
    if abs(mapped / sampled - 1) > AREAS_AGREE:
        return (
            f"{survey.map_name} covers {mapped:,.1f} ha, but the sample stands for {sampled:,.1f} ha. {outcome} "
            "Give the sampled area as BOUNDARY, or the map's mean over it as MAP_MEAN."
        )
    return None


def _plausible_gap(survey: Survey) -> float:
    return 5 * float(survey.design.ratio(survey.mapped).se)


def _range_name(edges: Sequence[float], index: int) -> str:
    if not edges:
        return "all values"
    if index == 0:
        return f"below {edges[0]:.12g}"
    return f"{edges[index - 1]:.12g} " + ("and above" if index == len(edges) else f"to {edges[index]:.12g}")
