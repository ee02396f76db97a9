"""A forest change map with errors, and the truth that it was made from."""

import numpy as np
from mapassay.core.raster.grid import Grid
from mapassay.core.raster.write import RasterWriter
from scipy.ndimage import gaussian_filter

NAMES = ["", "Stable forest", "Deforestation", "Stable non-forest", "Water"]
GRID = Grid(600, 800, (600_000, 30, 0, 300_000, 0, -30), "EPSG:32618")


def make(folder):
    rng = np.random.default_rng(1)

    def field(scale):
        values = gaussian_filter(rng.standard_normal((GRID.height, GRID.width)), scale)
        return values / values.std()

    cover, clearing, wetness = field(30) + 0.25 * field(5), field(5), field(14)
    for name, noise, cleared_above in (("truth", 0, 1.65), ("change", 0.14, 1.75)):
        forest = cover + noise * field(2) > -0.45
        classes = np.where(forest, np.where(clearing + noise * field(1.5) > cleared_above, 2, 1), 3)
        classes[wetness + noise * field(2) > 2] = 4
        with RasterWriter(str(folder / f"{name}.tif"), GRID, np.uint8, 0) as writer:
            writer.write(GRID.whole, classes.astype(np.uint8))
            writer.dataset.GetRasterBand(1).SetCategoryNames(NAMES)
