"""A local accuracy surface from a survey, with everything that its table and report say of it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..errors import InputError, listed
from ..estimation.correlogram import Correlogram, error_correlogram
from ..estimation.local_fit import LocalFit, Skill, fit_local
from ..formats.coordinates import points_in
from ..formats.metrics import Metric, metrics_table
from ..formats.table import Table
from ..labels import Label, distinct, positions, to_label
from ..progress import SILENT, Progress
from ..raster.grid import Grid
from ..raster.ground import check_placed, metric_space
from ..raster.surface import Surface, surface_grid
from .inputs import DesignInputs
from .parts import check_enough_units, part_cautions, region_masks
from .survey import Survey, read_survey

MAX_UNITS = 100_000


class LocalOptions(NamedTuple):
    """The parameters of `localaccuracy`, in lower case."""

    target: str | None = None  # CLASS
    accuracy: str = "users"
    kernel: str = "adaptive"
    bandwidth: float | None = None
    cells: int = 1000
    confidence: float = 95


class ClassErrors(NamedTuple):
    label: Label | None  # None for all classes together
    units: int
    errors: int
    correlogram: Correlogram | None


@dataclass(frozen=True, eq=False)
class LocalFindings:
    survey: Survey
    options: LocalOptions
    target: Label | None
    fit: LocalFit
    skill: Skill
    accuracy: float  # the constant
    points: np.ndarray  # of the units used, in the grid's CRS
    grid: Grid
    values: np.ndarray  # (2, rows, columns): the accuracy and the effective sample size, NaN where there is none
    usual_range: tuple[float, float]  # the 5th and 95th percentiles of the cells
    usual_units: float  # the median effective sample size
    by_class: list[ClassErrors]
    regions: dict[Label, Skill]
    cautions: list[str]


def map_local_accuracy(inputs: DesignInputs, options: LocalOptions, progress: Progress = SILENT) -> LocalFindings:
    if len(inputs.sample) > MAX_UNITS:
        raise InputError(f"There are over {MAX_UNITS:,} units in {inputs.sample.name}, the limit. Use a random part.")
    survey = read_survey(inputs, whole_map=False, progress=progress.part(0, 0.2))
    table, raster = survey.table, inputs.map or inputs.strata_map
    classes = survey.mapped if options.accuracy == "users" else survey.reference
    target = _target(survey, classes, options.target)
    used = np.array([target is None or label == target for label in classes])
    check_enough_units(
        int(used.sum()), f"of {table.name} are labelled" + f" and of class {target}" * (target is not None)
    )

    crs = (raster and raster.grid.crs) or table.crs
    points = points_in(table, crs)
    check_placed(points, crs, table.name)
    to_metres = metric_space(points, crs)
    places = to_metres(points)
    if (lost := np.isnan(places).any(axis=1)).any():
        raise InputError(
            f"The position in {table.rows_named(lost)} of {table.name} has no place in its CRS. Correct it."
        )
    right = np.array([mapped == actual for mapped, actual in zip(survey.mapped, survey.reference)])
    gaussian = options.kernel == "gaussian"
    fit = fit_local(survey.design, places, right, used, gaussian, options.bandwidth, progress.part(0.2, 0.5))

    grid = surface_grid(points, crs, raster, options.cells)
    values = Surface(grid, fit.smoother, fit.bandwidth, to_metres, raster).values(progress.part(0.5, 0.95))
    supported = values[:, ~np.isnan(values[0])]
    if not supported.size:
        raise InputError("No cell's centre is near enough to a unit. Raise BANDWIDTH or CELLS.")
    skill = fit.skill(options.confidence)
    cautions = part_cautions(survey)
    if crs is None:
        cautions.append(f"There is no CRS for {table.name}, so its coordinates were taken to be metres.")
    low, high = np.quantile(supported[0], [0.05, 0.95]).tolist()
    return LocalFindings(
        survey=survey,
        options=options,
        target=target,
        fit=fit,
        skill=skill,
        accuracy=float(fit.smoother.weight @ fit.smoother.right),
        points=points[used],
        grid=grid,
        values=values,
        usual_range=(low, high),
        usual_units=float(np.median(supported[1])),
        by_class=list(_by_class(places, ~right, classes, options.confidence, progress)),
        regions={name: fit.skill(options.confidence, inside) for name, inside in region_masks(survey)},
        cautions=cautions,
    )


def local_metrics(findings: LocalFindings) -> Table:
    """The group is a region, or for `moran_i` and `clustered_to` a class."""

    def metrics() -> Iterator[Metric]:
        for region, skill in [(None, findings.skill), *findings.regions.items()]:
            yield "brier", region, skill.brier
            yield "brier_flat", region, skill.brier_flat
            yield "brier_gain", region, skill.gain
            yield "n", region, skill.units
        yield "beats_constant", None, int(findings.skill.beats_constant)
        yield "bandwidth", None, findings.fit.bandwidth
        yield "accuracy", None, findings.accuracy
        for label, _, _, correlogram in findings.by_class:
            yield "moran_i", label, correlogram.moran[0] if correlogram else np.nan
            yield "clustered_to", label, correlogram.clustered_to if correlogram else np.nan

    return metrics_table(metrics())


def _target(survey: Survey, classes: list[Label], wanted: str | None) -> Label | None:
    """The class with this code or name."""
    label, known = to_label(wanted), distinct(classes)
    if label is None:
        return None
    found = [each for each in known if each == label] or [each for each in known if label == survey.title(each)]
    if len(found) != 1:
        raise InputError(f"CLASS is '{wanted}', but the labelled units have {listed(known, 30)}. Choose one of those.")
    return found[0]


def _by_class(
    places: np.ndarray, wrong: np.ndarray, classes: list[Label], confidence: float, progress: Progress
) -> Iterator[ClassErrors]:
    labels = distinct(classes)
    index = positions(classes, labels)
    for i, label in enumerate([None, *labels], -1):
        progress.check()
        rows = index >= 0 if label is None else index == i
        correlogram = error_correlogram(places[rows], wrong[rows], confidence)
        yield ClassErrors(label, int(rows.sum()), int(wrong[rows].sum()), correlogram)
