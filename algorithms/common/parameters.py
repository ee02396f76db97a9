"""Short ways to declare parameters and outputs."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from qgis.core import (
    QgsProcessing,
    QgsProcessingOutputNumber,
    QgsProcessingParameterBand,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterEnum,
    QgsProcessingParameterFeatureSink,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterField,
    QgsProcessingParameterFile,
    QgsProcessingParameterFileDestination,
    QgsProcessingParameterMultipleLayers,
    QgsProcessingParameterNumber,
    QgsProcessingParameterRasterDestination,
    QgsProcessingParameterRasterLayer,
    QgsProcessingParameterString,
)
from qgis.PyQt.QtCore import QCoreApplication

MAX_INTEGER = 2**31 - 1
_LAYER_TYPES = {
    "table": QgsProcessing.SourceType.TypeVector,
    "points": QgsProcessing.SourceType.TypeVectorPoint,
    "lines": QgsProcessing.SourceType.TypeVectorLine,
    "polygons": QgsProcessing.SourceType.TypeVectorPolygon,
    "any": QgsProcessing.SourceType.TypeVectorAnyGeometry,
}


def tr(text: str) -> str:
    """Marks a literal string of the interface for translation."""
    return QCoreApplication.translate("MapAssay", text)


def advanced(*parameters: Any) -> tuple[Any, ...]:
    for each in parameters:
        each.setFlags(each.flags() | QgsProcessingParameterDefinition.Flag.FlagAdvanced)
    return parameters


def table(name: str, label: str, kind: str = "table", *, optional: bool = False) -> Any:
    """A layer or table. Points may also come as a table with coordinates, so prefer "table" to "points"."""
    return QgsProcessingParameterFeatureSource(name, label, [_LAYER_TYPES[kind]], optional=optional)


def field(name: str, label: str, parent: str, default: str | None = None, *, multiple: bool = False) -> Any:
    """A column of `parent`. It is always optional here: `Table.require` gives the better message."""
    return QgsProcessingParameterField(name, label, default, parent, allowMultiple=multiple, optional=True)


def raster(name: str, label: str, *, optional: bool = False) -> Any:
    return QgsProcessingParameterRasterLayer(name, label, optional=optional)


def rasters(name: str, label: str, *, optional: bool = False) -> Any:
    return QgsProcessingParameterMultipleLayers(name, label, QgsProcessing.SourceType.TypeRaster, optional=optional)


def band(name: str, label: str, parent: str) -> Any:
    return QgsProcessingParameterBand(name, label, 1, parent, optional=True)


def file(name: str, label: str, file_filter: str, *, optional: bool = False) -> Any:
    return QgsProcessingParameterFile(name, label, optional=optional, fileFilter=file_filter)


def folder(name: str, label: str) -> Any:
    return QgsProcessingParameterFile(name, label, QgsProcessingParameterFile.Behavior.Folder, optional=True)


def choice(name: str, label: str, options: Sequence[str]) -> Any:
    """The first option is the default. Options are the values that scripts pass, so they are not translated."""
    return QgsProcessingParameterEnum(name, label, list(options), defaultValue=options[0], usesStaticStrings=True)


def integer(name: str, label: str, default: int | None = None, low: int = 0, high: int = MAX_INTEGER) -> Any:
    """Without a default it is optional, and reads as None when left empty."""
    kind = QgsProcessingParameterNumber.Type.Integer
    return QgsProcessingParameterNumber(name, label, kind, default, default is None, low, high)


def number(name: str, label: str, default: float | None = None, low: float = -1e300, high: float = 1e300) -> Any:
    """Without a default it is optional, and reads as None when left empty."""
    kind = QgsProcessingParameterNumber.Type.Double
    return QgsProcessingParameterNumber(name, label, kind, default, default is None, low, high)


def boolean(name: str, label: str, default: bool = False) -> Any:
    return QgsProcessingParameterBoolean(name, label, default)


def text(name: str, label: str, default: str | None = None) -> Any:
    return QgsProcessingParameterString(name, label, default, optional=True)


def seed() -> list[Any]:
    return [integer("SEED", tr("Random seed (empty: choose one)")), number_output("SEED", tr("Random seed"))]


def confidence() -> Any:
    return number("CONFIDENCE", tr("Confidence level (%)"), 95, 50, 99.9)


def table_output(name: str, label: str, kind: str = "table", *, by_default: bool = True) -> Any:
    return QgsProcessingParameterFeatureSink(name, label, _LAYER_TYPES[kind], optional=True, createByDefault=by_default)


def raster_output(name: str, label: str, *, by_default: bool = True) -> Any:
    return QgsProcessingParameterRasterDestination(name, label, optional=True, createByDefault=by_default)


def file_output(name: str, label: str, file_filter: str) -> Any:
    return QgsProcessingParameterFileDestination(name, label, file_filter, optional=True, createByDefault=True)


def report_output() -> Any:
    return file_output("REPORT", tr("Report"), "HTML files (*.html)")


def number_output(name: str, label: str) -> Any:
    return QgsProcessingOutputNumber(name, label)
