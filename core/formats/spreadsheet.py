"""The cells of an .xlsx or .ods sheet, through GDAL."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from osgeo import gdal

from ..errors import InputError
from ..raster.gdal_calls import checked, thread_options


def sheet_rows(path: Path, sheet: str | None) -> list[tuple[int, list[str]]]:
    """Every row as text, header and titles included. Without a name, the first sheet that has any."""
    options = {
        f"OGR_{driver}_{key}": value
        for driver in ("XLSX", "ODS")
        for key, value in (("HEADERS", "DISABLE"), ("FIELD_TYPES", "STRING"))
    }
    with thread_options(options):
        book = checked(f"'{path.name}' cannot be read as a spreadsheet", gdal.OpenEx, str(path), gdal.OF_VECTOR)
        for layer in map(book.GetLayer, range(book.GetLayerCount())):
            if sheet in (None, layer.GetName()) and (rows := [(row.GetFID(), _cells(row)) for row in layer]):
                return rows
    raise InputError(f"'{path.name}' has no filled sheet{f' named {sheet!r}' if sheet else ''}. Choose another.")


def _cells(row: Any) -> list[str]:
    return [row.GetFieldAsString(i) for i in range(row.GetFieldCount())]
