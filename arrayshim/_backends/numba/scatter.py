"""Ordered scatter. Each thread owns some of the table's rows, so the order of additions never changes."""

import math
from typing import Any

import numpy as np

from ..interface import ADD, MAX
from .kernel import Kernel, helper
from .threads import parts_for

_NARROWEST_SHARED_ROW = 128  # in bytes: with less, threads would fight over cache lines


def scatter(combine: int, table: np.ndarray, ids: np.ndarray, values: np.ndarray, deterministic: bool) -> None:
    parts = parts_for(values.size) if table[0].nbytes >= _NARROWEST_SHARED_ROW else 1
    if table.dtype.kind == "b":  # adding is the maximum
        table, values, combine = table.view(np.uint8), values.view(np.uint8), MAX if combine == ADD else combine
    if combine == ADD:
        _add(parts, [table], ids, values)
    else:
        _keep_extreme(parts, [table], ids, values, combine == MAX)


@helper
def _owns(row: int, part: int, parts: int) -> bool:
    return parts == 1 or row % parts == part


@helper
def _precedes(a: Any, b: Any) -> bool:
    return a < b or (a == b and math.copysign(1.0, np.float64(a)) < math.copysign(1.0, np.float64(b)))


@Kernel
def _add(table: np.ndarray, ids: np.ndarray, values: np.ndarray, part: int, parts: int) -> None:
    width = table.shape[1]
    if width == 1 and parts == 1:
        for i in range(len(ids)):
            table[ids[i], 0] += values[i, 0]
        return
    for i in range(len(ids)):
        row = ids[i]
        if _owns(row, part, parts):
            for column in range(width):
                table[row, column] += values[i, column]


@Kernel
def _keep_extreme(table: np.ndarray, ids: np.ndarray, values: np.ndarray, largest: bool, part: int, parts: int) -> None:
    for i in range(len(ids)):
        row = ids[i]
        if _owns(row, part, parts):
            for column in range(table.shape[1]):
                best, value = table[row, column], values[i, column]
                better = _precedes(best, value) if largest else _precedes(value, best)
                table[row, column] = value if better or value != value else best
