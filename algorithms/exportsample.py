from __future__ import annotations

from pathlib import Path
from typing import Any

from qgis.core import QgsProcessingUtils

from ..core.errors import InputError
from .common import parameters as p
from .common.base import Algorithm
from .common.job import Job
from .common.parameters import tr

_SUFFIXES = {"ceo": (".csv",), "collectearth": (".csv", ".ced"), "kml": (".kml",), "gpx": (".gpx",)}


class ExportSample(Algorithm):
    GROUP = "labels"
    TAGS = "collect earth, ceo, google earth, kml, gps, gpx, field work, plots, upload, blind"

    def displayName(self) -> str:
        return tr("Export a sample for labelling")

    def help(self) -> list[str]:
        return [
            tr("Writes a sample as a file for Collect Earth Online, Collect Earth, Google Earth or a GPS receiver."),
            tr(
                "<i>ceo</i> is a plot file to upload to Collect Earth Online. <i>collectearth</i> is a plot file for "
                "the desktop program. <i>kml</i> has each pixel's outline. <i>gpx</i> has a waypoint for each unit."
            ),
            tr(
                "The file is <b>blind</b>: it holds ids and positions alone, so the map cannot sway the interpreter. "
                "Keep the sample itself, and join the labels that come back to it with <b>Label a sample</b>."
            ),
        ]

    def declare(self) -> list[Any]:
        return [
            p.table("SAMPLE", tr("Sample")),
            p.choice("FORMAT", tr("Format"), tuple(_SUFFIXES)),
            *p.advanced(
                p.boolean("BLIND", tr("Leave out the map's class and the stratum"), True),
                p.field("ID_FIELD", tr("Id column"), "SAMPLE", "id"),
                p.raster("MAP", tr("Map whose pixels to outline (for another tool's sample)"), optional=True),
            ),
            p.file_output("OUTPUT", tr("Exported sample"), "CSV (*.csv);;KML (*.kml);;GPX (*.gpx)"),
        ]

    def prepareAlgorithm(self, parameters: dict[str, Any], context: Any, feedback: Any) -> bool:
        """A file with no name or no extension takes the format's extension."""
        output, suffixes = parameters.get("OUTPUT"), _SUFFIXES.get(str(parameters.get("FORMAT")).lower())
        if suffixes and output == "TEMPORARY_OUTPUT":
            parameters = {**parameters, "OUTPUT": QgsProcessingUtils.generateTempFilename(f"sample{suffixes[0]}")}
        elif suffixes and output and isinstance(output, str) and not Path(output).suffix and not Path(output).is_dir():
            parameters = {**parameters, "OUTPUT": output + suffixes[0]}
        return super().prepareAlgorithm(parameters, context, feedback)

    def execute(self, job: Job) -> dict[str, Any]:
        from ..core.formats.exports import export_sample
        from ..core.labelling.reading import as_sample, chosen_id

        kind, path = job["FORMAT"], job.outputs.file("OUTPUT")
        if path is None:
            return {}
        if Path(path).suffix.lower() not in _SUFFIXES[kind]:
            raise InputError(
                f"FORMAT is {kind}, which is a {_SUFFIXES[kind][0]} file, but OUTPUT ends in {Path(path).suffix}. "
                "Change one of them."
            )
        sample = as_sample(job.table("SAMPLE"))
        if id_field := chosen_id(job["ID_FIELD"]):
            sample.require(id_field, "ID_FIELD")
        grid = job.raster("MAP").grid if job.has("MAP") else None
        export_sample(sample, Path(path), kind, blind=job["BLIND"], id_field=id_field, grid=grid, progress=job.progress)
        return {}
