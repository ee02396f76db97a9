from __future__ import annotations

from typing import Any

from qgis.core import QgsCategorizedSymbolRenderer, QgsRendererCategory, QgsSymbol
from qgis.PyQt.QtGui import QColor

from .common import parameters as p
from .common.base import Algorithm
from .common.job import Job
from .common.parameters import tr
from .common.styles import Style

_MOST_COLOURS = 30


class Folds(Algorithm):
    GROUP = "models"
    TAGS = "cross-validation, spatial blocks, k-fold, hold-out, leave-one-out, train, test, split, blockcv"

    def displayName(self) -> str:
        return tr("Make training and test folds")

    def help(self) -> list[str]:
        return [
            tr("Splits points or polygons into training and test sets, by spatial blocks or at random."),
            tr(
                "Nearby points are alike, so a random split flatters a spatial model. <i>blocks</i> keeps square "
                "blocks whole. Their size is in metres on the ground in any CRS, and one is proposed if you leave "
                "it empty. With a <b>test share</b>, blocks are split once into training and test, not into folds."
            ),
            tr(
                "<i>kfold</i> and <i>holdout</i> (30% by default) split at random, and <i>loo</i> leaves out one "
                "unit or group at a time. A group is never split, and classes are spread as evenly as possible."
            ),
            tr(
                "The <b>splits</b> have a row for each unit and run, with its role. Fit each run's model on its "
                "<i>train</i> rows, then give the splits to <b>Choose a threshold</b> or <b>Validate predictions</b>."
            ),
        ]

    def declare(self) -> list[Any]:
        return [
            p.table("INPUT", tr("Points or polygons")),
            p.choice("METHOD", tr("Method"), ("blocks", "kfold", "holdout", "loo")),
            p.integer("FOLDS", tr("Number of folds"), 5, 2, 100),
            p.number("TEST_SHARE", tr("Test share of a hold-out, as a fraction"), None, 0.01, 0.99),
            p.integer("REPEATS", tr("Repeats"), 1, 1, 200),
            p.number("BLOCK_SIZE", tr("Block size in metres (empty: propose one)"), None, 0.01),
            p.field("CLASS_FIELD", tr("Column of classes to balance (empty: 'observed' or 'class')"), "INPUT"),
            p.field("GROUP_FIELD", tr("Column of groups to keep whole"), "INPUT"),
            *p.seed(),
            p.table_output("OUTPUT", tr("Units with their fold"), "any"),
            p.table_output("SPLITS", tr("Splits"), "any"),
            p.report_output(),
            p.number_output("BLOCK_SIZE", tr("Block size (m)")),
        ]

    def execute(self, job: Job) -> dict[str, Any]:
        from ..core.report.folds import folds_report
        from ..core.sampling.fold_plan import FoldOptions, plan_folds
        from ..core.sampling.fold_tables import folds_table, splits_tables

        job.seed()
        options = FoldOptions(*(job[name.upper()] for name in FoldOptions._fields))
        plan = plan_folds(job.table("INPUT"), options, job.progress.part(0, 0.3))
        if plan.blocks:
            job.progress.note(f"The units lie in {len(plan.blocks):,} blocks of {plan.blocks.size:,.10g} m.")
        for caution in plan.cautions:
            job.progress.warn(caution)
        aliases = {
            "fold": tr("Fold"),
            "block": tr("Block"),
            "run": tr("Run"),
            "role": tr("Role"),
            "repeat": tr("Repeat"),
            "unit_id": tr("Unit (its row in the input)"),
            "cv_method": tr("Method of the split"),
        }
        if job.outputs.wants("SPLITS"):
            job.outputs.table("SPLITS", splits_tables(plan, job.progress.part(0.3, 0.9)), aliases=aliases)
        style = _coloured_by("role" if plan.options.test_share else "fold")
        job.outputs.table("OUTPUT", folds_table(plan), style, aliases)
        job.outputs.report(lambda: folds_report(plan))
        return {"SEED": options.seed, "BLOCK_SIZE": plan.blocks.size if plan.blocks else None}


def _coloured_by(field: str) -> Style:
    def style(layer: Any) -> None:
        values = sorted(layer.uniqueValues(layer.fields().lookupField(field), _MOST_COLOURS + 1))
        if len(values) > _MOST_COLOURS:
            return
        categories = []
        for i, value in enumerate(values):
            symbol = QgsSymbol.defaultSymbol(layer.geometryType())
            symbol.setColor(QColor.fromHsvF((0.57 + i / len(values)) % 1, 0.75, 0.9))
            categories.append(QgsRendererCategory(value, symbol, str(value)))
        layer.setRenderer(QgsCategorizedSymbolRenderer(field, categories))

    return style
