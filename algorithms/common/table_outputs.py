"""Writes core `Table`s as QGIS features or as CSV."""

from __future__ import annotations

import datetime
import struct
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain, repeat
from pathlib import Path
from typing import Any

import numpy as np
from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsFeatureSink,
    QgsField,
    QgsFields,
    QgsGeometry,
    QgsPoint,
    QgsProcessingException,
    QgsVectorLayer,
    QgsWkbTypes,
)
from qgis.PyQt.QtCore import QDate, QDateTime, QMetaType, QVariant

from ...core.errors import InputError
from ...core.formats.table import Table
from ...core.formats.writer import plain_values, write_rows
from ...core.progress import Progress
from ...core.raster.crs import short_name
from ...core.raster.gdal_calls import checked

_CHUNK_ROWS = 5_000
_TYPES = QMetaType.Type if Qgis.QGIS_VERSION_INT >= 33800 else QVariant
_PREFIX = "Q" if Qgis.QGIS_VERSION_INT >= 33800 else ""
FIELD_TYPES = {
    bool: _TYPES.Bool,
    int: _TYPES.LongLong,
    float: _TYPES.Double,
    str: getattr(_TYPES, f"{_PREFIX}String"),
    datetime.date: getattr(_TYPES, f"{_PREFIX}Date"),
    datetime.datetime: getattr(_TYPES, f"{_PREFIX}DateTime"),
}
_CONVERSIONS: dict[type, Callable[[Any], Any]] = {
    float: float,
    str: str,
    datetime.date: QDate,
    datetime.datetime: QDateTime,
}


def write_csv(path: Path, batches: Iterable[Table], progress: Progress) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        for i, table in enumerate(_chunks(batches, progress)):
            if table.points is not None and not (table.find("x") or table.find("y")):
                crs = {"crs": [short_name(table.crs)] * len(table)} if table.crs else {}
                table = table.with_columns({**dict(zip("xyz", table.points.T)), **crs})
            if i == 0:
                write_rows(file, [table.columns])
            write_rows(file, zip(*map(plain_values, table.columns.values())))


def write_features(
    open_sink: Callable[..., tuple[Any, str]], name: str, batches: Iterable[Table], progress: Progress
) -> tuple[str, int]:
    """Write to a new sink, and give its destination and the number of rows."""
    batches = map(_with_usable_fid, batches)
    first = next(batches)
    kinds = [_kind(cells) for cells in first.columns.values()]
    fields = QgsFields()
    for title, kind in zip(first.columns, kinds):
        fields.append(QgsField(title, FIELD_TYPES[kind]))
    layer_type = _layer_type(first)
    crs = QgsCoordinateReferenceSystem()
    if first.crs:
        crs.createFromUserInput(first.crs)
    try:
        sink, destination = open_sink(fields, layer_type, crs, QgsFeatureSink.SinkFlag.RegeneratePrimaryKey)
    except QgsProcessingException as error:
        raise InputError(f"{name} cannot be created ({error}). Choose another file or format.") from None
    count, problem = 0, f"{name} could not be written. Check the free space, or choose GeoPackage"
    try:
        for table in _chunks(chain([first], batches), progress):
            columns = [_converted(cells, kind) for cells, kind in zip(table.columns.values(), kinds)]
            rows = zip(zip(*columns), _geometries(table, layer_type))
            # The shapefile driver reports a failed write only as a GDAL error.
            if not checked(problem, _add_rows, sink, fields, rows):
                raise InputError(f"{problem}. QGIS says: {sink.lastError()}")
            count += len(table)
    finally:
        del sink  # closes the file
    return destination, count


def check_written(path: Path, count: int) -> None:
    """A full disk shows only when the file closes, and QGIS does not report that."""
    layer = QgsVectorLayer(str(path), "written", "ogr", QgsVectorLayer.LayerOptions(False))
    is_whole = layer.isValid() and layer.featureCount() == count
    if is_whole and path.suffix.lower() in (".shp", ".dbf"):  # their count is only a header's
        is_whole = all(_has_full_length(part, count) for part in {path, path.with_suffix(".dbf")})
    if count and not is_whole:
        raise InputError(f"'{path.name}' could not be written whole. Check the free space, or choose GeoPackage.")


