"""Reductions along the last axis of a sorted index. What ``out`` holds joins the reduction."""

from typing import Optional, Tuple

import torch
from torch import Tensor

from .extremes import extreme
from .utils import aligned, broadcast, delivered, group_sizes, initial, resized


def _summed(src: Tensor, index: Tensor, out: Optional[Tensor], dim_size: Optional[int], mean: bool) -> Tensor:
    """Return sums or means. Floats of 16 bits are added in 32, and a mean of integers is rounded towards zero."""
    dim = index.dim() - 1
    wide = src.float() if src.dtype == torch.float16 or src.dtype == torch.bfloat16 else src
    start = initial(src, index, dim, out, dim_size, 0.0).detach().to(wide.dtype)
    result = start.scatter_add(dim, broadcast(index, src, dim), wide)
    if mean:
        sizes = group_sizes(wide, index, dim, result.size(dim)).clamp(min=1)
        result = result / sizes if result.is_floating_point() else result.div(sizes, rounding_mode="trunc")
    return delivered(result.to(src.dtype), out)


def segment_sum_coo(src: Tensor, index: Tensor, out: Optional[Tensor] = None, dim_size: Optional[int] = None) -> Tensor:
    """Return each segment's sum."""
    return _summed(src, index, out, dim_size, False)


def segment_add_coo(src: Tensor, index: Tensor, out: Optional[Tensor] = None, dim_size: Optional[int] = None) -> Tensor:
    """Return each segment's sum."""
    return _summed(src, index, out, dim_size, False)


def segment_mean_coo(
    src: Tensor, index: Tensor, out: Optional[Tensor] = None, dim_size: Optional[int] = None
) -> Tensor:
    """Return each segment's mean."""
    return _summed(src, index, out, dim_size, True)


def segment_min_coo(
    src: Tensor, index: Tensor, out: Optional[Tensor] = None, dim_size: Optional[int] = None
) -> Tuple[Tensor, Tensor]:
    """Return each segment's minimum and its position."""
    return extreme(src, index, index.dim() - 1, out, dim_size, None, False)


def segment_max_coo(
    src: Tensor, index: Tensor, out: Optional[Tensor] = None, dim_size: Optional[int] = None
) -> Tuple[Tensor, Tensor]:
    """Return each segment's maximum and its position."""
    return extreme(src, index, index.dim() - 1, out, dim_size, None, True)


def segment_coo(
    src: Tensor, index: Tensor, out: Optional[Tensor] = None, dim_size: Optional[int] = None, reduce: str = "sum"
) -> Tensor:
    """Reduce each segment in the way that ``reduce`` names."""
    if reduce in ["sum", "add", "mean"]:
        return _summed(src, index, out, dim_size, reduce == "mean")
    if reduce in ["min", "max"]:
        return extreme(src, index, index.dim() - 1, out, dim_size, None, reduce == "max")[0]
    raise ValueError("reduce must be sum, add, mean, min or max, not " + reduce)


def gather_coo(src: Tensor, index: Tensor, out: Optional[Tensor] = None) -> Tensor:
    """Give each element its segment's value."""
    dim = index.dim() - 1
    if dim == 0:
        return delivered(src.index_select(0, index), out)
    # Autograd keeps what is gathered from, and the caller is free to change src.
    return delivered(src.clone().gather(dim, aligned(index, src, dim).expand(resized(src, dim, index.size(dim)))), out)
