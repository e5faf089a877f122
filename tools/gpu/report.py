"""report.md and logs.zip, which are rewritten as the run goes on, so that one that is killed leaves both."""

import json
import os
import shutil
import time
import zipfile
from contextlib import suppress
from pathlib import Path
from typing import Any, Dict, List, NamedTuple

PASSED, FAILED, SKIPPED, CUT_OFF = "passed", "FAILED", "skipped", "CUT OFF"
_RUNNING, _NOT_RUN = "RUNNING, or cut off", "not run"


class Result(NamedTuple):
    status: str
    summary: str  # one line
    details: str = ""  # Markdown


def fenced(text: str) -> str:
    return f"````text\n{text.strip()}\n````"


class Report:
    def __init__(self, out: Path, logs: Path, stages: List[str], chosen: List[str]) -> None:
        """Keep the earlier results of the stages that are not chosen. ``logs`` is an empty folder to work in."""
        self.path, self._archive, self._logs = out / "report.md", out / "logs.zip", logs
        earlier = {}
        with suppress(OSError, ValueError, zipfile.BadZipFile), zipfile.ZipFile(str(self._archive)) as archive:
            archive.extractall(str(logs), [name for name in archive.namelist() if name.split("/")[0] not in chosen])
            earlier = json.loads((logs / "results.json").read_text("utf-8"))
        self._facts: Dict[str, str] = {}
        self._start_times: Dict[str, float] = {}
        self._stages: Dict[str, Dict[str, Any]] = {
            name: earlier[name] if name in earlier and name not in chosen else {"status": _NOT_RUN} for name in stages
        }
        for stage in self._stages.values():
            if stage["status"] == _RUNNING:
                stage["status"] = CUT_OFF
        self._write()

    def status_of(self, name: str) -> str:
        return self._stages[name]["status"]

    def new_folder(self, name: str) -> Path:
        """Return an empty folder whose files go into the archive."""
        shutil.rmtree(str(self._logs / name), ignore_errors=True)
        (self._logs / name).mkdir()
        return self._logs / name

    def describe(self, facts: Dict[str, str]) -> None:
        self._facts = facts
        _say("\n".join(f"{name}: {value}" for name, value in facts.items()))
        self._write()

    def start(self, name: str) -> Path:
        """Mark the stage as running, and return the folder for its logs."""
        started = time.strftime("%Y-%m-%d %H:%M:%S", time.gmtime())
        self._stages[name] = {"status": _RUNNING, "started": started, "facts": self._facts}
        self._start_times[name] = time.monotonic()
        _say(f"\nStarting {name}")
        self._write()
        return self.new_folder(name)

    def show_progress(self, results: Dict[str, Result]) -> None:
        for name, result in results.items():
            self._record(name, result._replace(status=_RUNNING))
        self._write()

    def finish(self, name: str, result: Result) -> None:
        self._record(name, result)
        self._write()
        _say(f"\n## {name}: {result.status} in {self._stages[name]['time']}. {result.summary}\n{result.details}")

    def _record(self, name: str, result: Result) -> None:
        self._stages[name].update(result._asdict(), time=f"{time.monotonic() - self._start_times[name]:.0f} s")

    def _markdown(self) -> str:
        lines = ["# arrayshim on a GPU", ""]
        lines += [f"- {name}: {value}" for name, value in self._facts.items()] or ["The machine is not examined yet."]
        lines += ["", f"The logs are in `{self._archive.name}`."]
        lines += ["", "| Stage | Result | Summary | Started (UTC) | Time |", "|---|---|---|---|---|"]
        for name, stage in self._stages.items():
            cells = [name, *(stage.get(key, "") for key in ("status", "summary", "started", "time"))]
            lines.append(f"| {' | '.join(cells)} |")
        for name, stage in self._stages.items():
            other = [
                f"{key}: {value}" for key, value in stage.get("facts", {}).items() if self._facts.get(key) != value
            ]
            parts = [f"From an earlier run, with {'; '.join(other)}." if other else "", stage.get("details", "")]
            if any(parts):
                lines += ["", f"## {name}", "", "\n\n".join(filter(None, parts))]
        return "\n".join(lines) + "\n"

    def _write(self) -> None:
        (self._logs / "results.json").write_text(json.dumps(self._stages, indent=1), "utf-8")
        partial = self.path.with_name(".partial")  # so that a run that is killed leaves whole files
        with zipfile.ZipFile(str(partial), "w", zipfile.ZIP_DEFLATED) as archive:
            for path in sorted(self._logs.rglob("*.*")):
                with suppress(FileNotFoundError):  # a running command may have just renamed it
                    archive.write(str(path), path.relative_to(self._logs).as_posix())
        os.replace(str(partial), str(self._archive))
        partial.write_text(self._markdown(), "utf-8")
        os.replace(str(partial), str(self.path))


def _say(text: str) -> None:
    print(text.encode("ascii", "backslashreplace").decode(), flush=True)  # the terminal may be ASCII
