"""Pooling over segments of rows. Threads take whole segments."""

from typing import Tuple

import numpy as np

from ..interface import segment_starts
from .kernel import Kernel, helper
from .threads import parts_for


def sum_segments(x: np.ndarray, lengths: np.ndarray, mean: bool, dtype: np.dtype) -> np.ndarray:
    sums = np.empty((len(lengths), x.shape[1]), dtype)
    _sum(parts_for(x.size), [sums], x, segment_starts(lengths))
    if mean:
        sums /= np.maximum(lengths, 1).astype(dtype)[:, None]
    return sums


def max_segments(x: np.ndarray, lengths: np.ndarray) -> Tuple[np.ndarray, np.ndarray]:
    maxes = np.empty((len(lengths), x.shape[1]), x.dtype)
    which = np.empty(maxes.shape, np.int32)
    _max(parts_for(x.size), [maxes, which], x, segment_starts(lengths))
    return maxes, which


def place_rows(rows: np.ndarray, which: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    starts = segment_starts(lengths)
    result = np.zeros((starts[-1], rows.shape[1]), rows.dtype)
    _place(parts_for(rows.size), [result], rows, which.astype(np.int64, copy=False), starts)
    return result


@helper
def _share(count: int, part: int, parts: int) -> Tuple[int, int]:
    return count * part // parts, count * (part + 1) // parts


@Kernel
def _sum(sums: np.ndarray, x: np.ndarray, starts: np.ndarray, part: int, parts: int) -> None:
    first, stop = _share(len(sums), part, parts)
    for segment in range(first, stop):
        for column in range(x.shape[1]):
            sums[segment, column] = 0
        for row in range(starts[segment], starts[segment + 1]):
            for column in range(x.shape[1]):
                sums[segment, column] += x[row, column]


@Kernel
def _max(maxes: np.ndarray, which: np.ndarray, x: np.ndarray, starts: np.ndarray, part: int, parts: int) -> None:
    first, stop = _share(len(maxes), part, parts)
    for segment in range(first, stop):
        start, length = starts[segment], starts[segment + 1] - starts[segment]
        if length == 0:
            maxes[segment], which[segment] = 0, -1
            continue
        for column in range(x.shape[1]):
            maxes[segment, column], which[segment, column] = x[start, column], 0
        for row in range(1, length):
            for column in range(x.shape[1]):
                best, best_row, value = maxes[segment, column], which[segment, column], x[start + row, column]
                better = (not value <= best) & (best == best)  # a NaN beats any number, and then stays
                maxes[segment, column] = value if better else best
                which[segment, column] = np.int32(row) if better else best_row


@Kernel
def _place(result: np.ndarray, rows: np.ndarray, which: np.ndarray, starts: np.ndarray, part: int, parts: int) -> None:
    first, stop = _share(len(rows), part, parts)
    for segment in range(first, stop):
        for column in range(rows.shape[1]):
            if which[segment, column] >= 0:
                result[starts[segment] + which[segment, column], column] = rows[segment, column]
