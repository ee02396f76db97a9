"""Inputs of docs/species-model.md: a simulated species, and five fits of a logistic model to its folds."""

import numpy as np
from mapassay.core.formats.table import Table
from mapassay.core.formats.writer import write_rows
from mapassay.core.raster.grid import Grid
from mapassay.core.raster.write import RasterWriter
from mapassay.core.sampling.fold_plan import FoldOptions, plan_folds
from scipy.ndimage import gaussian_filter
from scipy.special import expit

GEOTRANSFORM = (400_000, 1000, 0, 5_200_000, 0, -1000)
CRS = "EPSG:32633"
SHAPE = (160, 200)
GRID = Grid(*SHAPE, GEOTRANSFORM, CRS)
POINTS = 600


def make(folder):
    rng = np.random.default_rng(7)
    warmth, rain, unknown = (field / field.std() for field in gaussian_filter(rng.normal(size=(3, *SHAPE)), (0, 9, 9)))
    rows, cols = (rng.integers(0, side, POINTS) for side in SHAPE)
    observed = (rng.random(POINTS) < expit(1.8 * warmth - rain**2 + 0.8 * unknown)[rows, cols]).astype(int)
    columns = {
        "id": np.arange(1, POINTS + 1),
        "x": GEOTRANSFORM[0] + 1000 * cols + 500,
        "y": GEOTRANSFORM[3] - 1000 * rows - 500,
        "crs": [CRS] * POINTS,
        "observed": observed,
    }
    write_csv(folder / "points.csv", columns)

    fold = plan_folds(Table(columns), FoldOptions(seed=1)).fold[0]  # the folds of the page's first command
    terms = np.stack([np.ones(SHAPE), warmth, rain**2], axis=-1)
    predictions = {"full": np.zeros(POINTS, int), "simple": np.zeros(POINTS, int)}
    for k in range(5):
        for name, used in (("simple", terms[..., :2]), ("full", terms)):
            suitability = expit(used @ logistic_fit(used[rows, cols][fold != k], observed[fold != k]))
            predictions[name][fold == k] = suitability[rows, cols][fold == k] >= 0.5
        with RasterWriter(str(folder / f"run{k + 1}.tif"), GRID, np.float32, np.nan) as writer:
            writer.write(GRID.whole, suitability)
    write_csv(folder / "predictions.csv", {"fold": fold + 1, "observed": observed, **predictions})


def write_csv(path, columns):
    with path.open("w", newline="", encoding="utf-8") as file:
        write_rows(file, [columns, *zip(*columns.values())])


def logistic_fit(terms, observed):
    slopes = np.zeros(terms.shape[1])
    for _ in range(12):  # Newton's method
        chance = expit(terms @ slopes)
        slopes += np.linalg.solve(terms.T * (chance * (1 - chance)) @ terms, terms.T @ (observed - chance))
    return slopes
