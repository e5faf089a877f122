"""The commonest calls on plain NumPy arrays, where the general checks would take longer than the work.

A fast path raises no error of its own. At any doubt it declines, having changed nothing, and the op goes on as usual.
"""

import math
import sys
from typing import Any, List, Optional

import numpy as np

from .._backends.clipping import clipping_factors
from .._backends.interface import HostBackend
from .._backends.numpy import NUMPY
from .._backends.numpy.arrays import is_writable
from .._backends.numpy.euclidean import repeatable_sum_of_squares
from .._backends.roots import LARGEST_SAFE_SQUARES, SMALLEST_SAFE_SQUARES
from .._base.dtypes import ELEMENTS
from .._base.float_errors import in_fast_path
from .._base.geometry import product
from .._base.interruptions import reraise_interruption
from .._base.sizes import MOST_ELEMENTS
from .._core.dispatch import route_on_host
from .._core.settings import host_choice
from ._rows import dtype_of_sums

SMALL = 1 << 15  # elements. With more, the general checks are cheap beside the work
INDEX_DTYPES = frozenset(map(np.dtype, "bhilqBH")) | {np.dtype(np.uint32)}  # those that int64 holds
_NATIVE_NUMBERS = frozenset(map(np.dtype, "?bBhHiIlLqQefdgFDG"))
_FLOAT64 = np.dtype(np.float64)
_PYTHON_NUMBERS = {bool, int, float}
_REALS = frozenset(map(np.dtype, "fd"))
_COMPLEXES = (np.dtype(np.complex64), np.dtype(np.complex128))
_LONGEST_VECTOR = 1 << 18
_FEW_ARRAYS = 8


def try_fast_norm(data: Any, ord: Any, axis: Any, keepdims: Any) -> Any:
    """Where the bits may differ, ``auto`` stays on ``numpy`` at these sizes."""
    x = plain_array(data, SMALL)
    if x is None or not (x.size and x.flags.aligned and type(keepdims) is bool and x.dtype.char not in "DG"):
        return None  # those dtypes' moduli may leave the range
    shape, is_pair = x.shape, type(axis) is tuple and len(axis) == 2 and all(_is_axis_of(x, each) for each in axis)
    if type(ord) is str and ord == "fro" and (is_pair or (axis is None and x.ndim == 2)):
        ord = None
    if not (ord is None or (type(ord) in (int, float) and ord == ord)):
        return None
    if is_pair and ord is None and axis[0] % x.ndim + 1 == axis[1] % x.ndim:
        first, stop = axis[0] % x.ndim, axis[1] % x.ndim + 1
    elif axis is None and (ord is None or x.ndim == 1):
        first, stop = 0, x.ndim
    elif _is_axis_of(x, axis):
        first, stop = axis % x.ndim, axis % x.ndim + 1
    else:
        return None
    stack = x.reshape(product(shape[:first]), -1, product(shape[stop:]))
    p, dtype = 2.0 if ord is None else float(ord), x.real.dtype if x.dtype.kind in "fc" else _FLOAT64
    norms = in_fast_path(backend_for(None, x.dtype).norms, stack, p, dtype)
    return norms.reshape(shape[:first] + (1,) * (keepdims * (stop - first)) + shape[stop:])[()]


def try_whole_norm(x: np.ndarray) -> Optional[np.floating]:
    dtype = x.dtype
    if dtype not in _REALS:
        return try_whole_norm(x.ravel("K").view(x.real.dtype)) if dtype in _COMPLEXES and x.flags.forc else None
    if x.size > _LONGEST_VECTOR or not x.flags.aligned:
        return None
    root = fast_path_backend(None).short_norm(x.ravel("K"))
    return dtype.type(root) if root == root else None


