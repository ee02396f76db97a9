from __future__ import annotations

from typing import Any

from .common import parameters as p
from .common.base import Algorithm
from .common.job import Job
from .common.parameters import tr


class Validate(Algorithm):
    GROUP = "models"
    TAGS = "cross-validation, classifier, regression, precision, recall, f1, rmse, mae, r2, machine learning"

    def displayName(self) -> str:
        return tr("Validate predictions")

    def help(self) -> list[str]:
        return [
            tr("Compares predicted with observed classes or values in each fold, for one or several models."),
            tr(
                "<i>classes</i> gives overall accuracy, precision, recall and F1. With 1/0, true/false or yes/no "
                "the last three are those of the positive class; otherwise they are means over the classes, unless "
                "you name a class. <i>values</i> gives ME, MAE, RMSE and R²."
            ),
            tr(
                "The splits from <b>Make training and test folds</b> work once they hold the predictions: training "
                "rows are never scored, and leave-one-out is pooled. A row that lacks one model's prediction is "
                "left out for all models."
            ),
        ]

    def declare(self) -> list[Any]:
        return [
            p.table("INPUT", tr("Test points")),
            p.field("OBSERVED_FIELD", tr("Column of observations"), "INPUT", "observed"),
            p.field("PREDICTED_FIELDS", tr("Columns of predictions, one for each model"), "INPUT", multiple=True),
            p.field("RUN_FIELD", tr("Column of runs (empty: 'run', if there is one)"), "INPUT"),
            p.choice("KIND", tr("What is predicted"), ("classes", "values")),
            *p.advanced(p.text("CLASS", tr("Class that precision, recall and F1 are of"))),
            p.table_output("RUNS", tr("Figures for each run")),
            p.table_output("METRICS", tr("All metrics"), by_default=False),
            p.report_output(),
        ]

    def execute(self, job: Job) -> dict[str, Any]:
        from ..core.report.validate import validate_report
        from ..core.scores.validation_tables import metrics_of, runs_table, validate_table

        validated = validate_table(
            job.table("INPUT"),
            job["OBSERVED_FIELD"],
            job["PREDICTED_FIELDS"] or ["predicted"],
            job["RUN_FIELD"],
            job["KIND"],
            job["CLASS"],
            job.progress.part(0, 0.9),
        )
        for caution in validated.cautions:
            job.progress.warn(caution)
        aliases = {
            "run": tr("Run"),
            "model": tr("Model"),
            "n": tr("Test points"),
            "overall": tr("Overall accuracy"),
            "precision": tr("Precision"),
            "recall": tr("Recall"),
            "f1": tr("F1 score"),
            "me": tr("Mean error"),
            "mae": tr("Mean absolute error"),
            "rmse": tr("Root mean square error"),
            "r2": tr("R²"),
        }
        job.outputs.table("RUNS", runs_table(validated.result), aliases=aliases)
        job.outputs.table("METRICS", metrics_of(validated.result), aliases=aliases)
        job.outputs.report(lambda: validate_report(validated))
        return {}
