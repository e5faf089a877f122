"""Measures one workload: checks that the contenders agree, then lets them take turns."""

import random
import time
from contextlib import ExitStack, contextmanager
from types import ModuleType
from typing import Any, Dict, Iterator, List, Optional, Union

import numpy as np
from contenders import ours
from long_run import fast_forward
from machines import Call, Cpu, Gpu
from workloads import Data, Workload

import arrayshim
from arrayshim import ops

Machine = Union[Cpu, Gpu]

SECONDS_PER_TURN = 0.03
MOST_COMPARED = 1 << 24  # elements. Comparing a larger result whole would take longer than timing it
TOLERANCE = 2e-3  # of the largest element. It is for the peers, some of which add 1e7 terms in float32
TOLERANCE_IN_FLOAT16 = 1e-2  # the peers round at each step


def measure(
    workload: Workload, machine: Machine, backends: List[str], peers: Dict[str, ModuleType], turns: int
) -> Dict[str, Any]:
    """Return each contender's best time for one call. The others' results must agree with the first backend's."""
    data = workload.make()
    libraries = {**{f"arrayshim {backend}": ours for backend in backends}, **peers}
    calls: Dict[str, Call] = {}
    failures = {}
    judged = next(iter(libraries))
    for name, library in libraries.items():
        if not hasattr(library, workload.task):
            continue
        try:
            call = getattr(library, workload.task)(**_own_copy(data, machine, name))
            if call is None:
                continue
            with _as(name, call):
                result = _on_host(call())
        except Exception as error:
            if name == judged:
                raise
            failures[name] = f"{type(error).__name__}: {error}".partition("\n")[0]
            continue
        if name == judged:
            expected = result
        if _agree(result, expected):
            calls[name] = call
        else:
            failures[name] = "its result differs"
    differing = [name for name in failures if failures[name] == "its result differs"]
    if differing and not (set(calls) & set(peers) and set(differing) <= set(peers)):
        raise AssertionError(f"{workload.name}: {', '.join(differing)} and {judged} disagree")

    if "arrayshim auto" in calls:
        fast_forward(calls["arrayshim auto"])

    def turn(name: str, count: int) -> float:
        time.sleep(machine.rest)
        with _as(name, calls[name]):
            return machine.seconds(calls[name], count)

    counts = {name: max(1, min(10_000, int(SECONDS_PER_TURN / turn(name, 2)))) for name in calls}
    shuffled = random.Random(0).sample  # some libraries' threads spin for longer than the rest between turns
    rounds = [{name: turn(name, counts[name]) for name in shuffled(list(calls), len(calls))} for _ in range(turns)]
    seconds = {name: min(each[name] for each in rounds) for name in calls}

    def kernel_seconds(name: str) -> Optional[float]:
        with _as(name, calls[name]):
            return min(filter(None, (machine.kernel_seconds(calls[name], seconds[name]) for _ in rounds)), default=None)

    with _as(judged, calls[judged]):
        extra = machine.extra_bytes(calls[judged])
    arrays = [x for value in data.values() for x in (value if isinstance(value, list) else [value])]
    return {
        "seconds": seconds,
        "kernel_seconds": {name: kernel_seconds(name) for name in calls},
        "failures": failures,
        "input_bytes": sum(getattr(x, "nbytes", 0) for x in arrays),
        "peak_bytes": extra,
    }


def _agree(result: np.ndarray, expected: np.ndarray) -> bool:
    tolerance = TOLERANCE_IN_FLOAT16 if expected.dtype == np.float16 else TOLERANCE
    return result.shape == expected.shape and abs(result - expected).max() <= tolerance * abs(expected).max()


def _own_copy(data: Data, machine: Machine, contender: str) -> Data:
    def put(value: Any) -> Any:
        if isinstance(value, list):
            return [put(x) for x in value]
        return machine.put(value, contender) if isinstance(value, np.ndarray) else value

    return {name: value if name == "lengths" else put(value) for name, value in data.items()}  # lengths are host data


@contextmanager
def _as(contender: str, call: Call) -> Iterator[None]:
    backend = contender.partition("arrayshim ")[2]
    with arrayshim.use_backend(backend if backend in ("numpy", "numba") else "auto"), getattr(
        call, "setting", ExitStack
    )():
        yield


def _on_host(result: Any) -> np.ndarray:
    if isinstance(result, (list, tuple)):
        return np.concatenate([_on_host(x) for x in result])
    values = ops.to_numpy(result)
    if values.size > MOST_COMPARED:
        values = values.ravel()[::101]  # a prime, so that every column has its turn
    return np.where(np.isinf(values), 0, values)  # an empty group's maximum would make every difference look small
