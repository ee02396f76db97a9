from __future__ import annotations

from typing import Any

from .common import parameters as p
from .common.base import Algorithm
from .common.design_inputs import design_parameters, read_design_inputs
from .common.job import Job
from .common.parameters import tr


class Assess(Algorithm):
    GROUP = "accuracy"
    TAGS = "accuracy, area estimation, error matrix, confusion matrix, confidence interval, olofsson, redd, f1"

    def displayName(self) -> str:
        return tr("Assess accuracy and area")

    def help(self) -> list[str]:
        return [
            tr("Estimates how accurate a class map is, and how much of each class is really there."),
            tr(
                "A sample from <b>Draw a sample</b> carries its design, so the labelled sample is all that you "
                "need. For a sample from another tool, add the map that it was stratified on, or a table of the "
                "strata's areas, or a weight column."
            ),
            tr(
                "<b>User's accuracy</b> is how often the map is right where it shows a class. <b>Producer's "
                "accuracy</b> is how much of the real class the map finds. The <b>estimated area</b> is the "
                "mapped area corrected for both kinds of error: publish that one, with its interval."
            ),
            tr(
                "The default <i>score</i> interval keeps its confidence level for rare classes too. Choose "
                "<i>wald</i> where a programme asks for the estimate ± z standard errors."
            ),
            tr(
                "Under the advanced parameters you can report by region, merge classes or turn names into codes "
                "with a legend, assess shares of a class, or enter a published error matrix as rows with counts."
            ),
        ]

    def declare(self) -> list[Any]:
        return [
            *design_parameters(),
            *p.advanced(
                p.choice("INTERVAL", tr("Kind of interval"), ("score", "wald")),
                p.choice("LABEL_KIND", tr("Labels are classes, or shares of one class"), ("classes", "shares")),
                p.field("COUNT_FIELD", tr("Column with the number of units in each row"), "SAMPLE"),
                p.table("LEGEND", tr("Legend (columns: label, class)"), optional=True),
            ),
            p.table_output("CLASSES", tr("Area and accuracy by class")),
            p.table_output("MATRIX", tr("Error matrix")),
            p.table_output("METRICS", tr("All metrics"), by_default=False),
            p.report_output(),
            p.number_output("OVERALL", tr("Overall accuracy")),
            p.number_output("OVERALL_SE", tr("Standard error of overall accuracy")),
            p.number_output("OVERALL_LO", tr("Lower limit of overall accuracy")),
            p.number_output("OVERALL_HI", tr("Upper limit of overall accuracy")),
        ]

    def execute(self, job: Job) -> dict[str, Any]:
        from ..core.report.assess import assess_report
        from ..core.sample.findings import assess_survey
        from ..core.sample.findings_tables import classes_table, matrix_table, metrics_of
        from ..core.sample.legend import read_legend
        from ..core.sample.survey import read_survey

        legend = read_legend(job.optional_table("LEGEND"))
        inputs = read_design_inputs(job, legend=legend, count_field=job["COUNT_FIELD"])
        survey = read_survey(inputs, job["LABEL_KIND"], progress=job.progress.part(0, 0.7))
        findings = assess_survey(survey, legend, job["CONFIDENCE"], job["INTERVAL"], job.progress.part(0.7, 0.9))
        for caution in findings.cautions:
            job.progress.warn(caution)
        aliases = {
            "n": tr("Units mapped as the class"),
            "n_ref": tr("Units labelled as the class"),
            "mapped_ha": tr("Mapped area (ha)"),
            "area": tr("Estimated area (ha)"),
            "margin": tr("Margin (% of the estimated area)"),
            "ua": tr("User's accuracy"),
            "pa": tr("Producer's accuracy"),
            "f1": tr("F1 score"),
            "count": tr("Sample units"),
        }
        job.outputs.table("CLASSES", classes_table(findings), aliases=aliases)
        job.outputs.table("MATRIX", matrix_table(findings), aliases=aliases)
        job.outputs.table("METRICS", metrics_of(findings))
        job.outputs.report(lambda: assess_report(findings))
        overall = findings.result.overall
        return {
            "OVERALL": overall.estimate,
            "OVERALL_SE": overall.se,
            "OVERALL_LO": overall.lower,
            "OVERALL_HI": overall.upper,
        }
