"""Progress, cancellation and log lines, as plain callbacks."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

from .errors import CancelledError


def _ignore(_: object) -> None:
    pass


@dataclass(frozen=True)
class Progress:
    """Call it with the share of the work done, at least once a second. It raises on cancel."""

    show: Callable[[float], None] = _ignore
    cancelled: Callable[[], bool] = bool
    note: Callable[[str], None] = _ignore
    warn: Callable[[str], None] = _ignore
    start: float = 0.0
    end: float = 1.0

    def __call__(self, done: float) -> None:
        self.check()
        self.show(self._overall(done))

    def check(self) -> None:
        if self.cancelled():
            raise CancelledError

    def part(self, start: float, end: float) -> Progress:
        """The progress of a step that runs from `start` to `end` of this one."""
        return replace(self, start=self._overall(start), end=self._overall(end))

    def _overall(self, done: float) -> float:
        return self.start + done * (self.end - self.start)


SILENT = Progress()
