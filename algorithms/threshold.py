from __future__ import annotations

from typing import Any

from ..core.errors import InputError
from ..core.scores.names import RULES
from .common import parameters as p
from .common.base import Algorithm
from .common.job import Job
from .common.parameters import tr


class Threshold(Algorithm):
    GROUP = "models"
    TAGS = "threshold, roc, auc, precision, recall, tss, sensitivity, specificity, boyce, brier, maxent, sdm, species"

    def displayName(self) -> str:
        return tr("Choose a threshold")

    def help(self) -> list[str]:
        return [
            tr("Tests a model's scores on presences and absences, and finds the threshold for a binary map."),
            tr(
                "Scores come from a column, or from <b>rasters</b>: one for each run in the order of the runs, or "
                "one raster with a band for each run. Observed values are 1/0, true/false or yes/no. The splits "
                "from <b>Make training and test folds</b> work as they are: training rows are never scored."
            ),
            tr(
                "Every distinct score is tried. The default rule, <i>max_sss</i>, takes the highest sum of "
                "sensitivity and specificity; the report shows the others beside it. The rules "
                "<i>sensitivity</i> and <i>specificity</i> need the required share (0 to 1) as their value, "
                "<i>cost</i> the cost of a miss over that of a false alarm, and <i>fixed</i> the threshold."
            ),
            tr(
                "Choose <i>background</i> if the zeros are random or pseudo-absence points. You then get the Boyce "
                "index in place of the Brier score. Give the table of runs to <b>Combine runs</b> for the map."
            ),
        ]

    def declare(self) -> list[Any]:
        return [
            p.table("INPUT", tr("Test points")),
            p.field("OBSERVED_FIELD", tr("Column of presence and absence"), "INPUT", "observed"),
            p.field("SCORE_FIELD", tr("Column of scores, if there are no rasters"), "INPUT", "score"),
            p.rasters("RASTERS", tr("Rasters of scores, in the order of the runs"), optional=True),
            p.field("RUN_FIELD", tr("Column of runs (empty: 'run', if there is one)"), "INPUT"),
            p.choice("ABSENCES", tr("Absences are true ones, or background points"), ("true", "background")),
            p.choice("RULE", tr("Rule for the threshold"), list(RULES)),
            p.number("RULE_VALUE", tr("Value for the rule")),
            *p.advanced(
                p.field("WEIGHT_FIELD", tr("Column of sampling weights"), "INPUT"),
                p.boolean("SAME_POINTS", tr("Test every raster on all points")),
                p.number("SCORE_SCALE", tr("Score that means certainty (empty: 1, 100 or 1000)"), low=1e-9),
                p.confidence(),
            ),
            p.table_output("RUNS", tr("Figures for each run")),
            p.table_output("CURVE", tr("Figures at every threshold"), by_default=False),
            p.table_output("METRICS", tr("All metrics"), by_default=False),
            p.table_output("UNSCORED", tr("Points on nodata or outside the rasters"), by_default=False),
            p.report_output(),
            p.number_output("THRESHOLD", tr("Mean threshold")),
            p.number_output("AUC", tr("Mean AUC-ROC")),
        ]

    def execute(self, job: Job) -> dict[str, Any]:
        from ..core.report.threshold import threshold_report
        from ..core.scores.findings import judge_points
        from ..core.scores.findings_tables import curve_tables, metrics_of, runs_table, unscored_table
        from ..core.scores.pairing import layers_of
        from ..core.scores.points import read_points
        from ..core.scores.rules import check_rule

        check_rule(job["RULE"], job["RULE_VALUE"])
        if job.has("RASTERS") and job["SCORE_FIELD"].casefold() != "score":
            raise InputError("Scores come from SCORE_FIELD or from RASTERS, and both were given. Leave one out.")
        points = read_points(
            job.table("INPUT"),
            job["OBSERVED_FIELD"],
            job["SCORE_FIELD"],
            job["RUN_FIELD"],
            job["WEIGHT_FIELD"],
            layers_of([each.open for each in job.rasters("RASTERS")]),
            job["SAME_POINTS"],
            job.progress.part(0, 0.4),
        )
        findings = judge_points(
            points,
            job["RULE"],
            job["RULE_VALUE"],
            job["ABSENCES"] == "background",
            job["SCORE_SCALE"],
            job["CONFIDENCE"],
            job.progress.part(0.4, 0.9),
        )
        for caution in findings.cautions:
            job.progress.warn(caution)
        aliases = {
            "run": tr("Run"),
            "presences": tr("Presences"),
            "absences": tr("Absences or background points"),
            "auc": tr("AUC-ROC"),
            "auc_pr": tr("AUC-PR"),
            "threshold": tr("Threshold"),
            "sens": tr("Sensitivity"),
            "spec": tr("Specificity"),
            "precision": tr("Precision"),
            "tss": tr("TSS"),
            "brier": tr("Brier score"),
            "boyce": tr("Boyce index"),
            "raster": tr("Raster"),
            "note": tr("Note"),
            "tp": tr("Presences found"),
            "fp": tr("False alarms"),
            "fn": tr("Presences missed"),
            "tn": tr("Absences rejected"),
        }
        job.outputs.table("RUNS", runs_table(findings), aliases=aliases)
        if job.outputs.wants("CURVE"):
            job.outputs.table("CURVE", curve_tables(findings), aliases=aliases)
        job.outputs.table("METRICS", metrics_of(findings))
        job.outputs.table("UNSCORED", unscored_table(findings), aliases=aliases)
        job.outputs.report(lambda: threshold_report(findings))
        return {"THRESHOLD": findings.result.threshold, "AUC": findings.result.auc}
