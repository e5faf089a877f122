"""Checking indices, finding a mask's positions, and gathering."""

from typing import Sequence, Tuple, Union

import numpy as np

from ..._geometry import lattice
from ..interface import BadIndex
from ..numpy import indexing as host_indexing
from .arrays import download, flags, reshape, upload, zeros
from .device import INT64, Device, dtype_code
from .jobs import upload_jobs
from .view import View


def nonzero(device: Device, mask: View) -> View:
    if mask.size == 0:
        return device.empty((0,), INT64)
    mask = reshape(device, mask, (mask.size,))
    # Each block has one stretch of the mask, and adds up the counts of the blocks before it in one step.
    blocks = min(-(-mask.size // device.block), device.block, device.most_blocks)
    stretch = -(-mask.size // blocks)
    counts = zeros(device, (blocks + 1,), INT64)  # the last is the total
    arguments = (mask, mask.strides[0], mask.size, stretch, blocks, counts)
    device.launch("count_true", blocks * device.block, *arguments)
    positions = device.empty((int(download(device, counts[blocks])),), INT64)
    if positions.size:
        device.launch("find_true", blocks * device.block, *arguments, positions)
    return positions


def flat_ids(device: Device, indices: Sequence[Union[View, np.ndarray]], sizes: Sequence[int]) -> Union[View, BadIndex]:
    on_host = [array for array in indices if isinstance(array, np.ndarray)]
    if len(on_host) == len(indices):
        checked = host_indexing.flat_ids(on_host, sizes)
        return checked if isinstance(checked, BadIndex) else upload(device, checked)

    count = indices[0].size
    ids, first_bad = device.empty((count,), INT64), flags(device, len(indices))
    for number, (array, size) in enumerate(zip(indices, sizes)):
        index = reshape(device, upload(device, array) if isinstance(array, np.ndarray) else array, (count,))
        description = (index, index.strides[0], dtype_code(index.dtype))
        device.launch("append_index", count, ids, count, number == 0, *description, size, first_bad[number])
    for number, position in enumerate(download(device, first_bad).tolist()):
        if position >= 0:
            return BadIndex(number, position)
    return ids


def locate(device: Device, table: View, ids: View, width: int) -> Tuple[View, View]:
    step, count, origin = lattice(table)
    rows, job = device.empty((ids.size * width,), INT64), upload_jobs(device, [(table, table)], table.size).table
    device.launch("locate", rows.size, rows, rows.size, ids, width, job, step, origin)
    return View(table.owner, table.address - origin * step, (count, 1), table.dtype, (step, 0)), rows


def take(device: Device, a: View, ids: View) -> View:
    outer, _, inner = a.shape
    result = device.empty((outer, ids.size, inner), a.dtype)
    device.launch("gather", result.size, result, result.size, ids, ids.size, inner, a, *a.strides, a.dtype.itemsize)
    return result
