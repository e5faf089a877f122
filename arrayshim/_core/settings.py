"""Holds what the user has set for every call: the backend for host arrays, and debug mode's hook."""

import os
import threading
from contextlib import contextmanager
from typing import Callable, Iterator, Optional

from . import registry


class _ThreadChoice(threading.local):
    name: Optional[str] = None


_thread_choice = _ThreadChoice()
_process_choice: Optional[str] = None
# Debug mode stands above the ops, and sets this. It is called in place of an op, with its record and its arguments.
watcher: Optional[Callable[..., object]] = None


def set_backend(name: str) -> None:
    """Choose the backend for host arrays, in every thread.

    It overrides the environment variable ``ARRAYSHIM_BACKEND``. A GPU is chosen by putting the array there.

    Parameters
    ----------
    name : {"numpy", "numba", "auto"}
        ``"auto"``, the default, uses ``numba`` where it is installed and expected to be faster.

    Raises
    ------
    BackendUnavailable
        If that backend cannot run here. The message gives the reason.
    ValueError
        For any other name.

    Examples
    --------
    >>> arrayshim.set_backend("numpy")
    >>> arrayshim.which("norm", [3, 4]).reasons["numba"]
    "the backend is set to 'numpy'"
    >>> arrayshim.set_backend("auto")
    """
    global _process_choice
    _process_choice = _checked(name, "set_backend")


@contextmanager
def use_backend(name: str) -> Iterator[None]:
    """Choose the backend for host arrays, in this thread and this ``with`` block.

    Parameters
    ----------
    name : {"numpy", "numba", "auto"}
        As for `set_backend`, which this overrides.

    Returns
    -------
    context manager

    Raises
    ------
    BackendUnavailable
        If that backend cannot run here. The message gives the reason.
    ValueError
        For any other name.

    Examples
    --------
    >>> with arrayshim.use_backend("numpy"):
    ...     arrayshim.which("norm", np.ones(2_000_000)).backend
    'numpy'
    """
    previous = _thread_choice.name
    try:
        _thread_choice.name = _checked(name, "use_backend")
        yield
    finally:
        _thread_choice.name = previous


def host_choice() -> str:
    """Return the choice that is in force in this thread."""
    return _thread_choice.name or _process_choice or _choose_from_environment()


def _choose_from_environment() -> str:
    global _process_choice
    variable = os.environ.get("ARRAYSHIM_BACKEND", "").strip().lower()
    default = _checked(variable or "auto", "ARRAYSHIM_BACKEND")
    _process_choice = _process_choice or default  # another thread may have chosen while Numba was loading
    return _process_choice


def _checked(name: str, source: str) -> str:
    if name in registry.HOST_BACKENDS:
        registry.load(name)
    elif name != "auto":
        raise ValueError(
            f"{source}: got {name!r}; choose 'numpy', 'numba' or 'auto'. This setting is for host arrays. "
            "To use a GPU, put the array there: ops.asarray(x, backend='cupy')."
        )
    return name
