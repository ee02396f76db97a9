from __future__ import annotations

from typing import Any

from qgis.core import QgsCategorizedSymbolRenderer, QgsRendererCategory, QgsSymbol
from qgis.PyQt.QtGui import QColor

from ..core.errors import InputError
from .common import parameters as p
from .common.base import Algorithm
from .common.job import Job
from .common.parameters import tr
from .common.styles import Style

_GOLDEN_ANGLE = 137  # degrees of hue: any number of classes stay apart


class CompareFeatures(Algorithm):
    GROUP = "waveforms"
    TAGS = "svm, support vector machine, tree species, classification, cross-validation, features, lidar"

    def displayName(self) -> str:
        return tr("Compare feature sets")

    def help(self) -> list[str]:
        return [
            tr("Tests whether extra features, such as the echoes' skewness, improve a classification of species."),
            tr(
                "It cross-validates a support vector machine twice on the same folds: with the base features "
                "(model A), and with the extra ones too (model B). The <b>gain</b> is B minus A. Set the group "
                "column if the trees lie in plots, so that no plot is used for both training and testing."
            ),
            tr(
                "Rows whose class is empty are labelled by models trained on all the others: see <b>pred_b</b> in "
                "the predictions. Rows that lack a feature are left out of both models."
            ),
            tr("It needs the Python package scikit-learn, and says how to install that if it is missing."),
        ]

    def declare(self) -> list[Any]:
        return [
            p.table("INPUT", tr("Crowns, or any table of features")),
            p.field("CLASS_FIELD", tr("Column with the species (empty cells: unknown)"), "INPUT"),
            p.field("BASE_FIELDS", tr("Base features"), "INPUT", multiple=True),
            p.field("EXTRA_FIELDS", tr("Extra features"), "INPUT", multiple=True),
            p.field("GROUP_FIELD", tr("Column with the plot or other group"), "INPUT"),
            p.integer("FOLDS", tr("Folds (empty: 10, or one for each group if there are fewer)"), low=2, high=1000),
            *p.seed(),
            *p.advanced(p.boolean("TUNE", tr("Tune the SVM inside each training fold")), p.confidence()),
            p.table_output("CLASSES", tr("Accuracy by species")),
            p.table_output("METRICS", tr("Overall accuracy and gain"), by_default=False),
            p.table_output("OUTPUT", tr("Predictions"), "any"),
            p.report_output(),
            p.number_output("GAIN", tr("Gain in overall accuracy")),
            p.number_output("P_VALUE", tr("p-value of the gain")),
        ]

    def execute(self, job: Job) -> dict[str, Any]:
        from ..core.report.comparefeatures import features_report
        from ..core.species.comparison import compare_features
        from ..core.species.tables import classes_table, metrics_of, predictions_table

        table = job.table("INPUT")
        class_field = job["CLASS_FIELD"] or table.find("species", "class")
        if not class_field:
            raise InputError("CLASS_FIELD is empty. Set it to the column with the species.")
        found = compare_features(
            table,
            class_field,
            job["BASE_FIELDS"] or (),
            job["EXTRA_FIELDS"] or (),
            group_field=job["GROUP_FIELD"],
            folds=job["FOLDS"],
            tune=job["TUNE"],
            confidence=job["CONFIDENCE"],
            seed=job.seed(),
            progress=job.progress.part(0, 0.9),
        )
        for caution in found.cautions:
            job.progress.warn(caution)
        job.outputs.table("CLASSES", classes_table(found), aliases=_class_aliases())
        job.outputs.table("METRICS", metrics_of(found))
        aliases = {
            "fold": tr("Fold in which it was tested"),
            "pred_a": tr("Predicted from the base features"),
            "pred_b": tr("Predicted with the extra features"),
        }
        job.outputs.table("OUTPUT", predictions_table(found), _by_prediction(found.classes), aliases)
        job.outputs.report(lambda: features_report(found))
        return {"GAIN": found.gain.estimate, "P_VALUE": found.comparison.p_value, "SEED": found.seed}


def _class_aliases() -> dict[str, str]:
    return {
        "n": tr("Labelled rows"),
        "ua_a": tr("User's accuracy, base features"),
        "ua_b": tr("User's accuracy, with the extra features"),
        "ua_gain": tr("Gain in user's accuracy"),
        "pa_a": tr("Producer's accuracy, base features"),
        "pa_b": tr("Producer's accuracy, with the extra features"),
        "pa_gain": tr("Gain in producer's accuracy"),
    }


def _by_prediction(classes: list[Any]) -> Style:
    def style(layer: Any) -> None:
        categories = []
        for i, label in enumerate([*map(str, classes), ""]):
            symbol = QgsSymbol.defaultSymbol(layer.geometryType())
            symbol.setColor(QColor.fromHsv((200 + _GOLDEN_ANGLE * i) % 360, 150 if label else 0, 210))
            categories.append(QgsRendererCategory(label, symbol, label or tr("No prediction")))
        layer.setRenderer(QgsCategorizedSymbolRenderer("pred_b", categories))

    return style
