"""The Processing provider: every algorithm module beside this package, and the ready-made models."""

from __future__ import annotations

import pkgutil
from importlib import import_module

from qgis.core import QgsApplication, QgsProcessingModelAlgorithm, QgsProcessingProvider
from qgis.PyQt.QtGui import QIcon

from .base import PLUGIN_FOLDER, Algorithm


class _Workflow(QgsProcessingModelAlgorithm):
    def displayName(self) -> str:
        return self.name().replace("_", " ").capitalize()  # a model's name is also its id


class MapAssayProvider(QgsProcessingProvider):
    def register(self) -> None:
        QgsApplication.processingRegistry().addProvider(self)
        self.refreshAlgorithms()

    def id(self) -> str:
        return "mapassay"

    def name(self) -> str:
        return "MapAssay"

    def icon(self) -> QIcon:
        return QIcon(self.svgIconPath())

    def svgIconPath(self) -> str:
        return str(PLUGIN_FOLDER / "icons" / "mapassay.svg")

    def supportedOutputRasterLayerExtensions(self) -> list[str]:
        return ["tif"]

    def loadAlgorithms(self) -> None:
        if QgsApplication.processingRegistry().providerById(self.id()) is None:
            return  # `register` loads afterwards: a model gets its outputs only if its steps are in the registry
        for found in pkgutil.iter_modules([str(PLUGIN_FOLDER / "algorithms")]):
            if not found.ispkg:
                module = import_module(f"..{found.name}", __package__)
                for each in vars(module).values():
                    if isinstance(each, type) and issubclass(each, Algorithm) and each.__module__ == module.__name__:
                        self.addAlgorithm(each())
        for path in sorted((PLUGIN_FOLDER / "workflows").glob("*.model3")):
            model = _Workflow()
            if model.fromFile(str(path)):
                self.addAlgorithm(model)
