"""Shows how far softgpu's meter is from a real GPU, kernel by kernel.

Run `measure FILE` on the GPU, as `dev.py gpu` does. Then run `compare FILE` on the same commit, inside a stack of
softgpu with SOFTGPU_METER=1.
"""

import argparse
import json
import statistics
import sys
from pathlib import Path
from typing import Any, Dict, List

import cupy
from gpu_calls import chosen_tasks
from kernel_clock import time_our_launches

import arrayshim

CACHES_TO_FILL = 4  # times the L2 cache's size


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["measure", "compare"])
    parser.add_argument("file", type=Path, help="the measured times, as JSON")
    parser.add_argument("names", nargs="*", help="take only the workloads whose names have one of these in them")
    parser.add_argument("--scale", type=float, default=1, help="to measure: multiplies the sizes (default: 1)")
    parser.add_argument("--width", type=int, default=96, help="to measure: of rows (default: 96)")
    parser.add_argument("--repeats", type=int, default=5, help="to measure: calls of each workload (default: 5)")
    parser.add_argument("--card", default="h100", help="to compare: the meter's model (default: h100)")
    return parser.parse_args()


def measure(options: argparse.Namespace) -> None:
    device = cupy.cuda.runtime.getDeviceProperties(cupy.cuda.Device().id)
    # The meter starts every launch with a cold cache. Reading evicts the data, and leaves nothing to write back.
    ballast = cupy.zeros((CACHES_TO_FILL * device["l2CacheSize"] // 4096 + 1, 1024), "float32")
    variant = {"scale": options.scale, "width": options.width, "dtype": "float32"}
    rows: List[Dict[str, Any]] = []
    print(f"Microseconds on {device['name'].decode()}, each kernel between two events and with a cold cache.\n")
    print("| workload | backend | total | kernels |\n|---|---|---|---|")
    tasks = chosen_tasks(argparse.Namespace(names=options.names, **variant))
    for backend in [name for name in ("cupy", "numba_cuda") if name in arrayshim.available_backends()]:
        for task in tasks:
            call = task.ours(backend)
            call()  # compiles, and sorts a Groups
            turns = [time_our_launches(call, lambda: ballast.max(axis=1)) for _ in range(options.repeats)]
            launches = [(each[0].kernel, min(launch.seconds for launch in each) * 1e6) for each in zip(*turns)]
            rows.append({"workload": task.name, "backend": backend, "launches": launches})
            listed = ", ".join(f"{kernel} {time:.1f}" for kernel, time in launches)
            print(f"| {task.name} | {backend} | {sum(time for _, time in launches):.1f} | {listed} |", flush=True)
            options.file.write_text(json.dumps({"GPU": device["name"].decode(), "variant": variant, "rows": rows}))


def compare(options: argparse.Namespace) -> None:
    import softgpu

    saved, ratios = json.loads(options.file.read_text()), []
    tasks = {task.name: task for task in chosen_tasks(argparse.Namespace(names=options.names, **saved["variant"]))}
    print(f"Microseconds measured on {saved['GPU']}, and estimated for the {options.card}.\n")
    print("| workload | backend | kernel | measured | estimated | ratio | the meter's bound |\n" + "|---" * 7 + "|")
    for row in (row for row in saved["rows"] if row["workload"] in tasks):
        call = tasks[row["workload"]].ours(row["backend"])
        call()
        with softgpu.metering() as launches:
            call()
        if len(launches) != len(row["launches"]):
            sys.exit(f"{row['workload']} launches other kernels than were measured. Compare on the same commit.")
        for (kernel, measured), launch in zip(row["launches"], launches):
            estimated, bounds = launch.microseconds(options.card), launch.bounds(options.card)
            ratios.append(measured / estimated)
            figures = f"{measured:.1f} | {estimated:.1f} | {ratios[-1]:.2f} | {max(bounds, key=bounds.get)}"
            print(f"| {row['workload']} | {row['backend']} | {kernel} | {figures} |", flush=True)
    if not ratios:
        sys.exit("No measured workload has such a name.")
    spread = f"from {min(ratios):.2f} to {max(ratios):.2f}"
    print(f"\nMeasured over estimated has a median of {statistics.median(ratios):.2f}, and runs {spread}.")


if __name__ == "__main__":
    arguments = parse_arguments()
    (measure if arguments.action == "measure" else compare)(arguments)
