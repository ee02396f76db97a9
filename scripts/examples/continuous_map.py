"""A biomass map in Mg/ha that saturates in dense forest, and the truth that it was made from."""

import numpy as np
from mapassay.core.raster.grid import Grid
from mapassay.core.raster.write import RasterWriter
from scipy.ndimage import gaussian_filter

GRID = Grid(400, 500, (600_000, 30, 0, 300_000, 0, -30), "EPSG:32618")


def make(folder):
    rng = np.random.default_rng(1)
    field = gaussian_filter(rng.standard_normal((GRID.height, GRID.width)), 12)
    stand = 150 * np.exp(0.35 * field / field.std())
    truth = stand * rng.lognormal(0, 0.15, stand.shape)
    mapped = 330 * np.tanh(stand / 300) * rng.lognormal(0, 0.08, stand.shape)
    for name, values in (("truth", truth), ("biomass", mapped)):
        with RasterWriter(str(folder / f"{name}.tif"), GRID, np.float32, -9999) as writer:
            writer.write(GRID.whole, values.astype(np.float32))
