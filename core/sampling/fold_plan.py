"""Splits a table's rows into training and test sets, once or repeatedly."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from math import ceil
from typing import NamedTuple

import numpy as np

from ..errors import InputError, listed
from ..formats.coordinates import has_positions, points_in, with_points
from ..formats.table import Table
from ..labels import Label, distinct, encode, is_fraction
from ..progress import SILENT, Progress
from .fold_blocks import Blocks, Ground, blocks_of, on_globe, on_plane, propose_blocks
from .folds import assign_folds, hold_out

DEFAULT_TEST_SHARE = 0.3
MAX_CLASSES = 200
_REDRAWS = 20
_MAX_ASSIGNMENTS = 50_000_000


class FoldOptions(NamedTuple):
    method: str = "blocks"
    folds: int = 5
    test_share: float | None = None  # makes blocks a hold-out too
    repeats: int = 1
    block_size: float | None = None
    group_field: str | None = None
    class_field: str | None = None
    seed: int = 0


@dataclass(frozen=True, eq=False)
class FoldPlan:
    table: Table
    options: FoldOptions  # as they were used
    fold: np.ndarray  # (repeats, units), from 0; -1 where a hold-out never tests the unit
    classes: list[Label | None]
    kind: np.ndarray  # each unit's index in `classes`
    groups: int
    ground: Ground | None
    blocks: Blocks | None
    cautions: list[str]

    @property
    def runs(self) -> int:
        return self.options.repeats * self.options.folds

    def test_counts(self) -> np.ndarray:
        """The test units (runs, classes)."""
        cells = self.options.folds * len(self.classes)
        counts = [np.bincount((fold * len(self.classes) + self.kind)[fold >= 0], minlength=cells) for fold in self.fold]
        return np.reshape(counts, (self.runs, -1))


def plan_folds(table: Table, options: FoldOptions, progress: Progress = SILENT) -> FoldPlan:
    if len(table) < 2:
        raise InputError(f"There must be at least two rows to split, and {table.name} has {len(table)}.")
    if len(table) * options.repeats > _MAX_ASSIGNMENTS:
        raise InputError(f"Rows × REPEATS is over {_MAX_ASSIGNMENTS:,}, which is the limit. Use fewer repeats.")
    table, cautions = with_points(table), list(_unused(options))
    class_field, classes, kind = _classes(table, options.class_field)
    group = _groups(table, options.group_field)
    method, folds, share, repeats = options[:4]
    share = (share or DEFAULT_TEST_SHARE) if method == "holdout" else share if method == "blocks" else None
    ground, blocks, whole = None, None, group
    if method == "blocks":
        ground = _ground(table, cautions)
        places = ground.centres(group)
        parts = ceil(1 / min(share, 1 - share)) if share else folds
        blocks = blocks_of(places, options.block_size) if options.block_size else propose_blocks(places, kind, parts)
        whole = blocks.of_unit
        if len(blocks) < (2 if share else folds):
            raise InputError(
                f"The points fall in only {len(blocks)} block(s) of {blocks.size:,.10g} m, too few for "
                f"{'a hold-out' if share else f'{folds} folds'}. Use a smaller BLOCK_SIZE (or none), or fewer FOLDS."
            )
    elif has_positions(table):
        try:
            ground = _ground(table, [])
        except InputError as error:
            progress.note(f"The report has no map. {error}")
    if method == "loo":
        folds, repeats, splits = int(group.max()) + 1, 1, [group]
        if folds < 2:
            raise InputError("All rows are in one group, so none can be left out. Check GROUP_FIELD.")
    else:
        rng, together = np.random.default_rng(options.seed), whole if blocks or options.group_field else None
        splits = _different_splits(
            lambda: hold_out(kind, share, rng, together) - 1 if share else assign_folds(kind, folds, rng, together),
            repeats,
            cautions,
            progress,
        )
    used = options._replace(folds=1 if share else folds, test_share=share, repeats=repeats, class_field=class_field)
    plan = FoldPlan(table, used, np.array(splits), classes, kind, int(group.max()) + 1, ground, blocks, cautions)
    cautions += _imbalances(plan) if method != "loo" else ()
    return plan


def _different_splits(
    draw: Callable[[], np.ndarray], repeats: int, cautions: list[str], progress: Progress
) -> list[np.ndarray]:
    """A split that came up before is drawn again, since equal runs would hide the spread."""
    splits: list[np.ndarray] = []
    seen: set[int] = set()
    while len(splits) < repeats:
        for _ in range(_REDRAWS):
            progress(len(splits) / repeats)
            fold = draw()
            _, first, inverse = np.unique(fold, return_index=True, return_inverse=True)
            if (key := hash(first[inverse].tobytes())) not in seen:  # the same however its folds are numbered
                break
        seen.add(key)
        splits.append(fold)
    if len(seen) < repeats:
        cautions.append(f"Only {len(seen)} of the {repeats} repeats differ: these units have few even splits.")
    return splits


def _unused(options: FoldOptions) -> Iterator[str]:
    for name, is_unused in (
        ("BLOCK_SIZE", options.block_size and options.method != "blocks"),
        ("TEST_SHARE", options.test_share and options.method in ("kfold", "loo")),
        ("REPEATS", options.repeats > 1 and options.method == "loo"),
    ):
        if is_unused:
            yield f"{name} is not used by the method '{options.method}'."


def _classes(table: Table, field: str | None) -> tuple[str | None, list[Label | None], np.ndarray]:
    """Without a `field`, a column `observed` or `class` is used if it holds a few classes."""
    if field is None and (usual := table.find("observed", "class")):
        found = distinct(table.labels(usual))
        field = usual if 0 < len(found) <= min(30, len(table) / 2) and not any(map(is_fraction, found)) else None
    if field is None:
        return None, [None], np.zeros(len(table), np.intp)
    field = table.require(field, "CLASS_FIELD")
    names, codes = encode(table.classes(field, "Leave CLASS_FIELD empty for a regression."))
    if len(names) > MAX_CLASSES:
        raise InputError(
            f"Column '{field}' holds {len(names):,} classes, and the limit is {MAX_CLASSES}. "
            "Leave CLASS_FIELD empty for a regression."
        )
    return field, [*names, None] if (codes < 0).any() else [*names], np.where(codes < 0, len(names), codes)


def _groups(table: Table, field: str | None) -> np.ndarray:
    """A row with no group is a group of its own."""
    names, codes = (
        encode(table.columns[table.require(field, "GROUP_FIELD")]) if field else ([], np.full(len(table), -1))
    )
    return np.where(codes < 0, len(names) + np.cumsum(codes < 0) - 1, codes)


def _ground(table: Table, cautions: list[str]) -> Ground:
    from ..raster.crs import geocentric, spatial_reference

    if not has_positions(table):
        raise InputError(
            f"Spatial blocks need positions, and {table.name} has none. Use a layer, or a table with columns "
            "'x' and 'y' or 'lon' and 'lat'; or set METHOD=kfold."
        )
    points = points_in(table, table.crs)
    if not table.crs:
        if (np.abs(points) <= (360, 90)).all():
            raise InputError(
                f"There is no CRS for {table.name}, and its coordinates could be degrees or metres. Assign its CRS, "
                "or name the columns 'lon' and 'lat'."
            )
        cautions.append(f"There is no CRS for {table.name}, so its coordinates were taken as metres.")
        return on_plane(points)
    reference = spatial_reference(table.crs)
    if reference.IsLocal():
        return on_plane(points * reference.GetLinearUnits())
    metres = geocentric(points, table.crs)
    lost = np.isnan(metres).any(axis=1)
    if reference.IsGeographic():
        lost |= np.abs(points[:, 1]) * reference.GetAngularUnits() > np.pi / 2 + 1e-9
    if lost.any():
        raise InputError(
            f"The position in {table.rows_named(lost)} of {table.name} lies outside its CRS. "
            "Check the CRS, and that x and y are not swapped."
        )
    return on_globe(metres)


def _imbalances(plan: FoldPlan) -> Iterator[str]:
    counts, totals = plan.test_counts(), np.bincount(plan.kind)
    remedy = "Fewer folds or smaller blocks may help." if plan.blocks else "The class has too few units or groups."
    for name, tests, total in zip(plan.classes, counts.T, totals):
        for side, lacking in (("test", tests == 0), ("training", tests == total)):
            if name is not None and lacking.any():
                yield f"Class {name} has no {side} unit in run {listed(np.flatnonzero(lacking) + 1)}. {remedy}"
