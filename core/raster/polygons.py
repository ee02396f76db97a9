"""Polygons as a class map, or as regions."""

from __future__ import annotations

from math import ceil, floor, pi

import numpy as np
from osgeo import ogr

from ..errors import InputError
from ..formats.coordinates import with_points
from ..formats.table import Table
from ..labels import Label, natural_key
from ..progress import Progress
from .boundary import Boundary
from .census import MAX_CLASSES
from .crs import spatial_reference
from .grid import Grid, Window
from .layers import Description, Layer

MAX_PIXELS = 2 * 10**10
_WINDOW = (512, 4096)
_METRES_PER_RADIAN = 111_320 * 180 / pi


class PolygonClasses(Layer):
    """A pixel takes the class of the polygon that holds its centre; where several do, the last class in order.

    Whole numbers stay the codes. Names are numbered from 1 in alphabetical order.
    """

    def __init__(self, table: Table, field: str, grid: Grid, progress: Progress, boundary: Table | None = None) -> None:
        shapes: dict[Label | None, list[bytes | None]] = {}
        for wkb, label in zip(_shapes(table), table.classes(field)):
            if wkb:
                shapes.setdefault(label, []).append(wkb)
        if unnamed := shapes.pop(None, []):
            progress.warn(f"{len(unnamed):,} polygon(s) of {table.name} have no '{field}', and were left out.")
        labels = sorted((label for label in shapes if label is not None), key=natural_key)
        if not 0 < len(labels) <= MAX_CLASSES:
            raise InputError(
                f"Column '{field}' of {table.name} has {len(labels):,} different values. Choose a column with "
                f"from 1 to {MAX_CLASSES:,}."
            )
        codes = [label for label in labels if isinstance(label, int)]
        self.known = codes if len(codes) == len(labels) else range(1, len(labels) + 1)
        self.labels = dict(zip(self.known, labels))
        self._masks = {}
        for i, (code, label) in enumerate(self.labels.items()):
            progress(i / len(labels))
            self._masks[code] = Boundary(shapes[label], with_points(table).crs, grid)
        self._boundary = None if boundary is None else Boundary(_shapes(boundary), with_points(boundary).crs, grid)
        self._check, self.overlaps = progress.check, False
        # One more code than its own, for the pixels outside all regions.
        super().__init__(table.name, grid, self.known[0], self.known[-1] + 1, _WINDOW, 8)

    def read(self, window: Window) -> tuple[np.ndarray, np.ndarray]:
        codes, valid = np.full(window[2:], self.high, self.dtype), np.zeros(window[2:], bool)
        for code, polygons in self._masks.items():
            self._check()
            if (inside := polygons.mask(window)) is not False:
                if (valid & inside).any():
                    self.overlaps = True
                np.copyto(codes, code, casting="unsafe", where=inside)
                valid |= inside
        return codes, valid if self._boundary is None else valid & self._boundary.mask(window)

    def describe(self, code: int) -> Description:
        return Description(None if self.labels[code] == code else str(self.labels[code]))


class Regions(PolygonClasses):
    """What no polygon holds is one more region, so that the strata still cover the whole map."""

    def read(self, window: Window) -> tuple[np.ndarray, np.ndarray]:
        return super().read(window)[0], np.ones(window[2:], bool)

    def describe(self, code: int) -> Description:
        label = self.labels.get(code)
        name = "outside the regions" if label is None else f"region {label}" if isinstance(label, int) else str(label)
        return Description(name, None, {"region": label})


def grid_around(table: Table, pixel_metres: float) -> Grid:
    """Square pixels in the polygons' own CRS. In degrees, they have this size from north to south."""
    boxes = np.array([ogr.CreateGeometryFromWkb(wkb).GetEnvelope() for wkb in _shapes(table) if wkb])
    crs, unit = with_points(table).crs, 1.0
    if crs:
        reference = spatial_reference(crs)
        is_angle = reference.IsGeographic()
        unit = reference.GetAngularUnits() * _METRES_PER_RADIAN if is_angle else reference.GetLinearUnits()
    step = pixel_metres / unit
    left, right = floor(boxes[:, 0].min() / step), ceil(boxes[:, 1].max() / step)
    bottom, top = floor(boxes[:, 2].min() / step), ceil(boxes[:, 3].max() / step)
    height, width = max(top - bottom, 1), max(right - left, 1)
    if height * width > MAX_PIXELS:
        raise InputError(
            f"Pixels of {pixel_metres:g} m would make {table.name} {width:,} × {height:,} pixels; the limit is "
            f"{MAX_PIXELS:,} in all. Raise PIXEL_SIZE, which is in metres in any CRS."
        )
    return Grid(height, width, (left * step, step, 0.0, top * step, 0.0, -step), crs)


def _shapes(table: Table) -> list[bytes | None]:
    shapes = list(with_points(table).shapes or ())
    if not any(wkb and ogr.CreateGeometryFromWkb(wkb).GetDimension() == 2 for wkb in shapes):
        raise InputError(f"There are no polygons in {table.name}. Choose a polygon layer that is not empty.")
    return shapes