def try_fast_clip(grads: Any, limit: float) -> Optional[float]:
    """For a few small arrays, each of which owns its memory and so overlaps no other."""
    if type(grads) is not list or not 0 < len(grads) <= _FEW_ARRAYS:
        return None
    arrays = list({id(x): x for x in grads}.values())
    for x in arrays:
        if not (type(x) is np.ndarray and x.dtype in _REALS and x.size <= SMALL // 8):
            return None
        if not (x.flags.owndata and x.flags.forc and x.flags.aligned and is_writable(x)):
            return None
    squares = sum([repeatable_sum_of_squares(x.ravel("K")) for x in arrays])
    if not SMALLEST_SAFE_SQUARES < squares < LARGEST_SAFE_SQUARES:
        return None
    total = math.sqrt(squares)
    for factor in clipping_factors(total, limit):
        in_fast_path(NUMPY.scale, arrays, factor)
    return total


def try_fast_flatten(members: List[Any], pad: int, dtype: Optional[np.dtype]) -> Optional[np.ndarray]:
    if type(members[0]) is list:
        members = [plain_array(member, sys.maxsize) for member in members]
    return NUMPY.try_fast_concatenate(members, pad, dtype) if type(members[0]) is np.ndarray else None


def try_fast_take(a: Any, indices: Any, axis: Any) -> Any:
    if not (type(a) is np.ndarray and is_plain(a) and a.ndim and a.size):
        return None
    if not (axis is None or _is_axis_of(a, axis)):
        return None
    ids = plain_array(indices, sys.maxsize)
    if ids is None or ids.dtype not in INDEX_DTYPES or not ids.size:
        return None
    if not ((a.flags.c_contiguous or a.size <= SMALL) and (ids.size <= SMALL or _needs_no_copy(ids))):
        return None  # NumPy would copy all of it
    if ids.size * a.size > MOST_ELEMENTS and axis is not None and ids.size * a.size // a.shape[axis] > MOST_ELEMENTS:
        return None
    try:
        return a.take(ids, axis)
    except (IndexError, TypeError, ValueError) as error:  # TypeError is for int64 on a 32-bit NumPy
        reraise_interruption(error)
        return None


def try_fast_sum(X: Any, lengths: Any, mean: bool) -> Any:
    lengths = _plain_lengths(X, lengths)
    if lengths is None:
        return None
    backend, matrix = backend_for("sums", X.dtype), X if X.ndim == 2 else X.reshape(len(X), -1)
    sums = backend.try_fast_sum_segments(matrix, lengths, mean, dtype_of_sums(X.dtype, mean))
    return sums if sums is None or X.ndim == 2 else sums.reshape(lengths.shape + X.shape[1:])


def try_fast_max(X: Any, lengths: Any) -> Any:
    lengths = _plain_lengths(X, lengths)
    if lengths is None:
        return None
    pair = backend_for("maxes", X.dtype).try_fast_max_segments(X.reshape(len(X), -1), lengths)
    if pair is None or X.ndim == 2:
        return pair
    shape = lengths.shape + X.shape[1:]
    return pair[0].reshape(shape), pair[1].reshape(shape)


def is_plain(x: np.ndarray) -> bool:
    return x.dtype in _NATIVE_NUMBERS and x.flags.aligned


def plain_array(data: Any, most: int) -> Optional[np.ndarray]:
    """An array, a number or a flat list of them, of up to ``most`` elements."""
    cls = type(data)
    if cls is list:
        if len(data) > most or not set(map(type, data)) <= _PYTHON_NUMBERS:
            return None
    elif not (cls is np.ndarray or cls in _PYTHON_NUMBERS or isinstance(data, np.number)):
        return None
    array = np.asarray(data)
    return array if array.dtype in _NATIVE_NUMBERS and array.size <= most else None


def fast_path_backend(path: Optional[str]) -> Any:
    return NUMPY if path is None and host_choice() == "auto" else route_on_host(path or "", None).backend


def backend_for(path: Optional[str], dtype: np.dtype) -> HostBackend:
    return NUMPY if not ELEMENTS[dtype.num].in_numba else fast_path_backend(path)


def _is_axis_of(x: np.ndarray, axis: Any) -> bool:
    return type(axis) is int and -x.ndim <= axis < x.ndim


def _needs_no_copy(ids: np.ndarray) -> bool:
    """Or none that breaks the bound on scratch memory."""
    return ids.itemsize >= 4 and ids.flags.c_contiguous


def _plain_lengths(X: Any, data: Any) -> Optional[np.ndarray]:
    """As a new int64 vector, if ``X`` is plain too."""
    if not (type(X) is np.ndarray and is_plain(X) and X.ndim and X.dtype.kind != "c"):
        return None
    if not 0 < X.size <= (2**31 if X.flags.c_contiguous or (X.ndim == 2 and X.flags.f_contiguous) else SMALL):
        return None
    lengths = plain_array(data, MOST_ELEMENTS * len(X) // X.size)
    if lengths is None or lengths.ndim != 1 or lengths.dtype not in INDEX_DTYPES:
        return None
    return lengths.astype(np.int64)
