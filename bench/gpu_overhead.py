"""Times the host's share of GPU calls on tiny arrays, over that of CuPy's own call, or else of its norm.

Run this inside a stack of softgpu. The time that the emulated device takes is subtracted.
"""

import cProfile
import itertools
import pstats
import time

import cupy
import softgpu
from gpu_calls import FOREIGN, VIEWING, Call, chosen_tasks, parse_arguments

TURNS, CALLS_PER_TURN = 40, 4
GOALS = {"scatter_add, rows,": 2.5, "scatter_add, numbers": 2.5, "clip_grad_norm": 6}  # by a name's start; else 2
NUMBA_CUDA_TIMES = 2.5


def host_microseconds(call: Call) -> float:
    with softgpu.counting() as counted:
        start = time.perf_counter()
        for _ in range(CALLS_PER_TURN):
            call()
        seconds = time.perf_counter() - start
    return (seconds * 1e6 - counted["emulated_ns"] / 1e3) / CALLS_PER_TURN


def show_profile(call: Call) -> None:
    profile = cProfile.Profile()
    for _ in range(100):
        profile.runcall(call)
    pstats.Stats(profile).strip_dirs().sort_stats("cumulative").print_stats(60)


def main() -> None:
    options = parse_arguments(__doc__, scale=0.001, width=4)
    vector = cupy.ones(100, options.dtype)
    places = [*options.backends, *map(VIEWING.join, itertools.permutations(options.backends, 2)), FOREIGN]
    columns = ["workload", "CuPy's microseconds", "goal", *places]
    print("Our time over CuPy's. The goal is for cupy; numba_cuda has 2.5 times as long.")
    print(f"'A{VIEWING}B' is backend A on views of B's arrays.\n")
    print(f"| {' | '.join(columns)} |\n" + "|---" * len(columns) + "|")
    for task in chosen_tasks(options):
        calls = [task.cupys() if task.cupys else lambda: cupy.linalg.norm(vector), *map(task.ours, places)]
        cupys, *ours = map(min, zip(*[[host_microseconds(call) for call in calls] for _ in range(TURNS)]))
        goal = next((times for start, times in GOALS.items() if task.name.startswith(start)), 2)
        cells = [task.name, f"{cupys:.0f}", f"{goal:g}"]
        for place, microseconds in zip(places, ours):
            ratio = microseconds / cupys
            cells.append(
                f"{ratio:.2f}"
                + ", missed" * (ratio > goal * (NUMBA_CUDA_TIMES if place.startswith("numba_cuda") else 1))
            )
        print(f"| {' | '.join(cells)} |", flush=True)
        for call in calls[1:] if options.verbose else ():
            show_profile(call)


if __name__ == "__main__":
    main()
