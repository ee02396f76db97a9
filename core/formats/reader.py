"""The one reader of text tables and spreadsheets, as people save them."""

from __future__ import annotations

import csv
import io
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, zip_longest
from pathlib import Path
from statistics import median_low

from ..errors import InputError
from ..progress import SILENT, Progress
from .table import Table, check_row_count
from .writer import unguarded

TEXT_SUFFIXES = (".csv", ".tsv", ".txt", ".tab", ".psv")
SPREADSHEET_SUFFIXES = (".xlsx", ".ods")
MAX_BYTES = 500 * 2**20
_SEPARATORS = ("\t", ";", "|", ",")  # a tie goes to the first: commas also stand inside numbers
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_HEAD_ROWS = 200
_ROWS_BETWEEN_CHECKS = 10_000

Row = tuple[int, list[str]]  # the number that the user sees, and the cells


def read_table(path: str | Path, sheet: str | None = None, progress: Progress = SILENT) -> Table:
    """Read a delimited text file or a sheet. Titles above the header and empty rows are skipped."""
    path = Path(path)
    name = f"'{path.name}'"
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{name} is over {MAX_BYTES // 2**20} MB, the limit for a table. Use a part of it.")
    if path.suffix.lower() in SPREADSHEET_SUFFIXES:
        from .spreadsheet import sheet_rows

        return table_from_rows(filled_rows(sheet_rows(path, sheet)), name, point_is_decimal=True)
    data = path.read_bytes()
    check_row_count(data.count(b"\n") - 1, name)
    text = decode(data, name)
    separator = find_separator(text)
    rows = split_rows(io.StringIO(text, newline=""), separator, name)
    return table_from_rows(rows, name, point_is_decimal=separator == ",", progress=progress)


def find_encoding(data: bytes, name: str) -> str:
    """A codec for these bytes that also drops a byte-order mark."""
    from charset_normalizer import from_bytes

    # Not `.best()`: it can rank Windows-1252 above valid UTF-8.
    match = min(
        from_bytes(data, cp_isolation=_ENCODINGS), key=lambda each: _ENCODINGS.index(each.encoding), default=None
    )
    if match is None:
        raise InputError(f"{name} is not text in UTF-8, UTF-16 or Windows-1252. Save it as 'CSV UTF-8'.")
    return "utf_8_sig" if match.encoding == "utf_8" else match.encoding


def decode(data: bytes, name: str) -> str:
    return data.decode(find_encoding(data, name))


def find_separator(text: str) -> str:
    """The separator that splits the most lines into the same number of cells."""
    head = text[: 2**17 - 1].replace("\0", "")  # the csv module limits a cell, and refused NUL before Python 3.11

    def lines_that_agree(separator: str) -> int:
        rows = islice(csv.reader(io.StringIO(head, newline=""), delimiter=separator), _HEAD_ROWS)
        widths = [len(row) for row in rows if "".join(row).strip()]
        width, lines = max(Counter(w for w in widths if w > 1).items(), key=lambda item: item[1], default=(0, 0))
        if separator != "," and lines:
            # Short rows still agree, and no decimal comma or comma in a name outvotes them.
            lines = sum(1 < each <= width for each in widths)
        return lines

    return max(_SEPARATORS, key=lines_that_agree) if any(s in head for s in _SEPARATORS) else ","


def split_rows(lines: Iterable[str], separator: str, name: str) -> Iterator[Row]:
    """The rows that are not empty."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        yield from filled_rows((reader.line_num, cells) for cells in reader)
    except csv.Error as error:
        raise InputError(
            f"Line {reader.line_num} of {name} cannot be split into cells ({error}). "
            "Look for a stray quotation mark at or above that line."
        ) from None


def filled_rows(rows: Iterable[Row]) -> Iterator[Row]:
    for number, cells in rows:
        cells = [cell.strip() for cell in cells]
        if any(cells):
            yield number, cells


def find_header(rows: Sequence[Row]) -> int:
    """The index of the first row that is as full as the table's usual row. Titles are shorter."""
    filled = [sum(map(bool, cells)) for _, cells in rows[:_HEAD_ROWS]]
    usual = max(median_low(filled[len(filled) // 2 :]), min(max(filled), 2))
    for i, (_, cells) in enumerate(rows[:_HEAD_ROWS]):
        unnamed_index = not cells[0] and filled[i] > 1  # as R and pandas write row names
        if filled[i] + unnamed_index >= usual and not (cells[0].startswith("# ") and filled[i] != usual):
            return i
    return 0


def table_from_rows(
    all_rows: Iterable[Row], name: str, *, point_is_decimal: bool, progress: Progress = SILENT
) -> Table:
    rows: list[Row] = []
    remaining = iter(all_rows)
    while batch := list(islice(remaining, _ROWS_BETWEEN_CHECKS)):
        progress.check()
        rows += batch
    check_row_count(len(rows) - 1, name)
    if not rows:
        raise InputError(f"{name} is empty. Choose a table with a header and at least one row.")
    start = find_header(rows)
    header = rows[start][1]
    body = [row for row in rows[start + 1 :] if row[1] != header]  # joined files repeat their header
    while len(body) > 1 and _is_footnote(body[-1], body[-2], header):
        body.pop()
    for number, cells in body:
        if len(cells) > len(header) and any(cells[len(header) :]):
            raise InputError(
                f"Row {number} of {name} has {len(cells)} cells, but the header (row {rows[start][0]}) has "
                f"{len(header)}. Name every column, and put quotes around cells that hold the separator."
            )
    columns: dict[str, list[str | None]] = {}
    for i, (title, *cells) in enumerate(zip_longest(header, *(row[1] for row in body), fillvalue="")):
        progress.check()
        if title or any(cells):
            title = unguarded(title) or f"column_{i + 1}"
            if title in columns:
                raise InputError(f"There are two columns '{title}' in {name}. Rename or delete one.")
            columns[title] = [(unguarded(cell) if cell[0] == "'" else cell) if cell else None for cell in cells]
    return Table(columns, name, [number for number, _ in body], point_is_decimal=point_is_decimal)


def _is_footnote(row: Row, previous: Row, header: list[str]) -> bool:
    """A lone sentence under the table, set off by an empty row or a comment sign."""
    number, cells = row
    lone = sum(map(bool, header)) > 1 and not any(cells[1:])
    return lone and (cells[0].startswith("#") or (number > previous[0] + 1 and " " in cells[0]))
