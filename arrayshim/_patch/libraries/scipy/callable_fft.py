"""``scipy.fft`` was NumPy's function before it was a package, and old code may mean either."""

from types import ModuleType
from typing import Any, Optional

import numpy as np

from ...engine.edits import Edits
from ...engine.module_classes import own_class_of
from ...old_code.api import Change, is_old, when_old

_CALLED = Change("scipy-keywords", "scipy.fft()", "scipy.fft.fft")


def _call(package: ModuleType, *args: Any, **kwargs: Any) -> Any:
    if not (is_old() and _CALLED.applies()):
        raise TypeError("'module' object is not callable")
    return np.fft.fft(*args, **kwargs)


def allow_calls(edits: Edits, package: ModuleType) -> Optional[str]:
    if callable(package):
        return "scipy.fft can still be called"
    when_old(edits, lambda: edits.set(own_class_of(edits, package), "__call__", _call))
    return None
