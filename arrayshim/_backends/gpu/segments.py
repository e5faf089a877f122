"""The maxima of segments, which are runs of consecutive rows, and the gradients of pooling."""

from typing import Optional, Tuple, Union

import numpy as np

from ..._base.dtypes import dtype_code
from ..._base.reducers import MAX
from ..interface import segment_starts
from .arrays import aligned, assign, flags, upload
from .device import Device
from .folds import fold_in_any_order, keys_for
from .runs import upload_runs
from .view import View

_WARP = 32
_INT32 = np.dtype(np.int32)


def max_segments(device: Device, x: View, lengths: np.ndarray) -> Tuple[View, View]:
    shape, keys = (len(lengths), x.shape[1]), keys_for(MAX, x.dtype, zeros_tie=True, empty_gives_zero=True)
    maxes, which = device.empty(shape, x.dtype), device.empty(shape, _INT32)
    fold_in_any_order(device, keys, maxes, aligned(device, x), upload_runs(device, lengths), True, which)
    return maxes, which


def repeat_rows(device: Device, rows: View, lengths: np.ndarray, mean: bool) -> View:
    return _spread(device, rows, lengths, mean, 0, 0, 0, 0)


def place_rows(device: Device, rows: View, which: View, lengths: np.ndarray) -> View:
    return _spread(device, rows, lengths, False, which, *which.strides, dtype_code(which.dtype))


def check_which(device: Device, which: View, lengths: Union[View, np.ndarray]) -> Tuple[np.ndarray, Optional[int]]:
    report = flags(device, 1 + lengths.size)  # the first bad position, then the lengths: one download has both
    assign(device, [report[1:]], [lengths if isinstance(lengths, View) else upload(device, lengths)])
    description = (which, *which.strides, dtype_code(which.dtype))
    device.launch("check_which", which.size, *description, *which.shape, report[1:], report)
    numbers = device.receive(report if isinstance(lengths, View) else report[:1])
    on_host = numbers[1:].astype(lengths.dtype) if isinstance(lengths, View) else lengths
    return on_host, int(numbers[0]) if numbers[0] >= 0 else None


def _spread(device: Device, x: View, lengths: np.ndarray, *options: Union[View, int]) -> View:
    x, starts = aligned(device, x), segment_starts(lengths)
    rows, width, steps = int(starts[-1]), x.shape[1], min(_WARP, device.block)
    lanes = device.lanes_for(steps // width)  # where rows are narrow, a warp writes neighbouring ones
    threads = -(-rows // (lanes * steps)) * lanes * width
    result, source = device.empty((rows, width), x.dtype), (x, *x.strides, device.send(starts), len(lengths))
    device.launch("spread_rows", threads, result, rows, width, threads, lanes, steps, *source, *options, dtype=x.dtype)
    return result
