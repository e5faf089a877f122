"""All of a small scatter of floats in one launch, with no sort. The arrays are contiguous and aligned."""

import math
from typing import Any

import numpy as np

from ..._base.reducers import ADD_CODE, MAX_CODE
from ..gpu.device import BLOCK
from ..gpu.scatter import SMALL_SCATTER_STEPS
from .any_dtype import load_index, size_of
from .common import quotient, record_minimum
from .language import Kernel, array_at, cuda, device, kernel_for_dtype
from .one_dtype import element_of

_MOST_IDS = SMALL_SCATTER_STEPS * BLOCK


@device
def _combined(a: Any, b: Any, combine: int) -> Any:
    if combine == ADD_CODE:
        return a + b
    is_above = b > a or (b == a and math.copysign(1, b) > 0)
    is_below = b < a or (b == a and math.copysign(1, b) < 0)
    return b if b != b or (is_above if combine == MAX_CODE else is_below) else a


@kernel_for_dtype
def small_scatter(dtype: np.dtype) -> Kernel:
    """Every block checks all the indices, so none writes unless all are good.

    The first row of values with an id then gets a thread for each column, which looks for the later ones.
    """
    (_, load, store), itemsize = element_of(dtype), dtype.itemsize

    def small_scatter(
        table: int, size: int, width: int, index: int, code: int, count: int, values: int, combine: int, first_bad: int
    ) -> None:
        ids, bad = cuda.shared.array(_MOST_IDS, np.int64), -1
        for k in range(cuda.threadIdx.x, count, cuda.blockDim.x):
            ids[k] = load_index(index + k * size_of(code), code, size)
            bad = k if bad < 0 and ids[k] < 0 else bad
        if cuda.grid(1) == 0:
            array_at(np.int64, first_bad)[0] = -1
        if cuda.syncthreads_or(1 if bad >= 0 else 0):
            if cuda.blockIdx.x == 0 and bad >= 0:
                record_minimum(first_bad, 0, bad)
            return
        for i in range(cuda.grid(1), count * width, cuda.gridsize(1)):
            row, is_first = quotient(i, width), True
            group, column = ids[row], i - row * width
            for k in range(row):
                is_first &= ids[k] != group
            if is_first:
                cell = table + (group * width + column) * itemsize
                total = load(cell)
                for k in range(row, count):
                    if ids[k] == group:
                        total = _combined(total, load(values + (k * width + column) * itemsize), combine)
                store(cell, total)

    return small_scatter
