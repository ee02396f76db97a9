"""Tables with one waveform a row, read as a stream."""

from __future__ import annotations

import io
import re
from collections import Counter
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice, zip_longest
from pathlib import Path

import numpy as np

from ...errors import InputError
from ...formats.coordinates import with_points
from ...formats.numbers import readings
from ...formats.reader import SPREADSHEET_SUFFIXES, Row, filled_rows, find_encoding, find_separator, split_rows
from ...formats.table import Table, column_key
from ..batches import MIN_SAMPLES, NO_RAY, Source, Waveform, check_length

RAY_COLUMNS = ("x", "y", "z", "dx", "dy", "dz")
_ID_COLUMNS = ("id", "pulse", "pulseid", "shot", "shotnumber", "index", "fid")
_OTHER_COLUMNS = {"", "crs", *RAY_COLUMNS, *_ID_COLUMNS}
_TOTALS = {"total", "totals", "grandtotal", "sum", "mean", "average"}
_HEAD_BYTES, _HEAD_ROWS, _CELLS_AT_ONCE = 2**20, 100, 50_000
_MAX_LINE = 2**20  # characters
_NUMBER_IN_TITLE = re.compile(r"[0-9]+(?:[.,][0-9]+)?")


@dataclass(frozen=True)
class _File:
    path: Path
    encoding: str | None = None  # None for a spreadsheet
    separator: str = ","

    @property
    def name(self) -> str:
        return f"'{self.path.name}'"

    def rows(self) -> Generator[tuple[float, Row], None, None]:
        """Each filled row, with the share of the file read."""
        if self.encoding is None:
            from ...formats.spreadsheet import sheet_rows

            rows = list(filled_rows(sheet_rows(self.path, None)))
            yield from ((i / len(rows), row) for i, row in enumerate(rows, 1))
            return
        size = self.path.stat().st_size
        with self.path.open("rb") as raw, io.TextIOWrapper(raw, self.encoding, "replace", "") as file:
            lines = map(self._whole, iter(partial(file.readline, _MAX_LINE), ""))
            for row in split_rows(lines, self.separator, self.name):
                yield raw.tell() / size, row

    def _whole(self, line: str) -> str:
        if len(line) == _MAX_LINE:
            raise InputError(
                f"{self.name} has a line of over {_MAX_LINE:,} characters. Give each waveform its own row."
            )
        return line


@dataclass(frozen=True)
class _Layout:
    file: _File
    first_row: int  # as the user sees it
    header: list[str]  # empty if there is none
    samples: Sequence[int] | slice
    named: dict[str, int]  # the id, the CRS and the ray's columns

    def numbers(self, rows: Sequence[Row], which: Sequence[int] | slice, title: str) -> np.ndarray:
        """Cells as (rows, columns), NaN where a row is short or a cell is empty."""
        longest = max(len(cells) for _, cells in rows)
        columns = range(longest)[which] if isinstance(which, slice) else which
        check_length(len(columns), self.file.name)
        width = max(longest, max(columns, default=0) + 1)
        cells = np.array([row + [""] * (width - len(row)) for _, row in rows], object)[:, columns].ravel()
        cells[cells == ""] = None
        numbers = np.repeat([number for number, _ in rows], len(columns)).tolist()
        # A point in every single cell is no thousands separator.
        point_is_decimal = self.file.separator == "," or all("." in cell for cell in cells if cell)
        table = Table({title: cells.tolist()}, self.file.name, numbers, point_is_decimal=point_is_decimal)
        return table.numbers(title).reshape(len(rows), len(columns))


def open_table(path: Path, spacing: float, outgoing: Path | None) -> Source:
    layout, head = _layout(path)
    present = [name for name in RAY_COLUMNS if name in layout.named]
    has_positions = len(present) == len(RAY_COLUMNS)
    cautions = []
    if present and not has_positions:
        missing = ", ".join(name for name in RAY_COLUMNS if name not in present)
        cautions.append(f"The echoes have no positions, since {layout.file.name} lacks the columns {missing}.")
    crs = None
    if "crs" in layout.named:
        stated = ["".join(cells[layout.named["crs"] :][:1]) for _, cells in head]
        crs = with_points(Table({"x": [], "y": [], "crs": stated}, layout.file.name)).crs
    return Source(
        layout.file.name,
        "table",
        partial(_waveforms, layout, spacing, _layout(outgoing)[0] if outgoing else None, has_positions),
        has_positions,
        outgoing is not None,
        crs,
        ("id",) if "id" in layout.named else (),
        tuple(cautions),
    )


def _open(path: Path) -> _File:
    if path.suffix.lower() in SPREADSHEET_SUFFIXES:
        return _File(path)
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    encoding = find_encoding(head, f"'{path.name}'")
    text = head.decode(encoding, "replace")
    separator = find_separator(text)
    return _File(path, encoding, separator if text.count(separator) >= text.count(" ") / 20 else " ")


