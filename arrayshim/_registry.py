"""Loads backends on demand, and says why one cannot run."""

import importlib
import os
import threading
import warnings
from contextlib import contextmanager
from typing import Any, Dict, Iterator, List, Optional

from ._errors import BackendUnavailable

HOST_BACKENDS = ("numpy", "numba")
GPU_BACKENDS = ("cupy", "numba_cuda")
BACKENDS = HOST_BACKENDS + GPU_BACKENDS

_WAY_OUT = {
    "numpy": "Install a working NumPy, 1.16 or newer.",
    "numba": "It needs Numba 0.53 or newer: pip install numba",
    "cupy": "It needs a GPU, and the CuPy wheel for your CUDA, such as: pip install cupy-cuda12x",
    "numba_cuda": 'It needs a GPU and Numba 0.60 or newer, such as: pip install "numba-cuda[cu12]" "numpy<2.5"',
}

_loaded: Dict[str, Any] = {}
_import_failures: Dict[str, Exception] = {}
_loading = threading.RLock()


def available_backends() -> List[str]:
    """The names of the backends that can run here.

    To find out, this imports Numba and CuPy and starts CUDA. Call it after any ``fork``, not before.
    """
    return [name for name in BACKENDS if why_unavailable(name) is None]


def why_unavailable(name: str) -> Optional[str]:
    """The reason that the backend cannot run, or None if it can."""
    try:
        load(name)
    except BackendUnavailable as error:
        return str(error)
    return None


def load(name: str) -> Any:
    """The backend's class, once it has been seen to work."""
    if name not in _loaded:
        with quietly():
            try:
                backend = _import(name).BACKEND
                backend.probe()  # a failure here may pass, as when the GPU is full, so it is not remembered
            except Exception as error:
                reason = f"{type(error).__name__}: {str(error).strip().rstrip('.')}"
                raise BackendUnavailable(f"the {name} backend cannot run ({reason}). {_WAY_OUT[name]}") from error
        _loaded[name] = backend
    return _loaded[name]


def _import(name: str) -> Any:
    # A second try at a half-imported library would give a misleading error.
    if name in _import_failures:
        raise _import_failures[name].with_traceback(None)
    try:
        return importlib.import_module(f"{__package__}._backends.{name}")
    except Exception as error:
        _import_failures[name] = error
        raise


@contextmanager
def quietly() -> Iterator[None]:
    """Imports or compiles without another library's warnings. The filters are global, hence the lock."""
    with _loading, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        yield


def _forget_lock() -> None:
    global _loading
    _loading = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_lock)  # the thread that held it does not exist in the child
