"""Vector norms of any dtype, in float64. A group of ``lanes`` neighbouring threads shares one piece of a vector.

A thread's share is ``(base, job, stride, code, first, stop, step)``: the elements first, first + step, ... below stop.
They are ``stride`` apart, unless a job places them.
"""

import math
from typing import Any, Tuple

import numpy as np

from ..gpu.device import BLOCK, FLOAT
from ..gpu.jobs import AXES, FIRST_TILE, NDIM, SIZE, SOURCE, SOURCE_CODE
from ..interface import SMALLEST_SCALED_ORDER
from .any_dtype import kind_of, load_magnitude, load_number, part_size, size_of, store_float
from .common import SOURCE_STRIDE, job_of_tile, offset_in_job
from .language import array_at, cuda, device, kernel

Share = Tuple[int, int, int, int, int, int, int]
Group = Tuple[Any, int]  # the block's shared array, and the number of lanes

_TOTAL, _LARGEST, _SMALLEST = range(3)
_LARGE = 2.0**400
_RESCALE = 2.0**600


@device
def _fold(a: Any, b: Any, how: int) -> Any:
    if how == _TOTAL:
        return a + b
    return b if b != b or (b > a if how == _LARGEST else b < a) else a


@device
def _fold_group(value: Any, group: Group, how: int) -> Any:
    """Gives every thread its group's result. All threads of the block must call it."""
    cells, lanes = group
    t = cuda.threadIdx.x
    lane, half = t & (lanes - 1), lanes >> 1
    cells[t] = value
    cuda.syncthreads()
    while half > 0:
        if lane < half:
            cells[t] = _fold(cells[t], cells[t + half], how)
        cuda.syncthreads()
        half >>= 1
    result = cells[t - lane]
    cuda.syncthreads()
    return result


@device
def _address(share: Share, k: int) -> int:
    base, job, stride = share[:3]
    return base + (offset_in_job(job, k, SOURCE_STRIDE) if job else k * stride)


@device
def _extreme_magnitude(share: Share, group: Group, how: int) -> Any:
    code, first, stop, step = share[3:]
    extreme = 0.0 if how == _LARGEST else math.inf
    for k in range(first, stop, step):
        extreme = _fold(extreme, load_magnitude(_address(share, k), code), how)
    return _fold_group(extreme, group, how)


@device
def _euclidean(share: Share, group: Group) -> Any:
    code, first, stop, step = share[3:]
    factor, squares = 1.0, 0.0
    if kind_of(code) >= FLOAT and part_size(code) == 8:  # no other squares can leave the range
        largest = _extreme_magnitude(share, group, _LARGEST)
        factor = 1 / _RESCALE if largest > _LARGE else _RESCALE if largest < 1 / _LARGE else 1.0
    for k in range(first, stop, step):
        real, imag = load_number(_address(share, k), code)
        squares += (real * factor) * (real * factor) + (imag * factor) * (imag * factor)
    return np.float64(math.sqrt(_fold_group(squares, group, _TOTAL))) / factor


@device
def _group_norm(share: Share, group: Group, p: float) -> Any:
    """The branches around the barriers depend only on p and the dtype, which the whole block shares."""
    if p == 2:
        return _euclidean(share, group)
    code, first, stop, step = share[3:]
    plain_sum = p == 0 or p == 1
    dominant, total = 1.0, 0.0
    if not plain_sum and abs(p) >= SMALLEST_SCALED_ORDER:
        dominant = _extreme_magnitude(share, group, _LARGEST if p > 0 else _SMALLEST)
        if math.isinf(p):
            return dominant
    for k in range(first, stop, step):
        size = load_magnitude(_address(share, k), code)
        total += size if p == 1 else np.float64(size != 0) if p == 0 else (size / dominant) ** p
    total = _fold_group(total, group, _TOTAL)
    if plain_sum:
        return total
    return dominant * total ** (1 / p) if 0 < dominant < math.inf else dominant


@kernel
def axis_norms(
    out: int, out_code: int, tasks: int, pieces: int, lanes: int,
    x: int, outer_stride: int, stride: int, inner_stride: int, code: int, length: int, inner: int, p: float,
) -> None:  # fmt: skip
    """out[o, piece, i] is the norm of a piece of x[o, :, i]. The pieces interleave, which keeps reads coalesced."""
    group = (cuda.shared.array(BLOCK, np.float64), lanes)
    groups, lane = cuda.blockDim.x // lanes, cuda.threadIdx.x % lanes
    for first in range(cuda.blockIdx.x * groups, tasks, cuda.gridDim.x * groups):
        task = first + cuda.threadIdx.x // lanes
        row = task // inner
        vector = x + row // pieces * outer_stride + task % inner * inner_stride
        share = (vector, 0, stride, code, row % pieces * lanes + lane, length if task < tasks else 0, pieces * lanes)
        norm = _group_norm(share, group, p)
        if task < tasks and lane == 0:
            store_float(out + task * size_of(out_code), size_of(out_code), norm)


@kernel
def tile_norms(jobs: int, rows: int, width: int, tiles: int, tile: int, out: int, p: float) -> None:
    lanes: Any = np.int64(cuda.blockDim.x)
    group = (cuda.shared.array(BLOCK, np.float64), lanes)
    for t in range(cuda.blockIdx.x, tiles, cuda.gridDim.x):
        address = job_of_tile(jobs, rows, width, t)
        job = array_at(np.int64, address)
        first = (t - job[FIRST_TILE]) * tile
        source = (job[SOURCE], address if job[NDIM] > 1 else 0, job[AXES + SOURCE_STRIDE], job[SOURCE_CODE])
        norm = _group_norm(source + (first + cuda.threadIdx.x, min(first + tile, job[SIZE]), lanes), group, p)
        if cuda.threadIdx.x == 0:
            array_at(np.float64, out)[t] = norm
