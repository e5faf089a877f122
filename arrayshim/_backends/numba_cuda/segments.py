"""Pooling over segments of rows, and its gradients. Each thread makes one element of a contiguous result."""

import numpy as np

from .any_dtype import load_integer
from .common import count_below
from .language import Kernel, array_at, cuda, kernel_for_dtype
from .one_dtype import element_of


@kernel_for_dtype
def sum_segments(dtype: np.dtype) -> Kernel:
    wide, load, _ = element_of(dtype)
    result = dtype if dtype.kind == "f" else np.dtype(wide)
    store, size = element_of(result).store, result.itemsize

    def sum_segments(
        sums: int, rows: int, width: int, x: int, row_stride: int, column_stride: int, starts: int, segments: int,
        mean: int,
    ) -> None:  # fmt: skip
        bounds = array_at(np.int64, starts)
        for i in range(cuda.grid(1), rows * width, cuda.gridsize(1)):
            start, stop = bounds[i // width], bounds[i // width + 1]
            column, total = x + i % width * column_stride, wide(0)
            for row in range(start, stop):
                total += load(column + row * row_stride)
            store(sums + i * size, wide(total / wide(stop - start)) if mean and stop > start else total)

    return sum_segments


@kernel_for_dtype
def max_segments(dtype: np.dtype) -> Kernel:
    (wide, load, store), size = element_of(dtype), dtype.itemsize

    def max_segments(
        maxes: int, rows: int, width: int, x: int, row_stride: int, column_stride: int, starts: int, segments: int,
        which: int,
    ) -> None:  # fmt: skip
        bounds = array_at(np.int64, starts)
        for i in range(cuda.grid(1), rows * width, cuda.gridsize(1)):
            start, stop = bounds[i // width], bounds[i // width + 1]
            column, best, best_row = x + i % width * column_stride, wide(0), -1
            for row in range(start, stop):
                value = load(column + row * row_stride)
                if row == start or (best == best and not value <= best):  # a NaN beats any number, and then stays
                    best, best_row = value, row - start
            store(maxes + i * size, best)
            array_at(np.int32, which)[i] = best_row

    return max_segments


@kernel_for_dtype
def spread_rows(dtype: np.dtype) -> Kernel:
    """Gives each row its segment's row of x: divided by the length for a mean; with ``which``, only where it points."""
    (wide, load, store), size = element_of(dtype), dtype.itemsize

    def spread_rows(
        out: int, rows: int, width: int, x: int, row_stride: int, column_stride: int, starts: int, segments: int,
        mean: int, which: int, which_row: int, which_column: int, which_code: int,
    ) -> None:  # fmt: skip
        bounds = array_at(np.int64, starts)
        for i in range(cuda.grid(1), rows * width, cuda.gridsize(1)):
            row, column = i // width, i % width
            segment = count_below(starts, 1, segments, row + 1) - 1
            value = load(x + segment * row_stride + column * column_stride)
            if mean:
                value = wide(value / wide(bounds[segment + 1] - bounds[segment]))
            entry = which + segment * which_row + column * which_column
            if which and load_integer(entry, which_code) != row - bounds[segment]:
                value = wide(0)
            store(out + i * size, value)

    return spread_rows
