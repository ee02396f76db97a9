"""The parameters of whatever measures a map."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...core.errors import InputError
from . import parameters as p
from .job import Job
from .parameters import tr

if TYPE_CHECKING:
    from ...core.raster.source import Raster


def map_parameters(label: str, *, optional: bool = False) -> list[Any]:
    return [
        p.raster("MAP", label, optional=optional),
        p.table("BOUNDARY", tr("Study area (empty: the whole map)"), "polygons", optional=True),
        *p.advanced(
            p.band("BAND", tr("Band of the map"), "MAP"),
            p.text("EXCLUDE", tr("Map values to leave out, comma-separated")),
            p.choice("AREA_METHOD", tr("Area on the ground or in the projection's plane"), ("ground", "planar")),
        ),
    ]


def read_map(job: Job) -> Raster:
    """MAP with its band, excluded values and boundary."""
    return within_boundary(job, job.raster("MAP", job["BAND"], exclude=job.numbers("EXCLUDE")))


def within_boundary(job: Job, raster: Raster) -> Raster:
    from ...core.formats.coordinates import with_points

    if not job.has("BOUNDARY"):
        return raster
    boundary = with_points(job.table("BOUNDARY"))
    return raster.inside(boundary.shapes or (), boundary.crs)


def check_map_is_given(job: Job, *rasters: str) -> None:
    """A boundary or exclusion with nothing to apply it to would be ignored without a sign."""
    for name, needs in (("BOUNDARY", ("MAP", *rasters)), ("EXCLUDE", ("MAP",))):
        if job.has(name) and not any(map(job.has, needs)):
            raise InputError(f"{name} applies to a raster, but none was given. Give MAP too, or leave {name} out.")
