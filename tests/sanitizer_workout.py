"""python -m tests.sanitizer_workout BACKEND: the calls that `dev.py gpu` makes under compute-sanitizer."""

import sys

from .places import PLACES
from .workout import calls, outcomes

SIZES = [(6, 32), (1500, 3), (2500, 4)]  # rows and width: with no sort, sorted by one block, and by several


def call_every_op(place):
    count = 0
    for rows, width in SIZES:
        count += len(outcomes(calls(place.put, rows, width), place))
        print(f"Made {count} calls on {place.name}, with up to {rows} rows.", flush=True)  # the run may be cut off
    return count


if __name__ == "__main__":
    call_every_op(PLACES[sys.argv[1]]())
