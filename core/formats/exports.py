"""A sample as files for Collect Earth Online, Collect Earth, Google Earth and GPS receivers."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

import numpy as np

from ..errors import InputError, listed
from ..labelling.outlines import pixel_corners
from ..labelling.reading import unit_ids
from ..labels import Label, natural_key
from ..progress import SILENT, Progress
from .coordinates import LONLAT, points_in
from .table import Table
from .writer import write_rows

if TYPE_CHECKING:
    from ..raster.grid import Grid

_SHOWN = {"stratum": "stratum", "map": "map_class"}  # ours, and the name that comes back as ours
_CEO_LARGEST_ID = 2**31 - 1


@dataclass(frozen=True)
class _Unit:
    id: Label
    lon: str
    lat: str
    shown: dict[str, Label | None]
    corners: np.ndarray | None


def export_sample(
    sample: Table,
    path: Path,
    kind: str,
    *,
    blind: bool = True,
    id_field: str | None = None,
    grid: Grid | None = None,
    progress: Progress = SILENT,
) -> None:
    """Write `kind`: "ceo", "collectearth", "kml" or "gpx". A blind file holds ids and positions alone."""
    ids = unit_ids(sample, id_field)
    if kind == "ceo" and (
        odd := [each for each in ids if not (isinstance(each, int) and abs(each) <= _CEO_LARGEST_ID)]
    ):
        raise InputError(
            f"Collect Earth Online takes whole numbers as ids, but {sample.name} has {listed(odd, 3)}. "
            "Number the units in a new column, and give it as ID_FIELD here and in 'Label a sample'."
        )
    if not sample.crs:
        raise InputError(f"{sample.name} has no CRS, so its longitudes and latitudes are not known. Assign one.")
    points = points_in(sample, LONLAT)
    if (lost := ~(np.abs(points) <= (360, 90)).all(axis=1)).any():
        raise InputError(f"The point in {sample.rows_named(lost)} of {sample.name} is not on Earth. Check the CRS.")
    corners = pixel_corners(sample, LONLAT, grid) if kind == "kml" else None
    if kind == "kml" and corners is None:
        progress.warn(f"{sample.name} does not record its pixels, so only points are written. For outlines, give MAP.")
    shown = {theirs: sample.labels(ours) for ours, theirs in _SHOWN.items() if sample.find(ours) and not blind}

    def units() -> Iterator[_Unit]:
        for done, row in enumerate(sorted(range(len(ids)), key=lambda row: natural_key(ids[row]))):
            if done % 1000 == 0:
                progress(done / len(ids))
            values = {name: cells[row] for name, cells in shown.items()}
            yield _Unit(ids[row], *_degrees(points[row]), values, None if corners is None else corners[row])

    if kind in ("kml", "gpx"):
        root = _kml(units()) if kind == "kml" else _gpx(units())
        indent(root)
        ElementTree(root).write(path, encoding="UTF-8", xml_declaration=True)
        return
    with path.open("w", encoding="utf-8", newline="") as file:
        if kind == "ceo":
            write_rows(file, [["LON", "LAT", "PLOTID", *map(str.upper, shown)]])
            write_rows(file, ([unit.lon, unit.lat, unit.id, *unit.shown.values()] for unit in units()))
        else:  # Collect Earth's usual surveys expect the three terrain columns
            write_rows(file, [["id", "YCoordinate", "XCoordinate", "elevation", "slope", "aspect", *shown]])
            write_rows(file, ([unit.id, unit.lat, unit.lon, 0, 0, 0, *unit.shown.values()] for unit in units()))


def _degrees(point: np.ndarray) -> tuple[str, str]:
    return f"{(point[0] + 180) % 360 - 180:.8f}", f"{point[1]:.8f}"


def _add(parent: Element, path: str, text: Any = None, **attributes: str) -> Element:
    for tag in path.split("/"):
        parent = SubElement(parent, tag)
    parent.attrib.update(attributes)
    if text is not None:
        parent.text = "".join(filter(str.isprintable, str(text)))  # XML cannot hold control characters
    return parent


def _kml(units: Iterator[_Unit]) -> Element:
    root = Element("kml", xmlns="http://www.opengis.net/kml/2.2")
    document = _add(root, "Document")
    _add(document, "name", "Sample")
    style = _add(document, "Style", id="unit")
    _add(style, "IconStyle/scale", 0.5)
    line = _add(style, "LineStyle")
    _add(line, "color", "ff2fd9ff")
    _add(line, "width", 2)
    _add(style, "PolyStyle/fill", 0)
    for unit in units:
        mark = _add(document, "Placemark")
        _add(mark, "name", unit.id)
        _add(mark, "styleUrl", "#unit")
        if unit.shown:
            data = _add(mark, "ExtendedData")
            for name, value in unit.shown.items():
                _add(_add(data, "Data", name=name), "value", value)
        shapes = mark if unit.corners is None else _add(mark, "MultiGeometry")
        _add(shapes, "Point/coordinates", f"{unit.lon},{unit.lat}")
        if unit.corners is not None:
            ring = " ".join(",".join(_degrees(corner)) for corner in (*unit.corners, unit.corners[0]))
            _add(shapes, "Polygon/outerBoundaryIs/LinearRing/coordinates", ring)
    return root


def _gpx(units: Iterator[_Unit]) -> Element:
    root = Element("gpx", xmlns="http://www.topografix.com/GPX/1/1", version="1.1", creator="MapAssay")
    for unit in units:
        waypoint = _add(root, "wpt", lat=unit.lat, lon=unit.lon)
        _add(waypoint, "name", unit.id)
        if unit.shown:
            _add(waypoint, "cmt", ", ".join(f"{name}: {value}" for name, value in unit.shown.items()))
    return root
