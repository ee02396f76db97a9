"""The panel's labels on disk: a folder of CSV files that only ever grow. docs/labelling.md describes them.

Users keep these files for years: a column's name and meaning must not change without a migration.
Each sitting writes its own file, so that no two people, and no two copies of a folder, write to the same one.
"""

from __future__ import annotations

import io
import os
import re
import secrets
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

from ..errors import InputError, listed
from ..formats.reader import decode, find_separator, split_rows, table_from_rows
from ..formats.table import Table
from ..formats.writer import write_rows

COLUMNS = ("id", "label", "interpreter", "confidence", "note", "flagged", "x", "y", "crs", "id_column", "saved_at")
_PREFIX = "labels_"


def folder_of(sample_file: Path) -> Path:
    return sample_file.parent / f"{sample_file.stem}_labels"


def is_journal(table: Table) -> bool:
    return all(table.find(name) for name in COLUMNS)


def journal_files(folder: Path) -> list[Path]:
    """Those in subfolders count too, so that a colleague's whole folder can be dropped in."""
    return sorted(folder.rglob(f"{_PREFIX}*.csv"))


def read_journals(folder: Path) -> list[Table]:
    return [table for table in map(_read, journal_files(folder)) if table is not None and len(table)]


def _read(path: Path) -> Table | None:
    data, name = path.read_bytes(), f"'{path.name}'"
    whole, _, tail = data.rpartition(b"\n")
    if not tail.rstrip(b'" \r').endswith(b"Z"):  # cut short by a power failure, and never shown as saved
        data = whole
    if not data.strip():
        return None
    text = decode(data, name)
    separator = find_separator(text)
    rows = split_rows(io.StringIO(text, newline=""), separator, name)
    table = table_from_rows(rows, name, point_is_decimal=True)
    if not is_journal(table):
        raise InputError(
            f"'{path}' lacks some of the panel's columns ({listed(COLUMNS, 20)}). Restore it, or move it elsewhere."
        )
    return table


def time_text(time: datetime) -> str:
    return time.astimezone(timezone.utc).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def saved_times(table: Table) -> list[datetime]:
    times = []
    for row, cell in enumerate(table.columns[table.require("saved_at")]):
        try:
            time = datetime.fromisoformat(str(cell).replace("Z", "+00:00"))
        except ValueError:
            raise InputError(
                f"Column 'saved_at' holds '{cell}' in {table.rows_named([row])} of {table.name}, so it is not known "
                "which label is the latest. Write it as 2025-06-04T09:04:00.000Z, or restore the file."
            ) from None
        times.append(time if time.tzinfo else time.replace(tzinfo=timezone.utc))
    return times


class Journal:
    """One sitting's file."""

    def __init__(self, folder: Path, interpreter: str) -> None:
        who = re.sub(r"\W+", "-", interpreter).strip("-")[:30]
        self.path = folder / f"{_PREFIX}{who}_{datetime.now():%Y-%m-%d}_{secrets.token_hex(3)}.csv"

    def append(self, row: Iterable[Any]) -> None:
        """Returns once the row is on disk. After an OSError, the file is as it was."""
        # Opened anew each time: a file that was moved or deleted would take writes without a sign.
        with open(self.path, "ab", buffering=0) as file:
            size, text = os.fstat(file.fileno()).st_size, io.StringIO(newline="")
            write_rows(text, [row] if size else [COLUMNS, row])
            data = text.getvalue().encode("utf-8" if size else "utf-8-sig")
            try:
                if file.write(data) != len(data):
                    raise OSError("the disk is full")
                os.fsync(file.fileno())
            except OSError:
                with suppress(OSError):
                    file.truncate(size)
                raise
