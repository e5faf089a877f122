"""An array of one element as a number, and an empty one as False.

NumPy's C code converts through these methods too, so they also mend ``a[n] = b``, ``arange`` and ``float64``.
"""

from typing import Any, Callable

import numpy as np

from ...old_code.api import Change, real_member

ONE_ELEMENT = Change("numpy-scalars", "an array of one element as a number", "a.item()")
EMPTY = Change("numpy-scalars", "an empty array as False", "a.size > 0")

_FLOAT64 = np.dtype(np.float64)
_item, _view = np.ndarray.item, np.ndarray.view
_truth = real_member(np.ndarray, "__bool__")


def _converting(name: str, kind: type) -> Callable[[np.ndarray], Any]:
    convert = real_member(np.ndarray, name)

    def method(self: np.ndarray) -> Any:
        if ONE_ELEMENT.has_applied and self.size == 1 and self.dtype is _FLOAT64:  # the commonest, made quick
            return kind(_item(self))
        if self.ndim and self.size == 1 and ONE_ELEMENT.applies():
            self = (self if type(self) is np.ndarray else _view(self, np.ndarray)).squeeze()
            if self.dtype.hasobject and isinstance(self[()], np.ndarray):
                return method(self[()])
        return convert(self)

    return method


complex_, float_, int_ = (_converting(f"__{kind.__name__}__", kind) for kind in (complex, float, int))


def bool_(self: np.ndarray) -> bool:
    return False if self.size == 0 and EMPTY.applies() else _truth(self)
