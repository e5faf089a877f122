"""Lets old code name a dtype as it did, such as "complex_" or "Float64".

NumPy looks such names up in ``sctypeDict``, so that reaches every function and method that takes a dtype.
"""

import functools
import sys
from types import FrameType, ModuleType
from typing import Any, Dict, Optional

from ...engine.edits import Edits
from ...old_code.api import Change, is_old, when_old


class _Spelling(str):
    """A key that only old code finds."""

    change: Change
    __hash__ = str.__hash__

    def __eq__(self, other: object) -> bool:
        return str.__eq__(self, other) is True and _is_asked_by_old_code() and self.change.applies()


def _is_asked_by_old_code() -> bool:
    frame: Optional[FrameType] = sys._getframe(2)
    while frame is not None and str(frame.f_globals.get("__name__")).partition(".")[0] in ("arrayshim", "numpy"):
        frame = frame.f_back  # such as numpy.ones, which passes its dtype on
    return frame is not None and is_old(frame.f_globals)


def restore(edits: Edits, numpy: ModuleType) -> None:
    table: Dict[Any, type] = vars(numpy)["sctypeDict"]

    def add() -> None:
        from .scalar_types import REMOVED_SPELLINGS

        for name, kind in REMOVED_SPELLINGS.items():
            if name not in table:
                key = _Spelling(name)
                key.change = Change("numpy-names", f"the dtype {name!r}", f"numpy.{kind.__name__}")
                table[key] = kind
                edits.on_undo(functools.partial(table.__delitem__, key))

    when_old(edits, add)
