"""An algorithm's outputs. Nothing reaches its destination until the whole run has succeeded."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsDataSourceUri,
    QgsProcessingContext,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingUtils,
    QgsVectorFileWriter,
)

from ...core.errors import InputError
from ...core.formats.table import Table
from ...core.progress import Progress
from .staging import StagedFile, move_into_place, same_file
from .styles import Style, style_on_load
from .table_outputs import check_written, write_csv, write_features
from .values import given

_PROVIDER_PREFIX = re.compile(r"[A-Za-z]{2,}:")  # memory:, ogr:, postgres:, but not a drive letter


class Outputs:
    def __init__(
        self,
        algorithm: Any,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        progress: Progress,
        inputs: Sequence[tuple[Path, str | None]],
    ) -> None:
        self._inputs = inputs  # files, each with the table that is read from it
        self._algorithm, self._parameters, self._context, self._progress = (
            algorithm,
            dict(parameters),
            context,
            progress,
        )
        self._files: dict[str, StagedFile] = {}
        self._sinks: dict[str, list[Table]] = {}  # for layers in memory or in a database
        self._looks: dict[str, tuple[Style | None, Mapping[str, str]]] = {}

    def reserve(self) -> None:
        """Check every destination before the work starts."""
        for definition in self._algorithm.destinationParameterDefinitions():
            name, path = definition.name(), self._destination(definition)
            if path is None:
                continue
            if any(same_file(path, each) for each, _ in self._inputs):
                raise InputError(f"{name} is '{path}', which is also an input. Choose another file for the output.")
            if twins := [other for other, file in self._files.items() if same_file(path, file.destination)]:
                raise InputError(f"{twins[0]} and {name} are both '{path}'. Give each output its own file.")
            if definition.type() == "rasterDestination" and path.suffix.lower() not in (".tif", ".tiff"):
                raise InputError(f"{name} is written as a GeoTIFF. Give it a name that ends in .tif.")
            if definition.type() == "sink" and not QgsVectorFileWriter.driverForExtension(path.suffix.lower()):
                raise InputError(f"{name} cannot be written as '{path.suffix}'. Use .gpkg, .csv, .xlsx or .shp.")
            self._files[name] = StagedFile(path)

    def wants(self, name: str) -> bool:
        """False for an output that the user skips."""
        return name in self._files or name in self._sinks

    def table(
        self,
        name: str,
        rows: Table | Iterable[Table],
        style: Style | None = None,
        aliases: Mapping[str, str] | None = None,
    ) -> None:
        """Write a table, or a stream of at least one batch. The first batch sets the columns' types.

        A stream is run to its end even if the output is skipped.
        """
        batches = iter([rows] if isinstance(rows, Table) else rows)
        self._looks[name] = style, aliases or {}
        if name in self._sinks:
            self._sinks[name] = list(batches)
        elif name not in self._files:
            for _ in batches:
                pass
        elif self._files[name].path.suffix.lower() == ".csv":
            write_csv(self._files[name].path, batches, self._progress)
        else:
            file = self._files[name]
            _, count = self._write({name: str(file.path)}, name, batches, self._progress)
            if not file.path.exists() and file.path.with_suffix(".dbf").exists():  # a shapefile with no geometry
                file.path, file.destination = file.path.with_suffix(".dbf"), file.destination.with_suffix(".dbf")
            check_written(file.path, count)

    def report(self, make_html: Callable[[], str]) -> None:
        if path := self.file("REPORT"):
            Path(path).write_text(make_html(), encoding="utf-8")

    def file(self, name: str, style: Style | None = None) -> str | None:
        """The path to write a raster or another file to, or None if it is skipped. Close it before `execute` ends."""
        self._looks[name] = style, {}
        return str(self._files[name].path) if name in self._files else None

    def commit(self) -> dict[str, str]:
        results = {}
        for name, batches in self._sinks.items():
            if batches:  # no cancel from here on: it would leave half a table in a database
                results[name], _ = self._write(self._parameters, name, batches, Progress())
        written = {name: file for name, file in self._files.items() if file.path.exists()}
        move_into_place(list(written.values()))
        for name, file in written.items():
            results[name] = str(file.destination)
            self._load_on_completion(name, results[name])
        for name, destination in results.items():
            if self._context.willLoadLayerOnCompletion(destination):
                style_on_load(self._context.layerToLoadOnCompletionDetails(destination), *self._looks[name])
        return results

    def discard(self) -> None:
        for file in self._files.values():
            file.discard()

    def _write(
        self, parameters: dict[str, Any], name: str, batches: Iterable[Table], progress: Progress
    ) -> tuple[str, int]:
        def open_sink(*layout: Any) -> tuple[Any, str]:
            return self._algorithm.parameterAsSink(parameters, name, self._context, *layout)

        return write_features(open_sink, name, batches, progress)

    def _destination(self, definition: Any) -> Path | None:
        """The file that an output goes to, or None if it is skipped or is no file."""
        name, value = definition.name(), given(definition, self._parameters, self._context)
        appends = False
        if isinstance(value, QgsProcessingOutputLayerDefinition):
            appends = value.useRemapping()
            value = value.sink.valueAsString(self._context.expressionContext())[0]
        is_passed_on = name == "OUTPUT" or (definition.type() == "sink" and definition.createByDefault())
        if not value and is_passed_on and self._context.expressionContext().hasVariable("model_name"):
            # When the user skips a model's output, QGIS skips it for the steps that need it, too.
            value = self._parameters[name] = "TEMPORARY_OUTPUT"
        if not value:
            return None
        text, extension = str(value), definition.defaultFileExtension()
        if definition.type() == "sink" and (appends or text == "TEMPORARY_OUTPUT" or _PROVIDER_PREFIX.match(text)):
            self._sinks[name] = []
            self._check_table_is_no_input(name, text)
            return None
        if text == "TEMPORARY_OUTPUT":
            text = QgsProcessingUtils.generateTempFilename(f"{name}.{extension}")
        path = Path(text).absolute()
        return path if path.suffix or path.is_dir() else path.with_suffix(f".{extension}")

    def _check_table_is_no_input(self, name: str, destination: str) -> None:
        """A GeoPackage may take new tables beside an input, but the input's own would be overwritten."""
        uri = QgsDataSourceUri(destination.removeprefix("ogr:"))
        for path, table in self._inputs if uri.database() else ():
            if same_file(Path(uri.database()), path) and uri.table().casefold() == (table or "").casefold():
                raise InputError(f"{name} is table '{table}' of '{path}', which is also an input. Choose another.")

    def _load_on_completion(self, name: str, path: str) -> None:
        value, definition = self._parameters[name], self._algorithm.parameterDefinition(name)
        hints = {"sink": QgsProcessingUtils.LayerHint.Vector, "rasterDestination": QgsProcessingUtils.LayerHint.Raster}
        wanted = isinstance(value, QgsProcessingOutputLayerDefinition) and value.destinationProject is not None
        if wanted and definition.type() in hints:
            title = value.destinationName or definition.description()
            details = QgsProcessingContext.LayerDetails(title, value.destinationProject, name, hints[definition.type()])
            self._context.addLayerToLoadOnCompletion(path, details)
