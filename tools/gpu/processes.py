"""Runs a stage's commands side by side. Each writes straight to its log, which can be read at any moment."""

import os
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from typing import Dict, Iterable, List, NamedTuple, Optional

from ..environments import ROOT, variables_for_checkout

POLL_SECONDS = 0.05
GRACE_SECONDS = 3  # between asking a process to end and killing it


class Outcome(NamedTuple):
    status: Optional[int]  # None if it has not ended by itself
    output: str

    @property
    def ending(self) -> str:
        if self.status is None:
            return "did not finish"
        return f"killed by signal {-self.status}" if self.status < 0 else f"exit status {self.status}"

    def last_lines(self, count: int) -> str:
        return "\n".join(self.output.strip().splitlines()[-count:])


class Batch:
    """Named commands, of which ``jobs`` run at a time."""

    def __init__(self, folder: Path, commands: Dict[str, List[str]], jobs: int) -> None:
        self._commands, self._jobs = commands, jobs
        self._logs = {name: folder / f"{name}.log" for name in commands}
        self._statuses: Dict[str, int] = {}
        self._waiting = list(commands)
        self.running: Dict[str, "subprocess.Popen[bytes]"] = {}
        for path in self._logs.values():
            path.touch()

    def advance(self) -> bool:
        """Start the commands that there is room for, and return whether all have ended."""
        for name, process in list(self.running.items()):
            if process.poll() is not None:
                self._statuses[name] = self.running.pop(name).returncode
        while self._waiting and len(self.running) < self._jobs:
            name = self._waiting.pop(0)
            with self._logs[name].open("wb") as log:
                self.running[name] = subprocess.Popen(
                    self._commands[name],
                    cwd=str(ROOT),
                    env=_environment(),
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    start_new_session=True,  # so that its children can be stopped with it
                )
        return not self.running

    def outcomes(self) -> Dict[str, Outcome]:
        return {
            name: Outcome(self._statuses.get(name), log.read_text("utf-8", "replace"))
            for name, log in self._logs.items()
        }


def stop(batches: Iterable[Batch]) -> None:
    """End what is still running, and its children, which would otherwise keep the GPU busy in the next stage."""
    processes = [batch.running.pop(name) for batch in batches for name in list(batch.running)]
    for process in processes:
        _signal_group(process, "SIGTERM")  # first, so that the doctor can end the children that have their own group
    deadline = time.monotonic() + GRACE_SECONDS
    while time.monotonic() < deadline and any(process.poll() is None for process in processes):
        time.sleep(POLL_SECONDS)
    for process in processes:
        _signal_group(process, "SIGKILL")
        process.wait()


def _signal_group(process: "subprocess.Popen[bytes]", name: str) -> None:
    if os.name != "posix":
        process.kill()
        return
    with suppress(ProcessLookupError, PermissionError):  # macOS gives the second for a group of zombies
        os.killpg(process.pid, getattr(signal, name))


def _environment() -> Dict[str, str]:
    """Keep the caller's ``PYTHONPATH``: on a machine with no network, pytest may have been brought in a folder."""
    folders = [os.path.abspath(each) for each in os.environ.get("PYTHONPATH", "").split(os.pathsep) if each]
    environment = variables_for_checkout(
        PYTHONPATH=os.pathsep.join([str(ROOT), *folders]),
        PYTHONIOENCODING="utf-8",
        PYTHONUNBUFFERED="1",
        OPENBLAS_NUM_THREADS="1",  # the other cores have processes of their own
    )
    environment.pop("NUMBA_ENABLE_CUDASIM", None)  # the simulator would pass for a GPU
    return environment
