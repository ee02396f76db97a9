"""Class names and colours stored with a raster."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from osgeo import gdal

from .source import ClassStyle, Raster

_NAME_COLUMNS = ("class_name", "classname", "class_names", "name", "label", "class", "category", "description")


def class_styles(raster: Raster, codes: Iterable[int]) -> dict[int, ClassStyle]:
    """Each class's name and colour: from the QGIS style, else the attribute table, categories or palette."""
    with raster.dataset() as dataset:
        band = dataset.GetRasterBand(raster.band)
        names = dict(enumerate(band.GetCategoryNames() or ())) | _attribute_names(band.GetDefaultRAT())
        palette = band.GetColorTable()
        styles = {}
        for code in codes:
            name, colour = raster.styles.get(code, ClassStyle())
            if colour is None and palette is not None and 0 <= code < palette.GetCount():
                colour = "#{:02x}{:02x}{:02x}".format(*palette.GetColorEntry(code)[:3])
            styles[code] = ClassStyle(name or names.get(code, "").strip() or None, colour)
    return styles


def _attribute_names(table: Any) -> dict[int, str]:
    if table is None:
        return {}
    columns = range(table.GetColumnCount())
    titles = {table.GetNameOfCol(i).lower(): i for i in columns}
    texts = [i for i in columns if table.GetTypeOfCol(i) == gdal.GFT_String]
    named = [table.GetColOfUsage(gdal.GFU_Name), *(titles.get(title) for title in _NAME_COLUMNS)]
    name = next((i for i in named if i in texts), texts[0] if len(texts) == 1 else None)
    if name is None:
        return {}
    value = max(table.GetColOfUsage(gdal.GFU_MinMax), titles.get("value", -1))
    return {
        table.GetValueAsInt(row, value) if value >= 0 else row: table.GetValueAsString(row, name)
        for row in range(table.GetRowCount())
    }
