"""Norms in float64, in a fixed order. The norm of a long vector is the norm of its pieces' norms."""

import functools
from typing import Sequence

import numpy as np

from ..._base.dtypes import FLOAT64, dtype_code
from ..interface import Shape
from ..norms import moduli_may_leave_range, rescale_extreme_norms
from .arrays import assign, copy, download, upload
from .device import Device
from .jobs import upload_jobs
from .view import View

TERMS_PER_THREAD = 64  # few enough that adding them in turn loses nothing that matters
_FEWEST_TERMS = 16  # for each thread that shares a vector, as fewer lanes meet fewer barriers
_WARP = 32
_WHOLE_JOB = 2**61


def norms(device: Device, x: View, p: float, dtype: np.dtype) -> View:
    return _norms_in_range(device, x, p, dtype, x.shape[::2])


def whole_norm(device: Device, x: View, p: float, dtype: np.dtype) -> View:
    return _norms_in_range(device, x.with_shape((1, x.size, 1)), p, dtype, ())


def whole_norms(device: Device, arrays: Sequence[View], p: float) -> np.ndarray:
    def norm_of_scaled(x: View, factor: float) -> np.ndarray:
        return _whole_norms(device, [_scaled(device, x, factor)], p)

    each = _whole_norms(device, arrays, p)
    for at, x in enumerate(arrays):
        if moduli_may_leave_range(x.dtype, p):
            each[at : at + 1] = rescale_extreme_norms(each[at : at + 1], p, functools.partial(norm_of_scaled, x))
    return each


def scale(device: Device, arrays: Sequence[View], factor: float) -> None:
    assign(device, arrays, arrays, factor=factor)


def _scaled(device: Device, x: View, factor: float) -> View:
    result = copy(device, x, x.dtype)
    scale(device, [result], factor)
    return result


def _norms_in_range(device: Device, x: View, p: float, dtype: np.dtype, shape: Shape) -> View:
    result = _norms(device, x, p, dtype, shape)
    if not moduli_may_leave_range(x.dtype, p):
        return result
    found = download(device, result)
    rescaled = rescale_extreme_norms(
        found, p, lambda factor: download(device, _norms(device, _scaled(device, x, factor), p, dtype, shape))
    )
    return result if rescaled is found else upload(device, rescaled)


def _norms(device: Device, x: View, p: float, dtype: np.dtype, shape: Shape) -> View:
    (outer, length, inner), strides, code = x.shape, x.strides, dtype_code(x.dtype)
    result = device.empty(shape, dtype)
    if inner == 1:  # the result is laid out the same either way, and the kernel walks the last axis first
        outer, inner, strides = 1, outer, strides[::-1]
    if p == 2 and x.dtype.kind == "c" and strides[1] == x.dtype.itemsize:  # as twice as many reals, which is quicker
        length, strides, code = 2 * length, (strides[0], strides[1] // 2, strides[2]), dtype_code(x.real.dtype)
    while True:
        # Neighbouring threads should read neighbouring memory: along a vector, or else across vectors.
        lanes, spacing = device.lanes_for(length // (2 * _FEWEST_TERMS) + 1), 1
        if inner > 1 and abs(strides[1]) >= abs(strides[2]):
            lanes = min(lanes, max(2, device.block // min(_WARP, device.lanes_for(inner))))
            spacing = device.block // lanes
        pieces = -(-length // (lanes * TERMS_PER_THREAD))
        out = result if pieces == 1 else device.empty((outer, pieces, inner), FLOAT64)
        target = (out.address, dtype_code(out.dtype), out.size, pieces, lanes, spacing)
        source = (x.address, *strides, code, length, inner, p, int(dtype.itemsize < 8))
        device.launch("axis_norms", out.size * lanes, target, source)
        if pieces == 1:
            return result
        x, length, strides, code = out, pieces, out.strides, dtype_code(FLOAT64)
        p = p or 1.0  # order 0 counts, and counts add up


def _whole_norms(device: Device, arrays: Sequence[View], p: float) -> np.ndarray:
    tile = device.block * TERMS_PER_THREAD
    of_tiles = _tile_norms(device, arrays, tile, p)
    bounds = np.cumsum([0] + [-(-x.size // tile) for x in arrays]).tolist()
    of_each_array = [of_tiles[start:stop] for start, stop in zip(bounds, bounds[1:])]
    return device.receive(_tile_norms(device, of_each_array, _WHOLE_JOB, p))


def _tile_norms(device: Device, arrays: Sequence[View], tile: int, p: float) -> View:
    jobs = upload_jobs(device, [(x, x) for x in arrays], tile)
    result = device.empty((jobs.tiles,), FLOAT64)
    device.launch("tile_norms", jobs.tiles * device.block, *jobs, result, p)
    return result
