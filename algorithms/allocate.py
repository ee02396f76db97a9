from __future__ import annotations

from math import nan
from typing import TYPE_CHECKING, Any

from .buildstrata import makeup_aliases
from .common import parameters as p
from .common.base import Algorithm
from .common.design_inputs import area_unit_parameters
from .common.earlier_sample import earlier_sample
from .common.job import Job
from .common.map_inputs import check_map_is_given, map_parameters, read_map
from .common.parameters import tr

if TYPE_CHECKING:
    from ..core.sample.strata import Strata


class Allocate(Algorithm):
    GROUP = "design"
    TAGS = "sample size, allocation, neyman, optimal, stratified, pilot, margin of error, olofsson, budget"

    def displayName(self) -> str:
        return tr("Allocate a sample")

    def help(self) -> list[str]:
        return [
            tr("Works out how many units to label, and how many of them in each stratum."),
            tr(
                "Give a table of strata or a class map, and one of three things: the <b>size</b> that you can "
                "afford, the <b>standard error</b> that you want for overall accuracy, or the <b>margin</b> that "
                "you want for the area of a target class."
            ),
            tr(
                "<i>balanced</i> follows the areas but gives each rare class 50 units, and suits a report on all "
                "classes. <i>optimal</i> gives the most precise area for the target classes, above all with the "
                "strata of <b>Build strata</b>. <i>proportional</i> and <i>equal</i> do what they say, and "
                "<i>custom</i> takes your own counts. The report compares them."
            ),
            tr(
                "The precision is forecast from the user's accuracy that you expect (0.85 if left empty). With a "
                "labelled <b>pilot</b>, it is learned from those labels, and the result says how many more units "
                "each stratum needs. Add them with <b>Draw a sample</b>, giving the pilot as the existing sample."
            ),
            tr(
                "For the mean of a value such as biomass, give its expected standard deviation or a pilot of "
                "values. The standard error is then in the unit of those values."
            ),
        ]

    def declare(self) -> list[Any]:
        return [
            p.table("STRATA", tr("Strata table"), optional=True),
            *map_parameters(tr("Or a class map"), optional=True),
            p.integer("SIZE", tr("Sample size"), low=1),
            p.number("TARGET_SE", tr("Or the standard error of overall accuracy (such as 0.01), or of a mean"), low=0),
            p.number("TARGET_MARGIN", tr("Or the margin of the target's area (%)"), low=0),
            p.choice("METHOD", tr("Allocation"), ("balanced", "proportional", "equal", "optimal", "custom")),
            p.text("TARGET", tr("Target class, or several, comma-separated")),
            p.text("EXPECTED_UA", tr("Expected user's accuracy (one value, or one for each stratum)")),
            p.table("PILOT", tr("Pilot: a labelled sample from these strata"), optional=True),
            *p.advanced(
                p.integer("MINIMUM", tr("Fewest units in a stratum (empty: up to 50 if balanced)"), low=1),
                p.text("COUNTS", tr("Units in each stratum, comma-separated, for a custom allocation")),
                p.text("EXPECTED_SD", tr("Expected standard deviation of a value (one, or one for each stratum)")),
                p.field("REFERENCE_FIELD", tr("Reference column of the pilot"), "PILOT", "reference"),
                p.choice("LABEL_KIND", tr("The pilot's labels are"), ("auto", "classes", "values")),
                p.confidence(),
            ),
            *area_unit_parameters(),
            p.table_output("OUTPUT", tr("Allocation")),
            p.report_output(),
            p.number_output("SIZE", tr("Sample size, with any pilot")),
            p.number_output("MORE", tr("Units still to draw")),
            p.number_output("SE", tr("Expected standard error of overall accuracy, or of the mean")),
            p.number_output("MARGIN", tr("Margin of the target's area that is planned for (%)")),
            p.number_output("REPORTED_MARGIN", tr("Margin that the assessment is expected to report (%)")),
        ]

    def execute(self, job: Job) -> dict[str, Any]:
        from ..core.report.allocate import allocate_report
        from ..core.sampling.allocation import allocate
        from ..core.sampling.makeup import makeup_of

        strata = _read_strata(job)
        makeup = makeup_of(strata)
        is_one_name = job.has("TARGET") and makeup.resolved(job["TARGET"]) in makeup.classes  # it may hold a comma
        plain = ("SIZE", "TARGET_SE", "TARGET_MARGIN", "METHOD", "MINIMUM", "LABEL_KIND", "REFERENCE_FIELD")
        options = {name.lower(): job[name] for name in (*plain, "CONFIDENCE")}
        options |= {name.lower(): job.numbers(name) or None for name in ("COUNTS", "EXPECTED_UA", "EXPECTED_SD")}
        allocation = allocate(
            strata,
            target=job["TARGET"] if is_one_name else job.items("TARGET"),
            pilot=earlier_sample(job, "PILOT"),
            **options,
        )
        aliases = {**makeup_aliases(), "n_pilot": tr("Units already drawn"), "n_more": tr("Units still to draw")}
        table = allocation.to_table()
        if not (job.has("STRATA") or job.has("MAP")):
            table = table.with_columns({"area_ha": [nan]})
        job.outputs.table("OUTPUT", table, aliases=aliases)
        job.outputs.report(lambda: allocate_report(allocation))
        return {
            "SIZE": allocation.size,
            "MORE": allocation.more.sum(),
            "SE": allocation.se,
            "MARGIN": allocation.margin,
            "REPORTED_MARGIN": max(allocation.reported_margins.values(), default=allocation.margin),
        }


def _read_strata(job: Job) -> Strata:
    from ..core.formats.table import Table
    from ..core.sample.strata import read_strata, strata_of

    check_map_is_given(job)
    if job.has("EXPECTED_SD") and not (job.has("STRATA") or job.has("MAP")):  # a simple random sample for a mean
        return read_strata(Table({"stratum": ["all"], "area_ha": [1.0]}))
    if job.one_of("STRATA", "MAP") == "STRATA":
        pixel = job["PIXEL_SIZE"] and job["PIXEL_SIZE"] ** 2 / 1e4
        return read_strata(job.table("STRATA"), job["AREA_FIELD"], job["AREA_UNIT"], pixel)
    from ..core.raster.census import take_census

    return strata_of(take_census(read_map(job), job["AREA_METHOD"], progress=job.progress.part(0, 0.9)))
