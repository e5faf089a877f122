"""Times arrayshim beside its peers in one run, and prints the fastest peer's time divided by ours."""

import argparse
import platform
import timeit
from typing import Dict

import numpy as np
from workloads import Workload, workloads

import arrayshim

SECONDS_PER_SAMPLE = 0.02


def best_times(workload: Workload, backends: list, repeats: int) -> Dict[str, float]:
    """Each contender's best time for one call. They take turns, so that a noisy moment hits all alike."""
    contenders = {name: make() for name, make in workload.peers.items()}
    contenders.update((backend, workload.ours()) for backend in backends)

    def sample(name: str, calls: int) -> float:
        with arrayshim.use_backend(name if name in backends else "auto"):
            return timeit.timeit(contenders[name], number=calls) / calls

    results = {}
    for name, contender in contenders.items():
        with arrayshim.use_backend(name if name in backends else "auto"):
            results[name] = contender()
    for backend in backends:
        for peer in workload.peers:
            np.testing.assert_allclose(results[backend], results[peer], rtol=workload.tolerance, err_msg=backend)

    calls = {name: max(1, int(SECONDS_PER_SAMPLE / sample(name, 1))) for name in contenders}
    rounds = [{name: sample(name, calls[name]) for name in contenders} for _ in range(repeats)]
    return {name: min(times[name] for times in rounds) for name in contenders}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=15, help="turns for each contender (default: 15)")
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the workloads' sizes (default: 1)")
    options = parser.parse_args()
    if options.repeats < 1 or not options.scale > 0:
        parser.error("--repeats and --scale must be above 0")

    backends = [name for name in arrayshim.available_backends() if name in ("numpy", "numba")]
    print(
        f"Python {platform.python_version()}, NumPy {np.__version__}, {platform.machine()}. Above 1, ours is faster.\n"
    )
    print("| workload | peer | peer's time | " + " | ".join(backends) + " |")
    print("|---" * (3 + len(backends)) + "|")
    for name, make in workloads(options.scale).items():
        workload = make()
        times = best_times(workload, backends, options.repeats)
        peer = min(workload.peers, key=times.__getitem__)
        ratios = " | ".join(f"{times[peer] / times[backend]:.2f}" for backend in backends)
        print(f"| {name} | {peer} | {times[peer] * 1e3:.3g} ms | {ratios} |", flush=True)


if __name__ == "__main__":
    main()
