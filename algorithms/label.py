from __future__ import annotations

from typing import Any

from .common import parameters as p
from .common.base import Algorithm
from .common.job import Job
from .common.label_inputs import folder_parameter, panel_journals
from .common.parameters import tr
from .common.styles import sample_points

_SOURCES = ("REFERENCE_RASTER", "REFERENCE_LAYER", "LABELS", "LABEL_FOLDER")


class Label(Algorithm):
    GROUP = "labels"
    TAGS = "reference, response design, join, field data, photos, collect earth, ceo, sepal, acatama, earth engine"

    def displayName(self) -> str:
        return tr("Label a sample")

    def help(self) -> list[str]:
        return [
            tr("Fills a sample's reference labels from a raster, polygons, field points or a table."),
            tr(
                "Give one source. A <b>raster</b> or <b>polygons</b> give what lies at each unit's centre. "
                "<b>Field points</b> give the label of the nearest one within the distance. A <b>table</b> is "
                "joined on id; files from Collect Earth Online, Collect Earth, SEPAL, AcATaMa and Earth Engine "
                "are recognised as they are."
            ),
            tr("With no source, it takes the labels that were made for this sample in the labelling panel."),
            tr(
                "Labels that the sample has already are kept, unless you choose to replace them. A unit with "
                "conflicting labels stays unlabelled. The log names such units, and unmatched, duplicated and "
                "flagged ids."
            ),
            tr("A <b>legend</b> is a table with the columns <i>label</i> and <i>class</i>. It turns names into codes."),
        ]

    def declare(self) -> list[Any]:
        return [
            p.table("SAMPLE", tr("Sample")),
            p.raster("REFERENCE_RASTER", tr("Labels from a raster"), optional=True),
            p.table("REFERENCE_LAYER", tr("Labels from polygons or field points"), optional=True),
            p.table("LABELS", tr("Labels from a table or another tool's export"), optional=True),
            p.text("LABEL_FIELD", tr("Column or survey question with the labels (empty: find it)")),
            p.choice(
                "LABEL_KIND", tr("Labels are classes, shares of a class, or values"), ("classes", "shares", "values")
            ),
            p.table("LEGEND", tr("Legend (columns: label, class)"), optional=True),
            p.number("DISTANCE", tr("Greatest distance to a field point (m)"), 30, 0, 100_000),
            p.boolean("REPLACE", tr("Replace existing labels")),
            *p.advanced(
                p.text("ID_FIELD", tr("Id column"), "id"),
                folder_parameter(),
                p.band("BAND", tr("Band of the raster"), "REFERENCE_RASTER"),
            ),
            p.table_output("OUTPUT", tr("Labelled sample"), "any"),
            p.number_output("LABELLED", tr("Units with a label")),
            p.number_output("UNLABELLED", tr("Units without a label")),
        ]

    def execute(self, job: Job) -> dict[str, Any]:
        from ..core.formats.writer import plain_values
        from ..core.labelling.attach import attach, reading_for, unit_names
        from ..core.labelling.reading import Reading, as_sample, chosen_id
        from ..core.labelling.sources import layer_votes, raster_votes
        from ..core.labelling.votes import journal_votes, table_votes
        from ..core.sample.legend import read_legend

        journals = panel_journals(job)
        source = "LABEL_FOLDER" if journals and not any(map(job.has, _SOURCES)) else job.one_of(*_SOURCES)
        sample, origins = as_sample(job.table("SAMPLE")), None
        id_field = chosen_id(job["ID_FIELD"])
        legend = read_legend(job.optional_table("LEGEND"))
        reading = reading_for(sample, Reading(job["LABEL_KIND"], legend, job["LABEL_FIELD"], id_field))
        progress = job.progress.part(0, 0.9)
        if journals and source != "LABEL_FOLDER" and reading.kind == "classes":
            progress.note(tr("The labels made in the panel count as existing labels."))
            sample = attach(sample, journal_votes(sample, journals, reading), reading)
        if source == "REFERENCE_RASTER":
            votes = raster_votes(sample, job.raster(source, job["BAND"]), reading, progress)
        elif source == "REFERENCE_LAYER":
            names = unit_names(sample, id_field)
            votes, origins = layer_votes(sample, names, job.table(source), reading, job["DISTANCE"], progress)
        elif source == "LABEL_FOLDER":
            votes = journal_votes(sample, journals, reading, progress)
        else:
            votes = table_votes(sample, job.table(source), reading, progress)
        labelled = attach(sample, votes, reading, overwrite=job["REPLACE"], origins=origins, progress=job.progress)
        aliases = {
            "label_by": tr("Labelled by"),
            "label_conf": tr("Interpreter's confidence"),
            "label_note": tr("Interpreter's note"),
            "label_time": tr("Labelled at"),
            "flagged": tr("Flagged"),
            "disputed": tr("Disputed"),
            "distance_m": tr("Distance to the field point (m)"),
        }
        job.outputs.table("OUTPUT", labelled, sample_points, aliases)
        missing = plain_values(labelled.columns[labelled.require("reference")]).count(None)
        return {"LABELLED": len(labelled) - missing, "UNLABELLED": missing}
