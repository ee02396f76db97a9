"""MapAssay's computations, free of QGIS and Qt.

Entry points load on first use, so that importing this package costs QGIS nothing at start-up.
"""

from importlib import import_module
from typing import Any

VERSION = "0.1.0"

_HOMES = {
    "InputError": "errors",
    "allocate": "sampling.allocation",
    "assess": "estimation.api",
    "assign_folds": "sampling.folds",
    "combine_rasters": "scores.ensemble",
    "compare_features": "species.comparison",
    "crown_features": "waveform.crowns",
    "decompose": "waveform.decomposition",
    "draw_sample": "sampling.draw",
    "evaluate_scores": "scores.evaluation",
    "point_errors": "estimation.values",
    "positional_accuracy": "estimation.position",
    "validate_predictions": "scores.validation",
    "Raster": "raster.source",
    "take_census": "raster.census",
    "read_table": "formats.reader",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)
