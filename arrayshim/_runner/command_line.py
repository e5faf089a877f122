"""The runner's own process, which becomes the command."""

import argparse
import os
import shutil
import signal
import subprocess
import sys
from typing import Dict, List

from . import ANNOUNCED_VARIABLE, GPU_VARIABLE

_STARTUP = os.path.join(os.path.dirname(os.path.abspath(__file__)), "startup")
_USAGE = """%(prog)s [--gpu] -- COMMAND [ARGUMENTS]
       %(prog)s [--gpu] (SCRIPT.py | -m MODULE | -c CODE) [ARGUMENTS]"""


def main(arguments: List[str]) -> int:
    parser = argparse.ArgumentParser(prog="python -m arrayshim")
    summary = "Run a command with legacy thinc (spaCy 2, Prodigy) repaired, in it and in its child processes."
    commands = parser.add_subparsers(dest="subcommand")
    run = commands.add_parser("run", usage=_USAGE, help=summary, description=summary, allow_abbrev=False)
    run.add_argument("--gpu", action="store_true", help="call require_gpu() once spaCy or thinc has been imported")

    # argparse must not see the command's own arguments.
    ours = next((i for i, word in enumerate(arguments[1:], 1) if _starts_command(word)), len(arguments))
    options = parser.parse_args(arguments[:ours])
    if options.subcommand is None:
        parser.error("name a subcommand, as in: python -m arrayshim run train.py")
    command = arguments[ours:]
    is_explicit = command[:1] == ["--"]
    if not command[is_explicit:]:
        run.error("name a command, a script or a module to run")
    return _become(_resolved(command[is_explicit:], is_explicit), _environment(options.gpu))


def _starts_command(word: str) -> bool:
    return word in ("--", "-") or word.startswith(("-m", "-c")) or not word.startswith("-")


def _resolved(command: List[str], is_explicit: bool) -> List[str]:
    """Python's own forms get this interpreter. A program is looked for on PATH, then beside this interpreter."""
    first = command[0]
    program = shutil.which(first) or shutil.which(first, path=os.path.dirname(sys.executable))
    is_script = first.endswith((".py", ".pyz")) or (program is None and os.path.exists(first) and not is_explicit)
    if first.startswith("-") or (is_script and not (is_explicit and program and os.name != "nt")):
        return [sys.executable, *command]
    return [program or first, *command[1:]]


def _environment(gpu: bool) -> Dict[str, str]:
    environment = dict(os.environ)
    environment.pop(ANNOUNCED_VARIABLE, None)
    others = environment.get("PYTHONPATH")
    environment["PYTHONPATH"] = _STARTUP + os.pathsep + others if others else _STARTUP
    environment[GPU_VARIABLE] = "1" if gpu else ""
    return environment


def _become(command: List[str], environment: Dict[str, str]) -> int:
    """With exec, the streams, the signals and the exit status are the command's own."""
    try:
        if os.name == "nt":  # it has no real exec, and the console sends Ctrl-C to the command itself
            signal.signal(signal.SIGINT, lambda *_: None)
            return subprocess.call(command, env=environment)
        for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(ignored_by_python, signal.SIG_DFL)
        os.execvpe(command[0], command, environment)
    except OSError as error:
        is_missing = isinstance(error, FileNotFoundError)
        way_out = "Give its path, or activate its environment." if is_missing else "Put its interpreter before it."
        print(f"arrayshim: cannot run {command[0]!r}: {error.strerror}. {way_out}", file=sys.stderr)
        return 127 if is_missing else 126  # as a shell does
