"""Inputs for every algorithm at three sizes, made once and cached. The large size is ten times the usual one."""

from timing import CACHE, start_qgis  # isort: skip

import numpy as np
from make_map import cached_map
from mapassay.core import Raster, read_table
from mapassay.core.raster.grid import Grid
from mapassay.core.raster.write import RasterWriter
from osgeo import gdal
from scipy.ndimage import gaussian_filter

SCALES = {"small": 0.02, "usual": 1, "large": 10}
# At scale 1:
MAP_SIDE, POINTS, SCORES, SUITABILITY_SIDE, WAVEFORMS, CROWNS = 6_000, 10_000, 100_000, 2_000, 10_000, 1_000


def run(algorithm, **parameters):
    values = {name: plain(value) for name, value in parameters.items()}
    return start_qgis().run(algorithm if ":" in algorithm else f"mapassay:{algorithm}", values)


def plain(value):
    return [str(each) for each in value] if isinstance(value, list) else value if np.isscalar(value) else str(value)


def write_csv(path, **columns):
    lines = zip(*(np.asarray(cells).tolist() for cells in columns.values()))
    path.write_text("\n".join(",".join(map(str, line)) for line in (columns, *lines)))


def jobs(size):
    """Each row's title, which starts with its algorithm, and its inputs."""
    scale, folder = SCALES[size], CACHE / f"inputs-{size}"
    side, points = int(MAP_SIDE * scale**0.5), int(POINTS * scale)
    class_map = cached_map(f"map-{size}", size=side, classes=14, crs=32633, seed=11)
    if not (folder / "done").exists():
        folder.mkdir(exist_ok=True)
        rng = np.random.default_rng(11)
        make_sample(folder, class_map, points, rng)
        make_models(folder, scale, rng)
        make_lidar(folder, scale, rng)
        (folder / "done").touch()
    truth, sample = folder / "truth.tif", folder / "labelled.gpkg"
    units, rasters = folder / "units.csv", [folder / f"run{i}.tif" for i in range(1, 6)]
    return [
        ("mapareas", {"MAP": class_map}),
        ("mapareas in a boundary", {"MAP": class_map, "BOUNDARY": folder / "boundary.geojson"}),
        ("buildstrata", {"MAP": class_map, "TARGET": "3"}),
        ("allocate", {"MAP": class_map, "SIZE": points, "METHOD": "optimal", "TARGET": "3"}),
        ("drawsample", {"MAP": class_map, "SIZE": points, "SEED": 1}),
        ("comparedesigns", {"MAP": class_map, "REFERENCE_RASTER": truth, "TARGET": "3", "SIZE": 800, "REPEATS": 200}),
        ("label", {"SAMPLE": folder / "sample.gpkg", "REFERENCE_RASTER": truth}),
        ("exportsample", {"SAMPLE": sample, "FORMAT": "kml"}),
        ("agreement", {"LABELS": units, "LABEL_FIELDS": ["map", "map_b", "reference"]}),
        ("assess", {"SAMPLE": sample}),
        ("assess with its map", {"SAMPLE": units, "MAP": class_map}),
        ("assessvalues", {"SAMPLE": units, "MAP_FIELD": "value", "REFERENCE_FIELD": "measured", "DESIGN": "simple"}),
        ("comparemaps", {"SAMPLE": sample, "MAP_B": truth}),
        ("positional", {"MEASURED": folder / "moved.csv", "REFERENCE": units}),
        ("localaccuracy", {"SAMPLE": sample, "MAP": class_map}),
        ("folds", {"INPUT": sample, "CLASS_FIELD": "map", "SEED": 1}),
        ("validate", {"INPUT": units, "OBSERVED_FIELD": "reference", "PREDICTED_FIELDS": ["map", "map_b"]}),
        ("threshold", {"INPUT": folder / "scores.csv", "RUN_FIELD": "run"}),
        ("ensemble", {"RASTERS": rasters, "THRESHOLD": 0.5}),
        ("decompose", {"INPUT": folder / "waveforms.csv", "SPACING": 1}),
        ("crownfeatures", {"ECHOES": folder / "echoes.gpkg", "CROWNS": folder / "crowns.gpkg"}),
        (
            "comparefeatures",
            {"INPUT": folder / "trees.csv", "CLASS_FIELD": "species", "BASE_FIELDS": ["a", "b"], "EXTRA_FIELDS": ["c"]},
        ),
    ]


