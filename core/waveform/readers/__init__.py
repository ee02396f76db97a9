"""One reader for each waveform format."""

from __future__ import annotations

from pathlib import Path

from ...errors import InputError
from ...formats.reader import SPREADSHEET_SUFFIXES, TEXT_SUFFIXES
from ...progress import SILENT, Progress
from ..batches import Source

_MAIN_FILES = {".wdp": ".las", ".wdz": ".laz", ".wvs": ".pls", ".wvz": ".plz"}


def open_waveforms(
    path: str | Path, spacing: float = 1.0, outgoing: str | Path | None = None, progress: Progress = SILENT
) -> Source:
    """Open a file and check its layout. `spacing` (ns) and the table of `outgoing` pulses are for tables."""
    path = Path(path)
    suffix = path.suffix.lower()
    if suffix in _MAIN_FILES:
        raise InputError(f"'{path.name}' holds only samples. Choose the {_MAIN_FILES[suffix]} file that goes with it.")
    if suffix in TEXT_SUFFIXES + SPREADSHEET_SUFFIXES:
        from .table import open_table

        return open_table(path, spacing, Path(outgoing) if outgoing else None)
    if outgoing:
        raise InputError("OUTGOING goes with a table of waveforms only. Leave it empty for other files.")
    with path.open("rb") as file:
        signature = file.read(16)
    if signature.startswith(b"LASF"):
        from .las import open_las

        return open_las(path, progress)
    if signature.startswith(b"PulseWavesPulse"):
        from .pulsewaves import open_pulsewaves

        return open_pulsewaves(path, progress)
    if signature.startswith(b"\x89HDF"):
        from .gedi import open_gedi

        return open_gedi(path)
    raise InputError(
        f"'{path.name}' is not LAS, PulseWaves (.pls), GEDI L1B (.h5) or a table (.csv, .txt). "
        "Export the waveforms in one of these formats."
    )
