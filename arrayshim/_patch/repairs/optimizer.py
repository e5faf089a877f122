"""``adam`` and ``update_averages`` on the CPU as in-place NumPy calls, on blocks that stay in the cache.

Each does thinc's float32 operations in thinc's order. It is used only if it is seen to give this build's bits.
"""

import functools
import timeit
from typing import Any, Iterator, List, Optional

import numpy as np

from ..edits import Edits, Function
from . import thinc_ops

_BLOCK = 24576
_FEWEST = 2048  # below this, thinc's single call wins


def speed_up(edits: Edits, neural: Any) -> Optional[str]:
    numpy_ops = thinc_ops().NumpyOps
    ops = numpy_ops()
    changed = False
    if _same_bits(ops, numpy_ops.update_averages, _update_averages, 2, [(1,), (77,), (10**6,)]):
        edits.wrap(numpy_ops, "update_averages", _update_averages)
        changed = True
    settings = [(0.9, 0.999, 1e-8, 1e-3), (0.3, 0.0, 1e-6, 0.7)]
    # The wheels up to 7.4.0 have a slow adam; later ones beat NumPy.
    if _same_bits(ops, numpy_ops.adam, _adam, 4, settings) and _is_faster(ops, numpy_ops.adam, _adam, settings[0]):
        edits.wrap(numpy_ops, "adam", _adam)
        changed = True
    return None if changed else "this build of thinc rounds differently from NumPy"


def _adam(
    original: Function, self: Any, weights: Any, gradient: Any, mom1: Any, mom2: Any,
    beta1: float, beta2: float, eps: float, learn_rate: float, mod_rate: float = 1.0,
) -> None:  # fmt: skip
    if not _are_long_vectors(weights, gradient, mom1, mom2):
        return original(self, weights, gradient, mom1, mom2, beta1, beta2, eps, learn_rate, mod_rate)
    keep1, keep2, floor, rate = np.array([beta1, beta2, eps, -learn_rate], np.float32)
    take1, take2 = np.float32(1) - keep1, np.float32(1) - keep2
    with np.errstate(all="ignore"):
        for w, g, m1, m2, step in _blocks(weights, gradient, mom1, mom2):
            m1 *= keep1
            m1 += np.multiply(g, take1, out=step)
            m2 *= keep2
            m2 += np.multiply(np.square(g, out=step), take2, out=step)
            np.add(np.sqrt(m2, out=step), floor, out=step)
            w += np.multiply(np.divide(m1, step, out=step), rate, out=step)
            g.view(np.uint8).fill(0)
    return None


def _update_averages(original: Function, self: Any, ema: Any, weights: Any, t: int, max_decay: float = 0.9999) -> None:
    if not _are_long_vectors(ema, weights):
        return original(self, ema, weights, t, max_decay)
    decay = np.float32(min(float(np.float32((1.0 + t) / (10.0 + t))), max_decay))
    share = np.float32(1.0 - float(decay))
    for average, w, step in _blocks(ema, weights):
        average -= np.multiply(np.subtract(average, w, out=step), share, out=step)
    return None


def _are_long_vectors(*arrays: Any) -> bool:
    return all(
        type(x) is np.ndarray and x.dtype == np.float32 and x.strides == (4,) and len(x) == len(arrays[0]) >= _FEWEST
        for x in arrays
    )


def _blocks(*arrays: np.ndarray) -> Iterator[List[np.ndarray]]:
    """The same block of each array, and scratch space of its size."""
    scratch = np.empty(min(_BLOCK, len(arrays[0])), np.float32)
    for start in range(0, len(arrays[0]), _BLOCK):
        blocks = [x[start : start + _BLOCK] for x in arrays]
        yield [*blocks, scratch[: len(blocks[0])]]


def _samples(count: int) -> np.ndarray:
    return np.random.RandomState(0).random_sample((count, _BLOCK)).astype(np.float32)


def _same_bits(ops: Any, original: Function, ours: Function, arrays: int, settings: List[Any]) -> bool:
    theirs, mine = _samples(arrays), _samples(arrays)
    for setting in settings:
        original(ops, *theirs, *setting)
        ours(original, ops, *mine, *setting)
        if theirs.tobytes() != mine.tobytes():
            return False
        theirs[1] = mine[1] = theirs[0] - np.float32(0.5)  # a fresh gradient
    return True


def _is_faster(ops: Any, original: Function, ours: Function, setting: Any) -> bool:
    def best_time(function: Function) -> float:
        return min(timeit.repeat(functools.partial(function, ops, *_samples(4), *setting), number=1, repeat=5))

    return best_time(functools.partial(ours, original)) < best_time(original)
