"""Files are written beside their destination and moved into place together, or not at all."""

from __future__ import annotations

import os
import shutil
import uuid
from collections.abc import Sequence
from pathlib import Path

from ...core.errors import InputError

# Left from an older file, these would describe the new one wrongly.
_APPENDED_SIDE_FILES = ("-wal", "-shm", ".aux.xml", ".ovr", ".msk")
_SIDE_SUFFIXES = {".shp": (".prj", ".qpj", ".qix", ".sbn", ".sbx", ".cpg"), ".csv": (".csvt",)}
_SHAPEFILE_PARTS = (".shp", ".dbf", ".shx")


class StagedFile:
    def __init__(self, destination: Path) -> None:
        self.destination = destination
        # Not mkdtemp: on Windows its private permissions would follow the file out of the folder.
        self._folder = destination.parent / f".mapassay-{uuid.uuid4().hex[:12]}"
        self.path = self._folder / "new" / destination.name
        if destination.is_dir():
            raise InputError(f"'{destination}' is a folder. Give a file name as the output.")
        try:
            self._folder.mkdir()
            self.path.parent.mkdir()
        except OSError as error:
            self.discard()
            raise InputError(
                f"'{destination}' cannot be written ({error.strerror}). Choose a folder that exists and that "
                "you may write to."
            ) from None

    def moves(self) -> list[tuple[Path, Path]]:
        """The renames that put old files aside and then the new ones in place."""
        target = self.destination
        new = {target.with_name(path.name): path for path in self.path.parent.iterdir()}
        stale = [target.with_name(target.name + ending) for ending in _APPENDED_SIDE_FILES]
        stale += [target.with_suffix(suffix) for suffix in _SIDE_SUFFIXES.get(target.suffix.lower(), ())]
        old = [path for path in dict.fromkeys([*new, *stale]) if new and path.exists()]
        return [(path, self._folder / path.name) for path in old] + [(path, to) for to, path in new.items()]

    def discard(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)


def move_into_place(files: Sequence[StagedFile]) -> None:
    done: list[tuple[Path, Path]] = []
    for source, target in [move for file in files for move in file.moves()]:
        try:
            os.replace(source, target)
        except OSError as error:
            for origin, place in reversed(done):
                os.replace(place, origin)
            raise InputError(
                f"'{source.name}' cannot be replaced ({error.strerror}). Close it in QGIS and other programs, "
                "or choose another name."
            ) from None
        done.append((source, target))


def same_file(first: Path, second: Path) -> bool:
    first, second = (
        path.with_suffix(".shp") if path.suffix.lower() in _SHAPEFILE_PARTS else path for path in (first, second)
    )
    if first.is_file() and second.is_file():
        return first.samefile(second)
    return os.path.normcase(os.path.realpath(first)) == os.path.normcase(os.path.realpath(second))
