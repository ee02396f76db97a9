from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..core.errors import InputError
from .common import parameters as p
from .common.base import Algorithm
from .common.design_inputs import design_inputs_of, design_parameters
from .common.job import Job
from .common.label_inputs import folder_parameter, panel_journals
from .common.parameters import tr
from .common.styles import sample_points

if TYPE_CHECKING:
    from ..core.formats.table import Table
    from ..core.labelling.reading import Reading
    from ..core.labelling.votes import Votes

_NOT_OURS = ("SAMPLE", "REFERENCE_FIELD", "REGIONS", "REGION_FIELD")


class Agreement(Algorithm):
    GROUP = "labels"
    TAGS = "interpreters, consensus, majority, disputed, quality control, inter-rater, team, collect earth, merge"

    def displayName(self) -> str:
        return tr("Interpreter agreement")

    def help(self) -> list[str]:
        return [
            tr("Measures how well interpreters agree, and gives each unit the label of the majority."),
            tr(
                "For labels made in the labelling panel, give the <b>sample</b> alone. Otherwise give a table of "
                "<b>labels</b>, such as an export from Collect Earth Online: with a row for each unit and "
                "interpreter, or with a column for each interpreter."
            ),
            tr(
                "Where the sample's design is known, agreement is weighted by area, and the report shows how far "
                "the estimated areas move from one interpreter to another. A MapAssay sample carries its design. "
                "For another sample, add the map or the strata's areas under the advanced parameters."
            ),
            tr(
                "Ties stay unlabelled. To settle them, open the <b>disputed units</b> in the panel, or have "
                "another interpreter label them. Then assess the <b>consensus</b>."
            ),
        ]

    def declare(self) -> list[Any]:
        return [
            p.table("SAMPLE", tr("Sample"), optional=True),
            p.table("LABELS", tr("Labels (empty: those made in the panel)"), optional=True),
            p.text("LABEL_FIELD", tr("Column or survey question with the labels (empty: find it)")),
            p.field("INTERPRETER_FIELD", tr("Interpreter column (empty: find it)"), "LABELS"),
            p.field("LABEL_FIELDS", tr("Or: a column for each interpreter"), "LABELS", multiple=True),
            p.table("LEGEND", tr("Legend (columns: label, class)"), optional=True),
            *p.advanced(
                p.text("ID_FIELD", tr("Id column"), "id"),
                folder_parameter(),
                *(each for each in design_parameters() if each.name() not in _NOT_OURS),
            ),
            p.table_output("OUTPUT", tr("Consensus"), "any"),
            p.table_output("DISPUTED", tr("Disputed units"), "any"),
            p.table_output("METRICS", tr("Agreement metrics"), by_default=False),
            p.report_output(),
            p.number_output("AGREEMENT", tr("Overall agreement")),
            p.number_output("TIED", tr("Tied units")),
        ]

    def execute(self, job: Job) -> dict[str, Any]:
        from ..core.labelling.reading import Reading, chosen_id
        from ..core.labelling.team import consensus_table, team_of
        from ..core.labelling.team_findings import compare_team, team_metrics
        from ..core.report.agreement import agreement_report
        from ..core.sample.legend import read_legend

        legend, id_field = read_legend(job.optional_table("LEGEND")), chosen_id(job["ID_FIELD"])
        reading = Reading("classes", legend, job["LABEL_FIELD"], id_field, job["INTERPRETER_FIELD"])
        sample, votes = _read_votes(job, reading)
        team = team_of(sample, votes, id_field, job.progress)
        inputs = design_inputs_of(job, sample, legend=legend)
        findings = compare_team(team, inputs, job["CONFIDENCE"], job.progress.part(0.1, 0.9))
        for caution in findings.cautions:
            job.progress.warn(caution)
        aliases = {
            "n_labels": tr("Interpreters who labelled it"),
            "n_agree": tr("Interpreters who gave the consensus label"),
            "disputed": tr("Disputed"),
            "tied": tr("Tied"),
            "votes": tr("Each interpreter's label"),
        }
        consensus = consensus_table(team)
        job.outputs.table("OUTPUT", consensus, sample_points, aliases)
        job.outputs.table("DISPUTED", consensus.take(team.disputed), sample_points, aliases)
        job.outputs.table("METRICS", team_metrics(findings))
        job.outputs.report(lambda: agreement_report(findings))
        return {"AGREEMENT": findings.agreements.together.overall.estimate, "TIED": team.tied.sum()}


def _read_votes(job: Job, reading: Reading) -> tuple[Table, Votes]:
    from ..core.labelling.attach import reading_for
    from ..core.labelling.reading import as_sample
    from ..core.labelling.team import team_votes
    from ..core.labelling.votes import journal_votes

    given = [name for name in ("SAMPLE", "LABELS") if job.has(name)]
    if not given:
        raise InputError("Give the labels as LABELS, or the sample that was labelled in the panel as SAMPLE.")
    fields = job["LABEL_FIELDS"] or []
    if fields and (reading.label_field or reading.interpreter_field):
        raise InputError("Give either LABEL_FIELDS, or LABEL_FIELD and INTERPRETER_FIELD, but not both.")
    from_table = len(given) > 1 or fields or reading.label_field or reading.interpreter_field
    if from_table and job.has("LABEL_FOLDER"):
        raise InputError("LABEL_FOLDER takes the place of LABELS and its columns. Give it with SAMPLE alone.")
    if not from_table and (journals := panel_journals(job, given[0])):
        sample = as_sample(job.table(given[0]))
        return sample, journal_votes(sample, journals, reading_for(sample, reading), job.progress)
    own_sample = as_sample(job.table("SAMPLE")) if len(given) > 1 else None
    return team_votes(job.table(given[-1]), own_sample, fields, reading, job.progress)
