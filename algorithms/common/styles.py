"""How outputs look when they load into a project."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from qgis.core import (
    QgsColorRampShader,
    QgsMarkerSymbol,
    QgsPalettedRasterRenderer,
    QgsProcessingLayerPostProcessorInterface,
    QgsRasterShader,
    QgsSingleBandPseudoColorRenderer,
    QgsSingleSymbolRenderer,
    QgsVectorLayer,
)
from qgis.PyQt.QtGui import QColor

from .parameters import tr

Style = Callable[[Any], None]  # is given the layer, on the main thread

VIRIDIS = ("#440154", "#3b528b", "#21918c", "#5ec962", "#fde725")
_waiting: set[Any] = set()  # QGIS silently skips a post-processor that Python has let go of


def _shared_aliases() -> dict[str, str]:
    return {
        "id": tr("Unit id"),
        "stratum": tr("Stratum"),
        "name": tr("Name"),
        "area_ha": tr("Area (ha)"),
        "share": tr("Share of the area"),
        "units": tr("Pixels in the stratum"),
        "clusters": tr("Clusters in the stratum"),
        "n": tr("Sample units"),
        "colour": tr("Colour"),
        "map": tr("Map class"),
        "map_name": tr("Name of the map class"),
        "reference": tr("Reference label"),
        "weight": tr("Weight (ha that the unit stands for)"),
        "cluster": tr("Cluster"),
        "cluster_px": tr("Pixels in the cluster"),
        "design": tr("Sampling design"),
        "seed": tr("Random seed"),
        "n_stratum": tr("Units drawn in the stratum"),
        "n_total": tr("Units drawn in all"),
        "stratum_ha": tr("Area of the stratum (ha)"),
        "total_ha": tr("Area sampled (ha)"),
        "crs": tr("CRS of x and y"),
        "pixel": tr("Pixel's sides in that CRS"),
        "class": tr("Class"),
        "region": tr("Region"),
        "metric": tr("Metric"),
        "group": tr("Group"),
        "estimate": tr("Estimate"),
        "se": tr("Standard error"),
        "lo": tr("Lower limit"),
        "hi": tr("Upper limit"),
    }


class _Styler(QgsProcessingLayerPostProcessorInterface):
    def __init__(self, style: Style | None, aliases: Mapping[str, str]) -> None:
        super().__init__()
        self._style, self._aliases = style, aliases

    def postProcessLayer(self, layer: Any, context: Any, feedback: Any) -> None:
        if isinstance(layer, QgsVectorLayer):
            aliases = {**_shared_aliases(), **self._aliases}
            endings = {"se": tr("{}: standard error"), "lo": tr("{}: lower limit"), "hi": tr("{}: upper limit")}
            for index, name in enumerate(layer.fields().names()):
                stem, _, ending = name.rpartition("_")
                if name in aliases:
                    layer.setFieldAlias(index, aliases[name])
                elif stem in aliases and ending in endings:
                    layer.setFieldAlias(index, endings[ending].format(aliases[stem]))
        if self._style is not None and layer.isSpatial():
            self._style(layer)
            layer.triggerRepaint()
        _waiting.discard(self)


def style_on_load(details: Any, style: Style | None, aliases: Mapping[str, str]) -> None:
    """An estimate's alias also names its `_se`, `_lo` and `_hi` columns."""
    styler = _Styler(style, aliases)
    _waiting.add(styler)
    details.setPostProcessor(styler)


def sample_points(layer: Any) -> None:
    """One symbol for all units: colours by stratum would tell the interpreter the map's class."""
    marker = {"name": "circle", "color": "#ffd92f", "outline_color": "#1c2329", "outline_width": "0.3", "size": "2.2"}
    layer.setRenderer(QgsSingleSymbolRenderer(QgsMarkerSymbol.createSimple(marker)))


def class_raster(classes: Mapping[int, tuple[str, str]]) -> Style:
    """A palette from {value: (name, colour)}."""

    def style(layer: Any) -> None:
        entries = [
            QgsPalettedRasterRenderer.Class(code, QColor(colour), name) for code, (name, colour) in classes.items()
        ]
        layer.setRenderer(QgsPalettedRasterRenderer(layer.dataProvider(), 1, entries))

    return style


def value_raster(low: float, high: float, colours: Sequence[str] = VIRIDIS) -> Style:
    """A colour ramp on the first band."""

    def style(layer: Any) -> None:
        steps = [low + (high - low) * i / (len(colours) - 1) for i in range(len(colours))]
        ramp = QgsColorRampShader(low, high)
        items = [
            QgsColorRampShader.ColorRampItem(at, QColor(colour), f"{at:.3g}") for at, colour in zip(steps, colours)
        ]
        ramp.setColorRampItemList(items)
        shader = QgsRasterShader(low, high)
        shader.setRasterShaderFunction(ramp)
        renderer = QgsSingleBandPseudoColorRenderer(layer.dataProvider(), 1, shader)
        renderer.setClassificationMin(low)
        renderer.setClassificationMax(high)
        layer.setRenderer(renderer)

    return style
