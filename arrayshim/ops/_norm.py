"""Vector and matrix norms."""

import math
import numbers
from typing import Any, List, Optional, Tuple, Union

import numpy as np

from .._backends.interface import Backend
from .._backends.limits import OTHER_ORDERS, SVD_NORMS
from .._base.dtypes import native_dtype, real_dtype
from .._base.sizes import IN_PARTS, check_broadcast_size, check_size
from .._core.call import Call
from .._core.records import Arguments, Limit, Threshold, Traits, op
from .._interop.lazy import checked_sample, lazy_norm
from .._interop.refused import is_lazy
from ._arguments import checked_axis
from ._norm_blocks import extreme_sums, singular_norms, vector_norms
from ._types import Array, ArrayLike

Axis = Union[int, Tuple[int, ...], None]

_FROBENIUS = (None, "fro", "f")
_ORDER_OF_SINGULAR_VALUES = {2: math.inf, -2: -math.inf, "nuc": 1.0}
_SVD_ORDERS = tuple(_ORDER_OF_SINGULAR_VALUES)
_MATRIX_ORDERS = (*_FROBENIUS, *_SVD_ORDERS, 1, -1, math.inf, -math.inf)


def _is_of_matrices(x: Any, options: Arguments) -> bool:
    axis = options.get("axis")
    return x.ndim == 2 if axis is None else isinstance(axis, tuple) and len(axis) == 2


def _needs_svd(x: Any, options: Arguments) -> bool:
    return options.get("ord") in _SVD_ORDERS and _is_of_matrices(x, options)


def _has_other_order(x: Any, options: Arguments) -> bool:
    return options.get("ord") not in (None, 1, 2) and not _is_of_matrices(x, options)


def _rounds_to_float32(x: Any, options: Arguments) -> bool:
    """The host backends round a Euclidean norm alike. A part of a larger norm is left in float64."""
    return x.dtype.char in "fF" and options.get("ord") in (*_FROBENIUS, 2) and not options.get("is_part")


@op(
    Traits(
        bit_exact=False,
        in_place=None,
        data=("x",),
        sample=lambda make: (make.rows(),),
        stays_lazy=True,
        numba=True,
        auto_threshold=Threshold(100_000_000, has_same_bits=_rounds_to_float32),
        limits=(
            Limit("numba", SVD_NORMS, _needs_svd),
            Limit("numba", OTHER_ORDERS, _has_other_order),
            Limit("numba_cuda", SVD_NORMS, _needs_svd),
        ),
    )
)
def norm(x: ArrayLike, ord: Union[float, str, None] = None, axis: Axis = None, keepdims: bool = False) -> Array:
    """Compute a vector or matrix norm.

    Replaces ``numpy.linalg.norm``. It neither overflows nor underflows where the result fits, and does not lose
    accuracy with length.

    Parameters
    ----------
    x : array_like
        A Dask array gives a lazy result, for vector orders and "fro".
    ord : float or {"fro", "nuc"}, optional
        For vectors, any number. For matrices, "fro", "nuc", or 1, 2 or inf of either sign. By default Euclidean.
    axis : int or pair of ints, optional
        One axis gives vector norms, and two give matrix norms. By default, all of ``x``.
    keepdims : bool, default False
        Whether the reduced axes stay, with length 1.

    Returns
    -------
    array or scalar
        Real, with the precision of ``x``, or float64 for integers. A full reduction gives a NumPy scalar on the host
        and a 0-d array on a device.

    Raises
    ------
    ValueError
        If the order or the axes do not fit ``x``.

    Examples
    --------
    >>> float(ops.norm([3.0, 4.0]))
    5.0
    >>> ops.norm(np.full((2, 4), 1e30, "float32"), axis=1)
    array([2.e+30, 2.e+30], dtype=float32)
    """
    if type(x) is not np.ndarray and is_lazy(x):
        return _lazy_norm(x, ord, axis, keepdims)
    return Call("norm", "x", x).run(_norm, x, ord, axis, keepdims)


def _lazy_norm(x: Any, ord: Any, axis: Axis, keepdims: bool) -> Any:
    ord, axes, dtype = _checked(checked_sample("norm", "x", x), ord, axis)
    if len(axes) != 1 and ord not in _FROBENIUS:
        raise TypeError(
            f"norm: x is a Dask array, for which the only matrix order is 'fro', not {ord!r}. Call .compute() first; "
            "or, for a stack with each matrix in one chunk, apply the op with dask.array.apply_gufunc."
        )
    if x.size == 0:
        _norm_of_nothing(x.shape, ord, axes)  # for its errors
    return lazy_norm(_norms_of_chunk, x, axes, 2.0 if ord in _FROBENIUS else float(ord), dtype, keepdims)


