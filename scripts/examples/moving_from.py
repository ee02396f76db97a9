"""The sample of the labelling walk-through, with simulated labels, in other tools' layouts."""

import json

from mapassay.core.formats.coordinates import LONLAT, points_in
from mapassay.core.formats.reader import read_table
from mapassay.core.raster.lookup import look_up
from mapassay.core.raster.source import Raster

from . import labelling


def make(folder):
    labelling.make(folder)
    sample = read_table(folder / "sample.csv")
    truth = look_up(Raster(folder / "truth.tif"), sample).values.tolist()
    units = list(zip(sample.labels("id"), points_in(sample, LONLAT).tolist(), sample.labels("map"), truth))
    pixels, answers = dict(zip(sample.labels("map"), sample.labels("units"))), labelling.NAMES[1:]
    tables = {
        "area_rast.csv": [
            ["map_code", "map_area", "map_edited_class"],
            *([code, count, labelling.NAMES[code]] for code, count in sorted(pixels.items())),
        ],
        "collected.csv": [
            ["id", "location_x", "location_y", "operator", "map_code", "ref_code"],
            *([unit, *place, "a", mapped, label] for unit, place, mapped, label in units),
        ],
        "ceo_plots.csv": [
            ["plotid", "center_lon", "center_lat", "email", *(f"Forest change:{name}" for name in answers)],
            *(
                [unit, *place, "a@example.org", *(100 * (label == code) for code in (1, 2, 3))]
                for unit, place, _, label in units
            ),
        ],
        "earth_engine.csv": [
            ["system:index", "truth", ".geo"],
            *([unit, label, json.dumps({"type": "Point", "coordinates": place})] for unit, place, _, label in units),
        ],
    }
    labelling.write_tables(folder, tables)
