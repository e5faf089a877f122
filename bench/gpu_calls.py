"""The calls that ``gpu_kernels.py`` and ``gpu_overhead.py`` measure on softgpu's emulated device, and their options."""

import argparse
from typing import Any, Callable, Iterator, List, NamedTuple, Optional

import cupy
import cupyx
import numpy as np
from contenders import shrinking_limits
from workloads import Variant

import arrayshim
from arrayshim import ops

Call = Callable[[], Any]

_GPU_BACKENDS = ("cupy", "numba_cuda")
# In place of a backend, a task takes one's views of the other's arrays, as in "cupy on numba_cuda"; or FOREIGN.
VIEWING, FOREIGN = " on ", "another library's"


class ForeignArray:
    """An array that tells its memory and its stream through the CUDA array interface, and nothing else."""

    def __init__(self, array: cupy.ndarray) -> None:
        self._array = array
        self.__cuda_array_interface__ = dict(array.__cuda_array_interface__, version=3, stream=1)


class Task(NamedTuple):
    name: str
    ours: Callable[[str], Call]  # prepares the call on a backend
    cupys: Optional[Callable[[], Call]]
    moved_bytes: int  # the least that must be read and written


def parse_arguments(description: str, scale: float, width: int) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("names", nargs="*", help="run only the workloads whose names have one of these in them")
    parser.add_argument("--backends", type=lambda text: text.split(","), help="comma-separated (default: all that run)")
    parser.add_argument("--scale", type=float, default=scale, help=f"multiplies the sizes (default: {scale:g})")
    parser.add_argument("--dtype", choices=["float16", "float32", "float64"], default="float32")
    parser.add_argument("--width", type=int, default=width, help=f"of rows (default: {width})")
    parser.add_argument("-v", "--verbose", action="store_true", help="show where the time goes")
    options = parser.parse_args()
    options.backends = options.backends or [name for name in arrayshim.available_backends() if name in _GPU_BACKENDS]
    return options


def chosen_tasks(options: argparse.Namespace) -> List[Task]:
    every = _tasks(Variant(options.scale, options.dtype, options.width))
    return [task for task in every if any(name in task.name for name in options.names or [""])]


def _tasks(variant: Variant) -> Iterator[Task]:
    random, width = np.random.default_rng(0), variant.width

    def scaled(count: float) -> int:
        return max(2, int(count * variant.scale))

    def normal(*shape: int) -> np.ndarray:
        return random.standard_normal(shape, np.float32).astype(variant.dtype, copy=False)

    count, size = scaled(80_000), scaled(20_000)
    x, table, ids = normal(count, width), normal(size, width), random.integers(size, size=count)
    weights = random.permutation(1 / np.arange(1, size + 1))
    skewed = random.choice(size, count, p=weights / weights.sum())
    numbers = normal(scaled(50_000)), random.integers(scaled(50_000), size=scaled(1e6)), normal(scaled(1e6))
    scatters = [
        ("rows in any order", (table, ids, x), False),
        ("rows, uniform ids", (table, ids, x), True),
        ("rows, skewed ids", (table, skewed, x), True),
        ("numbers", numbers, True),
    ]
    for name, arrays, is_ordered in scatters:
        ours = _ours(lambda *a, is_ordered=is_ordered: ops.scatter_add(*a, deterministic=is_ordered), *arrays)
        yield Task(f"scatter_add, {name}", ours, _cupys(cupyx.scatter_add, *arrays), _bytes(arrays[0], *arrays))
    take = _cupys(lambda a, indices: a.take(indices, 0), table, ids)
    yield Task("take", _ours(lambda *a: ops.take(*a, 0), table, ids), take, _bytes(table, ids, x))

    groups = ops.group(ids, size)
    for op in (ops.scatter_add, ops.scatter_max):
        yield Task(f"{op.__name__}, Groups", _ours(op, table, groups, x), None, _bytes(table, table, ids, x))
    for op in (ops.segment_sum, ops.segment_mean, ops.segment_max):
        yield Task(f"{op.__name__}, Groups", _ours(op, x, groups), None, _bytes(table, ids, x))

    yield Task("segment_sum, skewed Groups", _ours(ops.segment_sum, x, ops.group(skewed)), None, _bytes(table, ids, x))

    for name, axis in (("norm", None), ("norm by row", 1), ("norm by column", 0)):
        yield Task(name, _ours(ops.norm, x, None, axis), _cupys(cupy.linalg.norm, x, None, axis), x.nbytes)
    for dtype, rows in (("float16", x), ("float64", x[: count // 2])):
        yield Task(f"norm in {dtype}", _ours(ops.norm, rows.astype(dtype)), None, rows.size * np.dtype(dtype).itemsize)

    layer = [(width,), (3 * width,), (4 * width,), (width, width), (4 * width, width), (width, 3 * width)]
    grads = [normal(*shape) for shape in [(size, width), (scaled(5_000), width), *layer * 33]]
    limits = shrinking_limits([each.astype(float) for each in grads])
    clip = _ours(lambda arrays: ops.clip_grad_norm(arrays, next(limits)), grads)
    yield Task("clip_grad_norm, 200 arrays", clip, None, 3 * _bytes(*grads))

    half = random.integers(1, 40, count // 40 or 1)
    lengths = np.stack([half, 40 - half], axis=1).reshape(-1)
    rows, pooled = normal(lengths.sum(), width), normal(len(lengths), width)
    members = np.split(rows, lengths.cumsum()[:-1])
    yield Task("flatten", _ours(ops.flatten, members), _cupys(cupy.concatenate, members), 2 * rows.nbytes)
    for op, data in ((ops.reduce_sum, rows), (ops.reduce_max, rows), (ops.backprop_reduce_mean, pooled)):
        yield Task(op.__name__, _ours(lambda data, op=op: op(data, lengths), data), None, rows.nbytes)

    numbers, zeros = normal(scaled(1e6)), np.zeros(scaled(1e6), np.int64)
    yield Task("one group, by length", _ours(lambda x: ops.reduce_sum(x, [len(zeros)]), numbers), None, numbers.nbytes)
    for name, given in (("Groups", ops.group(zeros)), ("ids", zeros)):
        yield Task(f"one group, by {name}", _ours(ops.segment_sum, numbers, given), None, _bytes(numbers, zeros))


def _ours(function: Callable[..., Any], *arguments: Any) -> Callable[[str], Call]:
    def prepare(backend: str) -> Call:
        placed = [_placed(each, backend) for each in arguments]
        return lambda: function(*placed)

    return prepare


def _cupys(function: Callable[..., Any], *arguments: Any) -> Callable[[], Call]:
    return lambda: _ours(function, *arguments)("cupy")


def _placed(x: Any, backend: str) -> Any:
    if isinstance(x, list):
        return [_placed(each, backend) for each in x]
    if not isinstance(x, np.ndarray):
        return x
    if backend == FOREIGN:
        return ForeignArray(cupy.asarray(x))
    for each in reversed(backend.split(VIEWING)):
        x = ops.asarray(x, backend=each)
    return x


def _bytes(*arrays: np.ndarray) -> int:
    return sum(each.nbytes for each in arrays)