def _norms_of_chunk(axes: List[int], p: float, dtype: np.dtype, chunk: Any) -> Any:
    def compute(call: Call) -> Any:
        x = call.view("x", chunk)
        backend = call.backend_for(x, ord=None if p == 2 else p, axis=0, is_part=dtype.itemsize > 4)
        shape = tuple([1 if axis in axes else n for axis, n in enumerate(x.shape)])
        if x.size == 0:
            return call.result(backend.upload(np.full(shape, math.inf if p < 0 else 0, dtype)))
        return call.result(backend.reshape(vector_norms(backend, x, axes, p, dtype), shape))

    return Call("norm", "x", chunk).run(compute)


def _checked(x: Any, ord: Any, axis: Axis) -> Tuple[Any, List[int], np.dtype]:
    """The order, the axes that are reduced, and the result's dtype."""
    if isinstance(ord, np.ndarray) and ord.ndim == 0:
        ord = ord.item()
    axes = _reduced_axes(x.ndim, ord, axis)
    _check_order(ord, len(axes))
    return ord, axes, real_dtype(native_dtype(x.dtype)) if x.dtype.kind in "fc" else np.dtype(np.float64)


def _norm(call: Call, data: Any, ord: Any, axis: Axis, keepdims: bool) -> Any:
    x = call.view("x", data)
    ord, axes, dtype = _checked(x, ord, axis)
    backend = call.backend_for(x, ord=ord, axis=axis)
    shape = tuple([1 if at in axes else n for at, n in enumerate(x.shape) if keepdims or at not in axes])

    check_broadcast_size("norm", "x", x)
    if x.size == 0:
        check_size("norm", "the axes that x keeps", shape, IN_PARTS)
        return call.result(backend.upload(np.full(shape, _norm_of_nothing(x.shape, ord, axes), dtype)))
    if x.ndim > 2 and isinstance(x, np.ndarray) and x.flags.fnc:  # in Fortran order, only reversed axes merge
        mirrored = _norms(backend, x.T, [x.ndim - 1 - axis for axis in axes], ord, dtype)
        return call.result(mirrored.reshape(shape[::-1]).T.copy())
    return call.result(backend.reshape(_norms(backend, x, axes, ord, dtype), shape))


def _norms(backend: Backend[Any], x: Any, axes: List[int], ord: Any, dtype: np.dtype) -> Any:
    if len(axes) == 1 or ord in _FROBENIUS:
        return vector_norms(backend, x, axes, 2.0 if ord in _FROBENIUS else float(ord), dtype)
    if ord in _SVD_ORDERS:
        return singular_norms(backend, x, axes, _ORDER_OF_SINGULAR_VALUES[ord], dtype)
    return extreme_sums(backend, x, axes, float(ord), dtype)


def _reduced_axes(ndim: int, ord: Any, axis: Axis) -> List[int]:
    if type(axis) is int:
        return [checked_axis("norm", axis, ndim)]
    if axis is None:
        axes = list(range(ndim))
        if ord is None:
            return axes
    else:
        axes = [checked_axis("norm", each, ndim) for each in (axis if isinstance(axis, tuple) else (axis,))]
    if len(axes) not in (1, 2):
        raise ValueError(
            f"norm: ord={ord!r} and axis={axis!r} would reduce {len(axes)} axes of an array of dimension {ndim}. "
            "Name one axis for vector norms or two for matrix norms, or leave out both ord and axis."
        )
    if len(set(axes)) < len(axes):
        raise ValueError(f"norm: axis={axis!r} names one axis twice. A matrix needs two different axes.")
    return axes


def _check_order(ord: Any, axis_count: int) -> None:
    if ord is None:
        return
    is_number = isinstance(ord, (int, float, numbers.Real))
    if not (is_number or isinstance(ord, str)):
        raise TypeError(f"norm: ord must be None, a real number or a string, not {type(ord).__name__}.")
    if axis_count == 1:
        if not is_number or math.isnan(ord):
            raise ValueError(f"norm: ord={ord!r} is no order for vectors. Use None or a number.")
    elif ord not in _MATRIX_ORDERS:
        raise ValueError(
            f"norm: ord={ord!r} is no order for matrices. Use None, 'fro', 'nuc', 1, 2, inf or a negative."
        )


def _norm_of_nothing(shape: Tuple[int, ...], ord: Any, axes: List[int]) -> float:
    if ord is None or isinstance(ord, str) or ord >= 0:
        return 0.0
    if len(axes) == 1 and ord != -math.inf:
        return math.inf
    candidates: Optional[int] = {-math.inf: shape[axes[0]], -1: shape[axes[-1]]}.get(ord)
    if (min(shape[axis] for axis in axes) if candidates is None else candidates) == 0:
        raise ValueError(f"norm: ord={ord!r} takes a minimum, and x of shape {shape} has nothing to take it from.")
    return 0.0
