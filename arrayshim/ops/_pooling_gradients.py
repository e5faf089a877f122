"""The gradients of pooling over consecutive segments of rows."""

import functools
from typing import Any, Callable

import numpy as np

from .._backends.numpy import NUMPY
from .._base.errors import LengthsError
from .._base.geometry import Shape, product
from .._base.sizes import check_size
from .._core.call import Call, on_host
from .._core.convert import convert
from .._core.records import Arguments, FiniteCheck, Traits, op
from ._arguments import checked_lengths, integer_array, lengths_array
from ._rows import as_matrix, checked_rows
from ._types import Array, ArrayLike


def _reads_where(name: str, least: int) -> Callable[[Arguments], FiniteCheck]:
    """The gradient of an empty segment is not read."""

    def is_read(arguments: Arguments, gradient: np.ndarray) -> np.ndarray:
        numbers = convert("debug_mode", name, arguments[name], None, "numpy")
        return (numbers >= least).reshape(numbers.shape + (1,) * (gradient.ndim - numbers.ndim))

    return lambda arguments: FiniteCheck(is_read=functools.partial(is_read, arguments))


def _repeating(name: str) -> Traits:
    return Traits(
        bit_exact=True,
        in_place=None,
        data=(name,),
        indices=("lengths",),
        sample=lambda make: (make.pooled(), make.lengths()),
        finite_check=_reads_where("lengths", 1),
    )


@op(_repeating("d_sums"))
def backprop_reduce_sum(d_sums: ArrayLike, lengths: ArrayLike) -> Array:
    """Repeat each row for its segment: the gradient of `reduce_sum`.

    Parameters
    ----------
    d_sums : array_like, shape (segments, ...)
        The gradient with respect to the sums.
    lengths : array_like of int, shape (segments,)
        As in the forward pass.

    Returns
    -------
    array, shape (rows, ...)

    Raises
    ------
    ValueError
        If a length is negative, or there is not one for each segment. As in thinc, it is also an ``IndexError``.

    Examples
    --------
    >>> ops.backprop_reduce_sum([1.0, 4.0], [2, 1])
    array([1., 1., 4.])
    """
    return Call("backprop_reduce_sum", "d_sums", d_sums).run(_repeat, "d_sums", d_sums, lengths, False)


@op(_repeating("d_means"))
def backprop_reduce_mean(d_means: ArrayLike, lengths: ArrayLike) -> Array:
    """Divide each row by its length, and repeat it for its segment: the gradient of `reduce_mean`.

    Parameters
    ----------
    d_means : array_like, shape (segments, ...)
        The gradient with respect to the means: float or complex.
    lengths : array_like of int, shape (segments,)
        As in the forward pass.

    Returns
    -------
    array, shape (rows, ...)

    Raises
    ------
    ValueError
        If a length is negative, or there is not one for each segment. As in thinc, it is also an ``IndexError``.

    Examples
    --------
    >>> ops.backprop_reduce_mean([1.0, 4.0], [2, 1])
    array([0.5, 0.5, 4. ])
    """
    return Call("backprop_reduce_mean", "d_means", d_means).run(_repeat, "d_means", d_means, lengths, True)


@op(
    Traits(
        bit_exact=True,
        in_place=None,
        data=("d_maxes",),
        indices=("which", "lengths"),
        sample=lambda make: (make.pooled(), make.positions(), make.lengths()),
        numba=True,
        finite_check=_reads_where("which", 0),
    )
)
def backprop_reduce_max(d_maxes: ArrayLike, which: ArrayLike, lengths: ArrayLike) -> Array:
    """Put each element in the row that held the maximum, among zeros: the gradient of `reduce_max`.

    Parameters
    ----------
    d_maxes : array_like, shape (segments, ...)
        The gradient with respect to the maxima.
    which : array_like of int, shape (segments, ...)
        As `reduce_max` returned it. An element whose ``which`` is -1 is skipped.
    lengths : array_like of int, shape (segments,)
        As in the forward pass.

    Returns
    -------
    array, shape (rows, ...)

    Raises
    ------
    ValueError
        If a length is negative, or there is not one for each segment. As in thinc, it is also an ``IndexError``.
    IndexError
        If a ``which`` lies outside its segment.

    Examples
    --------
    >>> ops.backprop_reduce_max([1.0, 4.0], [1, 0], [2, 1])
    array([0., 1., 4.])
    """
    return Call("backprop_reduce_max", "d_maxes", d_maxes).run(_place, d_maxes, which, lengths)


def _repeat(call: Call, name: str, data: Any, given_lengths: Any, mean: bool) -> Any:
    rows = checked_rows(call, name, data, "fc" if mean else "biufc")
    backend = call.backend_for(rows)
    lengths = checked_lengths(call.op, backend, _length_per_row(call, name, rows, given_lengths))
    shape = _checked_shape(call.op, lengths, rows)
    if product(shape) == 0:
        return call.result(backend.zeros(shape, rows.dtype))
    repeated = backend.repeat_rows(as_matrix(backend, rows), lengths, mean)
    return call.result(backend.reshape(repeated.view(rows.dtype), shape))


def _place(call: Call, data: Any, given_which: Any, given_lengths: Any) -> Any:
    d_maxes = checked_rows(call, "d_maxes", data, "biuf")
    backend = call.backend_for(d_maxes)
    lengths = _length_per_row(call, "d_maxes", d_maxes, given_lengths)
    which = integer_array(call, "which", given_which)
    if which.shape != d_maxes.shape:
        raise ValueError(
            f"{call.op}: which has shape {which.shape}, and d_maxes {d_maxes.shape}. "
            "Pass the which that reduce_max returned."
        )
    if isinstance(which, np.ndarray):
        lengths = checked_lengths(call.op, backend, lengths)
        which = as_matrix(NUMPY, which)
        _, bad = NUMPY.check_which(which, lengths)
    else:
        which = as_matrix(backend, which)
        lengths, bad = backend.check_which(which, lengths)
        lengths = checked_lengths(call.op, backend, lengths)
    if bad is not None:
        segment, column = divmod(bad, which.shape[1])
        position = ", ".join(map(str, np.unravel_index(bad, d_maxes.shape)))
        raise IndexError(
            f"{call.op}: which[{position}] is {on_host(backend, which[segment, column, ...])}, which is out of "
            f"bounds for a segment of length {lengths[segment]}. Pass the which that reduce_max returned."
        )
    shape = _checked_shape(call.op, lengths, d_maxes)
    if product(shape) == 0:
        return call.result(backend.zeros(shape, d_maxes.dtype))
    which = backend.upload(which) if isinstance(which, np.ndarray) else which
    return call.result(backend.reshape(backend.place_rows(as_matrix(backend, d_maxes), which, lengths), shape))


def _checked_shape(op: str, lengths: np.ndarray, rows: Any) -> Shape:
    """Return the shape of the gradient, if that is within the limit."""
    shape = (int(lengths.sum()),) + rows.shape[1:]
    check_size(op, "lengths", shape, "Pass the lengths of the forward pass.")
    return shape


def _length_per_row(call: Call, name: str, rows: Any, data: Any) -> Any:
    lengths = lengths_array(call, data)
    if lengths.shape[0] != rows.shape[0]:
        raise LengthsError(
            f"{call.op}: there are {lengths.shape[0]} lengths, but {name} has {rows.shape[0]} rows. "
            "Pass the lengths of the forward pass."
        )
    return lengths
