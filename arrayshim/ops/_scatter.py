"""Combining values into a table in place, repeated indices included."""

import functools
import math
from typing import Any, Iterable, Optional, Tuple, Union

import numpy as np

from .._backends.interface import Backend, Grouping
from .._base.dtypes import check_keeps_imaginary_part, native_dtype
from .._base.geometry import Shape, broadcast_shape, stored_bytes, unbroadcast
from .._base.overlap import spans_overlap
from .._base.reducers import ADD, MAX, MIN, Reducer
from .._base.sizes import check_size
from .._core.call import Call, on_host
from .._core.records import Arguments, Cells, FiniteCheck, Traits, op
from .._interop.host_data import cast_python_integers
from ._arguments import check_has_rows
from ._grouped_indices import cells_in_groups, scatter_groups
from ._groups import Groups, grouping_of_axis, rows_in_groups
from ._indexing import index_items, select
from ._pieces import SPARE_BYTES, job_for
from ._scatter_plan import ScatterPlan
from ._types import ArrayLike, Indices, Table


def _traits(reducer: Reducer, neutral: Optional[float]) -> Traits:
    def finite_check(arguments: Arguments) -> FiniteCheck:
        check = FiniteCheck(neutral, selected=functools.partial(_selected_cells, reducer, arguments))
        if not isinstance(arguments["indices"], Groups):
            return check
        return check._replace(is_read_in_others=functools.partial(_values_in_groups, arguments))

    return Traits(
        bit_exact=True,
        in_place="table",
        data=("table", "values"),
        indices=("indices",),
        sample=lambda make: (make.table(), make.ids(), make.rows()),
        numba=True,
        finite_check=finite_check,
    )


@op(_traits(ADD, None))
def scatter_add(
    table: Table, indices: Union[Indices, Groups], values: ArrayLike, *, deterministic: bool = True
) -> Table:
    """Add values to ``table[indices]`` in place, once for each time that an index occurs.

    Replaces ``numpy.add.at``, ``cupyx.scatter_add`` and thinc's ``scatter_add``. The values are added in index order,
    so the result has the same bits on every backend. float16 accumulates in float32, and integers wrap.

    Parameters
    ----------
    table : array
        Changed in place, in the cells that are named and no others.
    indices : int, slice, array_like of int or bool, a tuple of them, or Groups
        As in ``table[indices]``. Negative ones count from the end. They may be host data beside a device table.
        A `Groups` must have a group for each row of the table, and its padding is skipped.
    values : array_like
        Cast to the table's dtype, then broadcast to ``table[indices]``.
    deterministic : bool, default True
        If False, a GPU may use atomics, which add in no fixed order and may flush subnormals.

    Returns
    -------
    array
        ``table``.

    Raises
    ------
    IndexError
        For an index out of range. Nothing has been changed.
    TypeError
        For values that the table's dtype would truncate, or whose imaginary part it would lose.
    ValueError
        If the values do not broadcast, or the table is read-only or overlaps itself.

    Examples
    --------
    >>> ops.scatter_add(np.zeros(3), [0, 2, 0], [1.0, 2.0, 4.0])
    array([5., 0., 2.])
    """
    _run("scatter_add", ADD, table, indices, values, bool(deterministic))
    return table


@op(_traits(MAX, -math.inf))
def scatter_max(
    table: Table, indices: Union[Indices, Groups], values: ArrayLike, *, deterministic: bool = True
) -> Table:
    """Keep the largest of ``table[indices]`` and the values, in place.

    Replaces ``numpy.maximum.at`` and ``cupyx.scatter_max``. NaN propagates, and +0 is larger than -0.

    Parameters
    ----------
    table : array
        Changed in place, in the cells that are named and no others.
    indices : int, slice, array_like of int or bool, a tuple of them, or Groups
        As in ``table[indices]``. Negative ones count from the end. They may be host data beside a device table.
        A `Groups` must have a group for each row of the table, and its padding is skipped.
    values : array_like
        Cast to the table's dtype, integers saturating, then broadcast to ``table[indices]``.
    deterministic : bool, default True
        It has no effect, as the result does not depend on the order.

    Returns
    -------
    array
        ``table``.

    Raises
    ------
    IndexError
        For an index out of range. Nothing has been changed.
    TypeError
        For complex numbers, or for values that an integer table would truncate.
    ValueError
        If the values do not broadcast, or the table is read-only or overlaps itself.

    Examples
    --------
    >>> ops.scatter_max(np.zeros(3), [0, 2, 0], [1.0, -2.0, 4.0])
    array([4., 0., 0.])
    """
    _run("scatter_max", MAX, table, indices, values, bool(deterministic))
    return table


@op(_traits(MIN, math.inf))
def scatter_min(
    table: Table, indices: Union[Indices, Groups], values: ArrayLike, *, deterministic: bool = True
) -> Table:
    """Keep the smallest of ``table[indices]`` and the values, in place.

    Replaces ``numpy.minimum.at`` and ``cupyx.scatter_min``. NaN propagates, and -0 is smaller than +0.

    Parameters
    ----------
    table : array
        Changed in place, in the cells that are named and no others.
    indices : int, slice, array_like of int or bool, a tuple of them, or Groups
        As in ``table[indices]``. Negative ones count from the end. They may be host data beside a device table.
        A `Groups` must have a group for each row of the table, and its padding is skipped.
    values : array_like
        Cast to the table's dtype, integers saturating, then broadcast to ``table[indices]``.
    deterministic : bool, default True
        It has no effect, as the result does not depend on the order.

    Returns
    -------
    array
        ``table``.

    Raises
    ------
    IndexError
        For an index out of range. Nothing has been changed.
    TypeError
        For complex numbers, or for values that an integer table would truncate.
    ValueError
        If the values do not broadcast, or the table is read-only or overlaps itself.

    Examples
    --------
    >>> ops.scatter_min(np.full(3, 3.0), [0, 2, 0], [1.0, 5.0, 2.0])
    array([1., 3., 3.])
    """
    _run("scatter_min", MIN, table, indices, values, bool(deterministic))
    return table


