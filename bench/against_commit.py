"""Times this checkout in turns with an earlier commit, on the benchmark's workloads and the sweep's calls."""

import argparse
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
from pathlib import Path
from typing import Any, Callable, Iterator, List, Tuple

ROOT = Path(__file__).resolve().parent.parent
SECONDS_PER_TURN, SLOWER = 0.004, 1.1


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commit", help="to compare with")
    parser.add_argument("match", nargs="?", default="", help="a regular expression that a call's name must have in it")
    parser.add_argument("--backend", choices=["numpy", "numba"], default="numba")
    parser.add_argument("--turns", type=int, default=15, help="for each side (default: 15)")
    parser.add_argument("--serve", action="store_true", help=argparse.SUPPRESS)
    return parser.parse_args()


def calls(pattern: str) -> Iterator[Tuple[str, Callable[[], Any]]]:
    from contenders import ours
    from ordinary_calls import FAMILIES
    from workloads import Variant, workloads

    for workload in workloads(Variant()):
        if workload.cpu_goal is not None and re.search(pattern, workload.name):
            yield workload.name, getattr(ours, workload.task)(**workload.make())
    for family in FAMILIES.values():
        for size in (12, 2_000, 200_000):
            yield from ((pair.name, pair.ours) for pair in family(size) if re.search(pattern, pair.name))


def serve(options: argparse.Namespace) -> None:
    """Name each call, and time it once for each line of input."""
    import arrayshim

    arrayshim.set_backend(options.backend)
    for name, call in calls(options.match):
        count = 1 + int(SECONDS_PER_TURN / min(timeit.repeat(call, number=1, repeat=3)))
        print(name, flush=True)
        for _ in range(options.turns):
            input()
            print(timeit.timeit(call, number=count) / count, flush=True)
        input()  # preparing the next call would disturb the other side's last turn


def start(package_folder: str) -> "subprocess.Popen[str]":
    return subprocess.Popen(
        [sys.executable, __file__, "--serve", *sys.argv[1:]],
        env=dict(os.environ, PYTHONPATH=package_folder),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        universal_newlines=True,
    )


def ask(side: Any) -> str:
    time.sleep(0.001)  # for the other side's spinning threads to go to sleep
    print(file=side.stdin, flush=True)
    return side.stdout.readline().strip()


def compare(sides: List[Any], turns: int) -> None:
    print(f"| call | then, us | now, us | now over then |\n{'|---' * 4}|")
    ratios, names = [], [side.stdout.readline().strip() for side in sides]
    while all(names):
        then, now = map(min, zip(*[[float(ask(side)) for side in sides] for _ in range(turns)]))
        ratios.append(now / then)
        print(f"| {names[1]} | {then * 1e6:.1f} | {now * 1e6:.1f} | {now / then:.2f} |", flush=True)
        names = [ask(side) for side in sides]
    if any(names) or not ratios:
        sys.exit("No call has such a name, or one side has failed.")
    slower = sum(ratio > SLOWER for ratio in ratios)
    print(f"\n{len(ratios)} calls: median {statistics.median(ratios):.2f}, worst {max(ratios):.2f}, ", end="")
    print(f"{slower} over {SLOWER}.")


def main() -> None:
    options = parse_arguments()
    if options.serve:
        return serve(options)
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.check_output(["git", "archive", options.commit, "arrayshim"], cwd=str(ROOT))
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        with start(folder) as earlier, start(str(ROOT)) as this:
            compare([earlier, this], options.turns)


if __name__ == "__main__":
    main()
