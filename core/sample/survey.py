"""Turns the design inputs into a design and the values of its labelled units."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from itertools import compress
from typing import TYPE_CHECKING, Any

import numpy as np

from ..errors import InputError
from ..estimation.design import Design
from ..estimation.label_checks import check_classes, check_shares
from ..estimation.weighting import build_design, unit_counts
from ..formats.coordinates import with_points
from ..formats.table import Table
from ..labels import Label, distinct, positions, to_labels
from ..progress import SILENT, Progress
from .inputs import DesignInputs
from .missing import Missing, check_repeats, check_whole, find_missing
from .plan import Evidence, Plan, plan_of_foreign, plan_of_stored
from .rasters import RasterFacts, read_rasters
from .stored import StoredDesign, class_names, read_stored_design
from .strata import Strata, read_strata

if TYPE_CHECKING:
    from ..raster.mean import MapMean


@dataclass(frozen=True, eq=False)
class Survey:
    """A sample ready for estimation. `table`, `mapped`, `reference` and `regions` follow the design's rows."""

    design: Design
    table: Table
    mapped: Any  # labels, or floats for shares and values; None if the sample has none and none is needed
    reference: Any
    regions: list[Label | None] | None
    plan: Plan
    missing: Missing
    drawn: int
    left_out: int  # rows that could not be placed in a stratum
    seeds: list[Label]
    area_method: str | None  # None where the areas were not measured here
    map_name: str | None
    class_sizes: Strata | None  # the census of the map that is assessed
    map_mean: MapMean | None  # of a continuous map
    names: dict[Label, str] = field(default_factory=dict)  # of classes
    stratum_names: dict[Label, str] = field(default_factory=dict)

    def title(self, label: Label) -> str:
        return self.names.get(label, str(label))

    def stratum_title(self, label: Label) -> str:
        return self.stratum_names.get(label, str(label))


def read_survey(
    inputs: DesignInputs,
    kind: str = "classes",
    *,
    needs_map: bool = True,
    whole_map: bool = True,
    progress: Progress = SILENT,
) -> Survey:
    """Read a sample whose labels are of this `kind`: "classes", "shares" or "values".

    Without `whole_map`, the sample may cover only a part of its map.
    """
    if not len(inputs.sample):
        raise InputError(f"There are no units in {inputs.sample.name}. Choose a sample that is not empty.")
    inputs = replace(inputs, sample=with_points(inputs.sample))
    inputs.required_column("reference")
    stored = read_stored_design(inputs.sample)
    check_whole(inputs.sample, stored, inputs.partial)
    if stored or not (inputs.column("cluster") or inputs.column("count")):
        column = inputs.column("stratum") or inputs.column("map")
        check_repeats(inputs.sample, inputs.sample.labels(column) if column and not stored else None)

    drawn = len(inputs.sample)
    rasters = read_rasters(inputs, kind, stored, progress.part(0, 0.9))
    placed = _placed(inputs, kind, stored, rasters)
    inputs, rasters = replace(inputs, sample=inputs.sample.take(placed)), rasters.take(placed)
    table = inputs.sample
    on_map = _map_values(inputs, kind, rasters, needs_map)
    reference = _reference_values(inputs, kind)
    count_column = inputs.column("count")
    count = unit_counts(
        np.nan_to_num(table.numbers(count_column)) if count_column else None, len(table), table.rows_named
    )
    labelled = _is_filled(reference) & (count > 0) & rasters.on_data
    mapped = on_map and _checked(inputs, kind, on_map, reference, labelled)

    evidence = _evidence(inputs, kind, on_map, labelled, rasters)
    plan = plan_of_stored(inputs, stored, evidence) if stored else plan_of_foreign(inputs, evidence)
    design = build_design(plan.frame, labelled)
    if whole_map and not stored:
        rasters.check_coverage(plan, int(design.draws.sum() * len(table) / labelled.sum()))
    weight = np.ones(len(table)) if plan.frame.weights is None else plan.frame.weights
    stratum = positions(plan.frame.strata, design.strata)
    missing = find_missing(table, stored, design.strata, stratum, labelled, weight, count, inputs.partial)
    names = _class_names(inputs, rasters, evidence, plan)
    strata_are_classes = evidence.classes == plan.frame.strata or plan.absorbing is not None
    regions = _regions(inputs, progress.part(0.9, 1))
    return Survey(
        design=design,
        table=table.take(labelled),
        mapped=_kept(mapped, labelled),
        reference=_kept(reference, labelled),
        regions=_kept(regions, labelled),
        plan=plan,
        missing=missing,
        drawn=stored.size if stored else int(count.sum()) + drawn - len(table),
        left_out=drawn - len(table),
        seeds=stored.seeds if stored else [],
        area_method=None if stored or inputs.strata is not None or not rasters.measured else inputs.area_method,
        map_name=inputs.map.name if inputs.map else None,
        class_sizes=rasters.class_sizes if rasters.gives_map else None,
        map_mean=rasters.mean,
        names=inputs.legend.names(names),
        stratum_names={**(names if strata_are_classes else {}), **(evidence.sizes.names if evidence.sizes else {})},
    )


