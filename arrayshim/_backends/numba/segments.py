"""The maxima of segments of rows, and their gradient. Threads take whole segments.

A segment is taken in blocks of rows that fit the cache, and a block in strips of columns that fit the registers.
"""

from typing import Tuple

import numpy as np

from ..._base.dtypes import INT64
from .down_columns import SHORTEST_RUN, max_runs
from .kernel import Kernel, inlined
from .lanes import any_lane, where
from .memory import address, load, prefetch, store
from .rows import AHEAD, NARROW, columns_for_lanes, share
from .threads import parts_for

Place = Tuple[int, int]  # the next column, and the next address to prefetch: memory is fetched in order all the same

STRIP = 32
_CACHED_ROWS = 48


def max_segments(x: np.ndarray, lengths: np.ndarray) -> Tuple[np.ndarray, np.ndarray]:
    shape, parts = (len(lengths), x.shape[1]), parts_for(x.size)
    maxes, which = np.empty(shape, x.dtype), np.empty(shape, np.int32)
    if len(x) >= SHORTEST_RUN * len(lengths) and x.flags.f_contiguous:
        max_runs(parts, (maxes.ravel(), which.ravel()), x.T, starts_of(lengths))
    else:
        _max(parts, (maxes, which), x, starts_of(lengths))
    return maxes, which


def place_rows(rows: np.ndarray, which: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    starts = starts_of(lengths)
    result = np.zeros((starts[-1], rows.shape[1]), rows.dtype)
    _place(parts_for(rows.size), (result,), rows, which.astype(INT64, copy=False), starts)
    return result


def starts_of(lengths: np.ndarray) -> np.ndarray:
    """Return ``segment_starts``, in a fraction of NumPy's time."""
    starts = np.empty(len(lengths) + 1, INT64)
    _add_up(1, (starts,), lengths)
    return starts


@Kernel
def _add_up(starts: np.ndarray, lengths: np.ndarray, part: int, parts: int) -> None:
    starts[0] = total = 0
    for i in range(len(lengths)):
        total += lengths[i]
        starts[i + 1] = total


@inlined
def _max_strips(
    maxes: np.ndarray, which: np.ndarray, segment: int, x: np.ndarray, start: int, rows: Tuple[int, int],
    place: Place, count: int,
) -> Place:  # fmt: skip
    column, cursor = place
    while column + count <= (x.shape[1] if count == 1 else columns_for_lanes(maxes, x)):
        best = load(maxes, (segment, column), count, maxes.dtype)
        best_row = load(which, (segment, column), count, which.dtype)
        are_numbers = best == best
        for row in range(rows[0], rows[1]):
            cursor = prefetch(cursor, x, count)
            value = load(x, (row, column), count, x.dtype)
            best, best_row = where(value > best, value, best), where(value > best, row - start, best_row)
            are_numbers &= value == value
        # A NaN beats any number, and then stays. In the loop above that rule would double the wait for each row.
        for row in range(rows[0], rows[1] if any_lane(~are_numbers) else 0):
            value = load(x, (row, column), count, x.dtype)
            is_first_nan = (best == best) & ~(value == value)
            best, best_row = where(is_first_nan, value, best), where(is_first_nan, row - start, best_row)
        store(maxes, (segment, column), best)
        store(which, (segment, column), best_row)
        column += count
    return column, cursor


@Kernel
def _max(maxes: np.ndarray, which: np.ndarray, x: np.ndarray, starts: np.ndarray, part: int, parts: int) -> None:
    first, stop = share(len(maxes), part, parts)
    for segment in range(first, stop):
        start, end = starts[segment], starts[segment + 1]
        for column in range(x.shape[1]):
            maxes[segment, column] = x[np.uint64(start), column] if end > start else x.dtype.type(0)
            which[segment, column] = 0 if end > start else -1
        for row in range(start, end, _CACHED_ROWS):
            rows = row, min(row + _CACHED_ROWS, end)
            place = 0, address(x, (row, 0)) + AHEAD
            place = _max_strips(maxes, which, segment, x, start, rows, place, STRIP)
            place = _max_strips(maxes, which, segment, x, start, rows, place, NARROW)
            _max_strips(maxes, which, segment, x, start, rows, place, 1)


@Kernel
def _place(result: np.ndarray, rows: np.ndarray, which: np.ndarray, starts: np.ndarray, part: int, parts: int) -> None:
    first, stop = share(len(rows), part, parts)
    for segment in range(first, stop):
        for column in range(rows.shape[1]):
            if which[segment, column] >= 0:
                result[starts[segment] + which[segment, column], column] = rows[segment, column]
