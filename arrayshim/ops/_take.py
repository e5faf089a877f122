"""Gathering by integer indices."""

import functools
from typing import Iterable, NamedTuple, Optional, Tuple, Union

from .._backends.interface import Array as Working
from .._backends.interface import Backend, BadIndex, Grouping
from .._base.budget import BUDGET
from .._base.dtypes import native_dtype
from .._base.errors import IndexTypeError
from .._base.geometry import Shape, blocks, is_three_axes, product, shape_of, stored_bytes
from .._base.sizes import MOST_ELEMENTS, check_size
from .._core.call import Call
from .._core.plans import Form, layout_of, option_of, planned
from .._core.records import Arguments, Cells, FiniteCheck, Traits, op
from ._arguments import checked_axis
from ._groups import Groups, grouping_of_axis
from ._indexing import IndexArray, Selection, bad_index, in_int64, index_data
from ._pieces import cells_in_groups, job_for
from ._types import Array, ArrayLike

_BYTES_PER_ID = 16  # an int64, and a contiguous copy of the index


class _Plan(NamedTuple):
    first: int  # the index runs over the axes from ``first`` to before ``stop``, as one
    stop: int
    is_one_piece: bool  # whether the job fits the bound on scratch memory at any size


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


def _take(call: Call, data: object, indices: object, axis: object) -> Array:
    if isinstance(indices, Groups):
        return call.result(_take_groups(call.memory, *_checked_for_groups(call, data, indices, axis)))
    a, index, (first, stop, is_one_piece) = _checked(call, data, indices, axis)
    backend = call.memory
    if not (a.size and index.size and (is_one_piece or _fits_one_piece(a, index, first, stop))):
        return call.result(_take_in_pieces(backend, a, index, first, stop))
    taken = backend.check_and_take(a, index if is_one_piece else in_int64(index), first, stop)
    if type(taken) is BadIndex:
        raise bad_index("take", backend, _index_along(a, index, first, stop), taken.position)
    return call.result(taken)


def _checked(call: Call, data: object, indices: object, axis: object) -> Tuple[Working, Working, _Plan]:
    a, index = call.view("a", data), index_data(call, indices)
    plan = _plan(layout_of(a), layout_of(index), axis if type(axis) is int else option_of(axis))
    if not 0 < a.size * index.size <= MOST_ELEMENTS:
        _check_result_size(a.shape[: plan.first] + index.shape + a.shape[plan.stop :])
    return a, index, plan


@planned
def _plan(a: Form, index: Form, axis: object) -> _Plan:
    if index.dtype.kind == "b":
        raise IndexTypeError(
            "take: indices are booleans, which would be read as 0 and 1. "
            "For a mask, pass its positions: numpy.flatnonzero(mask)."
        )
    # On the host a narrower index is widened, which the size of the index or of the result must repay.
    is_direct = index.is_plain and index.dtype.kind != "O" and (index.is_on_device or index.dtype.itemsize >= 4)
    first, stop = _axes(a.ndim, axis)
    has_three_axes = a.is_contiguous or (a.ndim <= 2 and stop - first <= 1)
    return _Plan(first, stop, has_three_axes and is_direct and a.is_on_device == index.is_on_device)


def _fits_one_piece(a: Working, index: Working, first: int, stop: int) -> bool:
    id_bytes = index.size * _BYTES_PER_ID
    if id_bytes > BUDGET.spare_bytes and id_bytes > _spare_bytes(a, index, first, stop):
        return False
    return a.size <= BUDGET.few_cells or is_three_axes(a, first, stop)


def _take_in_pieces(backend: Backend[Working], a: Working, index: Working, first: int, stop: int) -> Working:
    result = backend.zeros(a.shape[:first] + index.shape + a.shape[stop:], native_dtype(a.dtype))
    job = job_for("take", backend, Selection.along(a, _index_along(a, index, first, stop), first, stop))
    if job is not None:
        arranged = job.arranged(result)
        for piece in job.pieces_to_gather(_spare_bytes(a, index, first, stop)):
            cells = backend.reshape(job.gather(job.table, piece), shape_of(piece.block))
            backend.assign([arranged[(*piece.block, Ellipsis)]], [cells])
    return result


def _spare_bytes(a: Working, index: Working, first: int, stop: int) -> int:
    result_bytes = index.size * product(a.shape[:first] + a.shape[stop:]) * a.dtype.itemsize
    return result_bytes + stored_bytes(index) + BUDGET.spare_bytes


def _index_along(a: Working, index: Working, first: int, stop: int) -> IndexArray:
    return IndexArray(index, first, product(a.shape[first:stop]))


def _take_groups(backend: Backend[Working], a: Working, grouping: Grouping[Working], first: int, stop: int) -> Working:
    """Take along the axes from ``first`` to before ``stop``, as one."""
    before, after, count = a.shape[:first], a.shape[stop:], grouping.ids.size
    shape = (*before, count, *after)
    if not (a.size and count):
        return backend.zeros(shape, native_dtype(a.dtype))
    most = (product(shape) * a.dtype.itemsize + BUDGET.spare_bytes) // a.dtype.itemsize
    if is_three_axes(a, first, stop) or a.size <= most:
        stack = backend.reshape(a, (product(before), grouping.size, product(after)))
        return backend.reshape(backend.take_groups(stack, grouping), shape)
    if not (before or after):
        return backend.take_groups(backend.reshape(a, (1, a.size, 1)), grouping)[0, :, 0]
    # No view merges the other axes, so a few of their positions are copied at a time.
    result = backend.empty(shape, native_dtype(a.dtype))
    for block in blocks(before + after, most // (2 * grouping.size)):
        key = (*block[:first], slice(None), *block[first:])
        backend.assign([result[key]], [_take_groups(backend, a[key], grouping, first, stop)])
    return result


def _checked_for_groups(
    call: Call, data: object, groups: Groups, axis: object
) -> Tuple[Working, Grouping[Working], int, int]:
    a = call.view("a", data)
    first, stop = _axes(a.ndim, axis)
    _check_result_size((*a.shape[:first], len(groups), *a.shape[stop:]))
    return a, grouping_of_axis(call, groups, "a", a.shape, product(a.shape[first:stop])), first, stop


def _check_result_size(shape: Shape) -> None:
    check_size("take", "indices", shape, "Check the axis, or take a part of the indices at a time.")


def _axes(ndim: int, axis: object) -> Tuple[int, int]:
    first = 0 if axis is None else checked_axis("take", axis, max(ndim, 1))
    return first, ndim if axis is None else min(first + 1, ndim)


def _selected_cells(arguments: Arguments, call: Call) -> Iterable[Cells]:
    data, indices, axis = arguments["a"], arguments["indices"], arguments.get("axis")
    if isinstance(indices, Groups):
        a, _, first, stop = _checked_for_groups(call, data, indices, axis)
        return cells_in_groups(call, a, indices, first, stop)
    a, index, (first, stop, _) = _checked(call, data, indices, axis)
    job = job_for("take", call.memory, Selection.along(a, _index_along(a, index, first, stop), first, stop))
    return () if job is None else job.cells()
