"""The shapes of an index and of a result."""

from typing import List, Optional, Tuple

import torch
from torch import Tensor


def aligned(index: Tensor, src: Tensor, dim: int) -> Tensor:
    """Give an index as many axes as ``src``. One of a single axis lies along ``dim``, and any other comes first."""
    shape = [1] * src.dim()
    if index.dim() == 1:
        shape[dim] = index.size(0)
        return index.reshape(shape)
    return index.reshape(list(index.shape) + shape[index.dim() :])


def broadcast(src: Tensor, other: Tensor, dim: int) -> Tensor:
    """Return a view of the index ``src`` that has the shape of ``other``."""
    return aligned(src, other, dim).expand_as(other)


def resized(like: Tensor, dim: int, length: int) -> List[int]:
    """Return a tensor's shape, with another length along ``dim``."""
    shape = list(like.shape)
    shape[dim] = length
    return shape


def maybe_dim_size(index: Tensor, dim_size: Optional[int] = None) -> int:
    """Return the number of groups."""
    if dim_size is not None:
        return dim_size
    return int(index.max()) + 1 if index.numel() > 0 else 0


def initial(
    src: Tensor, index: Tensor, dim: int, out: Optional[Tensor], dim_size: Optional[int], fill: float
) -> Tensor:
    """Return what a reduction starts from: ``out``, or else a new tensor that is full of ``fill``."""
    if out is not None:
        return out
    return src.new_full(resized(src, dim, maybe_dim_size(index, dim_size)), fill)


def delivered(result: Tensor, out: Optional[Tensor]) -> Tensor:
    """Return a result, in ``out`` if there is one."""
    return result if out is None else out.copy_(result)


def group_sizes(src: Tensor, index: Tensor, dim: int, groups: int) -> Tensor:
    """Count each group's elements in the type of ``src``, in a shape that broadcasts against the result."""
    index = aligned(index, src, dim)
    index = index.expand(resized(index, dim, src.size(dim)))
    return src.new_zeros(resized(index, dim, groups)).scatter_add_(dim, index, torch.ones_like(index, dtype=src.dtype))


def gen(
    src: Tensor,
    index: Tensor,
    dim: int = -1,
    out: Optional[Tensor] = None,
    dim_size: Optional[int] = None,
    fill_value: float = 0.0,
) -> Tuple[Tensor, Tensor, Tensor, int]:
    """Prepare the arguments of a reduction as 1.x did, where ``src`` was broadcast too."""
    src, index = torch.broadcast_tensors(src, aligned(index, src, dim))
    return src, initial(src, index, dim, out, dim_size, fill_value), index, dim % src.dim()
