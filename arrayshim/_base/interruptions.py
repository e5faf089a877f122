"""Leaves signals, and the exceptions that their handlers raise, to the caller.

Half an import of Numba, or half of its set-up, ruins it for the process. So such work runs on another thread, where
Python runs no signal handler, and the caller can be interrupted while it waits.
"""

import functools
import os
import sys
import threading
import time
from contextlib import contextmanager
from types import FrameType
from typing import Any, Callable, Dict, Iterator, Set, Type, TypeVar

from .float_mode import default_mode
from .muting import muted

Result = TypeVar("Result")

_LONGEST_WAIT_TO_FORK = 120  # seconds, in case a loading thread needs a lock that the forking one holds
_POLL_SECONDS = 0.05  # on Windows, and for an exception sent by another thread, a wait has to end to be interrupted

_loading_threads: Set[threading.Thread] = set()


def uninterrupted(function: Callable[..., Result], *arguments: Any) -> Result:
    """Calls a function that imports or compiles. It gives no warnings, and runs to its end whatever the caller does.

    It runs in the processor's default mode, so that the constants which it makes are the same in every process.
    """
    if threading.current_thread() in _loading_threads or sys.is_finalizing():
        with default_mode():
            return function(*arguments)
    _watch_forks()
    outcome: Dict[str, Any] = {}
    running = threading.Lock()  # an interrupted Thread.join would mark the thread as ended
    running.acquire()

    def work() -> None:
        try:
            _loading_threads.add(threading.current_thread())
            with muted(), default_mode():
                _share_numbas_cuda_context()
                outcome["result"] = function(*arguments)
        except BaseException as error:
            outcome["error"] = error
        finally:
            _loading_threads.discard(threading.current_thread())
            running.release()

    # No daemon: the process must not exit under a running compiler.
    thread = threading.Thread(target=work, name="arrayshim-loader", daemon=False)
    if try_start(thread):
        _wait(running, thread)
    else:
        work()
    if "error" in outcome:
        raise outcome.pop("error")  # popped, or the traceback would keep the caller's arrays in a reference cycle
    return outcome["result"]


def reraise_interruption(error: BaseException) -> None:
    """For a handler that would swallow or reword ``error``: raises it again if it is the caller's own."""
    outer, entry = None, error.__traceback__
    while entry is not None:
        if entry.tb_frame.f_code is _wait.__code__ or (outer is not None and _is_handed(entry.tb_frame, outer)):
            raise error
        outer, entry = entry.tb_frame, entry.tb_next


@contextmanager
def ignoring(*types: Type[Exception]) -> Iterator[None]:
    """``contextlib.suppress``, except for the caller's own errors. A time limit's ``TimeoutError`` is an OSError."""
    try:
        yield
    except types as error:
        reraise_interruption(error)


def try_start(thread: threading.Thread) -> bool:
    """False at the limit on threads, and at interpreter exit."""
    with ignoring(RuntimeError):
        thread.start()
        return True
    return False


def join_fully(thread: threading.Thread) -> None:
    """The system counts a thread for a moment longer than Python does, and Python 3.12 warns of a fork beside one."""
    thread.join()
    deadline = time.monotonic() + 1
    while os.path.exists(f"/proc/self/task/{getattr(thread, 'native_id', None)}") and time.monotonic() < deadline:
        time.sleep(1e-4)


def _share_numbas_cuda_context() -> None:
    """The collector may run in any thread, and Numba loses the device memory that it frees in one with no context."""
    driver = getattr(sys.modules.get("numba.cuda.cudadrv.driver"), "driver", None)
    if getattr(driver, "is_initialized", False):
        with ignoring(Exception):  # as with no GPU, or after a fork
            next(gpu.primary_context for gpu in sys.modules["numba.cuda"].gpus if gpu.primary_context).push()


def _wait(running: threading.Lock, thread: threading.Thread) -> None:
    while not running.acquire(timeout=_POLL_SECONDS):
        pass
    join_fully(thread)


def _is_handed(frame: FrameType, outer: FrameType) -> bool:
    """A signal handler is the function that was handed the frame which it interrupted."""
    values = list(frame.f_locals.values())
    return any(value is outer for each in values for value in (each if type(each) is tuple else (each,)))


@functools.lru_cache(maxsize=None)
def _watch_forks() -> None:
    """A child would inherit the locks of the import or of the compiler, with no thread to release them."""
    if hasattr(os, "register_at_fork"):
        import logging  # noqa: F401  # so that its hook, which takes a lock that Numba needs, runs after ours

        os.register_at_fork(before=_wait_for_loading_threads, after_in_child=_loading_threads.clear)


def _wait_for_loading_threads() -> None:
    if threading.current_thread() in _loading_threads:  # it may itself be what the others are waiting for
        return
    deadline = time.monotonic() + _LONGEST_WAIT_TO_FORK
    while _loading_threads and time.monotonic() < deadline:
        time.sleep(0.01)
