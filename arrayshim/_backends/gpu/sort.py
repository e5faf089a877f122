"""A stable merge sort in which every element finds its own place, so threads never exchange anything."""

from typing import Tuple

from .device import INT64, Device
from .view import View


def stable_sort(device: Device, keys: View) -> Tuple[View, View]:
    """Contiguous int64 keys in ascending order, and the position that each came from. 1 + log2(n / block) launches."""
    count = keys.size
    buffers = device.empty((2 if count > device.block else 1, 2, count), INT64)
    current, run = 0, device.block
    device.launch("sort_blocks", count, keys, count, buffers[0, 0], buffers[0, 1])
    while run < count:
        source, target = buffers[current], buffers[1 - current]
        device.launch("merge_runs", count, source[0], source[1], count, run, target[0], target[1])
        current, run = 1 - current, 2 * run
    return buffers[current, 0], buffers[current, 1]
