"""Runs independent tasks on threads, or on any executor, in bounded memory."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack
from typing import TypeVar

from .progress import SILENT, Progress

Task = TypeVar("Task")
Result = TypeVar("Result")

MAX_THREADS = 8  # beyond this the interpreter lock, not the cores, sets the pace
TASKS_AHEAD_ON_EXECUTOR = 256


def run_in_order(
    function: Callable[[Task], Result],
    tasks: Iterable[Task],
    count: int,
    *,
    progress: Progress = SILENT,
    executor: Executor | None = None,
    max_threads: int = MAX_THREADS,
) -> Iterator[Result]:
    """Yield `function(task)` for about `count` tasks, in their order, with only a few in flight.

    With an `executor` that leaves the process, the function and the tasks must pickle.
    """
    pending: deque[Future[Result]] = deque()
    with ExitStack() as stack:
        ahead = TASKS_AHEAD_ON_EXECUTOR
        if executor is None:
            threads = max(1, min(os.cpu_count() or 1, max_threads, MAX_THREADS))
            executor = stack.enter_context(ThreadPoolExecutor(threads))
            ahead = 2 * threads
        stack.callback(lambda: [future.cancel() for future in pending])
        remaining, done = iter(tasks), 0
        while True:
            for task in remaining:
                pending.append(executor.submit(function, task))
                if len(pending) >= ahead:
                    break
            if not pending:
                return
            progress(min(done / max(count, 1), 1.0))
            yield pending.popleft().result()
            done += 1
