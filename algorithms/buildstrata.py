from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..core.errors import InputError
from .common import parameters as p
from .common.base import Algorithm
from .common.job import Job
from .common.map_inputs import check_map_is_given, map_parameters, read_map
from .common.parameters import tr

if TYPE_CHECKING:
    from ..core.raster.layers import Layer


class BuildStrata(Algorithm):
    GROUP = "design"
    TAGS = "strata, stratification, buffer, edge, change, regions, breaks, reclassify, rasterize, proximity"

    def displayName(self) -> str:
        return tr("Build strata")

    def help(self) -> list[str]:
        return [
            tr("Makes a raster of strata, so that a sample can go where the map is most likely to be wrong."),
            tr(
                "Start from a class map, from polygons, or from a continuous raster with <b>breaks</b>. A "
                "<b>second date</b> gives a stratum for each change: 201 is from class 2 to class 1. "
                "<b>Regions</b> split every stratum further."
            ),
            tr(
                "With a <b>target</b> class there are four strata: its interior, its edge, a buffer around it, "
                "and the rest. Most maps err near boundaries, so these strata often halve the labels needed for "
                "that class's area. With two dates, write the target as 2&gt;1."
            ),
            tr(
                "Pass the table to <b>Allocate a sample</b> with <i>optimal</i> allocation. Then give "
                "<b>Draw a sample</b> the map, the allocation, and this raster as its strata. If you started from "
                "polygons, breaks or two dates, the output <i>Classes</i> is that map."
            ),
        ]

    def declare(self) -> list[Any]:
        return [
            *map_parameters(tr("Map"), optional=True),
            p.text("TARGET", tr("Target class (empty: a stratum for each class)")),
            buffer_parameter(),
            p.text("BREAKS", tr("Breaks, for a continuous map, comma-separated")),
            p.raster("MAP_B", tr("Map of a second date"), optional=True),
            p.table("REGIONS", tr("Regions"), "polygons", optional=True),
            p.field("REGION_FIELD", tr("Column that names the regions"), "REGIONS"),
            p.table("POLYGONS", tr("Polygon map, in place of a raster"), "polygons", optional=True),
            p.field("CLASS_FIELD", tr("Class column of the polygons"), "POLYGONS", "class"),
            p.number("PIXEL_SIZE", tr("Pixel size for the polygons, in metres"), low=1e-6),
            *p.advanced(p.band("BAND_B", tr("Band of the second map"), "MAP_B")),
            p.raster_output("OUTPUT", tr("Strata")),
            p.table_output("STRATA", tr("Strata table")),
            p.raster_output("CLASS_MAP", tr("Classes, before the split by target and region"), by_default=False),
        ]

    def execute(self, job: Job) -> dict[str, Any]:
        from ..core.raster.stratify import build_strata
        from .common.styles import class_raster

        classes = _read_classes(job)
        split = {"target": job["TARGET"], "buffer": job["BUFFER"], "region_field": job["REGION_FIELD"]}
        steps = {"OUTPUT": {**split, "regions": job.optional_table("REGIONS")}}
        steps |= {"CLASS_MAP": {}} if job.outputs.wants("CLASS_MAP") else {}
        for i, (name, options) in enumerate(steps.items()):
            progress = job.progress.part(0.2, 1).part(i / len(steps), (i + 1) / len(steps))
            strata = build_strata(
                classes, job.outputs.file(name), area_method=job["AREA_METHOD"], progress=progress, **options
            )
            legend: Any = {code: (strata.title(code), strata.colours[code]) for code in strata.labels}
            job.outputs.file(name, class_raster(legend))
            if name == "OUTPUT":
                job.outputs.table("STRATA", strata.to_table(), aliases=makeup_aliases())
        return {}


def buffer_parameter() -> Any:
    return p.integer("BUFFER", tr("Buffer around the target, in pixels"), 3, 0, 200)


def makeup_aliases() -> dict[str, str]:
    return {
        "zone": tr("Zone"),
        "class_name": tr("Name of the class"),
        "class_a": tr("Class at the first date"),
        "class_b": tr("Class at the second date"),
        "low": tr("From this value"),
        "high": tr("To under this value"),
    }


def _read_classes(job: Job) -> Layer:
    from ..core.raster.layers import Change
    from ..core.raster.polygons import PolygonClasses, grid_around
    from ..core.raster.stratify import classes_of

    check_map_is_given(job, "POLYGONS")
    breaks, method, progress = job.numbers("BREAKS"), job["AREA_METHOD"], job.progress.part(0, 0.1)
    if job.one_of("MAP", "POLYGONS") == "MAP":
        classes = classes_of(read_map(job), breaks, method, progress)
    elif breaks or not job.has("PIXEL_SIZE"):
        raise InputError("A polygon map needs PIXEL_SIZE, in metres, and takes no BREAKS.")
    else:
        polygons = job.table("POLYGONS")
        field, grid = polygons.require(job["CLASS_FIELD"], "CLASS_FIELD"), grid_around(polygons, job["PIXEL_SIZE"])
        classes = PolygonClasses(polygons, field, grid, progress, job.optional_table("BOUNDARY"))
    if not job.has("MAP_B"):
        return classes
    if job.has("POLYGONS") and any(classes.describe(code).name for code in classes.known):
        raise InputError("The polygons' classes are names, but those of MAP_B are codes. Choose a column of codes.")
    later = job.raster("MAP_B", job["BAND_B"], exclude=job.numbers("EXCLUDE"))
    return Change(classes, classes_of(later, breaks, method, job.progress.part(0.1, 0.2), on=classes))
