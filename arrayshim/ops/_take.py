"""Gathering by integer indices."""

import functools
from typing import Any, Iterable, Optional, Tuple, Union

from .._base.dtypes import native_dtype
from .._base.errors import IndexTypeError
from .._base.geometry import Shape, is_three_axes, product, shape_of, stored_bytes
from .._base.sizes import check_size
from .._core.call import Call
from .._core.records import Arguments, Cells, FiniteCheck, Traits, op
from ._arguments import checked_axis
from ._grouped_indices import cells_in_groups, take_groups
from ._groups import Groups, grouping_of_axis
from ._index_arrays import IndexArray, checked_ids, index_data
from ._indexing import Selection
from ._pieces import SPARE_BYTES, job_for
from ._types import Array, ArrayLike

_BYTES_PER_ID = 16  # an int64, and a contiguous copy of the index


@op(
    Traits(
        bit_exact=True,
        in_place=None,
        data=("a",),
        indices=("indices",),
        sample=lambda make: (make.table(), make.ids(), 0),
        finite_check=lambda arguments: FiniteCheck(selected=functools.partial(_selected_cells, arguments)),
    )
)
def take(a: ArrayLike, indices: Union[ArrayLike, Groups], axis: Optional[int] = None) -> Array:
    """Gather the elements at integer indices along an axis.

    Replaces ``numpy.take``. `scatter_add` is the gradient of ``axis=0``.

    Parameters
    ----------
    a : array_like
    indices : array_like of int, or Groups
        Of any shape. Negative ones count from the end. They may be host data beside a device array.
        A `Groups` must have a group for each position along the axis, and its padding gives zeros.
    axis : int, optional
        By default, ``a`` is read as one vector in C order.

    Returns
    -------
    array
        Shaped like ``a``, with the axes of ``indices`` in place of ``axis``.

    Raises
    ------
    IndexError
        For an index out of range.
    TypeError
        For indices that are not integers, booleans included.

    Examples
    --------
    >>> ops.take([[1.0, 2.0], [3.0, 4.0]], [1, -1, 0], axis=1)
    array([[2., 2., 1.],
           [4., 4., 3.]])
    """
    return Call("take", "a", a).run(_take, a, indices, axis)


def _take(call: Call, data: Any, indices: Any, axis: Optional[int]) -> Any:
    if isinstance(indices, Groups):
        return call.result(take_groups(call.memory, *_checked_for_groups(call, data, indices, axis)))
    a, index, first, stop = _checked(call, data, indices, axis)
    backend, before, after = call.memory, a.shape[:first], a.shape[stop:]
    shape, count = before + index.array.shape + after, index.array.size
    spare_bytes = product(shape) * a.dtype.itemsize + stored_bytes(index.array) + SPARE_BYTES
    if a.size and 0 < count * _BYTES_PER_ID <= spare_bytes and is_three_axes(a, first, stop):
        stack = backend.reshape(a, (product(before), index.size, product(after)))
        return call.result(backend.reshape(backend.take(stack, checked_ids("take", backend, index)), shape))

    result = backend.zeros(shape, native_dtype(a.dtype))
    job = job_for("take", backend, Selection.along(a, index, first, stop))
    if job is not None:
        arranged = job.arranged(result)
        for piece in job.pieces_to_gather(spare_bytes):
            cells = backend.reshape(job.gather(job.table, piece), shape_of(piece.block))
            backend.assign([arranged[(*piece.block, Ellipsis)]], [cells])
    return call.result(result)


def _selected_cells(arguments: Arguments, call: Call) -> Iterable[Cells]:
    data, indices, axis = arguments["a"], arguments["indices"], arguments.get("axis")
    if isinstance(indices, Groups):
        a, _, first, stop = _checked_for_groups(call, data, indices, axis)
        return cells_in_groups(call, a, indices, first, stop)
    job = job_for("take", call.memory, Selection.along(*_checked(call, data, indices, axis)))
    return () if job is None else job.cells()


def _checked(call: Call, data: Any, given_indices: Any, axis: Optional[int]) -> Tuple[Any, IndexArray, int, int]:
    """The array, the index, and the range of axes that it runs over."""
    a, indices = call.view("a", data), index_data(call, given_indices)
    if indices.dtype.kind == "b":
        raise IndexTypeError(
            "take: indices are booleans, which would be read as 0 and 1. "
            "For a mask, pass its positions: numpy.flatnonzero(mask)."
        )
    first, stop = _axes(a, axis)
    _check_result_size(a.shape[:first] + indices.shape + a.shape[stop:])
    return a, IndexArray(indices, first, product(a.shape[first:stop])), first, stop


def _checked_for_groups(call: Call, data: Any, groups: Groups, axis: Optional[int]) -> Tuple[Any, Any, int, int]:
    a = call.view("a", data)
    first, stop = _axes(a, axis)
    _check_result_size((*a.shape[:first], len(groups), *a.shape[stop:]))
    return a, grouping_of_axis(call, groups, "a", a.shape, product(a.shape[first:stop])), first, stop


def _check_result_size(shape: Shape) -> None:
    check_size("take", "indices", shape, "Check the axis, or take a part of the indices at a time.")


def _axes(a: Any, axis: Optional[int]) -> Tuple[int, int]:
    first = 0 if axis is None else checked_axis("take", axis, max(a.ndim, 1))
    return first, a.ndim if axis is None else min(first + 1, a.ndim)
