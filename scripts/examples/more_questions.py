"""Two land-cover maps, the older with a patch of errors; their truth; and check points of an orthophoto."""

import numpy as np
from mapassay.core.raster.crs import transform
from mapassay.core.raster.grid import Grid
from mapassay.core.raster.write import RasterWriter
from scipy.ndimage import gaussian_filter

NAMES = ["", "Forest", "Cropland", "Grassland"]
GRID = Grid(400, 500, (600_000, 30, 0, 300_000, 0, -30), "EPSG:32618")


def make(folder):
    rng = np.random.default_rng(1)

    def field(scale):
        values = gaussian_filter(rng.standard_normal((GRID.height, GRID.width)), scale)
        return values / values.std()

    rows, cols = np.indices((GRID.height, GRID.width))
    cover, haze = field(10), np.exp(-((np.hypot(rows - 120, cols - 350) / 90) ** 4))
    for name, noise in (("truth", 0), ("old", 0.15 + 4 * haze), ("new", 0.2)):
        with RasterWriter(str(folder / f"{name}.tif"), GRID, np.uint8, 0) as writer:
            writer.write(GRID.whole, 1 + np.digitize(cover + noise * field(2), [0, 0.8]).astype(np.uint8))
            writer.dataset.GetRasterBand(1).SetCategoryNames(NAMES)

    surveyed = np.array([600_000, 298_000, 200]) + rng.random((40, 3)) * (2500, 2000, 80)
    errors = rng.normal((0.3, -0.1, 0), (0.25, 0.2, 0.4), (40, 3))
    errors[16, :2] = (-1.6, 1.1)
    ids, options = np.arange(1, 41), {"delimiter": ",", "comments": ""}
    photo = np.column_stack([ids, surveyed + errors, np.full(40, 32618)])
    np.savetxt(folder / "photo.csv", photo, ["%d", "%.3f", "%.3f", "%.3f", "%d"], header="id,x,y,z,crs", **options)
    gnss = np.column_stack([ids, transform(surveyed[:, :2], GRID.crs, "EPSG:4326"), surveyed[:, 2]])
    np.savetxt(folder / "gnss.csv", gnss, ["%d", "%.9f", "%.9f", "%.3f"], header="id,lon,lat,z", **options)
