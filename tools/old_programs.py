"""Installs old releases from PyPI beside today's libraries, and runs a short program of each under arrayshim.

Each program must print its line. The exit status is 1 if one prints another line, or if one fails whose blocker
the list does not name. A program's packages are installed once, in .venvs/old-programs/NAME.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import List, NamedTuple, Optional, Sequence

from .environments import CORES, ROOT, environment, find_or_fetch_python, requirements_in, variables_for_checkout
from .stacks import SOFTGPU

SHARED_LIST = ROOT / "bench" / "old_programs" / "programs.json"
FOLDERS = ROOT / ".venvs" / "old-programs"
TO_RUN = "setuptools<81"  # the last with the real pkg_resources and distutils
# What a setup.py of 2020 may count on, as far as this Python can run it.
TO_BUILD = ["setuptools<58; python_version < '3.12'", "setuptools<67", "wheel<0.40", "future"]
# What setuptools' .pth file does for Python 3.12 in an ordinary install. Such a file is not read from PYTHONPATH.
DISTUTILS = "import sys, _distutils_hack; del sys.modules[__name__]; _distutils_hack.add_shim(); import distutils\n"
TIMEOUT = 600


class Program(NamedTuple):
    name: str
    script: Path
    stack: str  # "host", or one of softgpu's
    requirements: List[str]
    expected: str
    status: str  # what it is without arrayshim: "broken" or "healthy"
    blocker: Optional[str]  # why arrayshim does not cure it


class Outcome(NamedTuple):
    verdict: str  # "right", "failed" or "WRONG"
    detail: str
    output: str


def read_list(path: Path) -> List[Program]:
    """The programs of a list, whose scripts lie beside it."""
    return [
        Program(
            name=entry["name"],
            script=path.resolve().with_name(entry["name"] + ".py"),
            stack=entry["env"],
            requirements=entry["requirements"],
            expected=entry["expected"],
            status=entry["status"],
            blocker=entry.get("blocker"),
        )
        for entry in json.loads(path.read_text())
    ]


def python_of(stack: str) -> List[str]:
    """The command that starts a stack's Python, which is set up if it must be."""
    if stack == "host":  # shared with the benchmarks, as PyTorch is large
        return [environment("bench", requirements_in("bench"), find_or_fetch_python("3.11"))]
    if sys.version_info < (3, 8) or sys.platform != "linux":
        sys.exit(f"The programs on {stack} need softgpu, so Linux and Python 3.8 or newer. Name others to run.")
    subprocess.check_call([sys.executable, str(SOFTGPU), "setup", stack], stdout=subprocess.DEVNULL)
    return [sys.executable, str(SOFTGPU), "run", stack, "--", "python"]


def installed(name: str, python: List[str], arguments: List[str], **variables: str) -> Path:
    """The folder that ``pip install`` has filled, now or earlier."""
    folder, wanted = FOLDERS / name, "\n".join(arguments)
    record = folder / "installed.txt"
    if not record.exists() or record.read_text() != wanted:
        print(f"Setting up {folder}", flush=True)
        shutil.rmtree(str(folder), ignore_errors=True)
        options = ["--quiet", "--disable-pip-version-check", "--no-warn-conflicts", "--no-compile", "--prefer-binary"]
        command = [*python, "-m", "pip", "install", *options, "--target", str(folder), *arguments]
        subprocess.check_call(command, env={**os.environ, **variables})
        record.write_text(wanted)
    return folder


def packages_of(program: Program, python: List[str]) -> Path:
    """Installed without their dependencies and their limits on Python, which ask for the stack of their day."""
    builders = installed(f"build-tools-{program.stack}", python, TO_BUILD)
    options = ["--no-deps", "--no-build-isolation", "--ignore-requires-python"]
    folder = installed(program.name, python, [*options, *program.requirements, TO_RUN], PYTHONPATH=str(builders))
    if program.stack != "host":
        (folder / "distutils.py").write_text(DISTUTILS)
    return folder


