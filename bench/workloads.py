"""What is measured. A workload gives each contender as a function of no arguments that returns its result."""

from typing import Any, Callable, Dict, NamedTuple

import numpy as np

from arrayshim import ops

Contender = Callable[[], Any]


class Workload(NamedTuple):
    ours: Callable[[], Contender]  # these make a contender with its own copy of whatever it changes
    peers: Dict[str, Callable[[], Contender]]
    tolerance: float  # relative, between ours and a peer


def scatter(table_shape: tuple, count: int, skewed: bool) -> Workload:
    random = np.random.RandomState(0)
    rows = table_shape[0]
    weights = random.permutation(1 / np.arange(1, rows + 1)) if skewed else np.ones(rows)
    ids = random.choice(rows, count, p=weights / weights.sum())
    start, values = (random.standard_normal((n,) + table_shape[1:]).astype("float32") for n in (rows, count))

    def contender(add: Callable[..., Any]) -> Contender:
        table = start.copy()

        def run() -> np.ndarray:
            add(table, ids, values)
            return table

        return run

    return Workload(lambda: contender(ops.scatter_add), {"numpy.add.at": lambda: contender(np.add.at)}, 0)


def norm(shape: tuple, axis: Any = None) -> Workload:
    x = np.random.RandomState(0).standard_normal(shape).astype("float32")
    # The tolerance is for NumPy, which accumulates in float32.
    return Workload(
        lambda: lambda: ops.norm(x, axis=axis),
        {"numpy.linalg.norm": lambda: lambda: np.linalg.norm(x, axis=axis)},
        1e-3,
    )


def workloads(scale: float) -> Dict[str, Callable[[], Workload]]:
    def scaled(count: float) -> int:
        return max(1, int(count * scale))

    return {
        "scatter_add rows": lambda: scatter((scaled(20_000), 96), scaled(100_000), skewed=True),
        "scatter_add small": lambda: scatter((scaled(2_000), 96), scaled(500), skewed=True),
        "scatter_add 1-D": lambda: scatter((scaled(1e5),), scaled(1e7), skewed=False),
        "norm of 1e7": lambda: norm((scaled(1e7),)),
        "norm by row": lambda: norm((scaled(100_000), 96), axis=1),
        "norm of 100": lambda: norm((100,)),
    }
