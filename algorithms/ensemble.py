from __future__ import annotations

from typing import Any

from ..core.errors import InputError
from .common import parameters as p
from .common.base import Algorithm
from .common.job import Job
from .common.parameters import tr
from .common.styles import class_raster, value_raster

_OUTPUTS = {"OUTPUT": "suitability", "BINARY": "binary", "VOTE": "vote", "VOTE_COUNT": "vote_count", "SPREAD": "spread"}
_ORANGES = ("#fff5eb", "#fdae6b", "#e6550d", "#7f2704")


class Ensemble(Algorithm):
    GROUP = "models"
    TAGS = "ensemble, binary map, suitability, distribution map, mean, median, majority vote, threshold, sdm, species"

    def displayName(self) -> str:
        return tr("Combine runs")

    def help(self) -> list[str]:
        return [
            tr("Combines the suitability rasters of several runs, and makes the binary distribution map."),
            tr(
                "Give one raster for each run in the order of the runs, or one raster with a band for each run. "
                "They must share a grid. A cell is nodata wherever any run is."
            ),
            tr(
                "With the <b>table of runs</b> from <b>Choose a threshold</b>, the binary map is cut at the mean "
                "threshold, each run votes at its own, and <i>weighted</i> weights each run by its TSS. "
                "A <b>threshold</b> that you type takes the place of the mean threshold."
            ),
            tr(
                "A cell at or above the threshold is suitable. The majority vote needs more than half of the runs. "
                "The spread is the standard deviation of the runs."
            ),
        ]

    def declare(self) -> list[Any]:
        return [
            p.rasters("RASTERS", tr("Rasters of suitability, in the order of the runs")),
            p.choice("METHOD", tr("How to combine them"), ("mean", "median", "weighted")),
            p.table("RUNS", tr("Table of runs from 'Choose a threshold'"), optional=True),
            p.number("THRESHOLD", tr("Threshold (empty: the mean of the runs)")),
            *p.advanced(
                p.choice("SKILL", tr("What weights a run"), ("tss", "auc", "auc_pr")),
                p.choice("AREA_METHOD", tr("Area on the ground or in the projection's plane"), ("ground", "planar")),
            ),
            p.raster_output("OUTPUT", tr("Suitability")),
            p.raster_output("BINARY", tr("Binary map")),
            p.raster_output("VOTE", tr("Majority vote"), by_default=False),
            p.raster_output("VOTE_COUNT", tr("Runs that vote suitable"), by_default=False),
            p.raster_output("SPREAD", tr("Spread of the runs"), by_default=False),
            p.number_output("SUITABLE_HA", tr("Suitable area (ha)")),
            p.number_output("SUITABLE_CELLS", tr("Suitable cells")),
            p.number_output("THRESHOLD", tr("Threshold of the binary map")),
        ]

    def execute(self, job: Job) -> dict[str, Any]:
        from ..core.scores.ensemble import BINARY_COLOURS, combine_rasters
        from ..core.scores.ensemble_runs import read_runs
        from ..core.scores.pairing import layers_of

        layers = layers_of([each.open for each in job.rasters("RASTERS")])
        skill = job["SKILL"] if job["METHOD"] == "weighted" else None
        if skill and not job.has("RUNS"):
            raise InputError("A weighted ensemble needs each run's skill. Give RUNS from 'Choose a threshold'.")
        runs = read_runs(job.table("RUNS"), layers, skill, job.progress) if job.has("RUNS") else None
        threshold = runs.threshold if runs and not job.has("THRESHOLD") else job["THRESHOLD"]
        result = combine_rasters(
            [layer.raster for layer in layers],
            {key: path for name, key in _OUTPUTS.items() if (path := job.outputs.file(name))},
            job["METHOD"],
            threshold=threshold,
            run_thresholds=runs.thresholds if runs else None,
            weights=runs.weights if runs else None,
            area_method=job["AREA_METHOD"],
            progress=job.progress,
        )
        binary = class_raster({0: (tr("Unsuitable"), BINARY_COLOURS[0]), 1: (tr("Suitable"), BINARY_COLOURS[1])})
        job.outputs.file("OUTPUT", value_raster(result.lowest, result.highest))
        job.outputs.file("BINARY", binary)
        job.outputs.file("VOTE", binary)
        job.outputs.file("VOTE_COUNT", value_raster(0, len(layers)))
        job.outputs.file("SPREAD", value_raster(0, result.highest_spread, _ORANGES))
        if threshold is not None:
            cells = f"{result.suitable_cells:,} of {result.valid_cells:,} cells are at or above {threshold:g}"
            if result.suitable_cells in (0, result.valid_cells):
                job.progress.warn(f"{cells}: suitability runs from {result.lowest:g} to {result.highest:g}.")
            else:
                job.progress.note(f"{cells}.")
            if result.suitable_hectares != result.suitable_hectares:
                job.progress.warn(
                    "The rasters have no CRS, so the suitable area is unknown. Assign their CRS, "
                    "or set AREA_METHOD=planar if their coordinates are metres."
                )
            else:
                job.progress.note(f"The suitable area is {result.suitable_hectares:,.1f} ha.")
        return {
            "SUITABLE_HA": result.suitable_hectares,
            "SUITABLE_CELLS": result.suitable_cells,
            "THRESHOLD": threshold,
        }
