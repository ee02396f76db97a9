"""What the panel needs to know of the project's layers."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from qgis.core import (
    QgsMapLayerStyle,
    QgsProcessingUtils,
    QgsProject,
    QgsProviderRegistry,
    QgsRasterLayer,
    QgsRenderContext,
    QgsVectorFileWriter,
    QgsVectorLayer,
    QgsVectorTileLayer,
    QgsWkbTypes,
)

from ..algorithms.common.parameters import tr
from ..algorithms.common.raster_inputs import capture_raster
from ..algorithms.common.styles import sample_points
from ..algorithms.common.table_inputs import read_features
from ..core.errors import InputError
from ..core.formats.table import Table
from ..core.labelling.reading import as_sample
from ..core.progress import SILENT
from ..core.raster.lookup import look_up
from ..core.sample.plan import mostly_equal

_KINDS = {"vector": QgsVectorLayer, "raster": QgsRasterLayer, "tiles": QgsVectorTileLayer}
_BLIND_STYLE = "MapAssay blind"
_UNITS_TO_RECOGNISE_MAP = 40
_stand_ins: dict[str, str] = {}  # a layer's id, and the id that it had when it was described


def project_layers() -> list[Any]:
    """Those that can be drawn, topmost first."""
    return [layer for layer in QgsProject.instance().layerTreeRoot().layerOrder() if layer.isValid()]


def is_points(layer: Any) -> bool:
    return isinstance(layer, QgsVectorLayer) and layer.geometryType() == QgsWkbTypes.GeometryType.PointGeometry


def is_raster_file(layer: Any) -> bool:
    return isinstance(layer, QgsRasterLayer) and layer.providerType() == "gdal"


def is_class_raster(layer: Any) -> bool:
    return is_raster_file(layer) and layer.renderer() is not None and layer.renderer().type() == "paletted"


def table_of(layer: QgsVectorLayer) -> Table:
    return as_sample(read_features(layer, f"'{layer.name()}'", SILENT))


def lasting_file(layer: Any) -> Path | None:
    """The layer's file, unless it has none or QGIS deletes it on exit."""
    path = Path(QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source()).get("path") or "")
    is_temporary = Path(QgsProcessingUtils.tempFolder()).resolve() in path.resolve().parents
    return path.absolute() if layer.providerType() != "memory" and path.is_file() and not is_temporary else None


def saved_copy(layer: QgsVectorLayer, path: Path) -> QgsVectorLayer:
    """The layer as a GeoPackage, added to the project."""
    if path == lasting_file(layer):
        raise InputError(tr("That is the sample's own file. Choose another name for the copy."))
    options = QgsVectorFileWriter.SaveVectorOptions()
    options.driverName, options.layerName = "GPKG", path.stem
    if path.exists():  # its other layers stay
        options.actionOnExistingFile = QgsVectorFileWriter.ActionOnExistingFile.CreateOrOverwriteLayer
    status, message, *_ = QgsVectorFileWriter.writeAsVectorFormatV3(layer, str(path), layer.transformContext(), options)
    if status != QgsVectorFileWriter.WriterError.NoError:
        raise InputError(tr("The sample could not be saved ({}). Choose another folder.").format(message))
    copy = QgsVectorLayer(f"{path}|layername={path.stem}", path.stem, "ogr")
    sample_points(copy)
    for name, alias in layer.attributeAliases().items():
        copy.setFieldAlias(copy.fields().lookupField(name), alias)
    return QgsProject.instance().addMapLayer(copy)


def maps_of(sample: Table) -> list[QgsRasterLayer]:
    """The rasters that show the sample's map classes or strata, the map first."""
    some = sample.take(slice(_UNITS_TO_RECOGNISE_MAP))
    found: dict[QgsRasterLayer, int] = {}
    for layer in project_layers():
        if is_raster_file(layer) and layer.bandCount() == 1 and Path(layer.source()).is_file():
            try:
                raster = capture_raster(layer).open()
                classes = look_up(raster, some).classes(raster)
            except InputError:
                continue  # it lies elsewhere, or holds no classes
            for rank, column in enumerate(("map", "stratum")):
                if (
                    some.find(column)
                    and any(each is not None for each in some.labels(column))
                    and mostly_equal(some.labels(column), classes)
                ):
                    found.setdefault(layer, rank)
            if not some.find("map") and is_class_raster(layer):
                found.setdefault(layer, 2)
    return sorted(found, key=found.__getitem__)


def described(layer: Any) -> dict[str, str]:
    """Enough to bring a layer back after QGIS was closed without saving the project."""
    style = QgsMapLayerStyle()
    style.readFromLayer(layer)
    return {
        "id": layer.id(),
        "kind": next((kind for kind, its_type in _KINDS.items() if isinstance(layer, its_type)), ""),
        "name": layer.name(),
        "provider": layer.providerType(),
        "source": layer.publicSource(),
        "crs": layer.crs().toWkt(),
        "style": style.xmlData(),
    }


def restored(description: dict[str, str]) -> Any:
    """The described layer, from the project or else added to it; None if it is gone."""
    layers = QgsProject.instance().mapLayers().values()
    same = [layer for layer in layers if layer.publicSource() == description["source"] and layer.isValid()]
    # One file may be there several times, with different bands: a layer stands in for only one described before.
    its_own = [layer for layer in same if description["id"] in (layer.id(), _stand_ins.get(layer.id()))]
    namesakes = [layer for layer in same if layer.name() == description["name"] and layer.id() not in _stand_ins]
    layer = (its_own + namesakes)[0] if its_own or namesakes else _added(description)
    if layer is not None:
        _stand_ins[layer.id()] = description["id"]
    return layer


def _added(description: dict[str, str]) -> Any:
    if description["kind"] not in _KINDS or description["provider"] == "memory":
        return None
    provider = () if description["kind"] == "tiles" else (description["provider"],)
    layer = _KINDS[description["kind"]](description["source"], description["name"], *provider)
    if not layer.isValid():
        return None
    crs = layer.crs()
    if crs.toWkt() != description["crs"] and crs.createFromWkt(description["crs"]):
        layer.setCrs(crs)
    QgsMapLayerStyle(description["style"]).writeToLayer(layer)
    return QgsProject.instance().addMapLayer(layer)


class BlindStyle:
    """Gives a sample one symbol for as long as it is labelled. Its own style stays under Styles in its menu."""

    def __init__(self, layer: QgsVectorLayer) -> None:
        self._layer_id, self._before = layer.id(), None
        styles = layer.styleManager()
        if layer.renderer().usedAttributes(QgsRenderContext()) or layer.labelsEnabled() or layer.diagramsEnabled():
            self._before = styles.currentStyle()
            styles.addStyleFromLayer(_BLIND_STYLE)
            styles.setCurrentStyle(_BLIND_STYLE)
            layer.setLabelsEnabled(False)
            layer.setDiagramRenderer(None)
            sample_points(layer)
            layer.triggerRepaint()

    def lift(self) -> None:
        layer = QgsProject.instance().mapLayer(self._layer_id)
        if layer is not None and self._before not in (None, _BLIND_STYLE):
            layer.styleManager().setCurrentStyle(self._before)
            layer.styleManager().removeStyle(_BLIND_STYLE)
        self._before = None
