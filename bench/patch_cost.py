"""Times what the patch costs: a healthy import, and old loops against the same loops ported by hand and unpatched.

Times are of the CPU, and each is the least of its turns, as start-up is easily disturbed.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Dict, List

import arrayshim

RUNNER = ["-m", "arrayshim", "run"]
SETUP = "x, few, ids, one = np.arange(1000.0), np.arange(3.0), np.arange(1000, dtype='int32'), np.ones(1)"

# The body of a loop over i: as it was written, and as it is ported.
LOOPS = {
    "np.float and np.int of numbers": ("np.float(i) * np.pi + np.int(i / 2)", "float(i) * np.pi + int(i / 2)"),
    "np.zeros(dtype=np.int)": ("np.zeros(8, dtype=np.int)", "np.zeros(8, dtype=int)"),
    "np.product": ("np.product(few)", "np.prod(few)"),
    "a step on 1,000 numbers": (
        "np.array(x, np.float, copy=False); np.alltrue(x * i < np.Inf); x.ptp()",
        "np.asarray(x, float); np.all(x * i < np.inf); np.ptp(x)",
    ),
    "ndarray.ptp": ("few.ptp()", "np.ptp(few)"),
    "np.array of a short list": ("np.array([i, 1.0, 2.0])", "np.array([i, 1.0, 2.0])"),
    "np.array(copy=False) alone": ("np.array(x, copy=False)", "np.asarray(x)"),
    "float() of one element alone": ("float(one)", "float(one[0])"),
    "an int32 scalar plus 1": ("x[ids[i % 999] + 1]", "x[int(ids[i % 999]) + 1]"),
}

PROGRAM = """import time
import numpy as np
{evidence}
def loop(count):
    {setup}
    start = time.process_time()
    for i in range(count):
        {body}
    return time.process_time() - start
print(loop({count}))
"""
IMPORT = "import time; start = time.process_time(); import scipy.stats; print(time.process_time() - start)"


def printed(arguments: List[str], environment: Dict[str, str]) -> float:
    command = [sys.executable, *arguments]
    return float(subprocess.check_output(command, env=environment, stderr=subprocess.DEVNULL))


def whole_process(arguments: List[str], environment: Dict[str, str]) -> float:
    before = os.times()
    printed(arguments, environment)
    return sum(os.times()[2:4]) - sum(before[2:4])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=9)
    parser.add_argument("--count", type=int, default=300_000, help="of a loop's rounds")
    options = parser.parse_args()
    rows = {
        "import scipy.stats": (printed, IMPORT, IMPORT),
        "the whole command for that": (whole_process, IMPORT, IMPORT),
    }
    for name, bodies in LOOPS.items():
        old, ported = (
            PROGRAM.format(evidence=evidence, setup=SETUP, body=body, count=options.count)
            for evidence, body in zip(("np.int", ""), bodies)
        )
        rows[name] = (printed, old, ported)
    print(f"{'':<32}{'patched':>10}{'unpatched':>12}{'ratio':>8}")
    with tempfile.TemporaryDirectory() as cache:
        environment = dict(os.environ, PYTHONPATH=str(Path(arrayshim.__file__).parents[1]), PYTHONPYCACHEPREFIX=cache)
        environment.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
        printed([*RUNNER, "-c", IMPORT], environment)
        for name, (measure, old, ported) in rows.items():
            commands = [[*RUNNER, "-c", old], ["-c", ported]]
            turns = [[measure(command, environment) for command in commands] for _ in range(options.turns)]
            patched, plain = map(min, zip(*turns))
            ratio = patched / plain if plain else float("nan")  # a short loop may fit between two ticks of the clock
            print(f"{name:<32}{patched * 1000:7.0f} ms{plain * 1000:9.0f} ms{ratio:8.2f}", flush=True)


if __name__ == "__main__":
    main()
