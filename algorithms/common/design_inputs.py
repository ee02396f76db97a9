"""The parameters of whatever estimates from a labelled sample."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from . import parameters as p
from .job import Job
from .label_inputs import panel_journals
from .map_inputs import check_map_is_given, map_parameters, read_map, within_boundary
from .parameters import tr

if TYPE_CHECKING:
    from ...core.formats.table import Table
    from ...core.sample.inputs import DesignInputs

_PLAIN = (
    *("AREA_METHOD", "AREA_FIELD", "AREA_UNIT", "PIXEL_SIZE", "DESIGN", "SELECTION", "PARTIAL"),
    *("REFERENCE_FIELD", "MAP_FIELD", "STRATUM_FIELD", "WEIGHT_FIELD", "CLUSTER_FIELD", "CLUSTER_SIZE_FIELD"),
    "REGION_FIELD",
)


def area_unit_parameters() -> tuple[Any, ...]:
    """How to read the areas of a STRATA table from another tool."""
    return p.advanced(
        p.field("AREA_FIELD", tr("Area column of the strata table"), "STRATA"),
        p.choice("AREA_UNIT", tr("Unit of that column (auto: from its name)"), ("auto", "ha", "km2", "m2", "pixels")),
        p.number("PIXEL_SIZE", tr("Pixel width in metres, for areas in pixels"), low=1e-6),
    )


def design_parameters() -> list[Any]:
    designs = ("auto", "simple", "stratified", "systematic", "cluster")
    return [
        p.table("SAMPLE", tr("Labelled sample")),
        p.field("REFERENCE_FIELD", tr("Reference column"), "SAMPLE", "reference"),
        *map_parameters(tr("Map (a MapAssay sample needs none)"), optional=True),
        p.table("STRATA", tr("Areas of the strata (for another tool's sample)"), optional=True),
        p.choice("DESIGN", tr("Sampling design"), designs),
        *area_unit_parameters(),
        *p.advanced(
            p.raster("STRATA_MAP", tr("Raster that the sample was stratified on, if not the map"), optional=True),
            p.field("MAP_FIELD", tr("Map column"), "SAMPLE", "map"),
            p.field("STRATUM_FIELD", tr("Stratum column"), "SAMPLE", "stratum"),
            p.field("WEIGHT_FIELD", tr("Weight column (1 / inclusion probability)"), "SAMPLE", "weight"),
            p.field("CLUSTER_FIELD", tr("Cluster column"), "SAMPLE", "cluster"),
            p.field("CLUSTER_SIZE_FIELD", tr("Column with the units in each whole cluster"), "SAMPLE"),
            p.table("REGIONS", tr("Regions to report on"), "polygons", optional=True),
            p.text("REGION_FIELD", tr("Region column, of the regions or else of the sample")),
            p.choice("SELECTION", tr("Another tool gave equal chances to each"), ("pixel", "area")),
            p.boolean("PARTIAL", tr("Go on although units are missing or off the map")),
            p.confidence(),
        ),
    ]


def read_design_inputs(job: Job, *, kind: str = "classes", **more: Any) -> DesignInputs:
    """`more` sets other fields of DesignInputs, such as `legend`. LABEL_KIND, if there is one, overrides `kind`.

    SAMPLE may be another tool's export, or have its labels in the panel's folder.
    """
    from ...core.labelling.prepare import prepared

    inputs = design_inputs_of(job, job.table("SAMPLE"), **more)
    return prepared(inputs, job["LABEL_KIND"] if job.has("LABEL_KIND") else kind, panel_journals(job), job.progress)


def design_inputs_of(job: Job, sample: Table, **more: Any) -> DesignInputs:
    from ...core.sample.inputs import DesignInputs

    check_map_is_given(job, "STRATA_MAP")
    return DesignInputs(
        sample=sample,
        map=read_map(job) if job.has("MAP") else None,
        strata=job.optional_table("STRATA"),
        strata_map=within_boundary(job, job.raster("STRATA_MAP")) if job.has("STRATA_MAP") else None,
        regions=job.optional_table("REGIONS"),
        **{**{name.lower(): job[name] for name in _PLAIN if job.has(name)}, **more},
    )
