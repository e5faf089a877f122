"""``_LRScheduler``, which was the base of PyTorch's own schedulers. Today's is only their sibling."""

import abc
from typing import Any

from torch.optim import lr_scheduler

from ...old_code.api import Change

_BASE = Change("torch-keywords", "_LRScheduler as the base of PyTorch's schedulers", "LRScheduler")
_TODAYS: Any = lr_scheduler._LRScheduler


class _LRScheduler(_TODAYS, abc.ABC):  # type: ignore[misc]
    __module__ = _TODAYS.__module__

    @classmethod
    def __subclasshook__(cls, other: type) -> Any:
        if cls is not _LRScheduler or not issubclass(other, lr_scheduler.LRScheduler):
            return NotImplemented
        # ReduceLROnPlateau stood apart, and old code tells by this that its step needs a metric.
        return issubclass(other, _TODAYS) or (not issubclass(other, lr_scheduler.ReduceLROnPlateau) and _BASE.applies())
