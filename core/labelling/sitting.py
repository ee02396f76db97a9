"""One interpreter at work on a sample: where they are, what they have said, and what comes next."""

from __future__ import annotations

import tempfile
from collections import Counter
from collections.abc import Callable
from datetime import datetime, timedelta, timezone
from itertools import chain
from pathlib import Path

from ..errors import InputError
from ..formats.coordinates import points_in
from ..formats.peers import truths
from ..formats.table import Table
from ..labels import Label, distinct, natural_key, to_label
from ..progress import SILENT, Progress
from .journal import Journal, read_journals, time_text
from .reading import Reading, id_column, unit_ids
from .votes import Vote, journal_votes, labels_of

QUEUES = ("unlabelled", "all", "flagged", "disputed")


class Sitting:
    """Units are rows of `sample`, which is sorted by id. Nothing here changes unless it reached the disk."""

    def __init__(
        self, sample: Table, id_field: str | None, interpreter: str, folder: Path, progress: Progress = SILENT
    ) -> None:
        from ..raster.crs import short_name

        name = to_label(interpreter)
        if name is None:
            raise InputError("Type your name, so that your labels are kept apart from other interpreters'.")
        self.interpreter, self.folder, self.id_field = name, folder, id_column(sample, id_field)
        ids = unit_ids(sample, self.id_field)
        order = sorted(range(len(ids)), key=lambda row: natural_key(ids[row]))
        self.sample, self.ids = sample.take(order), [ids[row] for row in order]
        self.points, self._crs = points_in(self.sample, None), short_name(sample.crs)
        strata = self.sample.find("stratum", "map")
        self.strata = self.sample.labels(strata) if strata else [None] * len(ids)
        self._marked_flagged, self._marked_disputed = (truths(self.sample, each) for each in ("flagged", "disputed"))
        references = self.sample.labels("reference") if sample.find("reference") else [None] * len(ids)
        self.prelabelled = [label is not None and not mark for label, mark in zip(references, self._marked_disputed)]
        folder.mkdir(exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()  # a read-only folder shows now, not at the first label
        self._journal = Journal(folder, str(name))
        self.read_folder(progress)
        self.queue = QUEUES[0]
        self.row = self._after(-1, self.is_open) or 0
        self._visited: list[int] = []
        self._changes: list[tuple[int, Vote]] = []

    def read_folder(self, progress: Progress = SILENT) -> None:
        """Take in what colleagues have added."""
        votes = journal_votes(self.sample, read_journals(self.folder), Reading(id_field=self.id_field), progress)
        self._others = [[vote for vote in its if vote.interpreter != self.interpreter] for its in votes]
        self._own = [next((vote for vote in its if vote.interpreter == self.interpreter), Vote()) for its in votes]
        self.done = len(self.ids) - sum(map(self.is_open, range(len(self.ids))))

    @property
    def vote(self) -> Vote:
        return self._own[self.row]

    def labels_used(self) -> list[Label]:
        return distinct(vote.label for vote in self._own)

    def is_open(self, row: int) -> bool:
        return self._own[row].label is None and not self.prelabelled[row]

    def by_stratum(self) -> dict[Label, tuple[int, int]]:
        """The units that are done, and all units."""
        sizes = Counter(self.strata)
        left = Counter(stratum for row, stratum in enumerate(self.strata) if self.is_open(row))
        return {each: (sizes[each] - left[each], sizes[each]) for each in distinct(sizes)}

    def record(self, vote: Vote) -> None:
        """Save this word on the current unit. An OSError leaves everything as it was."""
        before = self.vote
        self._save(self.row, vote)
        self._changes.append((self.row, before))

    def undo(self) -> bool:
        """Take back this sitting's last change, and go to its unit."""
        if not self._changes:
            return False
        self._save(*self._changes[-1])
        self._go(self._changes.pop()[0])
        return True

    def advance(self) -> bool:
        """Go on after a label. False where nothing is left to go to."""
        if self.queue == "all":
            return self._go(self._after(self.row, lambda row: self._own[row].label is None))
        return self.skip()

    def skip(self) -> bool:
        return self._go(self._after(self.row, self._in_queue))

    def back(self) -> bool:
        """To the unit that was shown before, or else to the id before."""
        if not self._visited and self.row == 0:
            return False
        self.row = self._visited.pop() if self._visited else self.row - 1
        return True

    def jump(self, unit: object) -> bool:
        wanted = to_label(unit)
        return wanted in self.ids and self._go(self.ids.index(wanted))

    def choose_queue(self, queue: str) -> bool:
        self.queue = queue
        return self._in_queue(self.row) or self.skip()

    def _in_queue(self, row: int) -> bool:
        votes = [self._own[row], *self._others[row]]
        if self.queue == "flagged":
            return self._marked_flagged[row] or any(vote.flagged for vote in votes)
        if self.queue == "disputed":
            return self._marked_disputed[row] or len(labels_of(votes)) > 1
        return self.queue == "all" or self.is_open(row)

    def _after(self, start: int, wanted: Callable[[int], bool]) -> int | None:
        return next(filter(wanted, chain(range(start + 1, len(self.ids)), range(start))), None)

    def _go(self, row: int | None) -> bool:
        if row is not None and row != self.row:
            self._visited.append(self.row)
            self.row = row
        return row is not None

    def _save(self, row: int, vote: Vote) -> None:
        time, before = datetime.now(timezone.utc), self._own[row].time
        if before is not None:  # the latest entry wins, so a clock that was set back must not count
            time = max(time, before + timedelta(milliseconds=1))
        said = vote.label, self.interpreter, vote.confidence, vote.note, int(vote.flagged)
        place = *self.points[row].tolist(), self._crs, self.id_field
        self._journal.append([self.ids[row], *said, *place, time_text(time)])
        self.done += self.is_open(row)
        self._own[row] = vote._replace(interpreter=self.interpreter, time=time)
        self.done -= self.is_open(row)
