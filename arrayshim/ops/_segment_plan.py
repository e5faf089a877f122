"""Runs the segment ops on the primitives for groups, in as few pieces as the bound on scratch memory allows."""

from typing import Any, Iterator, List, NamedTuple, Optional, Tuple

import numpy as np

from .._backends.exponential import HIGH, LOW, WHOLE
from .._backends.interface import Grouping
from .._backends.summation import Carry, count_slots
from .._base.dtypes import promoted, term_dtype, total_dtype
from .._base.geometry import blocks, is_aligned, product, stored_bytes, unbroadcast
from .._base.reducers import ADD, MAX, Reducer
from .._core.call import Call
from ._arguments import checked_axis
from ._groups import Groups, check_size, grouping_for
from ._pieces import SPARE_BYTES
from ._rows import checked_rows, dtype_of_sums
from ._segment_ids import check_one_id_per_row, check_table_size, checked_size, ids_for_rows

_INT64 = np.dtype(np.int64)
_BYTES_PER_COPIED_ID = 16  # an int64, and a copy on its way to the device
_CELLS_PER_RENUMBERED_ID = 16  # of a table, which take as long to fill as an id takes to renumber
_FEW_CELLS = 1 << 14
_SOFTMAX_ROW_COPIES = 8  # in the dtype of the totals, that a backend may make of the row which it is working on


class Reduction(NamedTuple):
    op: str
    reducer: Reducer
    kinds: str  # of the dtypes that it takes
    is_mean: bool = False

    def result_dtype(self, dtype: np.dtype) -> np.dtype:
        return dtype_of_sums(dtype, self.is_mean) if self.reducer == ADD else dtype

    def adds_floats(self, dtype: np.dtype) -> bool:
        """Return whether the order of the rows matters."""
        return self.reducer == ADD and self.result_dtype(dtype).kind in "fc"


class Unfinished(NamedTuple):
    """A reduction of the first rows, in the user's kind of array."""

    table: Any
    carry: Tuple[Any, ...] = ()  # for a sum of floats


