from __future__ import annotations

from typing import Any

from .common import parameters as p
from .common.base import Algorithm
from .common.design_inputs import design_parameters, read_design_inputs
from .common.job import Job
from .common.parameters import tr


class CompareMaps(Algorithm):
    GROUP = "accuracy"
    TAGS = "compare, two maps, difference, paired, mcnemar, significance, p-value, accuracy"

    def displayName(self) -> str:
        return tr("Compare two maps")

    def help(self) -> list[str]:
        return [
            tr("Tells whether one class map is more accurate than another, on the same sample."),
            tr(
                "<b>Map A</b> is the map of <b>Assess accuracy and area</b>: the one that the sample was drawn "
                "from, unless you give another. <b>Map B</b> is a second raster, on any grid, or a column of the "
                "sample. Both must use the classes of the reference labels, or be brought to them by a legend."
            ),
            tr(
                "Every difference is <b>A minus B</b>, so it is negative where B is better. Differences are paired "
                "unit by unit and weighted by the sampling design. A simple random sample also gets McNemar's test."
            ),
        ]

    def declare(self) -> list[Any]:
        return [
            *design_parameters(),
            p.raster("MAP_B", tr("Map B"), optional=True),
            p.field("MAP_B_FIELD", tr("Or the column with map B's class"), "SAMPLE", "map_b"),
            *p.advanced(
                p.band("BAND_B", tr("Band of map B"), "MAP_B"),
                p.table("LEGEND", tr("Legend (columns: label, class)"), optional=True),
            ),
            p.table_output("METRICS", tr("Differences in accuracy")),
            p.report_output(),
            p.number_output("DIFFERENCE", tr("Overall accuracy of A minus that of B")),
            p.number_output("P_VALUE", tr("Two-sided p-value of that difference")),
        ]

    def execute(self, job: Job) -> dict[str, Any]:
        from ..core.report.compare import compare_report
        from ..core.sample.legend import read_legend
        from ..core.sample.pair_findings import compare_on_sample, pair_metrics

        inputs = read_design_inputs(job, legend=read_legend(job.optional_table("LEGEND")))
        map_b = job.raster("MAP_B", job["BAND_B"]) if job.has("MAP_B") else None
        findings = compare_on_sample(inputs, map_b, job["MAP_B_FIELD"], job["CONFIDENCE"], job.progress.part(0, 0.9))
        for caution in findings.cautions:
            job.progress.warn(caution)
        job.outputs.table("METRICS", pair_metrics(findings))
        job.outputs.report(lambda: compare_report(findings))
        return {"DIFFERENCE": findings.comparison.difference.estimate, "P_VALUE": findings.comparison.p_value}
