"""Labels taken from what lies at each unit: a raster, polygons or field points."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ..errors import InputError
from ..formats.coordinates import with_points
from ..formats.table import Table
from ..progress import SILENT, Progress
from .places import Neighbours, has_place, in_metres
from .reading import Reading, label_cells, with_reference
from .votes import Vote, Votes, tell

if TYPE_CHECKING:
    from ..raster.source import Raster

_EQUALLY_NEAR_METRES = 0.5


def raster_votes(sample: Table, raster: Raster, reading: Reading, progress: Progress = SILENT) -> Votes:
    from ..raster.lookup import look_up

    found = look_up(raster, sample, progress)
    if reading.kind == "classes" and (found.values[found.valid] % 1).any():
        raise InputError(
            f"{raster.name} holds numbers with decimals, which are not classes. "
            "Set LABEL_KIND to values, or to shares for the share of a class."
        )
    cells = found.classes(raster) if reading.kind == "classes" else found.numbers()
    table = Table({"value": cells}, f"{raster.name} at the sample's points", sample.row_numbers)
    return _single(reading.finished(label_cells(table, "value", reading)))


def layer_votes(
    sample: Table, names: list[Any], layer: Table, reading: Reading, metres: float, progress: Progress = SILENT
) -> tuple[Votes, dict[str, list[Any]]]:
    """The votes, and the columns that say where each came from. `names` are the units, as messages call them."""
    from ..raster.regions import polygon_labels

    layer = with_points(with_reference(layer, reading, progress))
    labels = reading.finished(layer.columns[layer.require("reference")])
    if not has_place(layer).any():
        raise InputError(f"There are no polygons or points in {layer.name}. To join on id, give it as LABELS.")
    if not _has_polygons(layer):
        return _point_votes(sample, names, layer, labels, metres, progress)
    found: list[Any] = polygon_labels(sample, replace(layer, columns={"label": labels}), "label", progress)
    return _single(
        found if reading.kind == "classes" else [None if each is None else float(each) for each in found]
    ), {}


def _single(labels: list[Any]) -> Votes:
    return [[Vote(label)] for label in labels]


def _has_polygons(layer: Table) -> bool:
    from osgeo import ogr

    first = next(filter(None, layer.shapes or ()), None)
    dimension = ogr.CreateGeometryFromWkb(first).GetDimension() if first else 0
    if dimension == 1:
        raise InputError(f"{layer.name} holds lines. Choose polygons or points, or buffer the lines first.")
    return dimension == 2


def _point_votes(
    sample: Table, names: list[Any], layer: Table, labels: list[Any], metres: float, progress: Progress
) -> tuple[Votes, dict[str, list[Any]]]:
    """The nearest labelled point decides. Points that are equally near all vote."""
    if not has_place(sample).all():
        raise InputError(f"There is no position in {sample.rows_named(~has_place(sample))} of {sample.name}. Add it.")
    crs = sample.crs or layer.crs
    places = in_metres(layer, crs)
    if not (placed := has_place(layer)).all():
        progress.warn(f"There is no position in {layer.rows_named(~placed)} of {layer.name}.")
    places[[label is None for label in labels]] = float("nan")
    neighbours, votes, contested = Neighbours(places), [], []
    nearest: list[tuple[float, int] | None] = []
    for row, unit in enumerate(in_metres(sample, crs)):
        progress(row / len(sample))
        near = neighbours.within(unit, metres)
        votes.append([Vote(labels[i]) for distance, i in near if distance <= near[0][0] + _EQUALLY_NEAR_METRES])
        nearest.append(near[0] if near else None)
        if len({labels[i] for _, i in near}) > 1 and len({vote.label for vote in votes[-1]}) == 1:
            contested.append(names[row])
    if not any(nearest):
        raise InputError(
            f"No labelled point of {layer.name} is within {metres:g} m of a unit of {sample.name}. "
            "Raise DISTANCE, and check that each has the right CRS."
        )
    tell(progress, f"Ids with different labels within {metres:g} m, which took the nearest", contested)
    columns: dict[str, list[Any]] = {"distance_m": [each and round(each[0], 2) for each in nearest]}
    if photo := layer.find("photo"):
        columns["photo"] = [each and layer.columns[photo][each[1]] for each in nearest]
    return votes, columns
