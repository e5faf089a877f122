"""Pooling over segments of rows, and its gradients: a thread for each element of the result."""

from typing import Optional, Tuple, Union

import numpy as np

from ..interface import segment_starts
from .arrays import aligned, assign, download, flags, upload
from .device import Device, dtype_code
from .view import View


def sum_segments(device: Device, x: View, lengths: np.ndarray, mean: bool, dtype: np.dtype) -> View:
    sums = device.empty((len(lengths), x.shape[1]), dtype)
    _launch(device, "sum_segments", sums, x, lengths, mean)
    return sums


def max_segments(device: Device, x: View, lengths: np.ndarray) -> Tuple[View, View]:
    maxes = device.empty((len(lengths), x.shape[1]), x.dtype)
    which = device.empty(maxes.shape, np.dtype(np.int32))
    _launch(device, "max_segments", maxes, x, lengths, which)
    return maxes, which


def repeat_rows(device: Device, rows: View, lengths: np.ndarray, mean: bool) -> View:
    result = device.empty((int(lengths.sum()), rows.shape[1]), rows.dtype)
    _launch(device, "spread_rows", result, rows, lengths, mean, 0, 0, 0, 0)
    return result


def place_rows(device: Device, rows: View, which: View, lengths: np.ndarray) -> View:
    result = device.empty((int(lengths.sum()), rows.shape[1]), rows.dtype)
    _launch(device, "spread_rows", result, rows, lengths, False, which, *which.strides, dtype_code(which.dtype))
    return result


def check_which(device: Device, which: View, lengths: Union[View, np.ndarray]) -> Tuple[np.ndarray, Optional[int]]:
    report = flags(device, 1 + lengths.size)  # the first bad position, then the lengths: one download has both
    assign(device, [report[1:]], [lengths if isinstance(lengths, View) else upload(device, lengths)])
    description = (which, *which.strides, dtype_code(which.dtype))
    device.launch("check_which", which.size, *description, *which.shape, report[1:], report)
    numbers = download(device, report if isinstance(lengths, View) else report[:1])
    on_host = numbers[1:].astype(lengths.dtype) if isinstance(lengths, View) else lengths
    return on_host, int(numbers[0]) if numbers[0] >= 0 else None


def _launch(device: Device, kernel: str, result: View, x: View, lengths: np.ndarray, *rest: Union[View, int]) -> None:
    x, starts = aligned(device, x), upload(device, segment_starts(lengths))
    device.launch(kernel, result.size, result, *result.shape, x, *x.strides, starts, len(lengths), *rest, dtype=x.dtype)
