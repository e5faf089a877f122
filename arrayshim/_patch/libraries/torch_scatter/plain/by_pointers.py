"""Reductions over the segments between ascending pointers. What ``out`` holds is overwritten.

Elements before the first pointer and after the last form two more segments, which are dropped.
"""

from typing import Optional, Tuple

import torch
from torch import Tensor

from .by_sorted_index import gather_coo, segment_coo
from .extremes import extreme, worst
from .utils import aligned, delivered, resized


def _index(indptr: Tensor, length: int) -> Tensor:
    """Return how many pointers lie at or before each position, which is its segment's number plus one."""
    marks = indptr.new_zeros(resized(indptr, -1, length + 1)).scatter_add_(-1, indptr, torch.ones_like(indptr))
    return marks.narrow(-1, 0, length).cumsum(-1)


def _count(indptr: Tensor) -> int:
    return max(indptr.size(-1) - 1, 0)


def _inner(result: Tensor, indptr: Tensor) -> Tensor:
    return result.narrow(indptr.dim() - 1, 1, _count(indptr)).contiguous()


def _summed(src: Tensor, indptr: Tensor, out: Optional[Tensor], reduce: str) -> Tensor:
    index = _index(indptr, src.size(indptr.dim() - 1))
    return delivered(_inner(segment_coo(src, index, None, _count(indptr) + 2, reduce), indptr), out)


def _extreme(src: Tensor, indptr: Tensor, out: Optional[Tensor], largest: bool) -> Tuple[Tensor, Tensor]:
    dim = indptr.dim() - 1
    start = worst(src, largest).repeat(resized(src, dim, _count(indptr) + 2))
    values, positions = extreme(src, _index(indptr, src.size(dim)), dim, start, None, None, largest)
    is_empty = aligned(indptr[..., 1:] == indptr[..., :-1], src, dim)
    return delivered(_inner(values, indptr).masked_fill(is_empty, 0), out), _inner(positions, indptr)


def segment_sum_csr(src: Tensor, indptr: Tensor, out: Optional[Tensor] = None) -> Tensor:
    """Return each segment's sum."""
    return _summed(src, indptr, out, "sum")


def segment_add_csr(src: Tensor, indptr: Tensor, out: Optional[Tensor] = None) -> Tensor:
    """Return each segment's sum."""
    return _summed(src, indptr, out, "sum")


def segment_mean_csr(src: Tensor, indptr: Tensor, out: Optional[Tensor] = None) -> Tensor:
    """Return each segment's mean."""
    return _summed(src, indptr, out, "mean")


def segment_min_csr(src: Tensor, indptr: Tensor, out: Optional[Tensor] = None) -> Tuple[Tensor, Tensor]:
    """Return each segment's minimum and its position."""
    return _extreme(src, indptr, out, False)


def segment_max_csr(src: Tensor, indptr: Tensor, out: Optional[Tensor] = None) -> Tuple[Tensor, Tensor]:
    """Return each segment's maximum and its position."""
    return _extreme(src, indptr, out, True)


def segment_csr(src: Tensor, indptr: Tensor, out: Optional[Tensor] = None, reduce: str = "sum") -> Tensor:
    """Reduce each segment in the way that ``reduce`` names."""
    if reduce in ["min", "max"]:
        return _extreme(src, indptr, out, reduce == "max")[0]
    return _summed(src, indptr, out, reduce)


def gather_csr(src: Tensor, indptr: Tensor, out: Optional[Tensor] = None) -> Tensor:
    """Give each element its segment's value. One in no segment keeps what ``out`` holds, or is zero."""
    dim = indptr.dim() - 1
    if src.size(dim) != _count(indptr) and src.size(dim) != 0:
        raise RuntimeError("indptr must have one pointer more than src has segments")
    if out is not None:
        index = _index(indptr, out.size(dim))
    else:
        index = _index(indptr, int(indptr.max()) if indptr.numel() > 0 else 0)
    edge = src.new_zeros(resized(src, dim, 1))
    result = gather_coo(torch.cat([edge, src, edge], dim), index)
    if out is not None:
        result = torch.where(aligned((index == 0) | (index > _count(indptr)), src, dim), out.detach(), result)
    return delivered(result, out)
