"""The worker threads. Numba's own threading layers are unsafe under fork or concurrent calls."""

import os
import sys
import threading
from typing import Any, Callable, Dict, Optional, Tuple

from ..._base.float_mode import current_mode, set_mode
from ..._base.interruptions import ignoring, join_fully, reraise_interruption, try_start

Job = Callable[[], None]

_pools: Dict[int, Dict[int, "_Worker"]] = {}  # by process: a child may inherit a pool, but never its threads


def offer(job: Job, helpers: int, woken: int) -> None:
    """Starts that many helpers, and asks up to ``woken`` of them to call ``job`` in this thread's floating-point mode.

    Any of them may come late, or not at all.
    """
    if sys.is_finalizing():  # no other thread can run now, and starting one would wait for ever
        return
    workers, mode = _pools.setdefault(os.getpid(), {}), current_mode()
    for number in range(helpers):
        worker = workers.get(number) or _start_worker(workers, number)
        if worker is None:
            return
        if number < woken:
            worker.offered = job, mode
            worker.wake()


def _start_worker(workers: Dict[int, "_Worker"], number: int) -> Optional["_Worker"]:
    new = _Worker()
    worker = workers.setdefault(number, new)
    if worker is new and not try_start(worker):
        workers.pop(number, None)
        return None
    return worker


class _Worker(threading.Thread):
    """Knows only its latest job, so that none pile up, and shares no lock that Ctrl-C could leave held."""

    offered: Tuple[Job, Any]  # with its mode, in one piece, as another caller may replace it at any moment

    def __init__(self) -> None:
        super().__init__(name="arrayshim", daemon=True)
        self._should_stop = False
        self._wakeup = threading.Lock()
        self._wakeup.acquire()

    def run(self) -> None:
        while self._wakeup.acquire() and not self._should_stop:
            job, mode = self.offered
            set_mode(mode)
            job()

    def wake(self) -> None:
        try:
            self._wakeup.release()
        except RuntimeError as error:  # it has been woken already
            reraise_interruption(error)

    def stop(self) -> None:
        self._should_stop = True
        self.wake()
        with ignoring(RuntimeError):  # it was never started
            join_fully(self)


def _stop_all() -> None:
    """Python 3.12 warns of a fork in a process that has threads. The next job starts new ones."""
    for worker in list(_pools.pop(os.getpid(), {}).values()):
        worker.stop()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_stop_all)
