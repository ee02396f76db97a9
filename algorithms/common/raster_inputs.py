"""Copies what the user set on a raster layer into plain values, since GDAL does not see it."""

from __future__ import annotations

import os
from dataclasses import dataclass
from math import inf, isnan, nextafter
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsPalettedRasterRenderer,
    QgsProcessingContext,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingUtils,
    QgsProviderRegistry,
    QgsRasterLayer,
    QgsRasterRange,
    QgsSingleBandPseudoColorRenderer,
)

from ...core.errors import InputError
from ...core.labels import is_fraction, to_label
from ...core.raster.gdal_calls import thread_options
from ...core.raster.source import ClassStyle, Raster


@dataclass(frozen=True)
class RasterInput:
    path: Path
    uri: str
    name: str
    open_options: list[str]
    crs: str | None
    bands: list[dict[str, Any]]  # each band's arguments to Raster

    def open(self, band: int = 1, **options: Any) -> Raster:
        settings = self.bands[band - 1] if 1 <= band <= len(self.bands) else {}
        return Raster(
            self.uri, band, name=self.name, open_options=self.open_options, crs=self.crs, **settings, **options
        )


def crs_text(crs: QgsCoordinateReferenceSystem) -> str | None:
    text = crs.toWkt(QgsCoordinateReferenceSystem.WktVariant.WKT_PREFERRED_GDAL) if crs.isValid() else ""
    # A GeoPackage with no CRS reads as a valid "Undefined geographic SRS", which would take metres as degrees.
    return None if text.partition("[")[2].lower().startswith('"undefined') else text or None


def capture_rasters(parameter: str, value: Any, context: QgsProcessingContext) -> list[RasterInput]:
    if isinstance(value, (list, tuple)):
        return [each for item in value for each in capture_rasters(parameter, item, context)]
    if isinstance(value, QgsProcessingOutputLayerDefinition):
        value = value.sink.staticValue()
    layer = value
    if not isinstance(value, QgsRasterLayer):
        layer = QgsProcessingUtils.mapLayerFromString(str(value), context, False, QgsProcessingUtils.LayerHint.Raster)
    if layer is None and os.path.isfile(value):
        layer = _opened(str(value))
    elif layer is None:
        layer = QgsProcessingUtils.mapLayerFromString(str(value), context, True, QgsProcessingUtils.LayerHint.Raster)
    if not isinstance(layer, QgsRasterLayer) or not layer.isValid():
        raise InputError(
            f"'{value}', given as {parameter}, cannot be opened as a raster. Check that the file is there and whole."
        )
    return [capture_raster(layer)]


def _opened(uri: str) -> QgsRasterLayer:
    """A file as the desktop would show it, with its .qml style, which Processing itself skips."""
    # QGIS measures a new layer for its colours, and GDAL would save that in a side file beside the input.
    options = {} if Path(f"{uri}.aux.xml").exists() else {"GDAL_PAM_ENABLED": "NO"}
    with thread_options(options):
        return QgsRasterLayer(uri, Path(uri).stem, "gdal")


def capture_raster(layer: QgsRasterLayer) -> RasterInput:
    if layer.providerType() != "gdal":
        raise InputError(f"'{layer.name()}' is a picture from a service, not a raster file. Export it as a GeoTIFF.")
    parts = QgsProviderRegistry.instance().decodeUri("gdal", layer.source())
    provider = layer.dataProvider()
    bands = [
        {
            # Where QGIS reports no nodata value, GDAL's word stands.
            "use_nodata": provider.useSourceNoDataValue(band) or not provider.sourceHasNoDataValue(band),
            "nodata_ranges": [_closed(each) for each in provider.userNoDataValues(band)],
            "styles": _class_styles(layer.renderer(), band),
        }
        for band in range(1, layer.bandCount() + 1)
    ]
    uri = layer.source().partition("|option:")[0]
    path = Path(parts.get("path") or uri)
    name = path.name if layer.name() in ("", path.stem) else layer.name()
    return RasterInput(path, uri, name, list(parts.get("openOptions") or ()), crs_text(layer.crs()), bands)


def _closed(interval: QgsRasterRange) -> tuple[float, float]:
    kinds = QgsRasterRange.BoundsType
    low = -inf if isnan(interval.min()) else interval.min()
    high = inf if isnan(interval.max()) else interval.max()
    if interval.bounds() in (kinds.IncludeMax, kinds.Exclusive):
        low = nextafter(low, inf)
    if interval.bounds() in (kinds.IncludeMin, kinds.Exclusive):
        high = nextafter(high, -inf)
    return low, high


def _class_styles(renderer: Any, band: int) -> dict[int, ClassStyle]:
    entries = []
    if isinstance(renderer, QgsPalettedRasterRenderer) and band in renderer.usesBands():
        entries = renderer.classes()
    elif isinstance(renderer, QgsSingleBandPseudoColorRenderer) and band in renderer.usesBands():
        ramp = renderer.shader() and renderer.shader().rasterShaderFunction()
        entries = ramp.colorRampItemList() if ramp else []
    return {
        int(entry.value): ClassStyle(_name(entry.label), entry.color.name())
        for entry in entries
        if float(entry.value).is_integer()
    }


def _name(text: str) -> str | None:
    """QGIS labels unnamed classes with their value or range."""
    label = to_label(text.lstrip("<=> "))
    return text.strip() if isinstance(label, str) and not is_fraction(label) and any(map(str.isalpha, text)) else None
