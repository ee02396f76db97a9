from __future__ import annotations

from typing import Any

from .common import parameters as p
from .common.base import Algorithm
from .common.design_inputs import design_parameters, read_design_inputs
from .common.job import Job
from .common.parameters import tr
from .common.styles import value_raster


class LocalAccuracy(Algorithm):
    GROUP = "accuracy"
    TAGS = "local, spatial, geographically weighted, accuracy surface, error map, kernel, correlogram, moran"

    def displayName(self) -> str:
        return tr("Map local accuracy")

    def help(self) -> list[str]:
        return [
            tr("Maps the probability that a class map is right, to show where its errors are."),
            tr(
                "Band 1 is the weighted share of right units around each cell, and band 2 the effective number of "
                "units behind it. Cells far from every unit, or off the map, are nodata."
            ),
            tr(
                "The surface is a model, so it also takes points that were not drawn at random: set the design to "
                "<i>simple</i>. <b>Read the report first:</b> it says whether the surface predicts errors better "
                "than one accuracy for everywhere. With a few hundred units it often does not."
            ),
            tr(
                "The <i>adaptive</i> kernel takes a number of neighbours, and the <i>gaussian</i> one a standard "
                "deviation in metres. Left empty, the bandwidth is chosen by cross-validation."
            ),
        ]

    def declare(self) -> list[Any]:
        return [
            *design_parameters(),
            p.text("CLASS", tr("Class (empty: overall accuracy)")),
            p.choice("KERNEL", tr("Kernel"), ("adaptive", "gaussian")),
            p.number("BANDWIDTH", tr("Bandwidth: neighbours, or metres for gaussian (empty: choose)"), low=0, high=1e8),
            *p.advanced(
                p.choice("ACCURACY", tr("Accuracy of the class"), ("users", "producers")),
                p.integer("CELLS", tr("Cells along the surface's longer side, at most"), 1000, 10, 5000),
                p.table("LEGEND", tr("Legend (columns: label, class)"), optional=True),
            ),
            p.raster_output("OUTPUT", tr("Local accuracy")),
            p.table_output("METRICS", tr("Scores of the surface"), by_default=False),
            p.report_output(),
            p.number_output("BANDWIDTH", tr("Bandwidth used")),
        ]

    def execute(self, job: Job) -> dict[str, Any]:
        from ..core.raster.surface import write_surface
        from ..core.report.local import local_report
        from ..core.sample.legend import read_legend
        from ..core.sample.local_findings import LocalOptions, local_metrics, map_local_accuracy

        inputs = read_design_inputs(job, legend=read_legend(job.optional_table("LEGEND")))
        options = LocalOptions(
            *(job[name] for name in ("CLASS", "ACCURACY", "KERNEL", "BANDWIDTH", "CELLS", "CONFIDENCE"))
        )
        findings = map_local_accuracy(inputs, options, job.progress.part(0, 0.9))
        for caution in findings.cautions:
            job.progress.warn(caution)
        if not findings.skill.beats_constant:
            job.progress.warn(tr("The surface is no better than a constant: its highs and lows may be chance."))
        if path := job.outputs.file("OUTPUT", value_raster(0, 1)):
            write_surface(path, findings.grid, findings.values, job.progress)
        job.outputs.table("METRICS", local_metrics(findings))
        job.outputs.report(lambda: local_report(findings))
        return {"BANDWIDTH": findings.fit.bandwidth}
