"""What is measured: each workload's data, and its goals."""

import functools
from typing import Any, Callable, Dict, List, NamedTuple, Optional, Tuple

import numpy as np

Data = Dict[str, Any]

NO_GOAL = 0.0  # a goal of None would keep the workload off the CPU


class Variant(NamedTuple):
    """The goals hold for the defaults."""

    scale: float = 1.0
    dtype: str = "float32"
    width: int = 96
    skew: float = 1.0  # an id's probability is 1 / rank**skew


class Workload(NamedTuple):
    name: str
    task: str  # names a function in each file of contenders
    make: Callable[[], Data]
    cpu_goal: Optional[float] = None
    gpu_goal: Optional[float] = None
    backend: str = "auto"  # the one that the CPU goal is for
    only_peer: Optional[str] = None
    has_same_bits: bool = True  # on both host backends, so that ``auto`` is free to switch


def workloads(variant: Variant, on_gpu: bool = False) -> List[Workload]:
    """List every workload. On a GPU the large ones are larger still, as an H100's L2 cache holds 50 MB."""
    width, times = variant.width, 10 if on_gpu else 1

    def scaled(count: float) -> int:
        return max(2, int(count * variant.scale))

    def normal(*shape: int, dtype: str = variant.dtype) -> np.ndarray:
        return np.random.default_rng(shape).standard_normal(shape, dtype)

    @functools.lru_cache(maxsize=2)  # neighbours share data, which can take longer to draw than to time
    def scatter(rows: float, count: float, trailing: Tuple[int, ...], skew: float = variant.skew) -> Data:
        random, rows, count = np.random.default_rng(0), scaled(rows), scaled(count)
        weights = random.permutation(np.arange(1.0, rows + 1) ** -skew)
        ids = random.choice(rows, count, p=weights / weights.sum() if skew else None)
        return {"table": normal(rows, *trailing), "ids": ids, "values": normal(count, *trailing)}

    @functools.lru_cache(maxsize=2)
    def segments(count: float, pad: int = 0) -> Data:
        half = np.random.default_rng(0).integers(1, 40, scaled(count) // 2)
        lengths = np.stack([half, 40 - half], axis=1).reshape(-1)
        return {"X": normal(lengths.sum() + pad * (len(lengths) + 1), width), "lengths": lengths, "pad": pad}

    def groups(columns: int = width) -> Data:
        more = times * (width // columns if on_gpu else 1)
        data = scatter(20_000 * more, 100_000 * more, (columns,))
        return {"x": data["values"], "ids": data["ids"], "size": len(data["table"])}

    def members(pad: int) -> Data:
        data = segments(1000)
        return {"arrays": [x.copy() for x in np.split(data["X"], data["lengths"].cumsum()[:-1])], "pad": pad}

    def gradients() -> Data:
        layer = [(width,), (3 * width,), (4 * width,), (width, width), (4 * width, width), (width, 3 * width)]
        more = 3 * times if on_gpu else 1
        shapes = [(scaled(20_000 * more), width), (scaled(5_000 * more), width), *layer * scaled(33)]
        return {"arrays": [normal(*shape) for shape in shapes]}

    def symmetric(*shape: int) -> Data:
        g = normal(*shape, shape[-1], dtype="float64")
        return {"a": (g + g.swapaxes(-1, -2)) / 2}

    def rows() -> Data:
        return scatter(20_000 * times, 100_000 * times, (width,))

    def numbers() -> Data:
        return scatter(1e5, 3e7 if on_gpu else 1e7, (), variant.skew - 1)

    def lookups() -> Data:
        data = scatter(100_000 * times, 100_000 * times, (width,), variant.skew - 1)
        return {"table": data["table"], "ids": data["ids"]}

    def scores() -> Data:
        return groups(max(1, width // 12))

    def uniform(rows: int, count: int, dtype: str = variant.dtype) -> Data:
        data = scatter(rows, count, (64,), variant.skew - 1)
        return {"table": data["table"].astype(dtype), "ids": data["ids"], "values": data["values"].astype(dtype)}

    def uniform_groups(size: int, count: int) -> Data:
        data = uniform(size, count)
        return {"x": data["values"], "ids": data["ids"], "size": len(data["table"])}

    def doubles(count: float, *row: int) -> Data:
        return {"x": normal(scaled(count), *row, dtype="float64"), "axis": len(row) or None}

    def eigh(name: str, count: int, n: int, *goals: float, **options: Any) -> Workload:
        return Workload(f"eigh, {name}", "eigh", lambda: symmetric(scaled(count), n), *goals, **options)

    on_the_cpu_alone = [
        Workload("scatter_add, 250 rows of 64", "scatter_add", lambda: uniform(50, 250), 1.5),
        Workload("scatter_add in float16", "scatter_add", lambda: uniform(15_000, 90_000, "float16"), 1.0),
        Workload("segment_sum, 250 rows of 64", "segment_sum", lambda: uniform_groups(50, 250), 1.0),
        Workload("norm of rows of 3 in float64", "norm", lambda: doubles(500_000, 3), 1.0),
        Workload("norm of 2e6 in float64", "norm", lambda: doubles(2e6), NO_GOAL),
        eigh("15,000 of 3x3, against NumPy", 15_000, 3, 10, only_peer="numpy"),
        Workload("clip_grad_norm of a PyTorch model", "clip_model", gradients, NO_GOAL, only_peer="torch"),
        Workload(
            "segment_sum of tensors, 2,500 rows of 64",
            "tensor_sum",
            lambda: uniform_groups(500, 2500),
            NO_GOAL,
            only_peer="torch",
        ),
    ]
    return [
        Workload("scatter_add rows", "scatter_add", rows, 1.3, 1.0),
        Workload("scatter_add rows, against add.at", "scatter_add", rows, 7, None, "numpy", "numpy"),
        Workload("scatter_add rows, in any order", "scatter_any_order", rows, None, 0.9),
        Workload("scatter_add small", "scatter_add", lambda: scatter(2_000, 500, (width,)), 1.2, 1.0),
        Workload("scatter_add 1-D", "scatter_add", numbers, 1.0, 1.0),
        Workload("take", "take", lookups, None, 1.0),
        Workload(f"norm of 1e{7 + on_gpu}", "norm", lambda: {"x": normal(scaled(1e7 * times)), "axis": None}, 1.5, 1.0),
        Workload("norm by row", "norm", lambda: {"x": normal(scaled(100_000 * times), width), "axis": 1}, 1.1, 1.0),
        Workload("norm of 100", "norm", lambda: {"x": normal(100), "axis": None}, 0.8, 1.0, only_peer="numpy"),
        Workload("clip_grad_norm", "clip", gradients, 1.3, 1.0),
        *(Workload(f"flatten, pad {pad}", "flatten", lambda pad=pad: members(pad), 1.0) for pad in (0, 2)),
        *(Workload(f"unflatten, pad {pad}", "unflatten", lambda pad=pad: segments(1000, pad), 2) for pad in (0, 2)),
        *(
            Workload(f"{op}, {count:,} segments", op, lambda count=count: segments(count), goal, 1.0)
            for op, goal in (("reduce_sum", 1.0), ("reduce_mean", 1.1), ("reduce_max", 5))
            for count in (1000, 50_000)
        ),
        Workload("segment_sum", "segment_sum", groups, 1.0, 1.0),
        Workload("segment_max", "segment_max", groups, 1.0, 1.0),
        Workload("segment_softmax", "segment_softmax", scores, 1.5, 1.0),
        Workload("segment_sum, Groups", "grouped_sum", groups, None, 1.0),
        Workload("segment_max, Groups", "grouped_max", groups, None, 1.0),
        Workload("segment_softmax, Groups", "grouped_softmax", scores, None, 1.0),
        eigh("100,000 of 3x3", 100_000, 3, 12, 1.0),
        eigh("10,000 of 8x8", 10_000, 8, 8, 1.0),
        eigh("1,000 of 32x32", 1000, 32, 3, 1.0, has_same_bits=False),
        Workload(
            "eigh, one 512x512", "eigh", lambda: symmetric(scaled(512 / variant.scale**0.5)), 0.9, has_same_bits=False
        ),
        *([] if on_gpu else on_the_cpu_alone),
    ]
