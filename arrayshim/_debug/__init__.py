"""Debug mode's switch. Like the package itself, it imports nothing third-party until an op is called."""

import atexit
import faulthandler
import os
import sys
import threading
import time
from abc import ABC, abstractmethod
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Dict, Iterator, List, Optional, Tuple, Union

from .._base.interruptions import ignoring
from .._core import settings as core_settings
from .state import Settings, in_force, settings

if TYPE_CHECKING:
    from .trace import Trace

DEBUG_VARIABLE = "ARRAYSHIM_DEBUG"
TRACE_VARIABLE = "ARRAYSHIM_TRACE"
TEXTS_VARIABLE = "_ARRAYSHIM_RUN_TRACE_TEXTS"
STARTED_VARIABLE = "_ARRAYSHIM_RUN_STARTED"  # a trace that was written since then is of this run, and is not replaced


class Attachment(ABC):
    """Something above that watches more calls while debug mode is on."""

    @abstractmethod
    def start(self) -> None: ...

    @abstractmethod
    def stop(self) -> None: ...


_lock = threading.RLock()
_attachments: List[Attachment] = []
_owns_faulthandler = False


@contextmanager
def debug_mode(trace: Union[str, "os.PathLike[str]", None] = None, check_finite: bool = True) -> Iterator[None]:
    """Blame the op that failed, not the one that noticed. It holds for every thread, and changes no result.

    Each op waits for its GPU before and after, so that a `DeviceFault` can be placed, and ``faulthandler`` is on.

    Parameters
    ----------
    trace : str or path, optional
        A file to which each op is written before it starts. A block with none keeps that of the block around it.
    check_finite : bool, default True
        Whether the first op that reads or makes NaN or inf raises `NonFiniteError`.

    Returns
    -------
    context manager

    Raises
    ------
    TypeError
        If ``trace`` is no path.

    Examples
    --------
    >>> with arrayshim.debug_mode():
    ...     ops.norm([3.0, np.nan])
    Traceback (most recent call last):
    arrayshim.NonFiniteError: norm: x has NaN at position 1. The input already contained NaN in the call at ...
    """
    if not (trace is None or isinstance(trace, (str, bytes, os.PathLike))):
        raise TypeError(f"debug_mode: trace must be the path of a file, or None, not {trace!r}.")
    outer = settings()
    own_trace = None if trace is None else _trace_at(os.fsdecode(trace), time.time())
    if own_trace is not None:
        own_trace.open()
    own = Settings(own_trace or outer.trace, bool(check_finite), outer.trace_texts)
    _enter(own)
    try:
        yield
    except BaseException as error:
        _leave(own, error)
        raise
    _leave(own, None)


def attach(attachment: Attachment) -> None:
    with _lock:
        _attachments.append(attachment)
        if in_force:
            attachment.start()


def detach(attachment: Attachment) -> None:
    with _lock:
        if attachment in _attachments:
            _attachments.remove(attachment)
        attachment.stop()


def _trace_at(path: str, run_started: float) -> "Trace":
    from .trace import Trace  # not at the top, as every Python under the runner would pay for it

    path = os.path.abspath(path)  # the program may change its folder
    in_use = [each.trace for each in in_force if each.trace is not None and each.trace.asked_for == path]
    return in_use[0] if in_use else Trace(path, run_started)


def _enter(new: Settings) -> None:
    global _owns_faulthandler
    with _lock:
        in_force.append(new)
        if len(in_force) == 1:
            core_settings.watcher = _watch
            _owns_faulthandler = not faulthandler.is_enabled()
            if _owns_faulthandler:
                with ignoring(AttributeError, OSError, RuntimeError, ValueError):  # a process with no standard error
                    faulthandler.enable(sys.__stderr__ or sys.stderr)
            for attachment in _attachments:
                attachment.start()


def _leave(old: Settings, raised: Optional[BaseException]) -> None:
    with _lock:
        in_force[:] = [each for each in in_force if each is not old]
        if old.trace is not None and not any(each.trace is old.trace for each in in_force):
            old.trace.close(raised)
        if not in_force:
            core_settings.watcher = None
            if _owns_faulthandler:
                faulthandler.disable()
            for attachment in _attachments:
                attachment.stop()


def _watch(op: Any, args: Tuple[Any, ...], kwargs: Dict[str, Any]) -> Any:
    from .own_ops import watch_op  # not at the top, as it needs NumPy

    return watch_op(op, args, kwargs)


def _start_from_environment() -> None:
    if os.environ.get(DEBUG_VARIABLE, "").strip().lower() in ("", "0", "false", "no", "off"):
        return
    path = os.environ.get(TRACE_VARIABLE)
    trace = _trace_at(path, float(os.environ.setdefault(STARTED_VARIABLE, str(time.time())))) if path else None
    _enter(Settings(trace, True, bool(os.environ.get(TEXTS_VARIABLE))))
    if trace is not None:
        atexit.register(trace.close_at_exit)


_start_from_environment()
