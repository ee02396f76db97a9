"""Catches a code for "no value" that would be taken for a measurement."""

from __future__ import annotations

import numpy as np

from ..errors import InputError
from ..formats.table import Table

_CODES = (-999, -9999, -99999, -999999, -32767, -32768, 9999, 99999, 32767, 65535)
_FLOAT_LIMIT = 1e30  # rasters mark nodata with the largest number of their type


def check_no_codes(values: np.ndarray, what: str, table: Table, remedy: str = "Empty those cells.") -> None:
    """Refuse a usual code that lies further from the other values than they are wide."""
    suspect = np.isin(values, _CODES) | (np.abs(values) > _FLOAT_LIMIT)
    rest = values[~suspect & ~np.isnan(values)]
    if rest.size:
        suspect &= (values < rest.min() - np.ptp(rest)) | (values > rest.max() + np.ptp(rest))
    if suspect.any():
        raise InputError(
            f"The {what} in {table.rows_named(suspect)} of {table.name} is {values[suspect][0]:g}, far from all "
            f"others, which looks like a code for no value. {remedy}"
        )
