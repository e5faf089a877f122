"""Reduces Dask arrays that are several times larger than the workers' memory, beside flox and Dask's own norm.

The cluster is local. The data is drawn chunk by chunk, and is never stored.
"""

import argparse
import logging
import tempfile
import time
from typing import Any, Callable, Dict, NamedTuple, Tuple

import dask.array as da
import distributed
import flox
import numpy as np

from arrayshim import ops

WORKERS, WIDTH = 2, 96
CHUNK_ROWS = 100_000
TOLERANCE = 1e-3  # of the largest element, as the peers add in another order


def with_flox(function: str) -> Callable[[Any, Any, int], Any]:
    """Its engine for Numba is the fastest on such chunks."""
    options = {"func": function, "method": "map-reduce", "engine": "numba"}
    return lambda x, ids, size: flox.groupby_reduce(x.T, ids, expected_groups=np.arange(size), **options)[0].T


# Our call, the peer, and its call.
TASKS: Dict[str, Tuple[Callable[..., Any], str, Callable[..., Any]]] = {
    "segment_sum": (ops.segment_sum, "flox", with_flox("sum")),
    "segment_max": (ops.segment_max, "flox", with_flox("max")),
    "norm": (lambda x, *_: ops.norm(x), "Dask", lambda x, *_: da.linalg.norm(x)),
}


class Outcome(NamedTuple):
    result: np.ndarray
    seconds: float
    peak_bytes: int  # of the chunks and partial results that all workers held at once, spilled ones included


class PeakBytes(distributed.SchedulerPlugin):
    name, most = "peak", 0

    def start(self, scheduler: Any) -> None:
        self._workers = scheduler.workers

    def transition(self, *args: Any, **kwargs: Any) -> None:
        self.most = max(self.most, sum(worker.nbytes for worker in self._workers.values()))


def data(chunks: int, groups: int) -> Tuple[Any, Any, int]:
    random, rows = da.random.default_rng(0), chunks * CHUNK_ROWS
    ids = (da.arange(rows, chunks=CHUNK_ROWS) * 7919) % groups
    return random.random((rows, WIDTH), np.float32, chunks=(CHUNK_ROWS, WIDTH)), ids, groups


def measure(call: Callable[..., Any], chunks: int, groups: int) -> Outcome:
    client = distributed.get_client()
    client.run(lambda: call(*data(1, groups)).compute(scheduler="synchronous").shape)  # each worker compiles
    client.register_plugin(PeakBytes())
    started = time.perf_counter()
    result = call(*data(chunks, groups)).compute()
    seconds = time.perf_counter() - started
    peak = client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.plugins["peak"].most)
    client.unregister_scheduler_plugin("peak")
    return Outcome(result, seconds, peak)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"of {', '.join(TASKS)} (default: all)")
    parser.add_argument("--limit", type=float, default=1, help="GB of memory for each worker (default: 1)")
    parser.add_argument("--times", type=float, nargs="+", default=[3, 6], help="data over all limits (default: 3 6)")
    parser.add_argument("--repeats", type=int, default=1, help="turns for each contender (default: 1)")
    parser.add_argument("--groups", type=int, default=20_000, help="of the segment ops (default: 20000)")
    parser.add_argument("--threads", type=int, default=1, help="of each worker (default: 1)")
    options = parser.parse_args()
    if (
        set(options.names) - set(TASKS)
        or min(options.limit, options.repeats, options.groups, options.threads, *options.times) <= 0
    ):
        parser.error(f"choose names from {', '.join(TASKS)}, and numbers above 0")

    chunk_bytes, limit = CHUNK_ROWS * WIDTH * 4, int(options.limit * 1e9)
    print(f"{WORKERS} workers, each with {options.limit:g} GB. A chunk is {chunk_bytes / 1e6:.0f} MB.")
    print("A ratio above 1 means that arrayshim is faster. A peak is what all workers held between tasks.\n")
    print("| op | data | peer | its time | ratio | our peak | its peak |\n" + "|---" * 7 + "|")
    settings = {"ARRAYSHIM_BACKEND": "numba", "ARRAYSHIM_NUM_THREADS": "1"}
    with tempfile.TemporaryDirectory() as folder, distributed.Client(
        n_workers=WORKERS, threads_per_worker=options.threads, memory_limit=limit, env=settings, local_directory=folder,
        host="127.0.0.1", dashboard_address="127.0.0.1:0", silence_logs=logging.ERROR,
    ):  # fmt: skip
        for name in options.names or TASKS:
            our_call, peer, its_call = TASKS[name]
            calls = our_call, its_call
            for times in options.times:
                chunks = max(1, round(times * WORKERS * limit / chunk_bytes))
                turns = [[measure(call, chunks, options.groups) for call in calls] for _ in range(options.repeats)]
                ours, its = (min(outcomes, key=lambda outcome: outcome.seconds) for outcomes in zip(*turns))
                if not abs(ours.result - its.result).max() <= TOLERANCE * abs(ours.result).max():
                    raise AssertionError(f"{name}: arrayshim and {peer} disagree")
                speed = f"{its.seconds:.1f} s | {its.seconds / ours.seconds:.2f}"
                peaks = f"{ours.peak_bytes / 1e6:.0f} MB | {its.peak_bytes / 1e6:.0f} MB"
                print(f"| {name} | {chunks * chunk_bytes / 1e9:.1f} GB | {peer} | {speed} | {peaks} |", flush=True)


if __name__ == "__main__":
    main()