def _layout(path: Path) -> tuple[_Layout, list[Row]]:
    """Which columns are samples, and the first rows. The header may be missing, and rows may differ in length."""
    file = _open(path)
    with closing(file.rows()) as rows:
        head = [row for _, row in islice(rows, _HEAD_ROWS)]
    first = next((i for i, (_, cells) in enumerate(head) if _is_waveform(cells)), None)
    if first is None:
        raise InputError(
            f"{file.name} has no row with {MIN_SAMPLES} or more samples. "
            "Give each waveform a row, and each sample a column."
        )
    above = [i for i in range(first) if sum(map(bool, head[i][1])) >= MIN_SAMPLES]
    header = max((head[i][1] for i in reversed(above)), key=lambda cells: len(set(cells)), default=[])  # not units
    body = head[above[-1] + 1 if above else first :]
    if header and all(len(cells) == len(header) + 1 and cells[-1] for _, cells in body):
        header = ["", *header]  # as R's write.table leaves row names
    layout = _Layout(file, body[0][0], header, slice(0, None), {})
    if not header:
        has_ids = not readings(body[0][1][0]) or _counts_rows(body, 0)
        return replace(layout, samples=slice(1, None), named={"id": 0}) if has_ids else layout, body
    keys = [column_key(title) for title in header]
    named = {name: keys.index(name) for name in ("crs", *RAY_COLUMNS) if name in keys}
    samples = _sample_columns(header, keys)
    if ids := [keys.index(name) for name in _ID_COLUMNS if name in keys]:
        named["id"] = ids[0]
    elif samples and _counts_rows(body, samples[0]):
        named["id"] = samples.pop(0)
    if len(samples) < MIN_SAMPLES:
        raise InputError(f"{file.name} has under {MIN_SAMPLES} columns of samples. Name them s1, s2, s3 and so on.")
    return replace(layout, samples=samples, named=named), body


def _is_waveform(cells: list[str]) -> bool:
    """Mostly numbers, and not a header of evenly spaced times."""
    numbers = [list(found.values())[-1] for found in map(readings, cells[:200]) if found]
    if len(numbers) < MIN_SAMPLES:
        return False
    steps = np.diff(numbers)
    return not (steps[0] > 0 and np.allclose(steps, steps[0], rtol=0.05))


def _counts_rows(rows: list[Row], column: int) -> bool:
    cells = ["".join(row[column : column + 1]) for _, row in rows]
    return len(cells) > 3 and all(map(str.isdecimal, cells)) and set(np.diff([float(cell) for cell in cells])) == {1}


def _sample_columns(header: list[str], keys: list[str]) -> list[int]:
    """The largest family of numbered titles (V1, V2, ...), in the order of their numbers; else all unknown columns."""
    stems = [_NUMBER_IN_TITLE.sub("#", key) for key in keys]
    stem, size = max(Counter(each for each in stems if "#" in each).items(), key=lambda item: item[1], default=("", 0))
    if size < MIN_SAMPLES:
        return [i for i, key in enumerate(keys) if key not in _OTHER_COLUMNS]
    family = [i for i, each in enumerate(stems) if each == stem]
    if any(header[i].startswith("-") for i in family):
        return family
    return sorted(family, key=lambda i: [float(n.replace(",", ".")) for n in _NUMBER_IN_TITLE.findall(header[i])])


def _runs(layout: _Layout) -> Iterator[tuple[float, list[Row]]]:
    """The rows of waveforms, a few at a time."""
    run: list[Row] = []
    longest = len(layout.header)
    for done, (number, cells) in layout.file.rows():
        is_note = not any(cells[1:]) and " " in cells[0] and not readings(cells[0])
        if number < layout.first_row or cells == layout.header or is_note or column_key(cells[0]) in _TOTALS:
            continue
        if layout.header and any(cells[len(layout.header) :]):
            raise InputError(
                f"Row {number} of {layout.file.name} has {len(cells)} cells, but the header has {len(layout.header)}. "
                "Name every column, or remove the header."
            )
        run.append((number, cells))
        longest = max(longest, len(cells))
        if len(run) * longest >= _CELLS_AT_ONCE:
            yield done, run
            run, longest = [], len(layout.header)
    if run:
        yield 1.0, run


def _waveforms(layout: _Layout, spacing: float, outgoing: _Layout | None, has_positions: bool) -> Iterator[Waveform]:
    returns = _returns(layout, spacing, has_positions)
    if outgoing is None:
        yield from returns
        return
    for waveform, sent in zip_longest(returns, _returns(outgoing, spacing, False)):
        if waveform is None or sent is None:
            raise InputError(
                f"{outgoing.file.name} has {'more' if waveform is None else 'fewer'} rows than {layout.file.name}. "
                "Give one outgoing pulse for each waveform, in the same order."
            )
        yield waveform._replace(outgoing=sent.samples)


def _returns(layout: _Layout, spacing: float, has_positions: bool) -> Iterator[Waveform]:
    pulse, at = 0, layout.named.get("id")
    for done, rows in _runs(layout):
        samples = layout.numbers(rows, layout.samples, "samples")
        rays = [NO_RAY] * len(rows)
        if has_positions:
            found = layout.numbers(rows, [layout.named[name] for name in RAY_COLUMNS], "x, y, z, dx, dy or dz")
            rays = (found * (1, 1, 1, spacing, spacing, spacing)).tolist()
        for (_, cells), its_samples, ray in zip(rows, samples, rays):
            pulse += 1
            labels = () if at is None else ("".join(cells[at : at + 1]),)
            yield Waveform(pulse, its_samples, spacing, done, ray, labels=labels)
