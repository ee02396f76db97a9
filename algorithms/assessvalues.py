from __future__ import annotations

from typing import Any

from .common import parameters as p
from .common.base import Algorithm
from .common.design_inputs import design_parameters, read_design_inputs
from .common.job import Job
from .common.parameters import tr


class AssessValues(Algorithm):
    GROUP = "accuracy"
    TAGS = "continuous, biomass, soil carbon, canopy height, rmse, mae, bias, r2, concordance, mean, total, saturation"

    def displayName(self) -> str:
        return tr("Assess a continuous map")

    def help(self) -> list[str]:
        return [
            tr("Estimates the errors of a map of values, such as biomass, and the real mean and total."),
            tr(
                "Give the labelled sample and the map. A sample from <b>Draw a sample</b> carries its design. For "
                "another, add its strata or weights, or set the design to <i>simple</i> if every place had the "
                "same chance."
            ),
            tr(
                "Error is map minus reference, after the band's scale and offset. The <b>mean</b> is the map's own "
                "mean less its mean error, and the <b>total</b> is that mean times the hectares. Both need a "
                "sample that was not used to make the map."
            ),
            tr("The report also gives the error by range of the reference value, which shows where a map saturates."),
        ]

    def declare(self) -> list[Any]:
        return [
            *design_parameters(),
            *p.advanced(
                p.number("MAP_MEAN", tr("The map's mean over the sampled area (empty: measure it)")),
                p.text("BREAKS", tr("Breaks between ranges of values, comma-separated (empty: round ones)")),
            ),
            p.table_output("METRICS", tr("Errors, mean and total")),
            p.report_output(),
            p.number_output("RMSE", tr("Root mean square error")),
            p.number_output("ME", tr("Mean error")),
            p.number_output("MEAN", tr("Estimated mean")),
            p.number_output("TOTAL", tr("Estimated total")),
        ]

    def execute(self, job: Job) -> dict[str, Any]:
        from ..core.report.values import values_report
        from ..core.sample.value_findings import assess_value_sample, value_metrics

        findings = assess_value_sample(
            read_design_inputs(job, kind="values"),
            job["MAP_MEAN"],
            job.numbers("BREAKS"),
            job["CONFIDENCE"],
            job.progress.part(0, 0.9),
        )
        for caution in findings.cautions:
            job.progress.warn(caution)
        job.outputs.table("METRICS", value_metrics(findings))
        job.outputs.report(lambda: values_report(findings))
        return {
            "RMSE": findings.errors.rmse.estimate,
            "ME": findings.errors.me.estimate,
            "MEAN": findings.mean.estimate,
            "TOTAL": findings.total.estimate,
        }
