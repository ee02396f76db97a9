"""Turns a layer or a table file into a core `Table`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count, islice
from pathlib import Path
from typing import Any

import numpy as np
from qgis.core import (
    QgsFeatureRequest,
    QgsProcessingContext,
    QgsProcessingFeatureSource,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingUtils,
    QgsProviderRegistry,
    QgsVectorLayer,
    QgsWkbTypes,
)
from qgis.PyQt.QtCore import QDate, QDateTime, QTime, QVariant

from ...core.errors import InputError
from ...core.formats.reader import SPREADSHEET_SUFFIXES, TEXT_SUFFIXES, read_table
from ...core.formats.table import Table, check_row_count
from ...core.progress import Progress
from .raster_inputs import crs_text

_BATCH_ROWS = 50_000
_FROM_QT = {
    QVariant: lambda _: None,  # NULL
    QDate: lambda value: value.toPyDate() if value.isValid() else None,
    QDateTime: lambda value: value.toPyDateTime() if value.isValid() else None,
    QTime: lambda value: value.toString() or None,
    list: str,
    dict: str,
}


@dataclass(frozen=True)
class TableInput:
    path: Path
    name: str
    crs: str | None = None
    sheet: str | None = None  # or the table of a GeoPackage
    source: Any = None  # None for a file that the core reads itself
    filtered: bool = False

    def read(self, progress: Progress) -> Table:
        if self.source is None:
            return replace(read_table(self.path, self.sheet, progress), crs=self.crs)
        return replace(read_features(self.source, self.name, progress), filtered=self.filtered)

    def batches(self, columns: Sequence[str], progress: Progress) -> Iterator[Table]:
        if self.source is None:
            yield self.read(progress)
            return
        fields, total = self.source.fields(), max(self.source.featureCount(), 1)
        header = Table(dict.fromkeys(fields.names(), ()), self.name)
        wanted = [found for found in map(header.find, columns) if found]
        features = _features(self.source, QgsFeatureRequest().setSubsetOfAttributes(wanted, fields))
        for start in count(0, _BATCH_ROWS):
            progress(min(start / total, 1))
            table = _as_table(self.source, self.name, islice(features, _BATCH_ROWS), wanted, progress)
            if len(table) or start == 0:
                yield replace(table, row_numbers=range(start + 1, start + len(table) + 1))
            if len(table) < _BATCH_ROWS:
                return


def capture_table(algorithm: Any, parameter: str, value: Any, context: QgsProcessingContext) -> TableInput:
    """Text files and spreadsheets go to the core's reader, unless QGIS shows something other than the file."""
    target, is_cut = value, False
    if isinstance(value, QgsProcessingFeatureSourceDefinition):
        target = value.source.valueAsString(context.expressionContext())[0]
        is_cut = value.selectedFeaturesOnly or value.featureLimit != -1 or bool(getattr(value, "filterExpression", ""))
    elif isinstance(value, QgsProcessingOutputLayerDefinition):
        target = value.sink.staticValue()
    elif isinstance(value, Path):
        target = value = str(value)
    layer = target if isinstance(target, QgsVectorLayer) else _layer(target, context, load=False)
    parts = QgsProviderRegistry.instance().decodeUri(
        *((layer.providerType(), layer.source()) if layer else ("ogr", target))
    )
    path = Path(parts.get("path") or "")
    is_table_file = path.suffix.lower() in TEXT_SUFFIXES + SPREADSHEET_SUFFIXES and path.is_file()
    if is_table_file and not is_cut and not parts.get("subset") and (layer is None or _shows_file(layer)):
        sheet = parts.get("layerName") if path.suffix.lower() in SPREADSHEET_SUFFIXES else None
        return TableInput(path, f"'{path.name}'", crs_text(layer.crs()) if layer else None, sheet or None)
    layer = layer or _layer(target, context, load=True)
    source = layer and algorithm.parameterAsSource({parameter: value}, parameter, context)
    if layer is None or source is None:
        raise InputError(f"'{target}', given as {parameter}, cannot be opened as a layer or table. Check the path.")
    is_cut = is_cut and source.featureCount() != layer.featureCount()
    sheet = parts.get("layerName") or _first_table(path)
    return TableInput(
        path, f"'{layer.name()}'", sheet=sheet, source=source, filtered=bool(is_cut or layer.subsetString())
    )


def _layer(target: Any, context: QgsProcessingContext, load: bool) -> QgsVectorLayer | None:
    layer = QgsProcessingUtils.mapLayerFromString(str(target), context, load, QgsProcessingUtils.LayerHint.Vector)
    return layer if isinstance(layer, QgsVectorLayer) and layer.isValid() else None


def _first_table(path: Path) -> str | None:
    """The table that QGIS opens when it is given only a GeoPackage's path."""
    if path.suffix.lower() != ".gpkg":
        return None
    tables = QgsProviderRegistry.instance().providerMetadata("ogr").querySublayers(str(path))
    return tables[0].name() if tables else None


def _shows_file(layer: QgsVectorLayer) -> bool:
    is_as_stored = not layer.isModified() and layer.fields().count() == layer.dataProvider().fields().count()
    return layer.providerType() == "ogr" and is_as_stored and not layer.isSpatial()


def read_features(source: Any, name: str, progress: Progress) -> Table:
    """The attributes and geometry of a layer or a feature source."""
    check_row_count(source.featureCount(), name)
    return _as_table(source, name, _features(source, QgsFeatureRequest()), source.fields().names(), progress)


def _features(source: Any, request: QgsFeatureRequest) -> Iterator[Any]:
    if isinstance(source, QgsProcessingFeatureSource):
        return source.getFeatures(request, QgsProcessingFeatureSource.Flag.FlagSkipGeometryValidityChecks)
    return source.getFeatures(request)


def _as_table(source: Any, name: str, features: Iterable[Any], wanted: Sequence[str], progress: Progress) -> Table:
    has_geometry = source.wkbType() != QgsWkbTypes.Type.NoGeometry
    is_points = QgsWkbTypes.flatType(source.wkbType()) == QgsWkbTypes.Type.Point
    # Flat lists: a list for each row would keep Python's garbage collector busy.
    cells: list[Any] = []
    geometries: list[Any] = []
    for row, feature in enumerate(features):
        if row % 1000 == 0:
            progress.check()
        cells += feature.attributes()
        if is_points:
            point = feature.geometry().vertexAt(0)  # all NaN where there is none
            geometries += point.x(), point.y(), point.z()
        elif has_geometry:
            geometry = feature.geometry()
            geometries.append(None if geometry.isEmpty() else bytes(geometry.asWkb()))
    titles = source.fields().names()
    columns = {title: _python_values(cells[i :: len(titles)]) for i, title in enumerate(titles) if title in wanted}
    table = Table(columns, name, crs=crs_text(source.sourceCrs()))
    if is_points:
        dimensions = 3 if QgsWkbTypes.hasZ(source.wkbType()) else 2
        return replace(table, points=np.array(geometries, float).reshape(-1, 3)[:, :dimensions])
    return replace(table, shapes=geometries) if has_geometry else table


def _python_values(cells: list[Any]) -> list[Any]:
    if _FROM_QT.keys().isdisjoint(map(type, cells)):
        return cells
    return [_FROM_QT[type(cell)](cell) if type(cell) in _FROM_QT else cell for cell in cells]
