"""Each group's largest or smallest element, with its position."""

from typing import Optional, Tuple

import torch
from torch import Tensor

from .utils import broadcast, delivered, initial, maybe_dim_size, resized


def worst(like: Tensor, largest: bool) -> Tensor:
    """Return the finite value of a tensor's type that beats no other. TorchScript has no ``finfo`` or ``iinfo``."""
    if like.is_floating_point():
        return like.new_full([], float("-inf") if largest else float("inf")).nan_to_num()
    if like.dtype == torch.uint8 or like.dtype == torch.bool:
        return like.new_full([], 0 if largest else 255)
    half = 1 << (8 * like.element_size() - 2)
    return like.new_full([], -half - half if largest else half - 1 + half)


def best_values(src: Tensor, index: Tensor, dim: int, start: Tensor, largest: bool) -> Tensor:
    """Return the best of ``start`` and each group, with no gradient. NaN never wins."""
    values = src.detach()
    if values.is_floating_point():
        values = values.masked_fill(values.isnan(), float("-inf") if largest else float("inf"))
    return start.detach().scatter_reduce(dim, index, values, "amax" if largest else "amin")


def _positions(src: Tensor, index: Tensor, dim: int, best: Tensor, last: bool) -> Tensor:
    """Return where each group first has its best value, or last. One that lacks it gets the length, or -1."""
    length = src.size(dim)
    nowhere = -1 if last else length
    dtype = torch.float32 if length < 16777216 else torch.int64  # some devices reduce only floats
    places = broadcast(torch.arange(length, dtype=dtype, device=src.device), src, dim)
    places = places.masked_fill(src != best.gather(dim, index), nowhere)
    found = places.new_full(best.shape, nowhere)
    return found.scatter_reduce_(dim, index, places, "amax" if last else "amin").long()


def extreme(
    src: Tensor,
    index: Tensor,
    dim: int,
    out: Optional[Tensor],
    dim_size: Optional[int],
    fill_value: Optional[float],
    largest: bool,
) -> Tuple[Tensor, Tensor]:
    """Reduce by maximum or minimum. The result is read from its positions, so a tie does not share the gradient."""
    length = src.size(dim)
    if fill_value is not None:
        out = initial(src, index, dim, out, dim_size, fill_value)
    if out is None:
        start = worst(src, largest).expand(resized(src, dim, maybe_dim_size(index, dim_size))).contiguous()
    else:
        start = out.detach()
    index = broadcast(index, src, dim)
    best = best_values(src, index, dim, start, largest)
    # Only 1.x had fill_value. There the last of a tie won, and a group with no winner had the position -1.
    positions = _positions(src, index, dim, best, fill_value is not None)
    if fill_value is None:
        positions = positions.masked_fill(best == start, length)
    read = positions.masked_fill(positions < 0, length)
    result = torch.cat([src, src.new_zeros(resized(src, dim, 1))], dim).gather(dim, read)
    if out is not None:
        result = torch.where(read == length, start, result)
    return delivered(result, out), positions
