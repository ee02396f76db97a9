"""`buildstrata` with a buffer against GDAL's proximity on the same class, and the time of `comparedesigns`.

Run `scripts/python benchmarks/strata_speed.py`. `--size` gives a quicker run on a smaller map.
"""

import argparse
import resource
import tempfile
import time
from pathlib import Path

import numpy as np
from make_map import MAPS, cached_map
from osgeo import gdal
from timing import print_table, public_data, whole_process

TARGET, BUFFER = 3, 3
OPTIONS = ["TILED=YES", "COMPRESS=DEFLATE", "ZLEVEL=1", "NUM_THREADS=ALL_CPUS", "BIGTIFF=IF_SAFER"]  # as ours


def cpu_seconds():
    return sum(sum(resource.getrusage(who)[:2]) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))


def timed(function, *args, **options):
    """The result, and the seconds on the clock and on the processor."""
    wall, cpu = time.perf_counter(), cpu_seconds()
    result = function(*args, **options)
    return result, time.perf_counter() - wall, cpu_seconds() - cpu


def proximity(path, output):
    source = gdal.Open(str(path))
    result = gdal.GetDriverByName("GTiff").Create(
        str(output), source.RasterXSize, source.RasterYSize, 1, gdal.GDT_Byte, OPTIONS
    )
    settings = [f"VALUES={TARGET}", f"MAXDIST={BUFFER}", "NODATA=255", "FIXED_BUF_VAL=1"]
    gdal.ComputeProximity(source.GetRasterBand(1), result.GetRasterBand(1), settings)
    result.FlushCache()


def main(size):
    path = cached_map("tiles") if size == MAPS["tiles"]["size"] else cached_map(f"tiles-{size}", size=size)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        outputs = {"OUTPUT": folder / "strata.tif", "STRATA": folder / "strata.csv"}
        _, idle = whole_process("mapassay:allocate", EXPECTED_SD=1, SIZE=10)
        (_, peak), *ours = timed(
            whole_process, "mapassay:buildstrata", MAP=path, TARGET=TARGET, BUFFER=BUFFER, **outputs
        )
        _, *theirs = timed(proximity, path, folder / "near.tif")
        files = [gdal.Open(str(folder / each)) for each in ("strata.tif", "near.tif")]
        zones, near = (each.ReadAsArray(0, 0, min(size, 5000), min(size, 5000)) for each in files)
        differing = np.mean(((zones == 3) != (near == 1))[zones != 255])
        rows = [
            ["buildstrata, whole process", *ours, f"{peak - idle:.0f}"],
            ["GDAL's proximity, the call alone", *theirs, ""],
            ["Ratio", *(b / a for a, b in zip(ours, theirs)), ""],
        ]
        if (data := public_data() / "new_guinea").is_dir():
            maps = {"MAP": data / "landcover2001.tif", "REFERENCE_RASTER": data / "landcover2015.tif"}
            (_, peak), *times = timed(
                whole_process, "mapassay:comparedesigns", TARGET=1, REPORT=folder / "a.html", **maps
            )
            rows.append(["comparedesigns, 1,000 repeats on New Guinea", *times, f"{peak - idle:.0f}"])
    print_table([f"{size:,} × {size:,} pixels", "Seconds", "CPU seconds", "MB above a run with no raster"], rows)
    print(f"\nThe two buffers differ in {differing:.4%} of the pixels of the first corner.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=MAPS["tiles"]["size"], help="pixels on each side of the map")
    main(parser.parse_args().size)
