from __future__ import annotations

from typing import Any

from .common import parameters as p
from .common.base import Algorithm
from .common.job import Job
from .common.map_inputs import map_parameters, read_map
from .common.parameters import tr


class MapAreas(Algorithm):
    GROUP = "design"
    TAGS = "area, class, pixel count, histogram, unique values, strata, land cover"

    def displayName(self) -> str:
        return tr("Measure class areas")

    def help(self) -> list[str]:
        return [
            tr("Counts the pixels of each class of a map, and measures their true area on the ground."),
            tr(
                "Pixels in degrees or in Web Mercator differ in size from north to south, so counting them "
                "gives wrong areas. Here each pixel counts with its area on the ellipsoid, in any CRS."
            ),
            tr(
                "Nodata, masked pixels and pixels whose centre is outside the study area are left out. Names "
                "and colours come from the layer's style or from the file."
            ),
            tr(
                "These are the areas that the map shows, errors included. To learn how much of each class is "
                "really there, pass the table to <b>Allocate a sample</b>."
            ),
        ]

    def declare(self) -> list[Any]:
        return [
            *map_parameters(tr("Class map")),
            p.table_output("OUTPUT", tr("Class areas")),
            p.number_output("TOTAL_HA", tr("Total area (ha)")),
        ]

    def execute(self, job: Job) -> dict[str, Any]:
        from ..core.raster.census import take_census
        from ..core.sample.strata import strata_of

        strata = strata_of(take_census(read_map(job), job["AREA_METHOD"], progress=job.progress))
        job.outputs.table("OUTPUT", strata.to_table())
        return {"TOTAL_HA": strata.hectares.sum()}
