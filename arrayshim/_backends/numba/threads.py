"""Shares a kernel's work between threads.

A job is cut into parts, which the caller and the workers claim one by one. So the caller never waits for a worker
to wake, and with none to help it does everything itself.

A job begins and ends within one compiled call of the caller's, and the workers borrow that call's arguments. So no
signal can leave a job running, and no worker holds an array after the op has returned.
"""

import functools
import os
from typing import Any, Callable, List, Tuple

import numba
import numpy as np

from ..._base.cores import usable_cores
from . import pool
from .handover import LENT_WORDS, as_integer, borrow, lend, sleep, yield_core
from .memory import address, fetch_and_add

THREADS_VARIABLE = "ARRAYSHIM_NUM_THREADS"
_MOST_THREADS = 16  # unless the variable asks for more: most kernels are bound by memory
_WORK_PER_PART = 1 << 17  # in elements
_FEWEST_PARTS = 4  # with less work, waking a thread costs more than it saves
_PARTS_PER_THREAD = 16  # so that all finish at about the same time
_MOST_SPINS = 50_000  # about 0.2 ms
_SPINS_PER_YIELD = 256
_MOST_SLEEPS = 1000  # that a worker waits for a job to begin
_CLAIMED, _FINISHED, _HAS_BEGUN, _NUMBER, _IS_CROWDED, _TOTAL = range(6)  # the fields of a job
_ARGUMENTS = 8  # and, in the next cache line, the caller's arguments
ALONE, _CALLER, _WORKER = range(3)  # a thread's role. One that is alone needs no job
_HAS_FAILED = 4  # added to the role of a thread whose part has raised

Take = Callable[[np.ndarray, np.ndarray, int, int, Tuple[Any, ...]], int]  # a compiled take_parts
SIGNATURE = (numba.int64[::1], numba.int64[::1], numba.int64, numba.int64)  # of take_parts, up to the arguments

_job_counter = np.zeros(1, np.int64)
NO_JOB = np.zeros(0, np.int64)

work: Any = None  # in each kernel's own copy of take_parts, that kernel


def thread_counts() -> Tuple[int, int]:
    """Return the number of threads, and how many of them any job is worth: more than the cores only take turns."""
    setting, cores = os.environ.get(THREADS_VARIABLE, "").strip(), usable_cores()
    if not setting:
        return min(cores, _MOST_THREADS), min(cores, _MOST_THREADS)
    if not (setting.isdecimal() and 0 < int(setting) <= 1024):
        raise ValueError(f"{THREADS_VARIABLE}: got {setting!r}. Set it to a whole number from 1 to 1024, or unset it.")
    return int(setting), min(int(setting), max(cores, 2))


def parts_for(work: int, parts_per_thread: int = _PARTS_PER_THREAD) -> int:
    """Into how many parts to cut this much work. No result depends on it."""
    parts = work // _WORK_PER_PART
    if parts < _FEWEST_PARTS:
        return 1
    threads, running = thread_counts()
    # A kernel asks for few parts if each has a cost of its own, which threads that take turns would only add up.
    sharers = running if parts_per_thread < _PARTS_PER_THREAD else threads
    return 1 if threads == 1 else min(parts, sharers * parts_per_thread)


@numba.njit(inline="always", _nrt=False)
def _pause(waited: int) -> None:
    """One turn of a wait. The thread that is waited for may need this very core, if there are too few."""
    if waited > _MOST_SPINS:
        sleep()
    elif waited % _SPINS_PER_YIELD == 0:
        yield_core()


@numba.njit(_nrt=False, no_cpython_wrapper=True)
def _claim(job: np.ndarray, counter: np.ndarray, parts: int, role: int, has_finished_one: bool) -> int:
    """Return the next part of the job. With none left, wait as the role asks, and return ``parts``."""
    waited = 0
    if has_finished_one:
        fetch_and_add(job, _FINISHED, 1)
    elif role == _CALLER:
        job[_NUMBER] = fetch_and_add(counter, 0, 1) + 1
        fetch_and_add(job, _HAS_BEGUN, 1)
    while not fetch_and_add(job, _HAS_BEGUN, 0):
        waited += 1
        if waited > _MOST_SPINS + _MOST_SLEEPS:  # the caller was interrupted
            return parts
        _pause(waited)
    part, waited = fetch_and_add(job, _CLAIMED, 1), 0
    if part < parts:
        return part
    if role == _CALLER:
        while fetch_and_add(job, _FINISHED, 0) < parts:
            waited += 1
            _pause(waited)
    elif not job[_IS_CROWDED]:
        # It lingers for the next job: a worker that has gone to sleep would wake too late for a short one.
        while waited < _MOST_SPINS and fetch_and_add(counter, 0, 0) == job[_NUMBER]:
            waited += 1
            _pause(waited)
    return parts


def take_parts(job: np.ndarray, counter: np.ndarray, parts: int, role: int, arguments: Tuple[Any, ...]) -> int:
    """Do parts until none is left. It is compiled around each kernel. A worker's ``arguments`` give only the types.

    A thread whose part has raised comes back with ``_HAS_FAILED``, so that the job still ends.
    """
    lent, has_finished_one = address(job, _ARGUMENTS), role >= _HAS_FAILED
    if role == _CALLER:
        lend(arguments, lent)
    while True:
        part = 0 if role == ALONE else _claim(job, counter, parts, role & ~_HAS_FAILED, has_finished_one)
        if part == parts:
            return 0
        own = arguments if role == ALONE else borrow(lent, arguments)
        result, has_finished_one = as_integer(work(*own, part, parts)), True
        if role == ALONE:
            return result
        fetch_and_add(job, _TOTAL, result)


def run_in_parts(take: Take, arguments: Tuple[Any, ...], blanks: Tuple[Any, ...], parts: int) -> int:
    """Run a job with the workers' help. Return the sum of what the parts returned, or raise what one raised.

    ``blanks`` are of the arguments' types, and hold none of the user's memory.
    """
    job = np.zeros(_ARGUMENTS + LENT_WORDS, np.int64)
    errors: List[Exception] = []
    threads, running = thread_counts()
    woken = max(running, parts // _PARTS_PER_THREAD)  # only a long job repays the waking of the rest
    job[_IS_CROWDED] = woken > running
    take_all = functools.partial(_take_all, take, job, parts, errors)
    pool.offer(functools.partial(take_all, _WORKER, blanks), min(parts, threads) - 1, woken - 1)
    take_all(_CALLER, arguments)
    if errors:
        del errors[1:]
        raise errors.pop()  # popped, as a worker keeps the list, and a traceback the user's arrays
    return int(job[_TOTAL])


def _take_all(
    take: Take, job: np.ndarray, parts: int, errors: List[Exception], role: int, arguments: Tuple[Any, ...]
) -> None:
    failure = 0
    while True:
        try:
            take(job, _job_counter, parts, role + failure, arguments)
            return
        except Exception as error:
            if role == _CALLER and not (job[_HAS_BEGUN] and job[_FINISHED] < parts):  # not a part's, but a signal's
                raise
            errors.append(error)
            failure = _HAS_FAILED
