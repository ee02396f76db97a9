"""What the benchmarks share. Import it first: it makes `mapassay` importable."""

import os
import pathlib
import subprocess
import sys
import tempfile
import time

sys.path.insert(0, str(pathlib.Path(__file__).resolve().parents[1] / "scripts"))
os.environ["GDAL_PAM_ENABLED"] = "NO"  # or GDAL answers a second histogram from its side file

from headless import ROOT, start_qgis  # noqa: E402

__all__ = ["CACHE", "ROOT", "best_of", "print_table", "public_data", "start_qgis", "whole_process"]

CACHE = pathlib.Path(os.environ.get("MAPASSAY_CACHE", pathlib.Path(tempfile.gettempdir()) / "mapassay-benchmarks"))
CACHE.mkdir(exist_ok=True)


def public_data():
    return pathlib.Path(os.environ.get("MAPASSAY_DATA", ROOT.parent / "shared" / "data"))


def best_of(repeats, *functions):
    """Each function's fastest time in seconds. They take turns, so that a busy spell hits all alike."""
    times = [[] for _ in functions]
    for _ in range(repeats):
        for function, its_times in zip(functions, times):
            start = time.perf_counter()
            function()
            its_times.append(time.perf_counter() - start)
    return [min(each) for each in times]


def whole_process(algorithm, **parameters):
    """Run an algorithm (with its provider's prefix) under qgis_process. Gives seconds and peak megabytes."""
    command = [ROOT / "scripts" / "qgis_process", "run", algorithm, "--"]
    for name, value in parameters.items():
        command += [f"{name}={each}" for each in (value if isinstance(value, list) else [value])]
    with tempfile.TemporaryDirectory() as folder:
        # GNU time, since a child forked from this process would inherit its peak memory.
        peak = pathlib.Path(folder) / "peak"
        start = time.perf_counter()
        done = subprocess.run(["time", "-f", "%M", "-o", peak, *command], capture_output=True, text=True)
        seconds = time.perf_counter() - start
        if done.returncode:
            raise RuntimeError(done.stderr)
        return seconds, int(peak.read_text()) / 1024


def print_table(header, rows):
    """A Markdown table, for the docs."""
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in row) + " |")
