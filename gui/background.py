"""Reading that must not hold up the keys."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from qgis.PyQt.QtCore import QObject, QTimer

from ..core.errors import InputError

_POLL_MILLISECONDS = 15


class Background(QObject):
    """Runs one task at a time on its own thread. Only the answer to the latest request is delivered."""

    def __init__(self, parent: QObject, deliver: Callable[[Any], None], fail: Callable[[str], None]) -> None:
        super().__init__(parent)
        self._deliver, self._fail = deliver, fail
        self._pool = ThreadPoolExecutor(1, "mapassay-panel")
        self._latest: Any = None
        # Polled, since a signal from the thread could reach a panel that has been deleted.
        self._timer = QTimer(self)
        self._timer.setInterval(_POLL_MILLISECONDS)
        self._timer.timeout.connect(self._collect)

    def request(self, task: Callable[[], Any]) -> None:
        self.forget()
        self._latest = self._pool.submit(task)
        self._timer.start()

    def forget(self) -> None:
        self._timer.stop()
        if self._latest is not None:
            self._latest.cancel()

    def finish(self) -> None:
        """Wait until the thread has let go of its files."""
        self.forget()
        self._pool.submit(bool).result()
        self._latest = None

    def _collect(self) -> None:
        if self._latest.done():
            self._timer.stop()
            try:
                self._deliver(self._latest.result())
            except InputError as error:
                self._fail(str(error))
