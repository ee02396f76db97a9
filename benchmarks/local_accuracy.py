"""Local accuracy: how often its verdict is right, and its speed against GDAL's moving average of the same points."""

import tracemalloc

import numpy as np
from timing import CACHE, best_of, print_table, whole_process

# isort: split
from mapassay.core.estimation.correlogram import error_correlogram
from mapassay.core.estimation.design import Design
from mapassay.core.estimation.local_fit import fit_local
from mapassay.core.raster.surface import Surface, surface_grid
from osgeo import gdal

SIDE, REPEATS = 100_000.0, 200
PATCHES = {"none": (0.9,), "none; weights 1 and 10": (0.9, 10), "60% right": (0.6,), "30% right": (0.3,)}


def sample(rng, units, in_patch, heaviest=1):
    """The map is right 90% of the time, except in a round patch of 7% of the area."""
    points = rng.random((units, 2)) * SIDE
    patch = np.hypot(*(points - (0.3 * SIDE, 0.6 * SIDE)).T) < 0.15 * SIDE
    weight = np.where(np.arange(units) % 4, 1.0, heaviest)
    design = Design([0], np.zeros(units, int), weight, np.ones(units), np.zeros(1), np.nan)
    return design, points, rng.random(units) < np.where(patch, in_patch, 0.9)


def verdicts(rng):
    for units in (200, 600):
        for name, setting in PATCHES.items():
            found = []
            for _ in range(REPEATS):
                design, points, right = sample(rng, units, *setting)
                correlogram = error_correlogram(points, ~right)
                found.append([fit_local(design, points, right).skill().beats_constant, correlogram.clustered_to > 0])
            yield units, name, *(f"{share:.1%}" for share in np.mean(found, axis=0))


def speeds(rng):
    design, points, right = sample(rng, 10_000, 0.3)
    grid, path = surface_grid(points, None, None, 1000), CACHE / "local_accuracy.csv"
    lines = [f"{x},{y},1,{1 if each else 2},{int(each)},POINT ({x} {y})" for (x, y), each in zip(points, right)]
    path.write_text("\n".join(["x,y,map,reference,right,WKT", *lines]))
    for kernel in ("adaptive", "gaussian"):
        fit = fit_local(design, points, right, gaussian=kernel == "gaussian")
        surface = Surface(grid, fit.smoother, fit.bandwidth, np.asarray, None)
        radius = np.median(fit.smoother.radius(points, fit.bandwidth))
        options = {"format": "MEM", "width": grid.width, "height": grid.height, "zfield": "right"}
        average = gdal.GridOptions(algorithm=f"average:radius1={radius}:radius2={radius}", **options)
        ours, theirs = best_of(1, surface.values, lambda average=average: gdal.Grid("", str(path), options=average))
        tracemalloc.start()
        fit_local(design, points, right, gaussian=kernel == "gaussian")
        surface.values()
        arrays = tracemalloc.get_traced_memory()[1] / 2**20
        tracemalloc.stop()
        outputs = {"OUTPUT": CACHE / "local_accuracy.tif", "REPORT": CACHE / "local_accuracy.html"}
        whole = whole_process("mapassay:localaccuracy", SAMPLE=path, DESIGN="simple", KERNEL=kernel, **outputs)
        yield kernel, f"{fit.bandwidth:g}", ours, theirs, theirs / ours, arrays, *whole


if __name__ == "__main__":
    print_table(
        ["Units", "Patch", "Better than a constant", "Errors cluster"], list(verdicts(np.random.default_rng(1)))
    )
    print("\n1,000 × 1,000 cells from 10,000 units:\n")
    header = ["Kernel", "Bandwidth", "Surface (s)", "gdal_grid average (s)", "Ratio", "Peak of arrays (MB)"]
    print_table([*header, "Whole run (s)", "Whole run (MB)"], list(speeds(np.random.default_rng(2))))
