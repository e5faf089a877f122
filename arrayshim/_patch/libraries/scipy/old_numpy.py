"""Holds each name of NumPy's as old code sees it: restored if it was removed or changed, and otherwise today's."""

from typing import Any

import numpy as np

from ...old_code.restored import active


def __getattr__(name: str) -> Any:
    entry = active.get(f"numpy.{name}")
    return entry.value() if entry is not None and entry.row.is_restored else getattr(np, name)