def _has_full_length(path: Path, records: int) -> bool:
    with path.open("rb") as file:
        header = file.read(28)
    if path.suffix.lower() == ".shp":
        return path.stat().st_size >= 2 * int.from_bytes(header[24:], "big")
    header_length, record_length = struct.unpack_from("<HH", header, 8)
    return 0 < header_length + records * record_length <= path.stat().st_size


def _with_usable_fid(table: Table) -> Table:
    """A GeoPackage takes only whole numbers as `fid`, and a CSV exported from one brings it back as text."""
    title = next((name for name in table.columns if name.lower() == "fid"), None)
    if title is None:
        return table
    labels = table.labels(title)
    if all(isinstance(label, int) for label in labels):
        return table.with_columns({title: np.array(labels, np.int64)})
    return replace(
        table, columns={"source_fid" if name == title else name: cells for name, cells in table.columns.items()}
    )


def _chunks(batches: Iterable[Table], progress: Progress) -> Iterator[Table]:
    for table in batches:
        for start in range(0, max(len(table), 1), _CHUNK_ROWS):
            progress.check()
            yield table if len(table) <= _CHUNK_ROWS else table.take(slice(start, start + _CHUNK_ROWS))


def _kind(cells: Any) -> type:
    """A float array is a real column even where all of it is NaN; other empty columns are text."""
    if isinstance(cells, np.ndarray) and cells.dtype.kind in "biuf":
        return {"b": bool, "f": float}.get(cells.dtype.kind, int)
    kinds = set(map(type, plain_values(cells))) - {type(None)}
    if kinds == {int, float}:
        return float
    return kinds.pop() if len(kinds) == 1 and kinds <= FIELD_TYPES.keys() else str


def _converted(cells: Any, kind: type) -> list[Any]:
    values = plain_values(cells)
    convert = _CONVERSIONS.get(kind)
    if convert is None or (kind in (float, str) and set(map(type, values)) <= {kind, type(None)}):
        return values
    return [None if value is None else convert(value) for value in values]


def _add_rows(sink: Any, fields: QgsFields, rows: Iterable[tuple[tuple[Any, ...], QgsGeometry | None]]) -> bool:
    feature, nowhere, flag = QgsFeature(fields), QgsGeometry(), QgsFeatureSink.Flag.FastInsert
    for attributes, geometry in rows:
        feature.setAttributes(list(attributes))
        feature.setGeometry(nowhere if geometry is None else geometry)
        if not sink.addFeature(feature, flag):
            return False
    return True


def _shape(wkb: bytes) -> QgsGeometry:
    geometry = QgsGeometry()
    geometry.fromWkb(wkb)
    return geometry


def _layer_type(table: Table) -> Any:
    if table.points is not None:
        return QgsWkbTypes.Type.PointZ if table.points.shape[1] == 3 else QgsWkbTypes.Type.Point
    # WKB starts with its byte order and its type, so one shape of each start tells all the types.
    kinds = {_shape(wkb).wkbType() for wkb in {wkb[:5]: wkb for wkb in table.shapes or () if wkb}.values()}
    if not kinds:
        return QgsWkbTypes.Type.NoGeometry
    return kinds.pop() if len(kinds) == 1 else QgsWkbTypes.multiType(max(kinds, key=int))


def _geometries(table: Table, layer_type: Any) -> Iterable[QgsGeometry | None]:
    if table.points is not None:
        return (QgsGeometry(QgsPoint(*xyz)) if xyz[0] == xyz[0] else None for xyz in zip(*table.points.T.tolist()))
    if table.shapes is None or layer_type == QgsWkbTypes.Type.NoGeometry:
        return repeat(None)
    shapes = [_shape(wkb) if wkb else None for wkb in table.shapes]
    if QgsWkbTypes.isMultiType(layer_type):
        for shape in filter(None, shapes):
            shape.convertToMultiType()
    return shapes
