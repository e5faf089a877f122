"""Tells an argument's kind of array."""

from typing import Any, Dict, Optional

import numpy as np

from .._base.sizes import MOST_DIMENSIONS
from .cupy import CupyKind
from .foreign import ForeignGpuKind
from .kind import GpuKind, Kind
from .numba import NumbaKind
from .numpy import NumpyKind
from .refused import DaskKind, MaskedKind, SparseKind, TracerKind
from .torch import UnreadableTensorKind

HOST, CUPY, NUMBA, FOREIGN_GPU = NumpyKind(), CupyKind(), NumbaKind(), ForeignGpuKind()
KIND_OF_BACKEND: Dict[str, GpuKind] = {kind.backend: kind for kind in (CUPY, NUMBA)}

# The first to recognise an array wins.
_KINDS = (MaskedKind(), HOST, CUPY, NUMBA, DaskKind(), SparseKind(), UnreadableTensorKind(), TracerKind(), FOREIGN_GPU)
_kind_of_type: Dict[type, Kind] = {}


def kind_of(op: str, name: str, x: Any) -> Kind:
    """The kind of argument ``name``. What no kind recognises is host data, for NumPy to convert."""
    known = _kind_of_type.get(type(x))
    if known is not None:
        return known
    for kind in _KINDS:
        if kind.recognises(x):
            refusal = kind.refusal(x)
            if refusal:
                raise TypeError(f"{op}: {name} is {refusal}")
            if kind.goes_by_type:
                _kind_of_type[type(x)] = kind
            return kind
    return HOST


def is_own_array_type(cls: type) -> bool:
    """Whether it is known to be that of NumPy's, CuPy's or Numba's arrays."""
    return cls is np.ndarray or isinstance(_kind_of_type.get(cls), GpuKind)


def own_gpu_kind(x: Any) -> Optional[GpuKind]:
    """Its kind, if that is CuPy's or Numba's."""
    kind = _kind_of_type.get(type(x))
    if kind is None and not isinstance(x, np.ndarray):  # as Numba's managed arrays are
        return CUPY if CUPY.recognises(x) else NUMBA if NUMBA.recognises(x) else None
    return CUPY if kind is CUPY else NUMBA if kind is NUMBA else None


def first_leaf(x: Any) -> Any:
    """Nested lists live where their first item does. Those nested too deeply count as host data, and are refused."""
    depth = 0
    while isinstance(x, (list, tuple)) and x and depth < MOST_DIMENSIONS:
        x, depth = x[0], depth + 1
    return x
