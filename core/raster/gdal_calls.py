"""GDAL calls that behave alike whether its exceptions are on or off, without changing that for QGIS."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from osgeo import gdal

from ..errors import InputError


def checked(problem: str, call: Callable[..., Any], *args: Any, **options: Any) -> Any:
    """The call's result. None, an exception or a GDAL error becomes an InputError that opens with `problem`."""
    gdal.ErrorReset()
    gdal.PushErrorHandler("CPLQuietErrorHandler")
    try:
        result = call(*args, **options)
        opened = isinstance(result, gdal.Dataset)  # drivers that were tried first may leave an error behind
        failed = result is None or (gdal.GetLastErrorType() >= gdal.CE_Failure and not opened)
        reason = gdal.GetLastErrorMsg()
    except RuntimeError as error:
        failed, reason = True, str(error)
    finally:
        gdal.PopErrorHandler()
    if failed:
        raise InputError(f"{problem}. GDAL says: {reason}" if reason else f"{problem}.")
    return result


@contextmanager
def thread_options(options: Mapping[str, str]) -> Iterator[None]:
    """GDAL configuration for this thread and this block alone."""
    before = {key: gdal.GetThreadLocalConfigOption(key, None) for key in options}
    for key, value in options.items():
        gdal.SetThreadLocalConfigOption(key, value)
    try:
        yield
    finally:
        for key, value in before.items():
            gdal.SetThreadLocalConfigOption(key, value)
