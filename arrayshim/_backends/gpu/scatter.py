"""Scatter: a stable sort by id and a thread for each cell, or atomics where order may be ignored."""

from typing import Any, List

from ..interface import ADD
from .arrays import aligned, assign
from .device import Device
from .sort import stable_sort
from .view import View


def scatter(device: Device, combine: int, table: View, ids: View, values: View, deterministic: bool) -> None:
    staged, values = aligned(device, table), aligned(device, values)
    parts = [(staged.real, values.real), (staged.imag, values.imag)] if table.dtype.kind == "c" else [(staged, values)]
    dtype = parts[0][0].dtype
    order_is_free = dtype.kind in "iu" or not deterministic
    arguments: List[Any]
    if combine == ADD and order_is_free and dtype.itemsize >= 4:
        kernel, arguments = "scatter_atomic", [ids]
    else:
        kernel, arguments = "scatter_runs", [*stable_sort(device, ids), combine]
    for cells, terms in parts:
        operands = (cells, *cells.strides, terms, *terms.strides, *terms.shape)
        device.launch(kernel, terms.size, *operands, *arguments, dtype=dtype)
    if staged is not table:
        assign(device, [table], [staged])