def make_sample(folder, class_map, points, rng):
    grid = Raster(class_map).grid
    shifted = {"srcWin": (1, 1, grid.width, grid.height), "creationOptions": ["TILED=YES", "COMPRESS=DEFLATE"]}
    truth = gdal.Translate(str(folder / "truth.tif"), str(class_map), noData=254, **shifted)
    truth.SetGeoTransform(grid.geotransform)
    truth = None
    run("drawsample", MAP=class_map, SIZE=points, SEED=1, OUTPUT=folder / "sample.gpkg")
    for name in ("labelled.gpkg", "labelled.csv"):
        run("label", SAMPLE=folder / "sample.gpkg", REFERENCE_RASTER=folder / "truth.tif", OUTPUT=folder / name)
    table = read_table(folder / "labelled.csv")
    kept = {name: table.columns[name] for name in ("id", "x", "y", "crs", "map", "reference")}
    map_b = np.where(rng.random(points) < 0.5, kept["map"], kept["reference"])
    value = rng.gamma(2, 50, points)
    write_csv(folder / "units.csv", **kept, map_b=map_b, value=value, measured=value * rng.lognormal(0, 0.3, points))
    moved = {axis: table.numbers(axis) + rng.normal(0, 2, points) for axis in "xy"}
    write_csv(folder / "moved.csv", id=kept["id"], crs=kept["crs"], **moved)

    angles = np.linspace(0, 2 * np.pi, points, endpoint=False)
    radii = grid.width * (0.4 + 0.05 * np.sin(9 * angles) + rng.uniform(0, 0.002, points))
    ring = grid.centres(grid.width / 2 + radii * np.sin(angles), grid.width / 2 + radii * np.cos(angles)).tolist()
    crs = '"crs": {"type": "name", "properties": {"name": "EPSG:32633"}}'
    (folder / "boundary.geojson").write_text(f'{{"type": "Polygon", {crs}, "coordinates": [{[*ring, ring[0]]}]}}')


def make_models(folder, scale, rng):
    count, side = int(SCORES * scale), int(SUITABILITY_SIDE * scale**0.5)
    scores = rng.random(count)
    observed = (rng.random(count) < scores).astype(int)
    write_csv(folder / "scores.csv", run=np.arange(count) % 5 + 1, observed=observed, score=scores)
    grid = Grid(side, side, (10, 0.001, 0, 50, 0, -0.001), "EPSG:4326")
    for i in range(1, 6):
        with RasterWriter(str(folder / f"run{i}.tif"), grid, np.float32, -1) as writer:
            writer.write(
                grid.whole, 1 / (1 + np.exp(20 * gaussian_filter(rng.standard_normal((side, side), np.float32), 3)))
            )


def make_lidar(folder, scale, rng):
    count, times = int(WAVEFORMS * scale), np.arange(100)
    waves = rng.normal(10, 1, (count, len(times)))
    for centre in (20, 45, 70):
        peaks = rng.uniform(30, 100, (count, 1)) * (rng.random((count, 1)) < 0.7)
        waves += peaks * np.exp(-0.5 * ((times - rng.normal(centre, 4, (count, 1))) / 2.5) ** 2)
    write_csv(folder / "waveforms.csv", **{f"V{i + 1}": samples for i, samples in enumerate(waves.round(1).T)})

    crowns = int(CROWNS * scale)
    across = int(np.ceil(crowns**0.5))
    extent = f"0,{10 * across},0,{10 * across} [EPSG:32633]"
    run(
        "native:creategrid",
        TYPE=2,
        EXTENT=extent,
        HSPACING=10,
        VSPACING=10,
        CRS="EPSG:32633",
        OUTPUT=folder / "crowns.gpkg",
    )
    echoes = 100 * crowns
    features = {
        name: rng.random(echoes) for name in ("amplitude", "energy", "width", "alpha", "skewness", "kurtosis", "z")
    }
    places = {axis: rng.uniform(0, 10 * across, echoes) for axis in "xy"}
    write_csv(folder / "echoes.csv", pulse=np.arange(echoes), echo=rng.integers(1, 3, echoes), **places, **features)
    options = {"format": "GPKG", "dstSRS": "EPSG:32633", "reproject": False, "geometryType": "POINTZ"}
    columns = [
        "AUTODETECT_TYPE=YES",
        "KEEP_GEOM_COLUMNS=NO",
        *(f"{axis.upper()}_POSSIBLE_NAMES={axis}" for axis in "xyz"),
    ]
    gdal.VectorTranslate(
        str(folder / "echoes.gpkg"),
        gdal.OpenEx(str(folder / "echoes.csv"), gdal.OF_VECTOR, open_options=columns),
        **options,
    )
    species = rng.integers(3, size=max(crowns, 100))
    write_csv(folder / "trees.csv", species=species, **{name: rng.normal(species / 2) for name in "abc"})
