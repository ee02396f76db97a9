from __future__ import annotations

from typing import Any

from ..core.errors import InputError
from .buildstrata import buffer_parameter
from .common import parameters as p
from .common.base import Algorithm
from .common.job import Job
from .common.map_inputs import map_parameters, read_map
from .common.parameters import tr


class CompareDesigns(Algorithm):
    GROUP = "design"
    TAGS = "sampling design, simulation, monte carlo, efficiency, coverage, bias, margin of error, compare"

    def displayName(self) -> str:
        return tr("Compare sampling designs")

    def help(self) -> list[str]:
        return [
            tr("Finds out by simulation which sampling design measures a class's area best on your map."),
            tr(
                "You need a <b>stand-in for the truth</b>: another map of the same place with the same class "
                "codes, such as that of another year. It need not be right. It should differ from your map in "
                "about the places where your map is wrong."
            ),
            tr(
                "Six designs are each drawn many times and labelled from the stand-in: simple, systematic, "
                "cluster, stratified with proportional or balanced allocation, and optimal allocation on the "
                "strata that <b>Build strata</b> makes around the target."
            ),
            tr(
                "The report gives each design's <b>bias</b>, its <b>margin</b>, how often its interval holds the "
                "truth (<b>coverage</b>), and the <b>labels needed</b> to be as precise as the balanced design."
            ),
        ]

    def declare(self) -> list[Any]:
        return [
            *map_parameters(tr("Class map")),
            p.raster("REFERENCE_RASTER", tr("Stand-in for the truth")),
            p.text("TARGET", tr("Target class")),
            p.integer("SIZE", tr("Sample size"), 800, 10, 20_000),
            p.integer("REPEATS", tr("Samples to draw with each design"), 1000, 10, 10_000),
            *p.seed(),
            *p.advanced(
                p.band("REFERENCE_BAND", tr("Band of the stand-in"), "REFERENCE_RASTER"),
                buffer_parameter(),
                p.integer("CLUSTER_SIZE", tr("Side of a cluster's block, in pixels"), 3, 2, 100),
                p.confidence(),
            ),
            p.table_output("METRICS", tr("Metrics of the designs")),
            p.report_output(),
        ]

    def execute(self, job: Job) -> dict[str, Any]:
        from ..core.report.comparedesigns import comparison_report
        from ..core.sampling.comparison import compare_designs
        from ..core.sampling.world import open_world

        if not job.has("TARGET"):
            raise InputError("TARGET is missing. Give the class whose area you want to estimate.")
        class_map, truth = read_map(job), job.raster("REFERENCE_RASTER", job["REFERENCE_BAND"])
        settings = job["TARGET"], job["BUFFER"], job["AREA_METHOD"]
        with open_world(class_map, truth, *settings, job.progress.part(0, 0.3)) as world:
            comparison = compare_designs(
                world,
                job["SIZE"],
                job["REPEATS"],
                job.seed(),
                cluster_size=job["CLUSTER_SIZE"],
                confidence=job["CONFIDENCE"],
                progress=job.progress.part(0.3, 0.97),
            )
        target = world.target_name or f"class {world.target}"
        job.outputs.table("METRICS", comparison.to_table())
        job.outputs.report(lambda: comparison_report(comparison, class_map.name, truth.name, target, job["BUFFER"]))
        return {"SEED": job.seed()}
