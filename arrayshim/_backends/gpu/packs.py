"""Lists of like arrays. Their job tables are made with no Python code for each array."""

from operator import attrgetter
from typing import Optional

import numpy as np

from ..._base.dtypes import FLOAT64
from ..._base.geometry import product
from ..._base.sizes import MOST_ELEMENTS
from ..clipping import clipping_factors
from ..interface import Pack
from .arrays import COPIES_PER_THREAD, widest_unit, zeros
from .device import Device
from .jobs import contiguous_jobs
from .norm import TERMS_PER_THREAD, norms
from .view import View

_UNITS = {dtype.itemsize: dtype for dtype in map(np.dtype, ["u1", "u2", "u4", "u8", "c16"])}


def clip_pack(device: Device, pack: Pack, limit: float) -> float:
    tile = device.block * TERMS_PER_THREAD // 2
    jobs = contiguous_jobs(device, pack.addresses, pack.addresses, pack.sizes, pack.dtype, tile)
    of_tiles = device.empty((1, jobs.tiles, 1), FLOAT64)
    device.launch("tile_norms", jobs.tiles * device.block, *jobs, of_tiles, 2.0)
    total = device.receive(norms(device, of_tiles, 2.0, FLOAT64)).item()
    for factor in clipping_factors(total, limit):
        device.launch("copy_tiles", jobs.tiles * device.block, *jobs, False, factor)
    return total


def concatenate_pack(device: Device, pack: Pack, pad: int) -> Optional[View]:
    """Do ``concatenate``, or return None if the arrays' shapes need checking one by one."""
    arrays = pack.arrays
    if np.count_nonzero(pack.sizes) < len(arrays):
        return None
    trailing = {shape[1:] if shape else None for shape in set(map(attrgetter("shape"), arrays))}
    row = trailing.pop()
    if trailing or row is None:
        return None
    shape = (int(pack.sizes.sum()) // product(row) + pad * (len(arrays) + 1), *row)
    if product(shape) > MOST_ELEMENTS:
        return None
    result = zeros(device, shape, pack.dtype) if pad else device.empty(shape, pack.dtype)
    byte_counts = pack.sizes * pack.dtype.itemsize
    targets = (byte_counts + pad * product(row) * pack.dtype.itemsize).cumsum() + (result.address - byte_counts)
    unit = widest_unit(int(np.bitwise_or.reduce(pack.addresses | targets | byte_counts)))
    tile = device.block * COPIES_PER_THREAD
    jobs = contiguous_jobs(device, pack.addresses, targets, byte_counts // unit, _UNITS[unit], tile)
    device.launch("copy_tiles", jobs.tiles * device.block, *jobs, False, 1.0)
    return result
