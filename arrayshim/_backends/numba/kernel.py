"""Compiles kernels on first use, with a disk cache where one can be had."""

import re
from time import perf_counter
from types import FunctionType
from typing import Any, Callable, Dict, Optional, Sequence, Tuple, TypeVar

import numba
import numpy as np
from numba._dispatcher import compute_fingerprint
from numba.core.compiler_lock import global_compiler_lock

from ..._base.dtypes import ELEMENTS
from ..._base.errors import BackendUnavailable
from ..._base.interruptions import ignoring, reraise_interruption
from ..compiling import ACCOUNT, NotCompiled, may_compile
from ..numba_compiler import run_compiler
from . import threads
from .cache import attach_cache, is_cached, unique_name
from .halves import Half
from .threads import ALONE, NO_JOB

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"nogil": True, "error_model": "numpy"}
_SCALAR_TYPES = {bool: numba.boolean, int: numba.int64, float: numba.float64}
_LONGEST_REASON = 400  # characters: a typing error can fill a screen
_PREAMBLE = re.compile(r"Failed in \w+ mode pipeline \(step: .*\)|Internal error at <.*>\.")  # it would hide the reason

_dispatchers: Dict[str, Any] = {}  # they own the machine code
_failures: Dict[str, str] = {}


def helper(function: Function) -> Function:
    """A function for kernels to call. It cannot allocate, and so pays for no reference counts."""
    return numba.njit(_nrt=False, no_cpython_wrapper=True, **_OPTIONS)(function)


def inlined(function: Function) -> Function:
    """A helper that is too small to be worth a call, or that passes on a constant count of lanes."""
    return numba.njit(inline="always", _nrt=False, **_OPTIONS)(function)


def compiled(function: Callable[..., Any], signature: Tuple[Any, ...], **names: Any) -> Callable[..., Any]:
    """The function for these types, with ``names`` among its globals. It trusts its caller to pass those types."""
    name = unique_name([function, *names.values()], signature)
    if name not in _dispatchers and name not in _failures:
        own, origin = FunctionType(function.__code__, {**function.__globals__, **names}), perf_counter() - ACCOUNT.spent
        run_compiler(_compile, name, own, signature, may_compile())
        ACCOUNT.spent = max(ACCOUNT.spent, perf_counter() - origin)
    if name in _failures:
        raise BackendUnavailable(
            f"the numba backend cannot run: Numba {numba.__version__} did not compile a kernel ({_failures[name]}). "
            "Use another version of Numba, or set ARRAYSHIM_BACKEND=numpy."
        )
    if name not in _dispatchers:
        raise NotCompiled(name)
    return _dispatchers[name].get_overload(signature)


def _compile(name: str, function: FunctionType, signature: Tuple[Any, ...], is_affordable: bool) -> None:
    function.__qualname__ = name
    with global_compiler_lock:
        if name in _dispatchers:  # threads that come together compile it once
            return
        with ignoring(Exception):  # no usable cache: any other error will recur
            dispatcher = numba.njit(_nrt=False, **_OPTIONS)(function)
            attach_cache(dispatcher)
            if is_affordable or is_cached(dispatcher, signature):
                dispatcher.compile(signature)
                _dispatchers[name] = dispatcher
            return
        if not is_affordable:
            return
        try:
            _dispatchers[name] = numba.njit(signature, _nrt=False, **_OPTIONS)(function)
        except Exception as error:
            reraise_interruption(error)
            reason = " ".join(_PREAMBLE.sub("", str(error)).split())
            _failures[name] = f"{type(error).__name__}: {reason[:_LONGEST_REASON]}"


def array_type(dtype: np.dtype, ndim: int, layout: str = "C", readonly: bool = True) -> numba.types.Array:
    """Return the type that a kernel gives to such an array. Bools count as bytes."""
    fraction_bits = ELEMENTS[dtype.num].half_fraction
    element = Half(fraction_bits) if fraction_bits else numba.uint8 if dtype.kind == "b" else numba.from_dtype(dtype)
    return numba.types.Array(element, ndim, layout, readonly=readonly)


class Kernel:
    """A function of ``(outputs..., inputs..., part, parts)`` that does one part of the work.

    Numba would compile for each mix of layouts and of read-only flags. Here there are two variants for a set of
    dtypes: every array contiguous, or any strides.
    """

    def __init__(self, function: Callable[..., Optional[int]]) -> None:
        self.work = helper(function)
        self._compiled: Dict[object, Tuple[threads.Take, Tuple[Any, ...]]] = {}

    def __call__(self, parts: int, outputs: Sequence[np.ndarray], *inputs: Any) -> int:
        """Run all the parts, and return the sum of their results. None counts as 0."""
        arguments = (*outputs, *inputs)
        try:
            # Of the types, as Numba's dispatcher takes them. One by one, as old Numba garbles a long tuple's.
            key = tuple(map(compute_fingerprint, arguments))
        except NotImplementedError:  # for a dtype that Numba lacks
            key = tuple(
                [(x.dtype, x.ndim, x.flags.c_contiguous) if isinstance(x, np.ndarray) else type(x) for x in arguments]
            )
        known = self._compiled.get(key)
        if known is None:
            known = self._compiled[key] = self._prepare(arguments, len(outputs))
        if parts == 1:
            return known[0](NO_JOB, NO_JOB, 1, ALONE, arguments)
        return threads.run_in_parts(known[0], arguments, known[1], parts)

    def _prepare(self, arguments: Tuple[Any, ...], outputs: int) -> Tuple[threads.Take, Tuple[Any, ...]]:
        """Return the compiled ``take_parts`` for these arguments, and blank arguments of the same types."""
        layout = "C" if all(x.flags.c_contiguous for x in arguments if isinstance(x, np.ndarray)) else "A"
        types = [
            array_type(x.dtype, x.ndim, layout, at >= outputs) if isinstance(x, np.ndarray) else _SCALAR_TYPES[type(x)]
            for at, x in enumerate(arguments)
        ]
        blanks = [np.empty((0,) * x.ndim, x.dtype) if isinstance(x, np.ndarray) else x for x in arguments]
        signature = (*threads.SIGNATURE, numba.types.Tuple(types))
        return compiled(threads.take_parts, signature, work=self.work), tuple(blanks)
