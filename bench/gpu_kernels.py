"""Estimates the time of our kernels on two GPUs with softgpu's meter, beside CuPy's own and the floor.

The floor is one launch, plus the bytes that must move. Run this inside a stack, with SOFTGPU_METER=1.
"""

import softgpu
from gpu_calls import Call, Task, chosen_tasks, parse_arguments
from softgpu_meter import CARDS, LAUNCH_US, Launches

# The goals that are multiples of CuPy's unordered scatter. The others go by the floor.
TIMES_CUPY = {"scatter_add, rows, uniform ids": 1.1, "scatter_add, rows, skewed ids": 1.5, "scatter_add, numbers": 6}
ONE_GROUP_US = {"h100": 100, "rtx2060": 250}  # its blocks' sums are added one after another
TIMES_FOR_BACKEND = {"cupy": 1, "numba_cuda": 2}


def metered(call: Call) -> Launches:
    with softgpu.metering() as launches:
        call()
    return launches


def goal_for(task: Task, card: str, floor: float, cupys: float) -> float:
    if task.name in TIMES_CUPY:
        return TIMES_CUPY[task.name] * cupys
    if task.name.startswith("one group"):
        return ONE_GROUP_US[card]
    is_slow_in_float64 = task.name.startswith("clip") and card == "rtx2060"
    return 2 * floor if is_slow_in_float64 else 1.5 * floor + 3


def main() -> None:
    options = parse_arguments(__doc__, scale=1, width=96)
    columns = ["workload", "card", "floor", "CuPy's own", "goal", *options.backends]
    print("Estimated microseconds. The goal is for cupy; numba_cuda has twice as long.\n")
    print(f"| {' | '.join(columns)} |\n" + "|---" * len(columns) + "|")
    for task in chosen_tasks(options):
        # On a GPU, CuPy's reductions would use CUB, which the meter cannot run.
        peer = metered(task.cupys()) if task.cupys and not task.name.startswith("norm") else Launches()
        ours = {backend: metered(task.ours(backend)) for backend in options.backends}
        for card, facts in CARDS.items():
            floor, cupys = LAUNCH_US + task.moved_bytes / facts.memory_gbs / 1e3, peer.microseconds(card)
            goal = goal_for(task, card, floor, cupys)
            cells = [task.name, card, f"{floor:.1f}", f"{cupys:.1f}" if peer else "", f"{goal:.1f}"]
            for backend, launches in ours.items():
                time = launches.microseconds(card)
                cells.append(f"{time:.1f}" + ", missed" * (time > goal * TIMES_FOR_BACKEND[backend]))
            print(f"| {' | '.join(cells)} |", flush=True)
            for launches in ours.values() if options.verbose else ():
                print(launches.table(card))


if __name__ == "__main__":
    main()
