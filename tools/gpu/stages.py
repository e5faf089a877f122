"""The stages, the most telling first. Each says what to run, and how to sum up what that has given so far."""

import importlib.util
import os
import re
import shutil
import sys
from pathlib import Path
from typing import Callable, Dict, List, NamedTuple, Optional, Union

from .machine import DOCTOR, Machine
from .processes import Outcome
from .report import CUT_OFF, FAILED, PASSED, SKIPPED, Result, fenced
from .tally import tally

NO_TESTS_IN_SHARD = 5  # pytest's exit status
# CuPy and Numba make calls that they expect to fail, to learn what the driver can do.
SANITIZER_TOOLS = {"memcheck": ["--report-api-errors", "no"], "racecheck": [], "synccheck": []}
BENCH_MIB = 20_000  # for each contender's copy of the data at full scale, and what their pools keep
TINY = ["--scale", "0.001", "--width", "4", "--repeats", "1"]


class Plan(NamedTuple):
    commands: Dict[str, List[str]]
    judge: Callable[[Dict[str, Outcome]], Result]


class Stage(NamedTuple):
    plan: Callable[[Machine, Path, int], Union[Plan, Result]]  # a result if there is nothing to run
    share: int  # of the time limit
    measures_time: bool = False


def doctor(machine: Machine, folder: Path, jobs: int) -> Plan:
    def judge(outcomes: Dict[str, Outcome]) -> Result:
        outcome = outcomes["doctor"]
        if outcome.status is None:  # the doctor prints nothing before its end
            found = "; ".join(machine.findings) or "nothing"
            return Result(CUT_OFF, f"The self-test did not finish. Without it the doctor found: {found}.")
        if outcome.status == 0:
            return Result(PASSED, "The self-test passed, and the doctor found no error.", fenced(outcome.output))
        return Result(FAILED, f"The doctor: {outcome.ending}.", fenced(outcome.output))

    return Plan({"doctor": [*DOCTOR, "--require-gpu"]}, judge)


def suite(machine: Machine, folder: Path, jobs: int) -> Union[Plan, Result]:
    missing = [name for name in ("pytest", "hypothesis") if not importlib.util.find_spec(name)]
    if missing:
        return Result(FAILED, f"This Python lacks {' and '.join(missing)}: `pip install {' '.join(missing)}`.")
    pytest = [sys.executable, "-m", "pytest", "-q", "--tb=short", "-rfEs", "-p", "no:cacheprovider", "-m", "backend"]
    pytest += ["-p", "tests.journal", "--pool=half", "--backends", ",".join(machine.backends)]
    if not machine.is_emulated:
        pytest.append("--no-shrink")  # shrinking one failure can take minutes
    shards = {
        f"shard-{n}": [*pytest, f"--shard={n}/{jobs}", f"--journal={folder / f'shard-{n}.jsonl'}"]
        for n in range(1, jobs + 1)
    }

    def judge(outcomes: Dict[str, Outcome]) -> Result:
        tests = tally(sorted(folder.glob("*.jsonl")))
        passed = [name for name, each in outcomes.items() if each.status in (0, NO_TESTS_IN_SHARD)]
        failed = [name for name, each in outcomes.items() if each.status is not None and name not in passed]
        sentences = [
            f"{name}: {each['passed']} passed, {each['failed']} failed, {each['skipped']} skipped."
            for name, each in sorted(tests.counts.items())
        ]
        sentences += [f"{tests.not_finished} did not finish."] if tests.not_finished else []
        sentences.append(f"{len(passed)} of {len(shards)} processes passed.")
        details = [f"`{test}` failed:\n\n{fenced(error)}" for test, error in list(tests.errors.items())[:20]]
        details += ["Begun and not finished:\n\n" + fenced("\n".join(tests.running))] if tests.running else []
        details += [_excerpt("suite", name, outcomes[name], 15) for name in failed]
        if failed or tests.errors:
            status = FAILED
        elif len(passed) < len(shards):
            status = CUT_OFF
        else:
            status = PASSED if all(tests.counts[name]["passed"] for name in machine.backends) else FAILED
        return Result(status, " ".join(sentences), "\n\n".join(details))

    return Plan(shards, judge)


