"""A small pool for nogil kernels. Numba's own threading layers are unsafe under fork or concurrent calls."""

import os
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any, Callable, Dict, List, Tuple

_MOST_THREADS = 8  # these kernels are bound by memory, which more do not speed up
_WORK_PER_THREAD = 1 << 19  # in elements: for less, the hand-off costs more than it saves

_pool_of_process: Dict[int, ThreadPoolExecutor] = {}  # a forked child inherits the pool, but not its threads


def parts_for(work: int) -> int:
    """How many threads to give this much work. No result depends on it."""
    return 1 if work < 2 * _WORK_PER_THREAD else min(work // _WORK_PER_THREAD, _thread_count())


def run_in_parts(kernel: Callable[..., None], arguments: Tuple[Any, ...], parts: int) -> None:
    if parts == 1:
        kernel(*arguments, 0, 1)
        return
    pid = os.getpid()
    pool = _pool_of_process.get(pid) or _pool_of_process.setdefault(pid, ThreadPoolExecutor(_MOST_THREADS - 1))
    handed_over: "List[Future[None]]" = []
    try:
        for part in range(1, parts):
            # A pool that cannot start a thread has queued the job all the same. Whoever claims it first runs it.
            job: "Future[None]" = Future()
            handed_over.append(job)
            try:
                pool.submit(_run, job, kernel, (*arguments, part, parts))
            except RuntimeError:  # as at interpreter exit
                continue
        kernel(*arguments, 0, parts)
        for part, job in enumerate(handed_over, 1):
            if job.cancel():
                kernel(*arguments, part, parts)
            else:
                job.result()
    finally:
        wait([job for job in handed_over if not job.cancel()])  # after Ctrl-C, no thread goes on writing


def _run(job: "Future[None]", kernel: Callable[..., None], arguments: Tuple[Any, ...]) -> None:
    if job.set_running_or_notify_cancel():
        try:
            kernel(*arguments)
        except BaseException as error:
            job.set_exception(error)
        else:
            job.set_result(None)


def _thread_count() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, _MOST_THREADS)
