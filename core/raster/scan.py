"""The windowed scan: every pass over a raster goes through it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from math import ceil
from typing import TypeVar

from ..parallel import run_in_order
from ..progress import SILENT, Progress
from .grid import Window
from .source import Raster

Result = TypeVar("Result")

# Counts are kept for cells of this fixed size, so that a seed draws the same pixels however the file
# is tiled. Changing it changes every sample drawn from a given seed.
CELL_HEIGHT, CELL_WIDTH = 256, 4096
_MAX_WINDOW_BYTES = 64 * 2**20
_BYTES_IN_FLIGHT = 200 * 2**20
_SCRATCH_BYTES = 24 * 2**20  # GDAL's block cache and one cell's temporary arrays


def window_size(raster: Raster) -> tuple[int, int]:
    """The height and width of windows made of whole cells that decode each of the file's blocks once."""
    cell_bytes = CELL_HEIGHT * CELL_WIDTH * raster.dtype.itemsize
    most = max(1, _MAX_WINDOW_BYTES // cell_bytes)
    across = min(ceil(raster.block_width / CELL_WIDTH), most)
    down = min(ceil(raster.block_height / CELL_HEIGHT), max(1, most // across))
    down *= max(1, 4 // (across * down * raster.dtype.itemsize))  # small windows cost more calls than work
    return down * CELL_HEIGHT, across * CELL_WIDTH


def windows_of(raster: Raster) -> list[Window]:
    return list(raster.grid.whole.split(*window_size(raster)))


def threads_for(task_bytes: float) -> int:
    """How many tasks of this size may run at once."""
    return int(_BYTES_IN_FLIGHT // (task_bytes + _SCRATCH_BYTES))


def scan(
    function: Callable[[Window], Result],
    windows: Sequence[Window],
    bytes_per_pixel: float,
    *,
    progress: Progress = SILENT,
    executor: Executor | None = None,
) -> Iterator[Result]:
    """Yield `function(window)` in order, on as many threads as the memory that it needs allows."""
    largest = max((window.height * window.width for window in windows), default=1)
    threads = threads_for(largest * bytes_per_pixel)
    return run_in_order(function, windows, len(windows), progress=progress, executor=executor, max_threads=threads)
