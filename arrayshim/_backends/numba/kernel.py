"""Compiles kernels on first use, with a disk cache where one can be had."""

from typing import Any, Callable, Dict, Sequence, Tuple, TypeVar

import numba
import numpy as np

from ..._registry import quietly
from .threads import run_in_parts

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"nogil": True, "error_model": "numpy"}
_SCALAR_TYPES = {bool: numba.boolean, int: numba.int64, float: numba.float64}


def helper(function: Function) -> Function:
    """A function for kernels to call. Keep it in their file: Numba's cache does not notice edits to another."""
    return numba.njit(**_OPTIONS)(function)


def any_order_helper(function: Function) -> Function:
    """A helper whose sums may be reordered, which lets them use vector instructions."""
    return numba.njit(fastmath={"reassoc", "nsz"}, **_OPTIONS)(function)


class Kernel:
    """A function of ``(outputs..., inputs..., part, parts)`` that does its own part of the work.

    Numba would compile for each mix of layouts and of read-only flags. Here there are two variants for a set of
    dtypes: every array contiguous, or any strides.
    """

    def __init__(self, function: Callable[..., None]) -> None:
        self._function = function
        self._compiled: Dict[Tuple[Any, ...], Callable[..., None]] = {}

    def __call__(self, parts: int, outputs: Sequence[np.ndarray], *inputs: Any) -> None:
        arguments = (*outputs, *inputs)
        contiguous = all(x.flags.c_contiguous for x in arguments if isinstance(x, np.ndarray))
        key = (contiguous, *(x.dtype if isinstance(x, np.ndarray) else type(x) for x in arguments))
        if key not in self._compiled:
            layout = "C" if contiguous else "A"
            types = [_type_of(x, layout, readonly=at >= len(outputs)) for at, x in enumerate(arguments)]
            self._compiled[key] = self._compile((*types, numba.int64, numba.int64))
        run_in_parts(self._compiled[key], arguments, parts)

    def _compile(self, signature: Tuple[Any, ...]) -> Callable[..., None]:
        with quietly():
            try:
                dispatcher = numba.njit(signature, cache=True, **_OPTIONS)(self._function)
            except Exception:  # no folder for the cache, a full disk or a damaged file: any other error will recur
                dispatcher = numba.njit(signature, **_OPTIONS)(self._function)
        return dispatcher


def _type_of(x: Any, layout: str, readonly: bool) -> Any:
    if isinstance(x, np.ndarray):
        return numba.types.Array(numba.from_dtype(x.dtype), x.ndim, layout, readonly=readonly)
    return _SCALAR_TYPES[type(x)]
