"""The one table type: what every algorithm reads, and what it writes."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..errors import InputError, listed
from ..labels import MISSING_WORDS, Label, distinct, is_fraction, to_labels
from .numbers import POINT, proven_marks, readings

MAX_ROWS = 5_000_000
SHAPEFILE_NAME_LENGTH = 10


def column_key(name: str) -> str:
    """A column name without its letter case, spaces and underscores."""
    return re.sub(r"[\s_-]+", "", unicodedata.normalize("NFC", name)).casefold()


@dataclass(frozen=True, eq=False)
class Table:
    """Named columns (lists or arrays, with None or NaN where empty) and optional geometry."""

    columns: Mapping[str, Any]
    name: str = "the table"  # as messages call it
    row_numbers: Sequence[int] | None = None  # as the user sees them; from 1 if not given
    points: np.ndarray | None = None  # (rows, 2 or 3), NaN where a row has none
    shapes: Sequence[bytes | None] | None = None  # WKB, for anything but single points
    crs: str | None = None  # WKT or an authority code
    point_is_decimal: bool = True  # False where 1.234 could as well mean 1234
    filtered: bool = False  # True where a selection or a layer filter hides some rows

    def __len__(self) -> int:
        for column in (*self.columns.values(), self.points, self.shapes):
            if column is not None:
                return len(column)
        return 0

    def find(self, *names: str | None) -> str | None:
        """The table's own spelling of the first of these columns that it has."""
        for name in filter(None, names):
            if name in self.columns:
                return name
            for wanted in (name, name[:SHAPEFILE_NAME_LENGTH]):
                found = [column for column in self.columns if column_key(column) == column_key(wanted)]
                if len(found) > 1:
                    raise InputError(f"There are several columns '{name}' in {self.name}. Rename all but one.")
                if found:
                    return found[0]
        return None

    def require(self, name: str, parameter: str = "") -> str:
        """Like `find`, but a missing column is an error that names the `parameter` to set."""
        found = self.find(name)
        if found is None:
            remedy = f"Set {parameter} to the right one." if parameter else "Add or rename the column."
            raise InputError(
                f"There is no column '{name}' in {self.name}. Its columns are: {listed(self.columns, 30)}. {remedy}"
            )
        return found

    def rows_named(self, which: Any) -> str:
        """ "row 3" or "rows 3, 9", for a mask or indices."""
        numbers = self._row_numbers()[which].tolist()
        return f"row{'s' if len(numbers) > 1 else ''} {listed(numbers)}"

    def labels(self, name: str) -> list[Label | None]:
        return to_labels(self.columns[self.require(name)])

    def classes(self, name: str, remedy: str = "Choose a column of class codes or names.") -> list[Label | None]:
        """Labels that must be classes: a number such as 0.4 is an error."""
        labels = self.labels(name)
        if fractions := [label for label in distinct(labels) if is_fraction(label)]:
            raise InputError(
                f"Column '{name}' of {self.name} holds {listed(fractions, 3)} "
                f"({self.rows_named([is_fraction(label) for label in labels])}), which is not a class. {remedy}"
            )
        return labels

    def numbers(self, name: str) -> np.ndarray:
        """A column as floats, NaN where empty. Text that is not a number is an error."""
        cells = self.columns[self.require(name)]
        try:
            values = np.array(cells, dtype=float)
            if not self.point_is_decimal:
                values = self._parsed(name, cells)
        except InputError:
            raise
        except (ValueError, TypeError):
            values = self._parsed(name, cells)
        if np.isinf(values).any():
            raise InputError(
                f"Column '{name}' of {self.name} is infinite in {self.rows_named(np.isinf(values))}. "
                "Correct or empty those cells."
            )
        return values

    def take(self, which: Any) -> Table:
        """The rows that a mask or indices select."""
        rows = which if isinstance(which, slice) else np.arange(len(self))[which]
        numbers = range(1, len(self) + 1) if self.row_numbers is None else self.row_numbers
        return replace(
            self,
            columns={name: _take(cells, rows) for name, cells in self.columns.items()},
            row_numbers=_take(numbers, rows),
            points=None if self.points is None else self.points[rows],
            shapes=None if self.shapes is None else _take(self.shapes, rows),
        )

    def with_columns(self, columns: Mapping[str, Any]) -> Table:
        """The table with these columns added, or put in place of those of the same name."""
        renamed = {self.find(name) or name: cells for name, cells in columns.items()}
        return replace(self, columns={**self.columns, **renamed})

    def _row_numbers(self) -> np.ndarray:
        return np.arange(1, len(self) + 1) if self.row_numbers is None else np.asarray(self.row_numbers, int)

    def _parsed(self, name: str, cells: Sequence[Any]) -> np.ndarray:
        texts = {cell: readings(cell) for cell in set(cells) if isinstance(cell, str)}
        marks = proven_marks(texts.values())
        unclear = any(len(set(found.values())) > 1 for found in texts.values())
        if unclear and not marks:
            marks = proven_marks(readings(cell) for cell in self._first_texts())
        values: dict[Any, float] = {}
        for cell in set(cells):
            if cell is None or isinstance(cell, (int, float, np.number)):
                values[cell] = np.nan if cell is None else float(cell)
            elif cell in texts and cell.strip().casefold() in MISSING_WORDS:
                values[cell] = np.nan
            elif not (found := texts.get(cell)):
                raise InputError(
                    f"{self._cell_named(name, cells, cell)}, which is not a number. Correct or empty the cell."
                )
            elif len(set(found.values())) == 1:
                values[cell] = next(iter(found.values()))
            elif len(marks) == 1:
                values[cell] = found[next(iter(marks))]
            elif self.point_is_decimal and POINT in cell and not marks:
                values[cell] = found[POINT]
            else:
                raise InputError(
                    f"{self._cell_named(name, cells, cell)}, which could mean "
                    f"{' or '.join(f'{value:g}' for value in sorted(found.values()))}. "
                    "Write the numbers without thousands separators, or with other than three decimals."
                )
        return np.array([values[cell] for cell in cells], dtype=float)

    def _first_texts(self) -> Iterable[str]:
        return {cell for cells in self.columns.values() for cell in cells[:1000] if isinstance(cell, str)}

    def _cell_named(self, name: str, cells: Sequence[Any], cell: Any) -> str:
        rows = self.rows_named([each == cell for each in cells])
        return f"Column '{name}' of {self.name} holds '{cell}' in {rows}"


def _take(cells: Any, rows: np.ndarray | slice) -> Any:
    if isinstance(cells, np.ndarray):
        return cells[rows]
    return list(cells[rows]) if isinstance(rows, slice) else list(map(cells.__getitem__, rows.tolist()))


def check_row_count(count: int, name: str) -> None:
    if count > MAX_ROWS:
        raise InputError(f"There are over {MAX_ROWS:,} rows in {name}, which is the limit. Use a sample of them.")
