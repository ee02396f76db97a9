"""Which rows of a table are tests, of which run, and of which point."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from ..errors import InputError, listed
from ..formats.coordinates import with_points
from ..formats.table import Table
from ..labels import Label, Name, distinct, encode, positions
from .runs import check_run_names

_PRESENT = ("true", "yes", "t", "y", "present", "presence")
_ABSENT = ("false", "no", "f", "n", "absent", "absence", "background")
TRUTHS: dict[Label | None, int] = {1: 1, 0: 0, **{Name(word): int(word in _PRESENT) for word in _PRESENT + _ABSENT}}
_TEST_ROLES = ("test", "testing", "validation")
_TRAIN_ROLES = ("train", "training", "calibration")


@dataclass(frozen=True, eq=False)
class Tested:
    table: Table  # the test rows alone
    run_field: str | None
    runs: list[Label]  # in natural order
    run: np.ndarray  # each row's index in `runs`
    training_rows: int
    cautions: tuple[str, ...] = ()

    def without(self, rows: np.ndarray, reason: str) -> Tested:
        """Leaves rows out, and says so. `reason` completes "rows that ..."."""
        if not rows.any():
            return self
        if rows.all():
            raise InputError(
                f"All test rows of {self.table.name} {reason}. Check the columns and layers that you chose."
            )
        ids = f"; id {listed(self.table.take(rows).labels('id'))}" if self.table.find("id") else ""
        caution = (
            f"Left out {rows.sum():,} of {len(rows):,} test rows that {reason} ({self.table.rows_named(rows)}{ids})."
        )
        return replace(self, table=self.table.take(~rows), run=self.run[~rows], cautions=(*self.cautions, caution))

    def without_empty(self, field: str) -> Tested:
        empty = np.array([label is None for label in self.table.labels(field)])
        return self.without(empty, f"have no value in '{field}'")

    @property
    def is_leave_one_out(self) -> bool:
        stated = self.table.find("cv_method") and distinct(self.table.labels("cv_method")) == ["loo"]
        return len(self.runs) > 1 and bool(stated or np.bincount(self.run).max() == 1)

    def run_labels(self) -> list[Label]:
        return [self.runs[i] for i in self.run.tolist()]

    def units(self, observed: np.ndarray) -> np.ndarray | None:
        """Codes that are equal for one point's rows in several runs, or None where nothing tells."""
        if len(self.runs) == 1:
            return None
        if (codes := self._ids("unit_id", observed)) is not None:
            return codes
        located = self.table
        with suppress(InputError):  # columns x and y need not be coordinates
            located = with_points(located)
        if located.points is not None:
            place = _codes(*located.points[:, :2].T, observed)
        elif located.shapes is not None:
            first_rows: dict[object, int] = {}
            shapes = [first_rows.setdefault(wkb or row, row) for row, wkb in enumerate(located.shapes)]
            place = _codes(np.array(shapes), observed)
        else:
            return self._ids("id", observed)
        # Two records at one place in one run are two points.
        return _codes(place, _earlier_twins(_codes(place, self.run)))

    def _ids(self, field: str, observed: np.ndarray) -> np.ndarray | None:
        """A column identifies points if no run holds an id twice, and no id has two observed values."""
        if not self.table.find(field):
            return None
        ids, codes = encode(self.table.columns[self.table.require(field)])
        is_id = codes.min() >= 0 and _codes(codes, self.run).max() + 1 == len(codes)
        return codes if is_id and _codes(codes, observed).max() + 1 == len(ids) else None


def read_tested(table: Table, run_field: str | None) -> Tested:
    """Without `run_field`, a column `run` is used if there is one."""
    if len(table) == 0:
        raise InputError(f"There are no rows in {table.name}.")
    is_test = _is_test(table)
    table = table if is_test.all() else table.take(is_test)
    field = table.require(run_field, "RUN_FIELD") if run_field else table.find("run")
    runs, run = encode(table.columns[field] if field else [1] * len(table))
    tested = Tested(table, field, runs, run, int((~is_test).sum())).without(run < 0, f"have no value in '{field}'")
    if not tested.is_leave_one_out:
        check_run_names(runs)
    return tested


def presences(table: Table, field: str) -> np.ndarray:
    labels = table.labels(field)
    if unknown := [label for label in distinct(labels) if label not in TRUTHS]:
        raise InputError(
            f"Column '{field}' of {table.name} holds {listed(unknown, 4)} "
            f"({table.rows_named(positions(labels, unknown) >= 0)}). Observed values must be 1/0, true/false "
            "or yes/no. Recode them, or set OBSERVED_FIELD to another column."
        )
    return np.array([TRUTHS[label] for label in labels], bool)


def _is_test(table: Table) -> np.ndarray:
    if not table.find("role"):
        return np.ones(len(table), bool)
    roles = table.labels("role")
    found = positions(roles, map(Name, _TEST_ROLES + _TRAIN_ROLES))
    if (found < 0).any():
        raise InputError(
            f"Column 'role' of {table.name} is neither 'train' nor 'test' in {table.rows_named(found < 0)}. "
            "Correct it, or rename the column if it means something else."
        )
    if not (found < len(_TEST_ROLES)).any():
        raise InputError(f"No row of {table.name} has the role 'test', and training rows are never scored.")
    return found < len(_TEST_ROLES)


def _codes(*columns: np.ndarray) -> np.ndarray:
    """Equal for rows that agree in all columns. NaN agrees with nothing."""
    order = np.lexsort(columns)
    changes = np.any([column[order][1:] != column[order][:-1] for column in columns], axis=0)
    codes = np.zeros(len(order), np.intp)
    codes[order[1:]] = np.cumsum(changes)
    return codes


def _earlier_twins(codes: np.ndarray) -> np.ndarray:
    """How many earlier rows have each row's code."""
    order = np.argsort(codes, kind="stable")
    counts = np.empty(len(codes), np.intp)
    counts[order] = np.arange(len(codes)) - np.searchsorted(codes[order], codes[order])
    return counts