class Segments:
    """One call's checked ids, beside the array ``x`` whose axis they run along."""

    def __init__(self, call: Call, name: str, x: Any, segment_ids: Any, num_segments: Any, axis: Any) -> None:
        self.axis = checked_axis(call.op, axis, x.ndim)
        self.backend = call.backend_for(x)
        self._shape, self._is_on_host = x.shape, call.gpu is None
        self._whole: Optional[Grouping[Any]] = None
        if isinstance(segment_ids, Groups):
            check_size(call.op, segment_ids, num_segments)
            check_one_id_per_row(call.op, len(segment_ids), name, x.shape, self.axis)
            self._whole = grouping_for(call, "segment_ids", segment_ids)
            self._ids, self.size = self._whole.ids, self._whole.size
        else:
            self._ids = ids_for_rows(call, segment_ids, name, x.shape, self.axis)
            self.size = checked_size(call, self._ids, num_segments)
        self.spare_bytes = stored_bytes(x) + stored_bytes(self._ids) + SPARE_BYTES

    @property
    def table_shape(self) -> Tuple[int, ...]:
        return self._shape[: self.axis] + (self.size,) + self._shape[self.axis + 1 :]

    def rows(self, x: Any) -> Any:
        """A view with the ids' axis first."""
        return x.transpose([self.axis, *range(self.axis), *range(self.axis + 1, x.ndim)]) if self.axis else x

    def rows_per_piece(self) -> int:
        if self._whole is not None:
            return max(1, self._ids.size)
        copy_bytes = 0 if self._are_ready(self._ids) else _BYTES_PER_COPIED_ID
        return max(1, self.spare_bytes // max(1, copy_bytes + self.backend.ordering_scratch()))

    def pieces(self) -> Iterator[Tuple[slice, Grouping[Any]]]:
        """Consecutive rows and their ids: at least one piece. If it is the only one, it is ordered at most once."""
        count = self._ids.size
        if self._whole is None:
            step = self.rows_per_piece()
            if step < count:
                for start in range(0, count, step):
                    yield slice(start, min(start + step, count)), self._grouping(self._ids[start : start + step])
                return
            self._whole = self._grouping(self._ids)
        yield slice(0, count), self._whole

    def drop_empty_groups(self, width: int) -> None:
        """Renumber the ids if a table of all the groups would cost more. The result must not show their numbers."""
        count = self._ids.size
        if self.size > 2 * count and self.size * width > _CELLS_PER_RENUMBERED_ID * count + _FEW_CELLS:
            self._ids = self.backend.renumber_ids((self._whole or self._grouping(self._ids)).ids, self.size)
            self.size, self._whole = count, Grouping(self._ids, count)

    def _are_ready(self, ids: Any) -> bool:
        """Return whether a primitive can take these ids without a copy."""
        if isinstance(ids, np.ndarray):
            return self._is_on_host and ids.dtype == _INT64 and ids.flags.c_contiguous
        return ids.dtype == _INT64 and ids.is_contiguous and is_aligned(ids)

    def _grouping(self, ids: Any) -> Grouping[Any]:
        if self._are_ready(ids):
            return Grouping(ids, self.size)
        if isinstance(ids, np.ndarray):
            return Grouping(self.backend.upload(np.ascontiguousarray(ids, _INT64)), self.size)
        return Grouping(self.backend.copy(ids, _INT64), self.size)


def reduce(
    call: Call, reduction: Reduction, data: Any, segment_ids: Any, num_segments: Any, axis: Any,
    before: Optional[Unfinished] = None, rows_to_come: int = 0,
) -> Any:  # fmt: skip
    """Return the result; or if up to ``rows_to_come`` will follow, a ``before`` for the next call to change."""
    x = checked_rows(call, "data", data, reduction.kinds)
    segments = Segments(call, "data", x, segment_ids, num_segments, axis)
    check_table_size(call.op, segments.table_shape, num_segments)
    backend, dtype, rows = segments.backend, reduction.result_dtype(x.dtype), segments.rows(x)
    count, adds_floats, carry = rows.shape[0], reduction.adds_floats(x.dtype), None
    if before is not None:
        table, *kept = (call.view("an earlier chunk's result", each) for each in (before.table, *before.carry))
        carry = Carry(*kept) if kept else None
    elif adds_floats and (rows_to_come or count > segments.rows_per_piece()):
        table = backend.zeros(segments.table_shape, term_dtype(dtype))
        shape = (count_slots(segments.size, count + rows_to_come), *rows.shape[1:])
        counts, slots = (backend.zeros((segments.size + extra,), _INT64) for extra in (0, 1))
        carry = Carry(counts, slots, backend.zeros(shape, total_dtype(dtype)))
    else:
        table = backend.empty(segments.table_shape, dtype)
    cells = segments.rows(table)
    for cut, grouping in segments.pieces() if table.size else ():
        if adds_floats:
            is_last = not rows_to_come and cut.stop == count
            backend.sum_groups(cells, rows[cut], grouping, reduction.is_mean, carry, is_last)
        else:
            backend.fold_groups(reduction.reducer, cells, rows[cut], grouping, before is None and cut.start == 0)
        del grouping  # before the next one is made
    if rows_to_come:
        return Unfinished(call.result(table), tuple(map(call.result, carry or ())))
    del carry
    return call.result(table if table.dtype == dtype else backend.copy(table, dtype))


def find_extremes(call: Call, reducer: Reducer, data: Any, segment_ids: Any, num_segments: Any, axis: Any) -> Any:
    x = checked_rows(call, "data", data, "biuf")
    segments = Segments(call, "data", x, segment_ids, num_segments, axis)
    check_table_size(call.op, segments.table_shape, num_segments)
    positions, best = (segments.backend.empty(segments.table_shape, dtype) for dtype in (_INT64, x.dtype))
    tables = segments.rows(positions), segments.rows(best)
    for cut, grouping in segments.pieces() if positions.size else ():
        segments.backend.find_extremes(reducer, *tables, segments.rows(x)[cut], grouping, cut.start)
        del grouping
    return call.result(positions)


def softmax(call: Call, data: Any, segment_ids: Any, num_segments: Any, axis: Any) -> Any:
    x = checked_rows(call, "data", data, "f")
    segments = Segments(call, "data", x, segment_ids, num_segments, axis)
    backend = segments.backend
    if not (x.size and segments.size):
        return call.result(backend.zeros(x.shape, x.dtype))
    is_half = x.dtype.char == "e"  # it is computed in float32, in place
    result = backend.copy(x, np.dtype(np.float32)) if is_half else backend.empty(x.shape, x.dtype)
    for totals, (out, scores) in _column_blocks(
        segments, [result, result if is_half else x], x.size * x.dtype.itemsize
    ):
        peaks = backend.empty(totals.shape, out.dtype)
        for cut, grouping in segments.pieces():
            backend.fold_groups(MAX, peaks, scores[cut], grouping, cut.start == 0)
        for cut, grouping in segments.pieces():
            backend.exponentiate(out[cut], scores[cut], peaks, grouping.ids)
        for part in (LOW, HIGH) if out.dtype.itemsize >= 8 else (WHOLE,):
            for cut, grouping in segments.pieces():
                backend.add_parts(totals, out[cut], grouping, part)
        for cut, grouping in segments.pieces():
            backend.divide_by_totals(out[cut], totals, grouping.ids)
    return call.result(backend.copy(result, x.dtype) if is_half else result)


def softmax_gradient(call: Call, d_out: Any, out: Any, segment_ids: Any, num_segments: Any, axis: Any) -> Any:
    a, b = checked_rows(call, "d_out", d_out, "f"), checked_rows(call, "out", out, "f")
    if a.shape != b.shape:
        raise ValueError(
            f"{call.op}: d_out has shape {a.shape}, and out {b.shape}. Pass the out that segment_softmax returned, "
            "and a gradient of its shape."
        )
    dtype, memory = promoted({a.dtype, b.dtype}), call.memory
    a, b = (x if x.dtype == dtype else memory.broadcast(memory.copy(unbroadcast(x), dtype), x.shape) for x in (a, b))
    segments = Segments(call, "d_out", a, segment_ids, num_segments, axis)
    backend = segments.backend
    if not (a.size and segments.size):
        return call.result(backend.zeros(a.shape, dtype))
    result = backend.empty(a.shape, dtype)
    for totals, (own, left, right) in _column_blocks(segments, [result, a, b], stored_bytes(result)):
        for cut, grouping in segments.pieces():
            backend.add_products(totals, left[cut], right[cut], grouping)
        for cut, grouping in segments.pieces():
            backend.scale_differences(own[cut], left[cut], right[cut], totals, grouping.ids)
    return call.result(result)


def _column_blocks(segments: Segments, arrays: List[Any], result_bytes: int) -> Iterator[Tuple[Any, List[Any]]]:
    """Zeroed totals, and views of the arrays' rows: of all their columns, unless the tables would be too large."""
    arrays, dtype = [segments.rows(x) for x in arrays], arrays[0].dtype
    wide = np.promote_types(dtype, np.float64)
    segments.drop_empty_groups(product(arrays[0].shape[1:]))
    column_bytes = segments.size * (wide.itemsize + dtype.itemsize) + _SOFTMAX_ROW_COPIES * wide.itemsize
    for block in blocks(arrays[0].shape[1:], (result_bytes + SPARE_BYTES // 4) // column_bytes):
        views = [x[(slice(None), *block)] for x in arrays]
        yield segments.backend.zeros((segments.size, *views[0].shape[1:]), wide), views