def _kept(values: Any, labelled: np.ndarray) -> Any:
    if values is None:
        return None
    return values[labelled] if isinstance(values, np.ndarray) else list(compress(values, labelled))


def _is_filled(values: Any) -> np.ndarray:
    return ~np.isnan(values) if isinstance(values, np.ndarray) else np.array([v is not None for v in values], bool)


def _placed(inputs: DesignInputs, kind: str, stored: StoredDesign | None, rasters: RasterFacts) -> np.ndarray:
    """The rows that belong to a stratum. Others stay as gaps where the sample itself gives their stratum."""
    table, column = inputs.sample, inputs.column("stratum")
    placed = np.ones(len(table), bool) if stored or (column and inputs.strata) else rasters.on_data.copy()
    column = column or (inputs.column("map") if kind == "classes" and not rasters.measured else None)
    if column and not stored:  # some tools leave an unlabelled unit's whole row empty
        placed &= _is_filled(table.labels(column)) | _is_filled(table.labels(inputs.required_column("reference")))
    return placed


def _reference_values(inputs: DesignInputs, kind: str) -> Any:
    column = inputs.required_column("reference")
    return inputs.legend.apply(inputs.sample.labels(column)) if kind == "classes" else inputs.sample.numbers(column)


def _map_values(inputs: DesignInputs, kind: str, rasters: RasterFacts, needed: bool) -> list[Any] | None:
    """Labels or numbers, before any legend."""
    if rasters.gives_map:
        return rasters.map_values
    if not needed and not inputs.column("map"):
        return None
    if not inputs.column("map"):
        inputs.sample.require("map", "MAP to the raster, or MAP_FIELD")
    column = inputs.required_column("map")
    is_labels = kind == "classes" or bool(inputs.legend.classes)
    return inputs.sample.labels(column) if is_labels else inputs.sample.numbers(column).tolist()


def _checked(inputs: DesignInputs, kind: str, on_map: list[Any], reference: Any, labelled: np.ndarray) -> Any:
    """The map's values after the legend, checked against the reference."""
    table = inputs.sample
    if kind == "classes":
        classes = inputs.legend.apply(on_map)
        check_classes(classes, reference, labelled, table.rows_named)
        inputs.legend.check_is_complete(classes, reference)
        return classes
    if inputs.legend.classes:
        on_map = inputs.legend.apply(to_labels(on_map))
    values = table.with_columns({"map": on_map}).numbers("map")
    if kind == "shares":
        check_shares(values, reference, labelled, table.rows_named)
    elif (missing := labelled & np.isnan(values)).any():
        raise InputError(f"There is no map value in {table.rows_named(missing)} of {table.name}. Fill it in.")
    return values


def _evidence(
    inputs: DesignInputs, kind: str, on_map: list[Any] | None, labelled: np.ndarray, rasters: RasterFacts
) -> Evidence:
    classes = rasters.classes
    if classes is None and on_map is not None and kind != "values":
        classes = to_labels(on_map)
        if kind == "shares" and not inputs.legend.classes and not set(distinct(classes)) <= {0, 1}:
            classes = None
    column, sizes = inputs.column("stratum"), rasters.strata_sizes
    if inputs.strata is not None:
        pixel = inputs.pixel_size**2 / 1e4 if inputs.pixel_size else rasters.uniform_pixel_hectares
        sizes = read_strata(inputs.strata, inputs.area_field, inputs.area_unit, pixel)
    strata = rasters.strata if rasters.strata is not None else inputs.sample.labels(column) if column else None
    total = rasters.mean.hectares if rasters.mean else None
    return Evidence(labelled, classes, strata, sizes, rasters.class_sizes, total, rasters.pixel_hectares)


def _class_names(inputs: DesignInputs, rasters: RasterFacts, evidence: Evidence, plan: Plan) -> dict[Label, str]:
    is_own_map = not inputs.is_chosen("map") and not rasters.differs_from_column
    names = class_names(inputs.sample) if is_own_map else {}
    if evidence.sizes and (plan.by_map_class or evidence.classes == evidence.strata):
        names.update(evidence.sizes.names)
    return {**names, **rasters.names}


def _regions(inputs: DesignInputs, progress: Progress) -> list[Label | None] | None:
    if inputs.regions is None:
        column = inputs.column("region")
        return inputs.sample.labels(column) if column else None
    from ..raster.regions import polygon_labels, region_column

    column = region_column(inputs.regions, inputs.region_field)
    sample = inputs.sample
    if sample.crs is None and inputs.map is not None:
        sample = replace(sample, crs=inputs.map.grid.crs)
    return polygon_labels(sample, inputs.regions, column, progress)
