"""Pooling over consecutive segments of rows."""

import math
from typing import Any, Tuple

import numpy as np

from .._backends.interface import Backend
from .._base.dtypes import real_dtype
from .._base.errors import LengthsError
from .._base.geometry import unbroadcast
from .._base.sizes import check_size
from .._core.call import Call
from .._core.records import FiniteCheck, Traits, op
from ._arguments import checked_lengths, lengths_array
from ._rows import as_matrix, checked_rows, dtype_of_sums
from ._types import Array, ArrayLike

_LONGEST_FOR_WHICH = 2**31

_TRAITS = Traits(
    bit_exact=True,
    in_place=None,
    data=("X",),
    indices=("lengths",),
    sample=lambda make: (make.rows(), make.lengths()),
    numba=True,
)


@op(_TRAITS)
def reduce_sum(X: ArrayLike, lengths: ArrayLike) -> Array:
    """Sum each segment of consecutive rows.

    Replaces thinc's ``reduce_sum``. Rows are added in a fixed order, so the result has the same bits on every backend.
    It does not drift: the error is within 1e-5 of the sum of the magnitudes for float32, and 1e-10 for float64.

    Parameters
    ----------
    X : array_like, shape (rows, ...)
        float16 accumulates in float32, and integers widen to 64 bits.
    lengths : array_like of int, shape (segments,)
        The rows in each segment, which may be 0. They may be host data beside a device array.

    Returns
    -------
    array, shape (segments, ...)

    Raises
    ------
    ValueError
        If a length is negative, or they do not add up to the rows. As in thinc, it is also an ``IndexError``.

    Examples
    --------
    >>> ops.reduce_sum([1.0, 2.0, 4.0], [2, 0, 1])
    array([3., 0., 4.])
    """
    return _sum_or_mean("reduce_sum", X, lengths, mean=False)


@op(_TRAITS)
def reduce_mean(X: ArrayLike, lengths: ArrayLike) -> Array:
    """Average each segment of consecutive rows.

    Replaces thinc's ``reduce_mean``. It is the result of `reduce_sum`, divided once by the length.

    Parameters
    ----------
    X : array_like, shape (rows, ...)
        Integers and bools count as float64.
    lengths : array_like of int, shape (segments,)
        The rows in each segment, which may be 0. They may be host data beside a device array.

    Returns
    -------
    array, shape (segments, ...)
        Zeros for a length of 0.

    Raises
    ------
    ValueError
        If a length is negative, or they do not add up to the rows. As in thinc, it is also an ``IndexError``.

    Examples
    --------
    >>> ops.reduce_mean([1.0, 2.0, 4.0], [2, 0, 1])
    array([1.5, 0. , 4. ])
    """
    return _sum_or_mean("reduce_mean", X, lengths, mean=True)


@op(_TRAITS._replace(finite_check=lambda arguments: FiniteCheck(allowed_infinity=-math.inf)))
def reduce_max(X: ArrayLike, lengths: ArrayLike) -> Tuple[Array, Array]:
    """Find the maximum of each segment of consecutive rows, and the row that holds it.

    Replaces thinc's ``reduce_max``. The first maximum, or the first NaN, wins.

    Parameters
    ----------
    X : array_like, shape (rows, ...)
        Real.
    lengths : array_like of int, shape (segments,)
        The rows in each segment, which may be 0. They may be host data beside a device array.

    Returns
    -------
    maxes : array, shape (segments, ...)
        Zeros for a length of 0.
    which : array of int32, shape (segments, ...)
        The row within the segment, or -1 for a length of 0.

    Raises
    ------
    ValueError
        If a length is negative, or they do not add up to the rows. As in thinc, it is also an ``IndexError``.

    Examples
    --------
    >>> maxes, which = ops.reduce_max([1.0, 2.0, 4.0], [2, 0, 1])
    >>> maxes
    array([2., 0., 4.])
    >>> which.tolist()
    [1, -1, 0]
    """
    return Call("reduce_max", "X", X).run(_max, X, lengths)


def _sum_or_mean(op: str, X: Any, lengths: Any, mean: bool) -> Any:
    return Call(op, "X", X).run(_sum, X, lengths, mean)


def _sum(call: Call, data: Any, given_lengths: Any, mean: bool) -> Any:
    X = checked_rows(call, "X", data, "biufc")
    backend = call.backend_for(X)
    lengths = _lengths_of_rows(call, backend, X, given_lengths)
    dtype = dtype_of_sums(X.dtype, mean)
    if X.size == 0:
        return call.result(backend.zeros(lengths.shape + X.shape[1:], dtype))
    stored = unbroadcast(X, 1)
    sums = backend.sum_segments(as_matrix(backend, stored), lengths, mean, real_dtype(dtype))
    return _result(call, backend, sums.view(dtype), stored, X)


def _max(call: Call, data: Any, given_lengths: Any) -> Tuple[Any, Any]:
    X = checked_rows(call, "X", data, "biuf")
    backend = call.backend_for(X)
    lengths = _lengths_of_rows(call, backend, X, given_lengths)
    if X.shape[0] > _LONGEST_FOR_WHICH and lengths.max() > _LONGEST_FOR_WHICH:
        raise ValueError(f"reduce_max: which is int32, so a segment may have at most {_LONGEST_FOR_WHICH} rows.")
    if X.size == 0:
        shape = lengths.shape + X.shape[1:]
        return call.result(backend.zeros(shape, X.dtype)), call.result(backend.upload(np.full(shape, -1, np.int32)))
    stored = unbroadcast(X, 1)
    maxes, which = backend.max_segments(as_matrix(backend, stored), lengths)
    return _result(call, backend, maxes, stored, X), _result(call, backend, which, stored, X)


def _result(call: Call, backend: Backend[Any], pooled: Any, stored: Any, X: Any) -> Any:
    """Columns that ``X`` only repeats have been pooled once."""
    pooled = backend.reshape(pooled, pooled.shape[:1] + stored.shape[1:])
    if stored.shape != X.shape:
        pooled = backend.copy(backend.broadcast(pooled, pooled.shape[:1] + X.shape[1:]), pooled.dtype)
    return call.result(pooled)


def _lengths_of_rows(call: Call, backend: Backend[Any], X: Any, data: Any) -> np.ndarray:
    lengths = checked_lengths(call.op, backend, lengths_array(call, data))
    if lengths.sum() != X.shape[0]:
        raise LengthsError(
            f"{call.op}: lengths add up to {lengths.sum()}, but X has {X.shape[0]} rows. "
            "Each row must be in one segment, so flatten without padding."
        )
    check_size(call.op, "lengths", lengths.shape + X.shape[1:], "Leave out the empty segments, or pool in parts.")
    return lengths