def judge(program: Program, status: int, stdout: str, stderr: str) -> Outcome:
    """A wrong line counts as wrong even if the program then fails."""
    results = [line.strip() for line in stdout.splitlines() if line.startswith("RESULT")]
    if results and results != [program.expected]:
        return Outcome("WRONG", f"{' / '.join(results)}, not {program.expected}", stdout + stderr)
    if results and status == 0:
        return Outcome("right", program.expected, stdout + stderr)
    return Outcome("failed", last_error(stderr) or f"exit status {status}, and no result", stdout + stderr)


def last_error(stderr: str) -> str:
    """The line that ends the last traceback, as advice may follow it. With no traceback, the last line."""
    _, found, rest = stderr.rpartition("Traceback (most recent call last):")
    lines = [line for line in rest.splitlines() if line and not line[0].isspace()]
    return lines[0 if found else -1] if lines else ""


def run_program(program: Program, python: List[str], packages: Path, is_patched: bool) -> Outcome:
    with tempfile.TemporaryDirectory() as scratch:
        variables = variables_for_checkout(
            PYTHONPATH=os.pathsep.join([str(ROOT), str(packages)]),
            NUMBA_CACHE_DIR=scratch,  # or what one run has compiled would hide a failure of the next
            MPLBACKEND="agg",
            OMP_NUM_THREADS="1",
            OPENBLAS_NUM_THREADS="1",
        )
        try:
            done = subprocess.run(
                [*python, *(["-m", "arrayshim", "run"] if is_patched else []), str(program.script)],
                cwd=scratch,
                env=variables,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                encoding="utf-8",
                errors="replace",
                timeout=TIMEOUT,
            )
        except subprocess.TimeoutExpired:
            return Outcome("failed", f"still running after {TIMEOUT} s", "")
    return judge(program, done.returncode, done.stdout, done.stderr)


def is_acceptable(program: Program, outcome: Outcome, is_patched: bool) -> bool:
    if program.status == "healthy" or outcome.verdict == "right":
        return outcome.verdict == "right"
    return not is_patched or (outcome.verdict == "failed" and program.blocker is not None)


def totals(status: str, verdicts: List[str]) -> str:
    right, failed, wrong = map(verdicts.count, ("right", "failed", "WRONG"))
    return f"{status}: {right} of {len(verdicts)} right, {failed} failed, {wrong} wrong"


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="dev.py old-programs", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="such as librosa (default: all of the list)")
    parser.add_argument("--unpatched", action="store_true", help="run without arrayshim, so broken ones may fail")
    parser.add_argument("--list", type=Path, default=SHARED_LIST, metavar="FILE", help="another programs.json")
    parser.add_argument("--verbose", action="store_true", help="show all that each program prints")
    parser.add_argument("--jobs", type=int, default=min(CORES, 4), metavar="N", help="how many run at once")
    return parser.parse_args(arguments)


def choose(programs: List[Program], names: List[str]) -> List[Program]:
    known = {program.name[len("old_") :]: program for program in programs}
    short_names = [name[len("old_") :] if name.startswith("old_") else name for name in names]
    for name in short_names:
        if name not in known:
            sys.exit(f"There is no program {name}. Choose from: {' '.join(sorted(known))}")
    return [known[name] for name in short_names or known]


def old_programs(*arguments: str) -> None:
    options = parse(arguments)
    programs, is_patched = choose(read_list(options.list), options.names), not options.unpatched
    pythons = {stack: python_of(stack) for stack in sorted({program.stack for program in programs})}
    packages = {program.name: packages_of(program, pythons[program.stack]) for program in programs}

    def run(program: Program) -> Outcome:
        return run_program(program, pythons[program.stack], packages[program.name], is_patched)

    results = []
    with ThreadPoolExecutor(options.jobs) as pool:
        for program, outcome in zip(programs, pool.map(run, programs)):
            if options.verbose:
                print(outcome.output, end="")
            blocker = f"  [known: {program.blocker}]" if program.blocker and outcome.verdict == "failed" else ""
            print(f"{outcome.verdict:6} {program.status:7} {program.name:22} {outcome.detail}{blocker}", flush=True)
            results.append((program, outcome))
    for status in sorted({program.status for program in programs}):
        print(totals(status, [outcome.verdict for program, outcome in results if program.status == status]))
    if not all(is_acceptable(program, outcome, is_patched) for program, outcome in results):
        sys.exit(1)
