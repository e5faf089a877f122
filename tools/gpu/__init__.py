"""Tests and times arrayshim on this machine's GPU, with the running Python. It installs nothing."""

import argparse
import math
import signal
import sys
import tempfile
import time
from pathlib import Path

from ..environments import CORES, ROOT
from .machine import examine
from .processes import GRACE_SECONDS
from .report import CUT_OFF, FAILED, Report
from .schedule import run_stages
from .stages import STAGES


def _parse(*arguments: str) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="dev.py gpu", description=__doc__)
    parser.add_argument("stages", nargs="*", metavar="STAGE", help=f"{', '.join(STAGES)} (default: all)")
    parser.add_argument(
        "--out", type=Path, default=ROOT / "build" / "gpu", metavar="DIR", help="for the report (default: build/gpu)"
    )
    parser.add_argument("--jobs", type=int, help="processes at a time (default: one a core, as GPU memory allows)")
    parser.add_argument(
        "--timeout", type=float, default=9, metavar="MINUTES", help="for the whole run (default: %(default)s)"
    )
    options = parser.parse_args(arguments)
    for name in options.stages:
        if name not in STAGES:
            parser.error(f"there is no stage {name!r}; choose from {', '.join(STAGES)}")
    if (options.jobs is not None and options.jobs < 1) or not 0 < options.timeout < math.inf:
        parser.error("--jobs and --timeout must be above 0")
    try:
        options.out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        parser.error(f"cannot write to --out {options.out}: {error.strerror}")
    return options


def gpu(*arguments: str) -> None:
    options = _parse(*arguments)
    started, seconds = time.monotonic(), 60 * options.timeout
    deadline = started + seconds - min(GRACE_SECONDS + 2, seconds / 10)  # to stop the last stage and write the report
    chosen = [name for name in STAGES if name in (options.stages or STAGES)]
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with tempfile.TemporaryDirectory(prefix="arrayshim-gpu-") as logs:
        report = Report(options.out.resolve(), Path(logs), list(STAGES), chosen)
        print(f"Writing {report.path}", flush=True)
        try:
            machine = examine(report.new_folder("machine"), started + seconds / 2)
            report.describe(machine.facts)
            run_stages(chosen, machine, options.jobs or min(CORES, machine.most_processes), report, deadline)
        except KeyboardInterrupt:
            sys.exit(f"Cut off. {report.path} has the results so far.")
    statuses = set(map(report.status_of, chosen))
    if not machine.backends or FAILED in statuses:
        sys.exit(f"{'A stage failed' if machine.backends else 'No GPU backend can run here'}. See {report.path}")
    if CUT_OFF in statuses:
        sys.exit(f"A stage ran out of time: raise --timeout, or name that stage alone. See {report.path}")
    print(f"No stage failed. See {report.path}")
