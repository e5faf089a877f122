"""Softmax, its kin and the standard deviation, over the groups that an index names."""

from typing import Optional

import torch
from torch import Tensor

from .by_index import scatter_add
from .extremes import best_values, worst
from .utils import broadcast, delivered, group_sizes, initial, maybe_dim_size, resized

__all__ = ["scatter_log_softmax", "scatter_logsumexp", "scatter_softmax", "scatter_std"]


def _check_floats(src: Tensor) -> None:
    if not src.is_floating_point():
        raise ValueError("softmax and logsumexp need floating point values: call .float() on src")


def _below_peak(src: Tensor, index: Tensor, dim: int, groups: int) -> Tensor:
    """Subtract each group's maximum, so that no exponential overflows. The shift cancels, and needs no gradient."""
    _check_floats(src)
    peaks = best_values(src, index, dim, worst(src, True).repeat(resized(src, dim, groups)), True)
    return src - peaks.gather(dim, index)


def _exp_of_gap(values: Tensor, peaks: Tensor) -> Tensor:
    """Return ``exp(values - peaks)``, and zero where the difference is not a number."""
    gap = values - peaks
    return gap.masked_fill(gap.isnan(), float("-inf")).exp()


def scatter_softmax(
    src: Tensor, index: Tensor, dim: int = -1, dim_size: Optional[int] = None, eps: float = 0.0
) -> Tensor:
    """Return the softmax within each group. Early releases had ``eps``."""
    groups = maybe_dim_size(index, dim_size)
    index = broadcast(index, src, dim)
    powers = _below_peak(src, index, dim, groups).exp()
    return powers / (scatter_add(powers, index, dim, None, groups) + eps).gather(dim, index)


def scatter_log_softmax(
    src: Tensor, index: Tensor, dim: int = -1, eps: float = 1e-12, dim_size: Optional[int] = None
) -> Tensor:
    """Return the logarithm of the softmax within each group."""
    groups = maybe_dim_size(index, dim_size)
    index = broadcast(index, src, dim)
    shifted = _below_peak(src, index, dim, groups)
    return shifted - (scatter_add(shifted.exp(), index, dim, None, groups) + eps).log().gather(dim, index)


def scatter_logsumexp(
    src: Tensor,
    index: Tensor,
    dim: int = -1,
    out: Optional[Tensor] = None,
    dim_size: Optional[int] = None,
    eps: float = 1e-12,
    fill_value: Optional[float] = None,
) -> Tensor:
    """Return the logarithm of each group's sum of exponentials. An empty group gives 0, or keeps what ``out`` holds."""
    _check_floats(src)
    start = initial(src, index, dim, out, dim_size, float("-inf") if fill_value is None else fill_value)
    index = broadcast(index, src, dim)
    peaks = best_values(src, index, dim, start, True)
    sums = torch.zeros_like(peaks) if out is None else _exp_of_gap(out, peaks)
    result = (sums.scatter_add(dim, index, _exp_of_gap(src, peaks.gather(dim, index))) + eps).log() + peaks
    return result.nan_to_num(neginf=0.0) if out is None else delivered(result, out)


def scatter_std(
    src: Tensor,
    index: Tensor,
    dim: int = -1,
    out: Optional[Tensor] = None,
    dim_size: Optional[int] = None,
    unbiased: bool = True,
) -> Tensor:
    """Return each group's standard deviation. The sums of squares are added to ``out``, which is not the result."""
    groups = maybe_dim_size(index, dim_size) if out is None else out.size(dim)
    sizes = group_sizes(src, index, dim, groups)
    means = scatter_add(src, index, dim, None, groups) / sizes.clamp(min=1)
    gaps = src - means.gather(dim, broadcast(index, src, dim))
    divisors = (sizes - 1 if unbiased else sizes).clamp(min=1) + 1e-6  # the real package's results have this bias
    return (scatter_add(gaps * gaps, index, dim, out, groups) / divisors).sqrt()
