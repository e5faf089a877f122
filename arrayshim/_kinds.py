"""Tells whose array something is, without importing any library."""

import sys
from typing import Any, Dict, Optional

import numpy as np

HOST = "host"
FOREIGN_GPU = "foreign"  # the other kinds are the names of the GPU backends

DLPACK_HOST_DEVICES = (1, 3)  # CPU, and pinned CPU memory
_kind_of_type: Dict[type, str] = {}


def kind_of(op: str, name: str, x: Any) -> str:
    """Where argument ``name`` lives. Masked and lazy arrays are refused."""
    cls = type(x)
    if cls in _kind_of_type:
        return _kind_of_type[cls]
    if _is_instance(x, "numpy.ma", "MaskedArray"):
        raise TypeError(
            f"{op}: {name} is a masked array, and its mask would be ignored. "
            f"Fill it first with .filled(value), or take its .data."
        )
    kind = _kind_by_type(x)
    if kind is not None:
        _kind_of_type[cls] = kind
        return kind
    # One class may hold either of the rest: a torch.Tensor, an xarray.DataArray.
    if hasattr(x, "__dask_graph__") and x.__dask_graph__() is not None:
        raise TypeError(
            f"{op}: {name} is a lazy (Dask) array, which would be loaded whole. "
            "Call .compute() first, or apply the op to each block with map_blocks."
        )
    return FOREIGN_GPU if _is_on_gpu(x) else HOST


def _kind_by_type(x: Any) -> Optional[str]:
    if isinstance(x, (np.ndarray, np.generic, list, tuple, int, float, complex)):
        return HOST
    if _is_instance(x, "cupy", "ndarray"):
        return "cupy"
    if getattr(type(x), "__cuda_ndarray__", False):
        return "numba_cuda"
    return None


def _is_instance(x: Any, module: str, cls: str) -> bool:
    return isinstance(x, getattr(sys.modules.get(module), cls, ()))


def _is_on_gpu(x: Any) -> bool:
    if hasattr(x, "__dlpack_device__"):
        return x.__dlpack_device__()[0] not in DLPACK_HOST_DEVICES
    try:
        return hasattr(x, "__cuda_array_interface__")
    except RuntimeError:  # PyTorch's answer for a GPU tensor that requires a gradient
        return True
