"""The raster scan, `mapareas` and `drawsample`, side by side with GDAL and QGIS."""

import sys

from timing import CACHE, best_of, print_table, whole_process  # isort: skip

from make_map import MAPS, cached_map
from mapassay.core import Raster, take_census
from osgeo import gdal

HARD_MAPS = {
    "200 classes": {"size": 12_000, "classes": 200, "crs": 32633, "seed": 2},
    "UInt16": {"size": 12_000, "classes": 30, "dtype": "UInt16", "seed": 3},
    "Float32": {"size": 12_000, "dtype": "Float32", "crs": 3857, "seed": 4},
    "uncompressed strips": {"size": 12_000, "compress": "NONE", "strips": True, "crs": 3035, "seed": 5},
}


def mosaic_of(path):
    """A VRT of the map cut into 100 tiles."""
    mosaic = CACHE / "mosaic.vrt"
    if not mosaic.exists():
        side = Raster(path).grid.width // 10
        tiles = [str(CACHE / f"mosaic_{i}.tif") for i in range(100)]
        for i, tile in enumerate(tiles):
            window = (i % 10 * side, i // 10 * side, side, side)
            gdal.Translate(tile, str(path), srcWin=window, creationOptions=["TILED=YES", "COMPRESS=DEFLATE"])
        gdal.BuildVRT(str(mosaic), tiles).FlushCache()
    return mosaic


def histogram(path):
    # A VRT would store its histogram and answer from that, so it is opened from its text.
    is_mosaic = path.suffix == ".vrt"
    dataset = gdal.Open(path.read_text().replace('VRT="1">', f'VRT="0">{CACHE}/') if is_mosaic else str(path))
    return dataset.GetRasterBand(1).GetHistogram(-0.5, 255.5, 256, include_out_of_range=0, approx_ok=0)


def in_process(name, path):
    census = take_census(Raster(path))
    theirs = histogram(path)
    assert census.pixels.tolist() == [theirs[code] for code in census.codes]
    ours, peer = best_of(3, lambda: take_census(Raster(path)), lambda: histogram(path))
    return name, ours, peer, peer / ours


def fastest(algorithm, repeats=3, **parameters):
    return min(whole_process(algorithm, **parameters) for _ in range(repeats))


def as_processes(name, idle):
    path, output, allocation = cached_map(name), CACHE / "output.gpkg", CACHE / "allocation.csv"
    allocation.write_text("stratum,n\n" + "".join(f"{code},100\n" for code in take_census(Raster(path)).codes))
    peer, peer_memory = fastest("native:rasterlayeruniquevaluesreport", 1, INPUT=path, BAND=1, OUTPUT_TABLE=output)
    areas, memory = fastest("mapassay:mapareas", MAP=path, OUTPUT=output)
    draw, draw_memory = fastest("mapassay:drawsample", MAP=path, ALLOCATION=allocation, SEED=1, OUTPUT=output)
    above_idle = (round(each - idle) for each in (memory, draw_memory, peer_memory))
    return name, areas, peer, peer / areas, draw, draw / areas, *above_idle


def main():
    gdal.UseExceptions()
    paths = {name: cached_map(name) for name in MAPS}
    paths |= {name: cached_map(name.replace(" ", "_"), **settings) for name, settings in HARD_MAPS.items()}
    paths["VRT of 100 tiles"] = mosaic_of(paths["UInt16"])
    print_table(["Map", "Scan (s)", "GetHistogram (s)", "Ratio"], [in_process(*each) for each in paths.items()])
    if "--in-process" not in sys.argv:
        seconds, idle = fastest("native:pointtolayer", INPUT="0,0", OUTPUT="TEMPORARY_OUTPUT")
        print(f"\nAn idle qgis_process takes {seconds:.2f} s and {idle:.0f} MB.\n")
        header = ["Map", "mapareas (s)", "Unique values (s)", "Ratio", "drawsample (s)", "Over mapareas"]
        print_table(
            [*header, "mapareas MB", "drawsample MB", "Unique values MB"], [as_processes(name, idle) for name in MAPS]
        )


if __name__ == "__main__":
    main()
