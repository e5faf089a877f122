"""Remembers which of today's narrow scalars NumPy 1 would have made wide.

A scalar can hold no attribute and no weak reference. So it is kept, which keeps its id its own, until nothing else
refers to it.
"""

import sys
from typing import Any, Dict

from ...old_code.api import Change

PROMOTION = Change("numpy-promotion", "the widening of scalars beside Python numbers", "int(x) or float(x)")

_FEWEST_TO_PRUNE = 1024

were_wide: Dict[int, Any] = {}
_prune_at = _FEWEST_TO_PRUNE


def was_wide(scalar: Any) -> Any:
    """Remember the scalar, and return it."""
    were_wide[id(scalar)] = scalar
    if len(were_wide) > _prune_at:
        _prune()
    return scalar


def _prune() -> None:
    global _prune_at
    kept = were_wide.copy()  # other threads go on adding
    counts = [sys.getrefcount(scalar) for scalar in [*kept.values(), object()]]
    unused = counts[-1] + 2  # the count of a new object, and the two dicts
    for key, count in zip(kept, counts):
        if count <= unused:
            were_wide.pop(key, None)
    _prune_at = max(_FEWEST_TO_PRUNE, 2 * len(were_wide))
