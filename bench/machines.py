"""The two places to measure in: how data gets there, how a call is timed, and how fast the memory is."""

import os
import platform
import timeit
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, Callable, Dict, Optional

import numpy as np

import arrayshim
from arrayshim import ops

Call = Callable[[], Any]


class Cpu:
    backends = ("auto", "numba", "numpy")
    peers = ("numpy", "scipy", "thinc", "torch", "jax", "numpy_groupies")
    rest = 0.03  # seconds between turns, for the last contender's spinning threads to go to sleep

    def put(self, x: np.ndarray, contender: str) -> Any:
        return x.copy()

    def seconds(self, call: Call, count: int) -> float:
        return timeit.timeit(call, number=count) / count

    def kernel_seconds(self, call: Call, seconds: float) -> Optional[float]:
        return None

    def extra_bytes(self, call: Call) -> int:
        """The most that a call holds at once, its result included."""
        tracemalloc.start()
        call()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    def bandwidth(self, size: int) -> float:
        """Bytes a second that all cores read from an array of this many."""
        pieces = np.array_split(np.ones(size // 4, np.int32), _cores())
        with ThreadPoolExecutor(len(pieces)) as pool:
            return size / min(timeit.repeat(lambda: list(pool.map(np.max, pieces)), number=1, repeat=9))

    def describe(self) -> Dict[str, Any]:
        facts: Dict[str, Any] = {"processor": platform.processor() or platform.machine(), "cores": _cores()}
        with suppress(OSError, StopIteration), open("/proc/cpuinfo") as file:
            facts["processor"] = next(line for line in file if line.startswith("model name")).partition(":")[2].strip()
        with suppress(ImportError):
            import threadpoolctl

            libraries = threadpoolctl.threadpool_info()
            facts["BLAS kernels"] = "/".join(
                sorted({each["architecture"] for each in libraries if "architecture" in each})
            )
        return facts


class Gpu:
    peers = ("cupy", "torch")
    rest = 0.0

    def __init__(self) -> None:
        import cupy
        import kernel_clock

        self._cupy, self._clock = cupy, kernel_clock
        self.backends = ["cupy"]  # and the other kinds of array that arrayshim is given
        if "numba_cuda" in arrayshim.available_backends():
            self.backends.append("numba_cuda")
        with suppress(ImportError):
            import torch

            self.backends += ["tensors"] if torch.cuda.is_available() else []

    def put(self, x: np.ndarray, contender: str) -> Any:
        if contender == "arrayshim tensors":
            import torch

            return torch.tensor(x, device="cuda")
        return ops.asarray(x, backend="numba_cuda") if contender == "arrayshim numba_cuda" else self._cupy.asarray(x)

    def seconds(self, call: Call, count: int) -> float:
        """Between two events on an idle stream, so time that the GPU waits for Python counts too."""
        cuda = self._cupy.cuda
        start, stop = cuda.Event(), cuda.Event()
        cuda.Device().synchronize()
        start.record()
        for _ in range(count):
            call()
        stop.record()
        stop.synchronize()
        return max(cuda.get_elapsed_time(start, stop), 1e-6) / 1e3 / count

    def kernel_seconds(self, call: Call, seconds: float) -> Optional[float]:
        """Time the GPU's work alone, of a call that takes ``seconds``. None for a peer's call that waits for it."""
        queued = self._clock.time_queued(call, seconds)
        if queued is not None:
            return queued
        return sum(each.seconds for each in self._clock.time_our_launches(call)) or None

    def extra_bytes(self, call: Call) -> int:
        pool = self._cupy.cuda.MemoryPool()
        with self._cupy.cuda.using_allocator(pool.malloc):
            call()
        return pool.total_bytes()

    def bandwidth(self, size: int) -> float:
        source, target = (self._cupy.empty(size // 2, np.uint8) for _ in range(2))
        return size / min(self.seconds(lambda: self._cupy.copyto(target, source), 3) for _ in range(3))

    def describe(self) -> Dict[str, Any]:
        return {"GPU": self._cupy.cuda.runtime.getDeviceProperties(0)["name"].decode()}


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
