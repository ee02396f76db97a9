"""CSV that spreadsheets open without running users' text as formulas."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterable
from typing import Any, TextIO

import numpy as np

from .numbers import readings

_BUILT_IN = {int, bool, str, type(None)}
_FORMULA = re.compile(r"'*\s*[=+\-@]")


def guarded(text: str) -> str:
    """Text with an apostrophe in front if a spreadsheet would take it for a formula."""
    return f"'{text}" if _FORMULA.match(text) and not readings(text) else text


def unguarded(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def plain_values(cells: Any) -> list[Any]:
    """A column as built-in Python values, with None for NaN."""
    if isinstance(cells, np.ndarray) and cells.dtype != object:
        if cells.dtype.kind == "f" and np.isnan(cells).any():
            return np.where(np.isnan(cells), None, cells.astype(object)).tolist()  # type: ignore[call-overload]
        return cells.tolist()
    kinds = set(map(type, cells))
    if kinds <= _BUILT_IN:
        return list(cells)
    if kinds <= _BUILT_IN | {float}:
        return [cell if cell == cell else None for cell in cells]
    return [_plain(cell) for cell in cells]


def _plain(cell: Any) -> Any:
    if isinstance(cell, str):
        return str(cell)
    if isinstance(cell, np.generic):
        cell = cell.item()
    return None if cell != cell else cell


def write_rows(file: TextIO, rows: Iterable[Iterable[Any]]) -> None:
    """Append rows of plain values to a file opened with `newline=""`."""
    csv.writer(file).writerows([guarded(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
