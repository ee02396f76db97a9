from __future__ import annotations

from functools import partial
from typing import Any

from qgis.core import (
    QgsArrowSymbolLayer,
    QgsCategorizedSymbolRenderer,
    QgsGeometryGeneratorSymbolLayer,
    QgsLineSymbol,
    QgsRendererCategory,
)
from qgis.PyQt.QtGui import QColor

from .common import parameters as p
from .common.base import Algorithm
from .common.job import Job
from .common.parameters import tr


class Positional(Algorithm):
    GROUP = "accuracy"
    TAGS = "positional, horizontal, vertical, rmse, nssda, asprs, ce90, ce95, check points, gps, orthophoto, shift"

    def displayName(self) -> str:
        return tr("Assess positional accuracy")

    def help(self) -> list[str]:
        return [
            tr("Tells how far measured points lie from reference points, in metres on the ground."),
            tr(
                "Points are matched by id, and the two layers may have different CRSs. Heights come from 3D points "
                "or a column such as <i>z</i> or <i>elevation</i>, unless you choose a column."
            ),
            tr(
                "You get bias and RMSE, the NSSDA figure, CE90, CE95 and the 95th percentile. Blunders are flagged "
                "but never dropped. Use at least 30 check points that were not used to georeference the data."
            ),
            tr("The error vectors have their true length. Their style draws them longer, by the factor in the legend."),
        ]

    def declare(self) -> list[Any]:
        return [
            p.table("MEASURED", tr("Measured points")),
            p.table("REFERENCE", tr("Reference points")),
            p.field("ID_FIELD", tr("Id column"), "MEASURED", "id"),
            p.number("REFERENCE_RMSE", tr("Radial RMSE of the reference points (m)"), low=0),
            *p.advanced(
                p.field("REFERENCE_ID_FIELD", tr("Id column of the reference, if its name differs"), "REFERENCE"),
                p.field("Z_FIELD", tr("Height column of the measured points (m)"), "MEASURED"),
                p.field("REFERENCE_Z_FIELD", tr("Height column of the reference points (m)"), "REFERENCE"),
                p.number("REFERENCE_RMSE_Z", tr("Vertical RMSE of the reference points (m)"), low=0),
                p.confidence(),
            ),
            p.table_output("OUTPUT", tr("Error vectors"), "lines"),
            p.table_output("METRICS", tr("Positional accuracy")),
            p.report_output(),
            p.number_output("RMSE", tr("Radial RMSE (m)")),
            p.number_output("CE90", tr("Circular error at 90% (m)")),
        ]

    def execute(self, job: Job) -> dict[str, Any]:
        from ..core.estimation.position import positional_accuracy
        from ..core.report.position import position_report
        from ..core.sample.check_points import PointSet, pair_points
        from ..core.sample.position_tables import arrow_scale, error_vectors, position_cautions, position_metrics

        id_field = job["ID_FIELD"] or "id"
        measured, reference = job.table("MEASURED"), job.table("REFERENCE")
        reference_z = job["REFERENCE_Z_FIELD"] or reference.find(job["Z_FIELD"])
        pairs = pair_points(
            PointSet(measured, id_field, job["Z_FIELD"]),
            PointSet(reference, job["REFERENCE_ID_FIELD"] or id_field, reference_z),
        )
        job.progress(0.5)
        result = positional_accuracy(pairs.errors, job["REFERENCE_RMSE"], job["REFERENCE_RMSE_Z"], job["CONFIDENCE"])
        for caution in position_cautions(pairs, result):
            job.progress.warn(caution)
        aliases = {
            "id": tr("Point id"),
            "x": tr("Reference x"),
            "y": tr("Reference y"),
            "dx": tr("Error to the east (m)"),
            "dy": tr("Error to the north (m)"),
            "dz": tr("Error in height (m)"),
            "error": tr("Horizontal error (m)"),
            "bearing": tr("Direction (degrees from north)"),
            "blunder": tr("Flagged as a blunder"),
        }
        job.outputs.table("OUTPUT", error_vectors(pairs, result), partial(_style, arrow_scale(pairs)), aliases)
        job.outputs.table("METRICS", position_metrics(pairs, result))
        job.outputs.report(lambda: position_report(pairs, result, job["CONFIDENCE"]))
        return {"RMSE": result.rmse_r.estimate, "CE90": result.ce90}


def _style(scale: float, layer: Any) -> None:
    kinds = ((0, "#0072b2", tr("Error × {:,.0f}")), (1, "#d55e00", tr("Blunder × {:,.0f}")))
    categories = [QgsRendererCategory(flag, _arrow(colour, scale), name.format(scale)) for flag, colour, name in kinds]
    layer.setRenderer(QgsCategorizedSymbolRenderer("blunder", categories))


def _arrow(colour: str, scale: float) -> QgsLineSymbol:
    arrow = QgsArrowSymbolLayer.create({"arrow_width": "0.5", "arrow_start_width": "0.5", "is_curved": "0"})
    arrow.setHeadLength(1.8)
    arrow.setHeadThickness(1.0)
    arrow.setColor(QColor(colour))
    arrow.subSymbol().symbolLayer(0).setStrokeColor(QColor(colour))
    longer = f"extend($geometry, 0, {scale - 1:.0f} * length($geometry))"
    generator = QgsGeometryGeneratorSymbolLayer.create({"geometryModifier": longer, "SymbolType": "Line"})
    generator.setSubSymbol(_line_symbol(arrow))
    return _line_symbol(generator)


def _line_symbol(symbol_layer: Any) -> QgsLineSymbol:
    symbol = QgsLineSymbol()  # given the layer in a list, QGIS 3.22 does not take it over, and crashes later
    symbol.changeSymbolLayer(0, symbol_layer)
    return symbol