def bench(machine: Machine, folder: Path, jobs: int) -> Union[Plan, Result]:
    scale = min(1, machine.memory_mib / BENCH_MIB) if machine.memory_mib else 1
    size = TINY if machine.is_emulated else ["--repeats", "5", "--scale", f"{scale:.2f}"]
    return _table(machine, ["bench/run.py", "--gpu", *size, "--out", str(folder)])


def kernels(machine: Machine, folder: Path, jobs: int) -> Union[Plan, Result]:
    size = ["take", *TINY] if machine.is_emulated else []
    return _table(machine, ["bench/meter_error.py", "measure", str(folder / "measured.json"), *size])


def _table(machine: Machine, arguments: List[str]) -> Union[Plan, Result]:
    """Plan a script that prints a table, a row at a time."""
    if "cupy" not in machine.backends:
        return Result(SKIPPED, "It needs the cupy backend.")

    def judge(outcomes: Dict[str, Outcome]) -> Result:
        outcome = outcomes["table"]
        if outcome.status:
            return Result(FAILED, f"{arguments[0]}: {outcome.ending}.", fenced(outcome.output))
        summary = "Tiny sizes on an emulated GPU: the times mean nothing." if machine.is_emulated else "See the table."
        if outcome.status is None:
            return Result(CUT_OFF, f"{summary} It has the rows that were finished.", outcome.output.strip())
        return Result(PASSED, summary, outcome.output.strip())

    return Plan({"table": [sys.executable, *arguments]}, judge)


def sanitizer(machine: Machine, folder: Path, jobs: int) -> Union[Plan, Result]:
    program = _find_sanitizer()
    if not program:
        return Result(SKIPPED, "compute-sanitizer is neither on PATH nor in the CUDA toolkit's bin folder.")
    commands = {}
    for tool, options in SANITIZER_TOOLS.items():
        for backend in machine.backends:
            workout = [sys.executable, "-m", "tests.sanitizer_workout", backend]
            commands[f"{tool}-{backend}"] = [program, "--tool", tool, "--error-exitcode", "1", *options, *workout]

    def judge(outcomes: Dict[str, Outcome]) -> Result:
        # Without a summary it checked nothing, and racecheck's warnings leave the exit status at 0.
        said_zero = re.compile(r"^=+ \w+ SUMMARY: 0 ", re.MULTILINE).search
        clean = [name for name, each in outcomes.items() if each.status == 0 and said_zero(each.output)]
        complained = re.compile(r"^=+ (?!COMPUTE-SANITIZER|\w+ SUMMARY: 0 )\S", re.MULTILINE).search
        unfinished = [name for name, each in outcomes.items() if each.status is None and not complained(each.output)]
        failed = [name for name in outcomes if name not in clean + unfinished]
        groups = {"Not clean": failed, "Did not finish": unfinished, "Clean": clean}
        summary = " ".join(f"{title}: {', '.join(names)}." for title, names in groups.items() if names)
        details = "\n\n".join(_excerpt("sanitizer", name, each, 40) for name, each in outcomes.items())
        return Result(FAILED if failed else CUT_OFF if unfinished else PASSED, summary, details)

    return Plan(commands, judge)


def _find_sanitizer() -> Optional[str]:
    toolkits = filter(None, [os.environ.get("CUDA_HOME"), os.environ.get("CUDA_PATH")])
    folders = [os.path.join(toolkit, "bin") for toolkit in list(toolkits) or ["/usr/local/cuda"]]
    return shutil.which("compute-sanitizer", path=os.pathsep.join([*os.get_exec_path(), *folders]))


def _excerpt(stage: str, name: str, outcome: Outcome, lines: int) -> str:
    return f"`{stage}/{name}.log`, {outcome.ending}:\n\n{fenced(outcome.last_lines(lines))}"


STAGES = {
    "doctor": Stage(doctor, 3),
    "suite": Stage(suite, 6),
    "bench": Stage(bench, 6, measures_time=True),
    "kernels": Stage(kernels, 2, measures_time=True),
    "sanitizer": Stage(sanitizer, 2),
}
