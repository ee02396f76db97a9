from __future__ import annotations

from typing import Any

from qgis.core import QgsFillSymbol, QgsSingleSymbolRenderer

from .common import parameters as p
from .common.base import Algorithm
from .common.job import Job
from .common.parameters import tr


class CrownFeatures(Algorithm):
    GROUP = "waveforms"
    TAGS = "lidar, full-waveform, echo, tree crown, species, features, metrics, skewness"

    def displayName(self) -> str:
        return tr("Summarise echoes by crown")

    def help(self) -> list[str]:
        return [
            tr("Adds to each crown polygon the mean and spread of the echoes inside it."),
            tr(
                "Columns start with <b>all</b> (every echo, the ground's included), <b>fst</b> (first echoes) or "
                "<b>top</b> (echoes within the given depth below the crown's highest one). They go on with "
                "<b>n</b> (count), <b>amp</b> (amplitude), <b>enr</b> (energy), <b>wid</b> (width), <b>skw</b> "
                "(skewness) or <b>kur</b> (kurtosis). Standard deviations end in <b>sd</b>."
            ),
            tr("Flagged echoes are counted and left out. A crown with no echo gets NULLs."),
        ]

    def declare(self) -> list[Any]:
        return [
            p.table("ECHOES", tr("Echoes")),
            p.table("CROWNS", tr("Crowns"), "polygons"),
            p.number("TOP", tr("Depth of the top of a crown (m)"), 3, 0, 200),
            p.table_output("OUTPUT", tr("Crowns with features"), "polygons"),
            p.number_output("EMPTY", tr("Crowns with no echo")),
        ]

    def execute(self, job: Job) -> dict[str, Any]:
        from ..core.waveform.crowns import ECHO_COLUMNS, crown_features

        found = crown_features(job.batches("ECHOES", ECHO_COLUMNS), job.table("CROWNS"), job["TOP"], job.progress)
        for caution in found.cautions:
            job.progress.warn(caution)
        job.outputs.table("OUTPUT", found.table, _outlines, _aliases())
        return {"EMPTY": found.empty}


def _outlines(layer: Any) -> None:
    """Clear inside, so that the echoes show through."""
    outline = QgsFillSymbol.createSimple({"style": "no", "outline_color": "#009e73", "outline_width": "0.4"})
    layer.setRenderer(QgsSingleSymbolRenderer(outline))


def _aliases() -> dict[str, str]:
    aliases = {"top_z": tr("Elevation of the highest echo"), "n_flagged": tr("Flagged echoes")}
    subsets = {"all": tr("All echoes"), "fst": tr("First echoes"), "top": tr("Top echoes")}
    attributes = {
        "amp": tr("amplitude"),
        "enr": tr("energy"),
        "wid": tr("width"),
        "skw": tr("skewness"),
        "kur": tr("kurtosis"),
    }
    for prefix, subset in subsets.items():
        aliases[f"{prefix}_n"] = tr("{}: count").format(subset)
        for short, attribute in attributes.items():
            aliases[f"{prefix}_{short}"] = tr("{}: mean {}").format(subset, attribute)
            aliases[f"{prefix}_{short}_sd"] = tr("{}: standard deviation of {}").format(subset, attribute)
    return aliases
