from __future__ import annotations

from typing import Any

from qgis.core import QgsGraduatedSymbolRenderer, QgsMarkerSymbol, QgsRendererRange

from .common import parameters as p
from .common.base import Algorithm
from .common.job import Job
from .common.parameters import tr

_SKEWNESS_COLOURS = ("#0072b2", "#56b4e9", "#bbbbbb", "#e69f00", "#d55e00")
_SKEWNESS_BREAKS = (-1, -0.5, -0.15, 0.15, 0.5, 1)
_TABLES = "*.csv *.tsv *.txt *.xlsx *.ods"


class Decompose(Algorithm):
    GROUP = "waveforms"
    TAGS = "lidar, full-waveform, echo, skew-normal, gaussian decomposition, las, pulsewaves, gedi, skewness"

    def displayName(self) -> str:
        return tr("Decompose waveforms into echoes")

    def help(self) -> list[str]:
        return [
            tr("Finds the echoes in lidar waveforms, and measures the position, strength and shape of each."),
            tr(
                "It reads LAS 1.3 and 1.4 with waveform packets (keep the .wdp beside the .las), PulseWaves (.pls "
                "with its .wvs), GEDI L1B (.h5), and tables with one waveform a row. A table's echoes become points "
                "if it has the columns x, y, z (the first sample) and dx, dy, dz (their change in one ns)."
            ),
            tr(
                "A <i>skewnormal</i> echo may lean to one side. Positive <b>skewness</b> is a tail away from the "
                "scanner, as where the pulse sinks into foliage. Part of it comes from the instrument: compare it "
                "with <b>out_skew</b>, the skewness of the outgoing pulse."
            ),
            tr(
                "<b>flag</b> is <i>ok</i>, <i>saturated</i>, <i>cut</i> (by the end of the record) or <i>failed</i>. "
                "Flagged echoes are kept and counted. For a large file, write to a GeoPackage: a temporary layer "
                "is held in memory."
            ),
        ]

    def declare(self) -> list[Any]:
        return [
            p.file("INPUT", tr("Waveforms"), f"Waveforms (*.las *.pls *.h5 {_TABLES});;All files (*.*)"),
            p.choice("MODEL", tr("Shape of an echo"), ("skewnormal", "gaussian")),
            p.number("SPACING", tr("Time between samples in a table (ns)"), 1, 0.001, 1000),
            p.number("NO_SAMPLE", tr("Value that means 'not recorded'")),
            *p.advanced(
                p.file("OUTGOING", tr("Table of outgoing pulses, row for row"), f"Tables ({_TABLES})", optional=True),
                p.number("THRESHOLD", tr("Least height of an echo (standard deviations of the noise)"), 4.5, 2, 1000),
                p.number("RINGING", tr("Ignore bumps behind an echo below this share of it (%)"), 8, 0, 50),
                p.number("SATURATION", tr("Value at which the digitiser saturates")),
                p.text("CRS", tr("CRS, in place of the file's (such as EPSG:32633)")),
            ),
            p.table_output("OUTPUT", tr("Echoes"), "points"),
            p.report_output(),
            p.number_output("WAVEFORMS", tr("Waveforms")),
            p.number_output("ECHOES", tr("Echoes found")),
            p.number_output("EMPTY", tr("Waveforms with no echo")),
            p.number_output("FAILED", tr("Waveforms whose fit failed")),
            p.number_output("SATURATED", tr("Waveforms with a saturated echo")),
        ]

    def execute(self, job: Job) -> dict[str, Any]:
        from ..core.report.decompose import decompose_report
        from ..core.waveform.decomposition import decompose

        result = decompose(
            job["INPUT"],
            model=job["MODEL"],
            spacing=job["SPACING"],
            no_sample=job["NO_SAMPLE"],
            outgoing=job["OUTGOING"],
            saturation=job["SATURATION"],
            threshold=job["THRESHOLD"],
            ringing=job["RINGING"] / 100,
            crs=job["CRS"],
            progress=job.progress.part(0, 0.98),
        )
        job.outputs.table("OUTPUT", result, _by_skewness, _aliases())
        for caution in result.cautions:
            job.progress.warn(caution)
        job.outputs.report(lambda: decompose_report(result))
        counts = result.summary.counts
        return {
            "WAVEFORMS": counts["waveforms"],
            "ECHOES": result.summary.echoes,
            "EMPTY": counts["empty"] + counts["short"],
            "FAILED": counts["failed"],
            "SATURATED": counts["saturated"],
        }


def _aliases() -> dict[str, str]:
    return {
        "pulse": tr("Pulse"),
        "echo": tr("Echo of the pulse"),
        "time": tr("Time from the first sample (ns)"),
        "amplitude": tr("Amplitude (counts)"),
        "energy": tr("Energy (counts × ns)"),
        "width": tr("Width (standard deviation, ns)"),
        "alpha": tr("Shape α"),
        "skewness": tr("Skewness"),
        "kurtosis": tr("Excess kurtosis"),
        "rms": tr("Residual of the waveform (counts)"),
        "rms_gauss": tr("Residual of a Gaussian fit (counts)"),
        "baseline": tr("Baseline (counts)"),
        "noise": tr("Noise (counts)"),
        "flag": tr("Flag"),
        "first": tr("First echo of the shot"),
        "out_skew": tr("Skewness of the outgoing pulse"),
        "segment": tr("Segment of the pulse"),
        "channel": tr("Receiver channel"),
        "beam": tr("Beam"),
        "shot": tr("Shot number"),
        "id": tr("Id in the table"),
    }


def _by_skewness(layer: Any) -> None:
    ranges = []
    for low, high, colour in zip(_SKEWNESS_BREAKS, _SKEWNESS_BREAKS[1:], _SKEWNESS_COLOURS):
        marker = QgsMarkerSymbol.createSimple({"color": colour, "outline_style": "no", "size": "1.2"})
        ranges.append(QgsRendererRange(low, high, marker, tr("Skewness {} to {}").format(low, high)))
    layer.setRenderer(QgsGraduatedSymbolRenderer("skewness", ranges))
