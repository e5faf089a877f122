"""Makes ``CupyOps`` compute what ``NumpyOps`` does."""

import functools
import importlib
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Dict, Optional

import numpy as np

from .... import ops
from ...engine.edits import Edits, Function
from ...libraries.cupy.scatter import scatter_add
from ..versions import thinc_is_before
from . import NO_CUPY, has_cupy, thinc_ops

POOLS: Dict[str, Function] = {
    "sum_pool": ops.reduce_sum,
    "mean_pool": ops.reduce_mean,
    "max_pool": ops.reduce_max,
    "backprop_sum_pool": ops.backprop_reduce_sum,
    "backprop_mean_pool": ops.backprop_reduce_mean,
    "backprop_max_pool": ops.backprop_reduce_max,
}


def replace_scatter_add(edits: Edits, neural: Any) -> Optional[str]:
    """Id -1 stays the last row, which spaCy's parser keeps spare for it."""
    if not has_cupy():
        return NO_CUPY
    edits.wrap(thinc_ops().CupyOps, "scatter_add", lambda _, self, out, ids, inputs: scatter_add(out, ids, inputs))
    if thinc_is_before(7, 4, 4):  # Embed and SimpleEmbed go straight to CuPy
        edits.set(importlib.import_module("cupy"), "scatter_add", scatter_add)
    return None


def replace_pooling(edits: Edits, neural: Any) -> Optional[str]:
    if not has_cupy():
        return NO_CUPY
    for name, op in POOLS.items():
        edits.wrap(thinc_ops().CupyOps, name, lambda _, self, *args, op=op: op(*args))
    return None


def supply_gpu_ops(edits: Edits, neural: Any) -> Optional[str]:
    module = thinc_ops()
    if not has_cupy():
        return NO_CUPY
    if hasattr(module, "_custom_kernels"):
        return "this thinc has its own kernels"
    if hasattr(module, "gpu_ops"):
        return "thinc_gpu_ops is installed"
    pools = {name: lambda self, *args, op=op: op(*args) for name, op in POOLS.items()}
    edits.set(module, "gpu_ops", SimpleNamespace(hash=_hash, **pools))
    return None


def _hash(self: Any, ids: Any, seed: int) -> Any:
    ids = self.xp.ascontiguousarray(ids, dtype="uint64")
    keys = self.xp.empty((len(ids), 4), "uint32")
    if len(ids):
        blocks = min(-(-len(ids) // 256), 4096)
        _hash_kernel(keys.device.id)((blocks,), (256,), (keys, ids, len(ids), np.uint32(seed)))
    return keys


@functools.lru_cache(maxsize=None)
def _hash_kernel(device_id: int) -> Any:
    """One for each device, as CuPy 7 needs."""
    source = Path(__file__).with_name("hash.cu").read_text(encoding="ascii")
    return importlib.import_module("cupy").RawKernel(source, "hash_ids")


def match_the_cpu(edits: Edits, neural: Any) -> Optional[str]:
    """thinc's kernels take a bare pointer, and read it as contiguous and of one dtype."""
    if not has_cupy():
        return NO_CUPY

    def packed(x: Any, dtype: str = "float32") -> Any:
        return thinc_ops().get_array_module(x).ascontiguousarray(x, dtype=dtype)  # spaCy 2.0 passes host arrays too

    def hash(original: Function, self: Any, ids: Any, seed: int) -> Any:
        return original(self, packed(ids, "uint64"), seed)

    def maxout(original: Function, self: Any, X: Any) -> Any:
        if X.shape[-1] != 2:
            return original(self, packed(X))
        best, which = original(self, packed(X[..., ::-1]))  # of two equal pieces, the CPU takes the second
        return best, 1 - which

    def backprop_maxout(original: Function, self: Any, dY: Any, which: Any, P: int) -> Any:
        return original(self, packed(dY), packed(which, "int32"), P)

    def stored(result: Any, out: Any) -> Any:
        if out is None:
            return result
        out[...] = result
        return out

    # The kernels read the threshold as a float, whatever was passed.
    def mish(original: Function, self: Any, X: Any, threshold: float = 5, out: Any = None) -> Any:
        return stored(original(self, packed(X), np.float32(threshold)), out)

    def backprop_mish(original: Function, self: Any, dY: Any, X: Any, threshold: float = 5, out: Any = None) -> Any:
        return stored(original(self, packed(dY), packed(X), np.float32(threshold)), out)

    def seq2col(original: Function, self: Any, seq: Any, nW: int) -> Any:
        return original(self, packed(seq), nW)

    def backprop_seq2col(original: Function, self: Any, dY: Any, nW: int) -> Any:
        return original(self, packed(dY), nW)

    wrappers: Any = (hash, maxout, backprop_maxout, mish, backprop_mish, seq2col, backprop_seq2col)
    for wrapper in wrappers:
        edits.wrap(thinc_ops().CupyOps, wrapper.__name__, wrapper)
    return None
