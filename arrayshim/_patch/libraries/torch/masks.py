"""``1 - mask``, which worked while comparisons gave ``uint8``."""

from typing import Any

import torch

from ...old_code.api import Change, real_member

_ARITHMETIC = Change("torch-keywords", "1 - mask of a PyTorch comparison", "~mask")

_todays = real_member(torch.Tensor, "__rsub__")


def subtract_from(self: Any, other: Any) -> Any:
    if self.dtype is not torch.bool or not isinstance(other, (int, float)) or not _ARITHMETIC.applies():
        return _todays(self, other)
    # The result is mostly a mask again, and today's masks are bool.
    return ~self if other == 1 else _todays(self.to(torch.uint8), other)
