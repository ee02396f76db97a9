"""A change map with its sample, two pictures, an NDVI series, and simulated labels from three interpreters."""

import numpy as np
from mapassay.core.formats.coordinates import LONLAT, points_in
from mapassay.core.formats.writer import plain_values, write_rows
from mapassay.core.raster.grid import Grid
from mapassay.core.raster.lookup import look_up
from mapassay.core.raster.source import Raster
from mapassay.core.raster.write import RasterWriter
from mapassay.core.sampling.draw import draw_sample
from scipy.ndimage import gaussian_filter

NAMES = ["", "Stable forest", "Deforestation", "Stable non-forest"]
COLOURS = {1: "#1b7837", 2: "#d55e00", 3: "#e6cf8b"}
SIDE, FINER = 120, 10


def make(folder):
    rng = np.random.default_rng(1)

    def field(metres):
        values = gaussian_filter(rng.standard_normal((SIDE * FINER,) * 2), metres / 30 * FINER)
        return values / values.std()

    def write(name, bands, nodata=0, **more):
        size, step = len(bands[0]), 30 * SIDE / len(bands[0])
        grid = Grid(size, size, (600_000, step, 0, 300_000, 0, -step), "EPSG:32618")
        with RasterWriter(str(folder / name), grid, bands[0].dtype, nodata, len(bands), **more) as writer:
            for number, band in enumerate(bands, 1):
                writer.write(grid.whole, band, number)
                if len(bands) > 3:
                    writer.dataset.GetRasterBand(number).SetDescription(f"{2019 + number // 4}-{number % 4 * 3 + 1:02}")
            if more:
                writer.dataset.GetRasterBand(1).SetCategoryNames(NAMES)

    cover, clearing, crowns, soil = field(180) + 0.25 * field(25), field(60) + 0.15 * field(12), field(3.5), field(15)
    fine, mapped = (np.where(cover + slip > -0.5, 1 + (clearing + slip > 1.2), 3) for slip in (0, 0.25 * field(40)))
    centres = (slice(FINER // 2, None, FINER),) * 2
    truth = fine[centres]
    write("change.tif", [mapped[centres].astype(np.uint8)], colours=COLOURS)
    write("truth.tif", [truth.astype(np.uint8)])
    for year, cleared in ((2020, False), (2024, True)):
        is_forest = (fine == 1) | ((fine == 2) & (not cleared))
        tones = zip((45, 85, 45), (165, 155, 105))
        bands = [np.where(is_forest, dark + 12 * crowns, light + 9 * soil + 2 * crowns) for dark, light in tones]
        write(f"picture_{year}.tif", [band.clip(1, 255).astype(np.uint8) for band in bands])
    felled = rng.integers(7, 18, truth.shape)
    ndvi = [
        np.where((truth == 1) | ((truth == 2) & (step < felled)), 0.83, 0.3 + 0.1 * np.sin(step * np.pi / 2))
        for step in range(23)
    ]
    write("ndvi.tif", [(each + rng.normal(0, 0.025, truth.shape)).astype(np.float32) for each in ndvi], -9)

    sample = draw_sample(Raster(folder / "change.tif"), 150, 1).table
    labels = look_up(Raster(folder / "truth.tif"), sample).values.tolist()
    export = [["plotid", "sampleid", "lon", "lat", "email", "flagged", "Forest change"]]
    for unit, place, label in zip(plain_values(sample.columns["id"]), points_in(sample, LONLAT).tolist(), labels):
        for name, slips in (("a", 0.04), ("b", 0.1), ("c", 0.07))[: 3 if unit % 2 else 2]:
            answer = NAMES[rng.integers(1, 4) if rng.random() < slips else label]
            export.append([unit, unit, *place, f"{name}@example.org", "false", answer])
    tables = {
        "sample.csv": [list(sample.columns), *zip(*map(plain_values, sample.columns.values()))],
        "ceo_samples.csv": export,
    }
    write_tables(folder, tables)


def write_tables(folder, tables):
    for name, rows in tables.items():
        with (folder / name).open("w", encoding="utf-8", newline="") as file:
            write_rows(file, rows)
