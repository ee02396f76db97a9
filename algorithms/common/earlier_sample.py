"""A sample that is being extended."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .job import Job
from .label_inputs import panel_journals

if TYPE_CHECKING:
    from ...core.formats.table import Table


def earlier_sample(job: Job, name: str) -> Table | None:
    """The table `name`, if given, with any labels that the panel has saved beside it."""
    from ...core.labelling.prepare import prepared
    from ...core.sample.inputs import DesignInputs

    table, journals = job.optional_table(name), panel_journals(job, name)
    if table is None or not journals:
        return table
    return prepared(DesignInputs(table), "classes", journals, job.progress).sample
