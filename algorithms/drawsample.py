from __future__ import annotations

from typing import Any

from .common import parameters as p
from .common.base import Algorithm
from .common.earlier_sample import earlier_sample
from .common.job import Job
from .common.map_inputs import map_parameters, read_map, within_boundary
from .common.parameters import tr


class DrawSample(Algorithm):
    GROUP = "design"
    TAGS = "sample, sampling, random points, stratified, simple, systematic, cluster, validation points"

    def displayName(self) -> str:
        return tr("Draw a sample")

    def help(self) -> list[str]:
        return [
            tr("Draws random pixels of a map for you to label, as points that carry their sampling design."),
            tr(
                "Give the table from <b>Allocate a sample</b>, or just a size. A size is split in proportion to "
                "the classes' areas, with at least 50 units for each class where that fits."
            ),
            tr(
                "<i>Stratified</i> draws within each class, and suits most studies. <i>Simple</i> draws anywhere, "
                "and <i>systematic</i> lays a grid with a random start; both may miss rare classes. <i>Cluster</i> "
                "draws square blocks of pixels, which saves travel or imagery but tells less for each label. "
                "With the last two, the size comes out close to what you ask for, not exactly."
            ),
            tr(
                "The units are numbered in random order: if you label them by id and stop early, you still have "
                "a valid sample. Do not move, add or delete points. The same seed gives the same sample."
            ),
            tr(
                "<b>Spread</b> places each stratum's units evenly over it, and leaves every pixel's chance as it "
                "was. To add units to a sample, give it as the <b>existing sample</b>: the size or allocation is "
                "then the new total. Its units keep their ids and labels, and all weights are written anew."
            ),
        ]

    def declare(self) -> list[Any]:
        return [
            *map_parameters(tr("Map")),
            p.table("ALLOCATION", tr("Allocation (columns: stratum, n)"), optional=True),
            p.integer("SIZE", tr("Sample size in units, if there is no allocation"), low=1),
            p.choice("DESIGN", tr("Sampling design"), ("stratified", "simple", "systematic", "cluster")),
            p.raster("STRATA_MAP", tr("Strata raster, if the strata are not the map's classes"), optional=True),
            p.boolean("SPREAD", tr("Spread the units evenly in space")),
            p.table("EXISTING", tr("Existing sample to top up"), optional=True),
            *p.seed(),
            *p.advanced(
                p.integer("CLUSTER_SIZE", tr("Side of a cluster's block, in pixels"), 3, 2, 1000),
                p.integer("PER_CLUSTER", tr("Units to draw in each block (empty: all)"), low=1),
            ),
            p.table_output("OUTPUT", tr("Sample"), "points"),
            p.table_output("STRATA", tr("Strata of the sample"), by_default=False),
        ]

    def execute(self, job: Job) -> dict[str, Any]:
        from ..core.sampling.draw import draw_sample
        from .common.styles import sample_points

        existing = earlier_sample(job, "EXISTING")
        sample = draw_sample(
            read_map(job),
            job["SIZE"] if job.one_of("ALLOCATION", "SIZE") == "SIZE" else job.table("ALLOCATION"),
            job.seed(),
            design=job["DESIGN"],
            strata_map=within_boundary(job, job.raster("STRATA_MAP")) if job.has("STRATA_MAP") else None,
            area_method=job["AREA_METHOD"],
            cluster_size=job["CLUSTER_SIZE"],
            per_cluster=job["PER_CLUSTER"],
            spread=job["SPREAD"],
            existing=existing,
            progress=job.progress,
        )
        job.progress.note(tr("Drew {} units with seed {}.").format(len(sample.table) - len(existing or ()), job.seed()))
        job.outputs.table("OUTPUT", sample.table, sample_points, {"spread": tr("Spread evenly in space")})
        job.outputs.table("STRATA", sample.strata.to_table())
        return {"SEED": job.seed()}
