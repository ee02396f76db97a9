"""The CRS of a LAS or PulseWaves file, which both store as WKT or as GeoTIFF keys."""

from __future__ import annotations

import re
import struct
import uuid
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from ...errors import InputError

WKT, KEYS, NUMBERS, TEXTS = 2112, 34735, 34736, 34737
RECORDS = (WKT, KEYS, NUMBERS, TEXTS)
MAX_RECORD_BYTES = 2**16
_EQUIVALENT = 70  # PROJ's confidence for the same CRS under another name
_ASCII, _SHORT, _DOUBLE = 2, 3, 12
# Width, height, bits, photometric, strip offset and strip size of an image of one byte.
_ONE_PIXEL = {256: 1, 257: 1, 258: 8, 262: 1, 273: 8, 279: 1}


def crs_of(records: Mapping[int, bytes]) -> str | None:
    """WKT, or None where the file states no CRS that places it on the Earth."""
    if not records:
        return None
    from ...raster.crs import spatial_reference

    for text_of in (_stated_wkt, _riegl_utm, _wkt_of_keys):
        with suppress(InputError):
            reference = spatial_reference(text_of(records))
            if _is_usable(reference):
                return _simplified(reference).ExportToWkt()
    return None


def _is_usable(reference: Any) -> bool:
    """Exports have been seen with angles in metres, and with every parameter of the projection at 0."""
    is_on_earth = reference.IsProjected() or reference.IsGeographic()
    return is_on_earth and reference.GetAngularUnits() < 0.02 and reference.GetProjParm("scale_factor", 1.0) > 0


def _simplified(reference: Any) -> Any:
    """Without a vertical part that adds nothing, and as the registered CRS that it equals, if there is one."""
    if reference.IsCompound() and not reference.GetAuthorityCode("VERT_CS"):
        if reference.GetTargetLinearUnits("VERT_CS") != reference.GetLinearUnits():
            return reference
        reference.StripVertical()
    if not reference.GetAuthorityCode(None):
        return next((match for match, confidence in reference.FindMatches() if confidence >= _EQUIVALENT), reference)
    return reference


def _stated_wkt(records: Mapping[int, bytes]) -> str:
    return records.get(WKT, b"").partition(b"\0")[0].decode("utf-8", "replace")


def _riegl_utm(records: Mapping[int, bytes]) -> str:
    """RIEGL's software names the zone in the keys' text, even where it leaves their numbers out."""
    found = re.match(rb"UTM_(North|South) zone ([0-9]{1,2})\|WGS84\|", records.get(TEXTS, b""))
    return f"EPSG:{(32600 if found[1] == b'North' else 32700) + int(found[2])}" if found else ""


def _wkt_of_keys(records: Mapping[int, bytes]) -> str:
    """GDAL reads GeoTIFF keys only from a GeoTIFF."""
    from osgeo import gdal

    from ...raster.gdal_calls import checked, thread_options

    path = f"/vsimem/{uuid.uuid4().hex}.tif"
    gdal.FileFromMemBuffer(path, _tiff_with(records))
    try:
        with thread_options({"GTIFF_REPORT_COMPD_CS": "YES"}):
            problem = "The CRS is not readable"
            return checked(problem, checked(problem, gdal.Open, path).GetProjection)
    finally:
        gdal.Unlink(path)


def _tiff_with(records: Mapping[int, bytes]) -> bytes:
    entries = [struct.pack("<HHII", tag, _SHORT, 1, value) for tag, value in _ONE_PIXEL.items()]
    body = b"\0\0"
    for tag, kind, size in ((KEYS, _SHORT, 2), (NUMBERS, _DOUBLE, 8), (TEXTS, _ASCII, 1)):
        if data := records.get(tag):
            data = data.ljust(8, b"\0") + b"\0" * (kind == _ASCII)  # so that no value fits inside its entry
            entries.append(struct.pack("<HHII", tag, kind, len(data) // size, 8 + len(body)))
            body += data + b"\0" * (len(data) % 2)
    return (
        b"II*\0"
        + struct.pack("<I", 8 + len(body))
        + body
        + struct.pack("<H", len(entries))
        + b"".join(entries)
        + bytes(4)
    )
