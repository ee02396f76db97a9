"""The labels that were made in the panel, as an algorithm's input."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...core.errors import InputError
from . import parameters as p
from .job import Job
from .parameters import tr

if TYPE_CHECKING:
    from ...core.formats.table import Table


def folder_parameter() -> Any:
    return p.folder("LABEL_FOLDER", tr("Labels from the panel's folder (empty: the one beside the sample)"))


def panel_journals(job: Job, sample: str = "SAMPLE") -> list[Table]:
    """The files in LABEL_FOLDER, or else in the folder beside the sample, which may have none."""
    from ...core.labelling.journal import folder_of, read_journals

    if not job.has("LABEL_FOLDER"):
        return read_journals(folder_of(job.path(sample))) if job.has(sample) and job.path(sample).is_file() else []
    if journals := read_journals(Path(job["LABEL_FOLDER"])):
        return journals
    raise InputError(
        f"There are no labels in '{job['LABEL_FOLDER']}'. Choose the folder in which the labelling panel saves "
        "its files, whose names begin with 'labels_'."
    )
