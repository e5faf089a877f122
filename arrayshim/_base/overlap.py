"""Whether arrays share memory, on the host or on a device. No element is ever read."""

import collections
from types import SimpleNamespace
from typing import Any, Dict, List, Optional, Sequence, Tuple

import numpy as np

from .geometry import address_of, span

_PERIODS_TRIED = 8


def spans_overlap(a: Any, b: Any) -> bool:
    """Whether two non-empty arrays may share memory: quick, and never wrongly False."""
    if isinstance(a, np.ndarray):
        return isinstance(b, np.ndarray) and np.may_share_memory(a, b)
    if isinstance(b, np.ndarray):
        return False
    if a.is_contiguous and b.is_contiguous:
        return -b.size * b.dtype.itemsize < b.address - a.address < a.size * a.dtype.itemsize
    (a_low, a_high), (b_low, b_high) = span(a), span(b)
    return a_low < b_high and b_low < a_high


def overlap(a: Any, b: Any) -> bool:
    """Whether two arrays share memory, exactly."""
    return np.shares_memory(_outline(a), _outline(b))


def overlaps_itself(x: Any) -> bool:
    """Whether two elements of an array share memory, exactly."""
    if x.size == 0 or (x.flags.forc if isinstance(x, np.ndarray) else x.is_contiguous):
        return False
    reach = x.dtype.itemsize
    for stride, extent in sorted((abs(stride), extent) for stride, extent in zip(x.strides, x.shape) if extent > 1):
        if stride < reach:
            break
        reach += stride * (extent - 1)
    else:
        return False
    # Two elements that collide first differ along some axis. Shift them so that one is at 0 there.
    return any(overlap(x[(0,) * axis + (slice(0, 1),)], x[(0,) * axis + (slice(1, None),)]) for axis in range(x.ndim))


def overlapping_pair(arrays: Sequence[Any]) -> Optional[Tuple[int, int]]:
    """The positions of two non-empty arrays that share memory, or None.

    Column blocks of one matrix all span the same addresses, so comparing those that do would take quadratic time.
    Modulo the matrix's row stride they lie apart. So the arrays are split into groups by their addresses modulo
    their commonest strides, and compared only within the groups that will not split.
    """
    lows = [span(x)[0] for x in arrays]
    pending = [list(range(len(arrays)))]
    while pending:
        group = pending.pop()
        if len(group) < 2:
            continue
        strides = collections.Counter(abs(stride) for i in group for stride in arrays[i].strides if stride)
        for period in (2**64, *(stride for stride, _ in strides.most_common(_PERIODS_TRIED))):
            parts = _connected({i: _interval(arrays[i], lows[i], period) for i in group}, period)
            if len(parts) > 1:
                pending += parts
                break
        else:
            group.sort(key=lows.__getitem__)
            for at, i in enumerate(group):
                for j in group[at + 1 :]:
                    if overlap(arrays[i], arrays[j]):
                        return i, j
    return None


def _interval(x: Any, low: int, period: int) -> Tuple[int, int]:
    """Modulo the period, the array's addresses lie from the first number to the second, which may wrap around."""
    reach = sum((extent - 1) * (abs(stride) % period) for extent, stride in zip(x.shape, x.strides))
    return low % period, low % period + reach + x.dtype.itemsize


def _connected(intervals: Dict[int, Tuple[int, int]], period: int) -> List[List[int]]:
    wrapped_end = end = max(stop for _, stop in intervals.values()) - period
    parts: List[List[int]] = [[]]  # the first holds what the wrapped intervals reach
    for i in sorted(intervals, key=intervals.__getitem__):
        start, stop = intervals[i]
        if start >= end:
            parts.append([])
        parts[-1].append(i)
        end = max(end, stop)
    if wrapped_end > 0 and len(parts) > 1:
        parts[0] += parts.pop()
    return [part for part in parts if part]


def _outline(x: Any) -> np.ndarray:
    """An array over x's addresses, for NumPy's overlap solver alone: reading it would crash."""
    layout = {"data": (address_of(x), True), "shape": x.shape, "strides": x.strides, "typestr": x.dtype.str}
    return np.asarray(SimpleNamespace(__array_interface__=dict(layout, version=3)))