def _run(op: str, reducer: Reducer, table: Any, indices: Any, values: Any, deterministic: bool) -> None:
    Call(op, "table", table).run(_scatter, reducer, table, indices, values, deterministic)


def _scatter(call: Call, reducer: Reducer, table: Any, indices: Any, values: Any, deterministic: bool) -> None:
    if isinstance(indices, Groups):
        backend, *operands = _checked_for_groups(call, reducer, table, indices, values)
        scatter_groups(backend, reducer, *operands)
        return
    plan = _planned(call, reducer, table, indices, values)
    if plan is not None:
        plan.run(deterministic)


def _selected_cells(reducer: Reducer, arguments: Arguments, call: Call) -> Iterable[Cells]:
    table, indices, values = arguments["table"], arguments["indices"], arguments["values"]
    if isinstance(indices, Groups):
        return cells_in_groups(call, _checked_for_groups(call, reducer, table, indices, values)[1], indices, 0, 1)
    plan = _planned(call, reducer, table, indices, values)
    return () if plan is None else plan.job.cells()


def _values_in_groups(arguments: Arguments, values: np.ndarray) -> np.ndarray:
    has_rows = values.ndim == len(np.shape(arguments["table"])) and values.shape[:1] == (len(arguments["indices"]),)
    return rows_in_groups(arguments["indices"], 0, values.ndim) if has_rows else np.array(True)


def _checked_for_groups(
    call: Call, reducer: Reducer, given_table: Any, groups: Groups, given_values: Any
) -> Tuple[Backend[Any], Any, Grouping[Any], Any]:
    backend, table, values = _checked_operands(call, reducer, given_table, given_values)
    check_has_rows(call.op, "table", table)
    grouping = grouping_of_axis(call, groups, "table", table.shape, table.shape[0])
    _check_broadcast(call, values, (len(groups), *table.shape[1:]))
    return backend, table, grouping, _apart_from(table, backend, values)


def _planned(call: Call, reducer: Reducer, given_table: Any, indices: Any, given_values: Any) -> Optional[ScatterPlan]:
    """Checks all but the values of the index arrays. None if there is nothing to do."""
    backend, table, values = _checked_operands(call, reducer, given_table, given_values)
    items, input_bytes = index_items(call, indices), stored_bytes(values)
    for place, item in enumerate(items):
        if hasattr(item, "dtype"):
            items[place] = _apart_from(table, backend, item)
            input_bytes += stored_bytes(item)
    selection = select(call, backend, table, items)
    shape = selection.shape
    _check_broadcast(call, values, shape)
    job = job_for(call.op, backend, selection)
    if job is None:
        return None
    return ScatterPlan(backend, reducer, job, _apart_from(table, backend, values), shape, input_bytes + SPARE_BYTES)


def _checked_operands(
    call: Call, reducer: Reducer, given_table: Any, given_values: Any
) -> Tuple[Backend[Any], Any, Any]:
    table = call.target("table", given_table)
    if reducer != ADD and table.dtype.kind == "c":
        raise TypeError(
            f"{call.op}: table has dtype {table.dtype.name}, and complex numbers have no order. Use real ones."
        )
    backend = call.backend_for(table)
    return backend, table, _checked_values(call, backend, given_values, native_dtype(table.dtype), reducer != ADD)


def _check_broadcast(call: Call, values: Any, shape: Shape) -> None:
    """Raise ValueError unless ``shape``, that of ``table[indices]``, is within the limit and the values fit it."""
    check_size(call.op, "table[indices]", shape, "Check how the indices broadcast, or scatter a part at a time.")
    if values.shape != shape and broadcast_shape([values.shape, shape]) != shape:
        raise ValueError(
            f"{call.op}: values of shape {values.shape} cannot be broadcast to {shape}, the shape of table[indices]."
        )


def _apart_from(table: Any, backend: Backend[Any], x: Any) -> Any:
    """Indices and values are read as they were before the call."""
    if x.size and table.size and spans_overlap(x, table):
        return backend.broadcast(backend.copy(unbroadcast(x), x.dtype), x.shape)
    return x


def _checked_values(call: Call, backend: Backend[Any], data: Any, dtype: np.dtype, saturate: bool) -> Any:
    """Values that can be cast to ``dtype``."""
    into_integers = dtype.kind in "biu"
    values = call.auxiliary("values", data, exact_integers=into_integers)
    if into_integers and values.size == 0:
        return values
    check_keeps_imaginary_part(call.op, "values", values.dtype, dtype)
    if into_integers and values.dtype.kind == "f":
        scalar = None if values.ndim else on_host(backend, values)[()]
        if scalar is None or not (np.isfinite(scalar) and scalar == np.floor(scalar)):
            raise TypeError(
                f"{call.op}: values of dtype {values.dtype} would be truncated in a table of {dtype}. "
                "Round and cast them yourself, or use a float table."
            )
        values = np.array(int(scalar), dtype=object)
    return cast_python_integers(values, dtype, saturate) if values.dtype.kind == "O" else values
