"""Reading binary files whose counts and offsets may be wrong."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import InputError

_BYTES_AT_ONCE = 2**20


class BinaryFile:
    """Every read is checked against the file's size before anything is allocated."""

    def __init__(self, path: Path) -> None:
        self.name, self.size, self._file = f"'{path.name}'", path.stat().st_size, path.open("rb")

    def __enter__(self) -> BinaryFile:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def damaged(self, what: str) -> InputError:
        return InputError(f"{self.name} is damaged or cut short: {what}. Copy or export it again.")

    def require(self, offset: int, size: int, what: str) -> None:
        """`what` is plural."""
        if offset < 0 or size < 0 or offset + size > self.size:
            raise self.damaged(f"its {what} run past the end of the file ({self.size:,} bytes)")

    def read(self, offset: int, size: int, what: str) -> bytes:
        self.require(offset, size, what)
        self._file.seek(offset)
        return self._file.read(size)

    def unpack(self, layout: str, offset: int, what: str = "header fields") -> tuple[Any, ...]:
        return struct.unpack(layout, self.read(offset, struct.calcsize(layout), what))

    def records(self, offset: int, count: int, layout: np.dtype, what: str) -> Iterator[tuple[int, np.ndarray]]:
        """Runs of records, each with the number of records before it."""
        step = max(1, _BYTES_AT_ONCE // layout.itemsize)
        for start in range(0, count, step):
            data = self.read(offset + start * layout.itemsize, min(step, count - start) * layout.itemsize, what)
            yield start, np.frombuffer(data, layout)


def record_layout(size: int, /, **fields: tuple[Any, int]) -> np.dtype:
    """Each field is (type, offset)."""
    formats, offsets = zip(*fields.values())
    return np.dtype({"names": list(fields), "formats": list(formats), "offsets": list(offsets), "itemsize": size})


def companion(path: Path, suffix: str) -> Path | None:
    """The file with the same name and this suffix, in either letter case."""
    return next((each for each in map(path.with_suffix, (suffix, suffix.upper())) if each.is_file()), None)


def check_scaling(file: BinaryFile, scale: np.ndarray, offset: np.ndarray) -> None:
    if not ((np.abs(scale) > 0) & (np.abs(scale) < 1e6) & (np.abs(offset) < 1e12)).all():
        raise file.damaged("the scales or offsets of its coordinates are impossible")
