"""MapAssay: map accuracy and area estimation for QGIS."""

from typing import Any


def classFactory(iface: Any) -> Any:
    """QGIS's entry point. The import is inside so that `mapassay.core` loads without QGIS."""
    from .plugin import MapAssayPlugin

    return MapAssayPlugin(iface)
