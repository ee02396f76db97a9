"""Registers the Processing provider with QGIS."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsApplication

from .algorithms.common.provider import MapAssayProvider


class MapAssayPlugin:
    def __init__(self, iface: Any) -> None:
        self.iface = iface  # None under qgis_process
        self.provider: MapAssayProvider | None = None

    def initProcessing(self) -> None:
        if self.provider is None:
            self.provider = MapAssayProvider()
            QgsApplication.processingRegistry().addProvider(self.provider)

    def initGui(self) -> None:
        self.initProcessing()

    def unload(self) -> None:
        if self.provider is not None:
            QgsApplication.processingRegistry().removeProvider(self.provider)
            self.provider = None
