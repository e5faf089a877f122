"""Reductions over the groups that an index in any order names. What ``out`` holds joins the reduction."""

from typing import Optional, Tuple

from torch import Tensor

from .extremes import extreme
from .utils import broadcast, delivered, group_sizes, initial


def scatter_sum(
    src: Tensor, index: Tensor, dim: int = -1, out: Optional[Tensor] = None, dim_size: Optional[int] = None
) -> Tensor:
    """Return each group's sum."""
    return scatter_add(src, index, dim, out, dim_size)


def scatter_add(
    src: Tensor,
    index: Tensor,
    dim: int = -1,
    out: Optional[Tensor] = None,
    dim_size: Optional[int] = None,
    fill_value: float = 0.0,
) -> Tensor:
    """Return each group's sum."""
    return initial(src, index, dim, out, dim_size, fill_value).scatter_add_(dim, broadcast(index, src, dim), src)


def scatter_sub(
    src: Tensor,
    index: Tensor,
    dim: int = -1,
    out: Optional[Tensor] = None,
    dim_size: Optional[int] = None,
    fill_value: float = 0.0,
) -> Tensor:
    """Subtract each group's elements from zero, or from ``out``."""
    return scatter_add(-src, index, dim, out, dim_size, fill_value)


def scatter_mul(
    src: Tensor,
    index: Tensor,
    dim: int = -1,
    out: Optional[Tensor] = None,
    dim_size: Optional[int] = None,
    fill_value: float = 1.0,
) -> Tensor:
    """Return each group's product."""
    start = initial(src, index, dim, out, dim_size, fill_value).detach().clone()
    return delivered(start.scatter_reduce(dim, broadcast(index, src, dim), src, "prod"), out)


def scatter_div(
    src: Tensor,
    index: Tensor,
    dim: int = -1,
    out: Optional[Tensor] = None,
    dim_size: Optional[int] = None,
    fill_value: float = 1.0,
) -> Tensor:
    """Divide one, or ``out``, by each group's elements."""
    if src.is_floating_point():
        return scatter_mul(src.reciprocal(), index, dim, out, dim_size, fill_value)
    start = initial(src, index, dim, out, dim_size, fill_value)
    return delivered(start.div(scatter_mul(src, index, dim, None, start.size(dim)), rounding_mode="trunc"), out)


def scatter_mean(
    src: Tensor,
    index: Tensor,
    dim: int = -1,
    out: Optional[Tensor] = None,
    dim_size: Optional[int] = None,
    fill_value: float = 0.0,
) -> Tensor:
    """Return each group's mean. That of integers is rounded down."""
    sums = scatter_add(src, index, dim, out, dim_size, fill_value)
    sizes = group_sizes(src, index, dim, sums.size(dim))
    sizes = sizes.masked_fill(sizes == 0, 1)  # PyTorch 1.12 cannot clamp float16 on the CPU
    return sums.div_(sizes) if sums.is_floating_point() else sums.div_(sizes, rounding_mode="floor")


def scatter_min(
    src: Tensor,
    index: Tensor,
    dim: int = -1,
    out: Optional[Tensor] = None,
    dim_size: Optional[int] = None,
    fill_value: Optional[float] = None,
) -> Tuple[Tensor, Tensor]:
    """Return each group's minimum and its position. An empty group gives 0 and ``src.size(dim)``."""
    return extreme(src, index, dim, out, dim_size, fill_value, False)


def scatter_max(
    src: Tensor,
    index: Tensor,
    dim: int = -1,
    out: Optional[Tensor] = None,
    dim_size: Optional[int] = None,
    fill_value: Optional[float] = None,
) -> Tuple[Tensor, Tensor]:
    """Return each group's maximum and its position. An empty group gives 0 and ``src.size(dim)``."""
    return extreme(src, index, dim, out, dim_size, fill_value, True)


def scatter(
    src: Tensor,
    index: Tensor,
    dim: int = -1,
    out: Optional[Tensor] = None,
    dim_size: Optional[int] = None,
    reduce: str = "sum",
) -> Tensor:
    """Reduce each group in the way that ``reduce`` names."""
    if reduce in ["sum", "add"]:
        return scatter_add(src, index, dim, out, dim_size)
    if reduce == "mul":
        return scatter_mul(src, index, dim, out, dim_size)
    if reduce == "mean":
        return scatter_mean(src, index, dim, out, dim_size)
    if reduce in ["min", "max"]:
        return extreme(src, index, dim, out, dim_size, None, reduce == "max")[0]
    raise ValueError("reduce must be sum, add, mul, mean, min or max, not " + reduce)
