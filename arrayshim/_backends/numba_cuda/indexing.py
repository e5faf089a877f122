"""Checking indices, finding a mask's positions, and gathering."""

import numpy as np

from ..gpu.device import BLOCK, SIGNED
from .any_dtype import kind_of, load_index, load_integer, move_element, size_of, store_bits
from .common import SOURCE_STRIDE, offset_in_job, quotient, record_minimum, sum_before
from .language import array_at, cuda, device, kernel


@device
def _clear_if_alone(report: int, slots: int) -> None:
    """A grid of one block sets the slots of its report to -1 itself, which saves a launch."""
    if cuda.gridDim.x == 1:
        if cuda.threadIdx.x < slots:
            array_at(np.int64, report)[cuda.threadIdx.x] = -1
        cuda.syncthreads()


@kernel
def append_index(
    out: int, count: int, is_first: int, index: int, stride: int, code: int, size: int, first_bad: int
) -> None:
    """Makes ids[i] = ids[i] * size + index[i], a negative index counting from the end. With no ids it only checks."""
    _clear_if_alone(first_bad, 1)
    for i in range(cuda.grid(1), count, cuda.gridsize(1)):
        position = load_index(index + i * stride, code, size)
        if position < 0:
            record_minimum(first_bad, 0, i)
        elif out:
            ids = array_at(np.int64, out)
            ids[i] = position if is_first else ids[i] * size + position


@kernel
def check_ids(ids: int, stride: int, code: int, count: int, size: int, finds_size: int, report: int) -> None:
    """Reports the first id that is not in [-1, size), and with ``finds_size`` the complement of the largest plus 1."""
    of_block = cuda.shared.array(1, np.int64)  # atomics on one address queue up, so each block reports once
    if cuda.threadIdx.x == 0:
        of_block[0] = -1
    _clear_if_alone(report, 2)
    cuda.syncthreads()
    largest = -1
    for i in range(cuda.grid(1), count, cuda.gridsize(1)):
        group = load_integer(ids + i * stride, code)
        if group < (-1 if kind_of(code) == SIGNED else 0) or group >= size:
            record_minimum(report, 0, i)
        else:
            largest = max(largest, group)
    if finds_size and largest >= 0:
        cuda.atomic.max(of_block, 0, largest)
    cuda.syncthreads()
    if finds_size and cuda.threadIdx.x == 0:
        record_minimum(report, 1, ~(of_block[0] + 1))


@kernel
def check_which(
    which: int, row_stride: int, column_stride: int, code: int, segments: int, width: int, lengths: int, first_bad: int
) -> None:
    for i in range(cuda.grid(1), segments * width, cuda.gridsize(1)):
        row = load_integer(which + i // width * row_stride + i % width * column_stride, code)
        if row < (-1 if kind_of(code) == SIGNED else 0) or row >= array_at(np.int64, lengths)[i // width]:
            record_minimum(first_bad, 0, i)


@kernel
def locate(rows: int, total: int, ids: int, job: int, step: int, origin: int) -> None:
    for i in range(cuda.grid(1), total, cuda.gridsize(1)):
        array_at(np.int64, rows)[i] = origin + offset_in_job(job, array_at(np.int64, ids)[i], SOURCE_STRIDE) // step


@kernel
def gather(
    out: int, threads: int, index: int, code: int, count: int, spacing: int, size: int, first_bad: int,
    inner: int, a: int, outer_stride: int, stride: int, inner_stride: int, unit: int,
) -> None:  # fmt: skip
    """A thread takes one column for the indices that are ``spacing`` apart.

    With ``first_bad`` they are checked against ``size``. Without, they are int64 ids, of which -1 gives zeros.
    """
    if first_bad:
        _clear_if_alone(first_bad, 1)
    for i in range(cuda.grid(1), threads, cuda.gridsize(1)):
        slot = quotient(i, inner)
        column, outer = i - slot * inner, 0 if slot < spacing else quotient(slot, spacing)
        source, k = a + outer * outer_stride + column * inner_stride, slot - outer * spacing
        while k < count:
            row = load_index(index + k * size_of(code), code, size) if first_bad else array_at(np.int64, index)[k]
            target = out + ((outer * count + k) * inner + column) * unit
            if row >= 0:
                move_element(target, source + row * stride, unit)
            elif first_bad:
                record_minimum(first_bad, 0, k)
            else:
                for at in range(0, unit, 8):
                    store_bits(target + at, min(unit, 8), np.int64(0))
            k += spacing


@device
def _is_true(mask: int, stride: int, i: int) -> int:
    return 1 if array_at(np.uint8, mask + i * stride)[0] else 0


@kernel
def count_true(mask: int, stride: int, size: int, stretch: int, blocks: int, counts: int) -> None:
    sums = cuda.shared.array(BLOCK, np.int64)
    for b in range(cuda.blockIdx.x, blocks, cuda.gridDim.x):
        count = 0
        for i in range(b * stretch + cuda.threadIdx.x, min((b + 1) * stretch, size), cuda.blockDim.x):
            count += _is_true(mask, stride, i)
        _, total = sum_before(sums, count)
        if cuda.threadIdx.x == 0:
            array_at(np.int64, counts)[b] = total


@kernel
def find_true(
    mask: int, stride: int, size: int, start: int, stretch: int, blocks: int, counts: int, positions: int
) -> None:
    sums = cuda.shared.array(BLOCK, np.int64)
    t = cuda.threadIdx.x
    for b in range(cuda.blockIdx.x, blocks, cuda.gridDim.x):
        stop = min(start + (b + 1) * stretch, size)
        _, found = sum_before(sums, array_at(np.int64, counts)[t] if t < b else 0)
        for first in range(start + b * stretch, stop, cuda.blockDim.x):
            is_true = _is_true(mask, stride, first + t) if first + t < stop else 0
            before, more = sum_before(sums, is_true)
            if is_true:
                array_at(np.int64, positions)[found + before] = first + t
            found += more
