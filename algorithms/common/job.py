"""One run of an algorithm: its inputs as plain values, its progress and its outputs."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from qgis.core import QgsProcessingContext, QgsProcessingFeedback

from ...core.errors import InputError, listed
from ...core.formats.numbers import POINT, readings
from ...core.progress import SILENT, Progress
from ...core.seeds import choose_seed
from .values import given, read_values

if TYPE_CHECKING:
    from ...core.formats.table import Table
    from ...core.raster.source import Raster
    from .outputs import Outputs
    from .raster_inputs import RasterInput
    from .table_inputs import TableInput


class Job:
    """`job["SIZE"]` is a number, choice, text, flag, file or field, or None where it was left empty."""

    outputs: Outputs

    def __init__(self, algorithm: Any, parameters: dict[str, Any], context: QgsProcessingContext) -> None:
        from .raster_inputs import capture_rasters
        from .table_inputs import capture_table

        self._algorithm, self._parameters = algorithm, parameters
        self._values = read_values(algorithm, parameters, context)
        self._tables: dict[str, TableInput] = {}
        self._rasters: dict[str, list[RasterInput]] = {}
        self._files: list[tuple[Path, str | None]] = []
        self.progress = SILENT
        for definition in algorithm.parameterDefinitions():
            name, value = definition.name(), given(definition, parameters, context)
            if value is None:
                continue
            if definition.type() == "source":
                self._tables[name] = capture_table(algorithm, name, value, context)
                self._files.append((self._tables[name].path, self._tables[name].sheet))
            elif definition.type() in ("raster", "multilayer"):
                self._rasters[name] = capture_rasters(name, value, context)
                self._files += [(each.path, None) for each in self._rasters[name]]
            elif definition.type() == "file":
                is_folder = definition.behavior() == definition.Behavior.Folder
                if not (Path.is_dir if is_folder else Path.is_file)(Path(self[name])):
                    kind = "folder" if is_folder else "file"
                    raise InputError(f"There is no {kind} '{self[name]}'. Check the path given as {name}.")
                self._files.append((Path(self[name]), None))

    def __getitem__(self, name: str) -> Any:
        return self._values[name]

    def has(self, name: str) -> bool:
        return name in self._tables or name in self._rasters or self._values.get(name) is not None

    def one_of(self, *names: str) -> str:
        """Which of these alternatives was given."""
        chosen = [name for name in names if self.has(name)]
        if len(chosen) != 1:
            found = f"{' and '.join(chosen)} were given" if chosen else "none was given"
            raise InputError(f"Give exactly one of {listed(names)}; {found}.")
        return chosen[0]

    def items(self, name: str) -> list[str]:
        """A text parameter split at semicolons if it has any, and else at commas."""
        text = self[name] or ""
        return [item.strip() for item in text.split(";" if ";" in text else ",") if item.strip()]

    def numbers(self, name: str) -> list[float]:
        """A list of numbers. With semicolons between them, they may have decimal commas."""
        numbers = []
        for item in (part for each in self.items(name) for part in re.split(r"\s+(?!%)", each)):
            if not (found := readings(item)):
                raise InputError(f"{name} holds '{item}', which is not a number. Write a list such as 1, 2.5, 3.")
            numbers.append(found[POINT if POINT in item and POINT in found else list(found)[-1]])
        return numbers

    def seed(self) -> int:
        """SEED, chosen once if it was left empty."""
        self._values["SEED"] = choose_seed(self["SEED"])
        return self["SEED"]

    def table(self, name: str) -> Table:
        return self._tables[name].read(self.progress)

    def batches(self, name: str, columns: Sequence[str]) -> Iterator[Table]:
        """A layer of any length in parts, with only those of `columns` that it has. There is at least one part."""
        return self._tables[name].batches(columns, self.progress)

    def path(self, name: str) -> Path:
        """The file behind a table; not a file for a layer in memory or in a database."""
        return self._tables[name].path

    def optional_table(self, name: str) -> Table | None:
        return self.table(name) if self.has(name) else None

    def raster(self, name: str, band: int = 1, **options: Any) -> Raster:
        return self._rasters[name][0].open(band, **options)

    def rasters(self, name: str) -> list[RasterInput]:
        """The layers of a raster list, to be opened band by band."""
        return self._rasters.get(name, [])

    @contextmanager
    def running(self, context: QgsProcessingContext, feedback: QgsProcessingFeedback) -> Iterator[None]:
        """Outputs that are not committed inside this block are discarded."""
        from .outputs import Outputs

        self.progress = Progress(
            lambda done: feedback.setProgress(100 * done), feedback.isCanceled, feedback.pushInfo, feedback.pushWarning
        )
        known = {definition.name() for definition in self._algorithm.parameterDefinitions()}
        if unknown := sorted(set(self._parameters) - known):
            self.progress.warn(f"Ignored, since this algorithm has no such parameter: {listed(unknown)}.")
        self.outputs = Outputs(self._algorithm, self._parameters, context, self.progress, self._files)
        try:
            self.outputs.reserve()
            yield
        finally:
            self.outputs.discard()
