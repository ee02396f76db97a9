"""A team's agreement and areas, under the sample's design where it has one."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..errors import InputError, listed
from ..estimation.agreement import Agreement, Agreements, agreements, class_shares, share_differences
from ..estimation.estimate import Estimate
from ..estimation.label_checks import likely_slips
from ..formats.metrics import Metric, metrics_table
from ..formats.table import Table
from ..labels import Label, positions
from ..progress import SILENT, Progress
from ..sample.inputs import DesignInputs
from ..sample.stored import carries_design, class_names
from ..sample.survey import Survey, read_survey
from .team import Team

_ROW = "_row"


@dataclass(frozen=True, eq=False)
class TeamFindings:
    team: Team
    agreements: Agreements
    confidence: float
    names: dict[Label, str]
    cautions: list[str]
    survey: Survey | None
    # In hectares, or shares where the total area is unknown. None where the labels leave a stratum out.
    areas: list[list[Estimate] | None]  # for each interpreter
    consensus_areas: list[Estimate] | None
    differences: dict[tuple[int, int], list[Estimate]]

    @property
    def in_hectares(self) -> bool:
        return self.survey is not None and not np.isnan(self.survey.design.total_area)

    def spreads(self) -> list[tuple[float, float]]:
        """Each class's lowest and highest area among the interpreters; empty unless two have one."""
        known = [[each.estimate for each in its] for its in self.areas if its]
        return [(min(each), max(each)) for each in zip(*known)] if len(known) > 1 else []


def compare_team(team: Team, inputs: DesignInputs, confidence: float, progress: Progress = SILENT) -> TeamFindings:
    """`inputs` describe the design of the team's sample, if it has one."""
    cautions = _spelling_cautions(team)
    survey = _survey(team, inputs, cautions, progress.part(0, 0.5))
    rows = survey.table.columns[_ROW] if survey else slice(None)
    choices, classes = team.choices[:, rows], len(team.classes)
    found = agreements(choices, classes, survey.design if survey else None, confidence, progress.part(0.5, 0.9))
    findings = TeamFindings(
        team,
        found,
        confidence,
        {**inputs.legend.names(class_names(team.sample)), **(survey.names if survey else {})},
        cautions,
        survey,
        [],
        None,
        {},
    )
    if survey is None:
        return findings
    design = survey.design

    def scaled(shares: list[Estimate] | None) -> list[Estimate] | None:
        progress.check()
        return [each.scaled(design.total_area) for each in shares] if shares and findings.in_hectares else shares

    differences = {
        pair: scaled(share_differences(choices[pair[0]], choices[pair[1]], classes, design, confidence))
        for pair in found.pairs
    }
    return replace(
        findings,
        areas=[scaled(class_shares(choice, classes, design, confidence)) for choice in choices],
        consensus_areas=scaled(
            class_shares(positions(team.consensus, team.classes)[rows], classes, design, confidence)
        ),
        differences={pair: each for pair, each in differences.items() if each},
    )


def _spelling_cautions(team: Team) -> list[str]:
    chosen = [(team.choices == index).any(axis=1).sum() for index in range(len(team.classes))]
    usual = [label for label, interpreters in zip(team.classes, chosen) if interpreters > 1]
    cautions = [
        f"The label '{slip}' looks like a typing slip of '{meant}'. It counts as another class until it is corrected."
        for slip, meant in likely_slips(team.classes, usual).items()
    ]
    for interpreter, choice in zip(team.interpreters, team.choices):
        own = [team.classes[index] for index in np.unique(choice[choice >= 0])]
        if len(own) > 1 and set(own).isdisjoint(usual):
            raise InputError(
                f"The labels of {interpreter} ({listed(own)}) have nothing in common with the others'. "
                "Give a LEGEND table, with columns 'label' and 'class', that turns one into the other."
            )
    return cautions


def _survey(team: Team, inputs: DesignInputs, cautions: list[str], progress: Progress) -> Survey | None:
    asked = inputs.map or inputs.strata is not None or inputs.strata_map or inputs.design != "auto"
    if not (asked or carries_design(team.sample) or inputs.column("weight")):
        return None
    # Any label marks a unit as labelled. They have been through the legend, which is applied to `reference` again.
    before_legend = {its_class: label for label, its_class in inputs.legend.classes.items()}
    first = [team.classes[index] if index >= 0 else None for index in team.choices.max(axis=0).tolist()]
    references = [label if label is None else before_legend.get(label, label) for label in first]
    sample = team.sample.with_columns({"reference": references, _ROW: np.arange(len(team.sample))})
    if sample.find("stratum") and (column := sample.find("map")):  # then the map's classes play no part
        sample = replace(sample, columns={name: cells for name, cells in sample.columns.items() if name != column})
    try:
        return read_survey(replace(inputs, sample=sample), needs_map=False, progress=progress)
    except InputError as error:
        if asked:
            raise
        cautions.append(f"The sample's design could not be used, so every unit counts alike. {error}")
        return None


def team_metrics(findings: TeamFindings) -> Table:
    team, found = findings.team, findings.agreements
    metrics: list[Metric] = []

    def add(group: str | None, agreement: Agreement) -> None:
        metrics.extend([("agreement", group, agreement.overall), ("agreement_counted", group, agreement.counted)])
        metrics.append(("units", group, agreement.units))
        add_classes("class_agreement", group, agreement.by_class)

    def add_classes(metric: str, group: Label | str | None, estimates: list[Estimate] | None) -> None:
        for label, estimate in zip(team.classes, estimates or ()):
            metrics.append((metric, label if group is None else f"{group}: {label}", estimate))

    def pair_name(pair: tuple[int, int]) -> str:
        return " / ".join(str(team.interpreters[each]) for each in pair)

    add(None, found.together)
    metrics += [("unanimous", None, found.unanimous.overall), ("unanimous_counted", None, found.unanimous.counted)]
    metrics += [("unanimous_units", None, found.unanimous.units)]
    metrics += [("disputed", None, int(team.disputed.sum())), ("tied", None, int(team.tied.sum()))]
    for pair, agreement in found.pairs.items():
        add(pair_name(pair), agreement)
    size = "area" if findings.in_hectares else "share"
    for interpreter, areas in ((None, findings.consensus_areas), *zip(team.interpreters, findings.areas)):
        add_classes(size, interpreter, areas)
    for pair, differences in findings.differences.items():
        add_classes(f"{size}_difference", pair_name(pair), differences)
    return metrics_table(metrics)
