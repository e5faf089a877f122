"""Looks for cliffs: times ordinary calls with each host setting, in turns with the NumPy call that they replace."""

import argparse
import math
import re
import statistics
import timeit
from typing import Callable, Dict, Iterator, List, NamedTuple, Sequence

import numpy as np
from long_run import SHARE_OF_NUMBAS_SPEED, fast_forward
from ordinary_calls import FAMILIES, Pair

import arrayshim

BACKENDS = ("auto", "numba", "numpy")
# A call may take this many times NumPy's, plus the allowance.
LIMITS, LIMIT_OF_CAREFUL_SUMS_ON_NUMPY = {"numpy": 6, "numba": 3}, 10
ALLOWANCE = 10e-6
SECONDS_PER_TURN = 3e-4
AGAINST_NUMBA = "auto/numba"
BANDS = {"under 10 us in NumPy": 1e-5, "10 to 100 us in NumPy": 1e-4, "longer in NumPy": math.inf}


class Figure(NamedTuple):
    ratio: float
    is_beyond: bool  # its limit


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("families", nargs="*", help=f"of {', '.join(FAMILIES)} (default: all)")
    parser.add_argument("--match", default="", help="a regular expression that a call's name must have in it")
    parser.add_argument("--sizes", type=int, nargs="+", default=[12, 2_000, 200_000], help="even, in elements")
    parser.add_argument("--backends", nargs="+", choices=BACKENDS, default=BACKENDS)
    parser.add_argument("--turns", type=int, default=5, help="for each contender (default: 5)")
    parser.add_argument("--all", action="store_true", help="also list the calls that are within the limit")
    options = parser.parse_args()
    if not set(options.families) <= set(FAMILIES) or min(options.sizes) < 12 or any(n % 2 for n in options.sizes):
        parser.error(f"choose families from {', '.join(FAMILIES)}, and even sizes from 12 up")
    return options


def best_seconds(pair: Pair, backends: Sequence[str], turns: int) -> Dict[str, float]:
    """Return the times by backend, and NumPy's own under the name "replaced"."""

    def turn(name: str, count: int) -> float:
        call: Callable[[], object] = pair.numpys if name == "replaced" else pair.ours
        with arrayshim.use_backend(name if name in backends else "numpy"):
            return timeit.timeit(call, number=count) / count

    if "auto" in backends:
        fast_forward(pair.ours)
    names = ["replaced", *backends]
    counts = {name: 1 + int(SECONDS_PER_TURN / min(turn(name, 1), turn(name, 1))) for name in names}
    rounds = [{name: turn(name, counts[name]) for name in names} for _ in range(turns)]
    return {name: min(each[name] for each in rounds) for name in names}


def excess(seconds: Dict[str, float], backend: str) -> float:
    """Return the ratio to NumPy's time, after the allowance."""
    return max(0.0, seconds[backend] - ALLOWANCE) / seconds["replaced"]


def limit(pair: Pair, backend: str) -> float:
    if backend == "auto":
        backend = "numba" if pair.has_same_bits else "numpy"
    return LIMIT_OF_CAREFUL_SUMS_ON_NUMPY if pair.is_careful_sum and backend == "numpy" else LIMITS[backend]


def figures(pair: Pair, seconds: Dict[str, float]) -> Dict[str, Figure]:
    """Return a call's figures by column."""
    ratios = {backend: excess(seconds, backend) for backend in seconds if backend in BACKENDS}
    row = {backend: Figure(ratio, ratio > limit(pair, backend)) for backend, ratio in ratios.items()}
    if {"auto", "numba"} <= set(seconds) and pair.has_same_bits:
        ratio = seconds["auto"] / seconds["numba"]
        row[AGAINST_NUMBA] = Figure(ratio, ratio > 1 / SHARE_OF_NUMBAS_SPEED)
    return row


def summarise(title: str, rows: List[Dict[str, Figure]], columns: Sequence[str]) -> Iterator[str]:
    for column in columns:
        ratios = sorted(row[column].ratio for row in rows if column in row)
        beyond = sum(row[column].is_beyond for row in rows if column in row)
        if ratios:
            yield (
                f"{title}, {column}: {len(ratios)} calls, median {statistics.median(ratios):.2f}, 90th percentile "
                f"{ratios[len(ratios) * 9 // 10]:.2f}, worst {ratios[-1]:.2f}, {beyond} beyond the limit"
            )


def main() -> None:
    options = parse_arguments()
    columns = [*options.backends, *[AGAINST_NUMBA] * ({"auto", "numba"} <= set(options.backends))]
    np.seterr(all="ignore")
    print(f"Our time, less {ALLOWANCE * 1e6:.0f} us, over NumPy's. A star marks one beyond its limit.")
    print(f"auto is default settings after a long run. {AGAINST_NUMBA} compares whole times, where the bits agree.\n")
    print(f"{'call':<72}{'NumPy, us':>10}" + "".join(f"{column:>11} " for column in columns))
    groups: Dict[str, List[Dict[str, Figure]]] = {title: [] for title in [*FAMILIES, *BANDS]}
    for family in options.families or FAMILIES:
        for pair in (pair for size in options.sizes for pair in FAMILIES[family](size)):
            if not re.search(options.match, pair.name):
                continue
            seconds = best_seconds(pair, options.backends, options.turns)
            if any(figure.is_beyond for figure in figures(pair, seconds).values()):  # or was it noise?
                again = best_seconds(pair, options.backends, options.turns)
                seconds = {name: min(seconds[name], again[name]) for name in seconds}
            row = figures(pair, seconds)
            groups[family].append(row)
            groups[next(band for band, most in BANDS.items() if seconds["replaced"] < most)].append(row)
            cells = "".join(f"{ratio:11.2f}{'*' if is_beyond else ' '}" for ratio, is_beyond in row.values())
            if options.all or "*" in cells:
                print(f"{pair.name:<72}{seconds['replaced'] * 1e6:10.1f}{cells}", flush=True)
    print("", *(line for title, rows in groups.items() for line in summarise(title, rows, columns)), sep="\n")


if __name__ == "__main__":
    main()
