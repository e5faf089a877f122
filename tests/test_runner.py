"""``python -m arrayshim run`` and ``patch_thinc``, as far as they need no thinc."""

import os
import signal
import subprocess
import sys
import venv

import pytest

import arrayshim

from .children import PACKAGE, output_of, run

RUNNER = ("-m", "arrayshim", "run")
ECHO = "import sys; print(sys.argv[1:], __name__); print('err', file=sys.stderr); sys.exit(7)"
ARGUMENTS = ["--gpu", "-h", "--", "two words", "$HOME;*", ""]
ENVIRONMENT = dict(os.environ, PYTHONPATH=str(PACKAGE.parent))
posix_only = pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")


@pytest.mark.parametrize(
    "form",
    [
        ["echo.py"],
        ["--", "echo.py"],
        ["-m", "echo"],
        ["--skip", "bounds", "--skip=vectors", "-u", "echo.py"],
        ["test"],
        ["--gpu", "-c", ECHO],
        ["--", sys.executable, "echo.py"],
    ],
    ids=str,
)
def test_arguments_streams_and_status_are_the_commands(tmp_path, form):
    for name in ("echo.py", "test"):  # the second is also a program on PATH
        (tmp_path / name).write_text(ECHO)
    result = run(*RUNNER, *form, *ARGUMENTS, path=[tmp_path])
    assert (result.returncode, result.stdout, result.stderr) == (7, f"{ARGUMENTS} __main__\n", "err\n")


@posix_only
def test_standard_input_and_signals_reach_the_command():
    command = [sys.executable, *RUNNER, "-c", "import time; print(input(), flush=True); time.sleep(60)"]
    with subprocess.Popen(
        command, env=ENVIRONMENT, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
    ) as process:
        process.stdin.write(b"hello\n")
        assert process.stdout.readline() == b"hello\n"
        process.terminate()
        assert process.wait() == -signal.SIGTERM


@posix_only
def test_a_program_does_not_inherit_pythons_ignored_sigpipe():
    assert run(*RUNNER, "--", "sh", "-c", "kill -PIPE $$").returncode == -signal.SIGPIPE


@pytest.mark.parametrize(
    "arguments, status, message",
    [
        (["run"], 2, "name a command"),
        (["run", "--gpu", "--"], 2, "name a command"),
        (["run", "--gup", "x.py"], 2, "unrecognized arguments: --gup"),
        (["run", ""], 2, "name a command"),
        (["run", "--skip", "pools", "x.py"], 2, "gpu-pooling"),
        ([], 2, "name a subcommand"),
        (["doctor"], 2, "python -m arrayshim.doctor"),
        (["run", "--", "no-such-program"], 127, "cannot run 'no-such-program'"),
    ],
)
def test_bad_usage(arguments, status, message):
    result = run("-m", "arrayshim", *arguments)
    assert result.returncode == status and message in result.stderr


def test_an_existing_sitecustomize_still_runs(tmp_path):
    (tmp_path / "sitecustomize.py").write_text("MINE = True")
    code = "import sys, numpy; print(sys.modules['sitecustomize'].MINE, 'arrayshim._runner.child' in sys.modules)"
    assert run(*RUNNER, "-c", code, path=[tmp_path]).stdout == "True True\n"


def test_another_interpreter_gets_arrayshim_and_none_of_our_other_packages(tmp_path):
    venv.create(str(tmp_path / "other"), symlinks=os.name != "nt")
    python = str(tmp_path / "other" / ("Scripts" if os.name == "nt" else "bin") / "python")
    code = """import importlib.util, sys
del sys.path[0]  # the working directory
has_it = bool(importlib.util.find_spec("arrayshim") and __import__("arrayshim"))
print(sys.path, importlib.util.find_spec("numpy"), has_it)"""
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    alone, under_runner = (
        subprocess.check_output([*prefix, python, "-c", code], env=environment, cwd=str(PACKAGE.parent)).decode()
        for prefix in ([], [sys.executable, *RUNNER, "--"])
    )
    assert alone.strip().endswith("None False") and under_runner == alone.replace("False", "True")


def test_a_python_that_imports_none_of_the_libraries_does_not_load_arrayshim():
    code = "import sys; print(sorted(set(sys.modules) - {'sitecustomize', 'atexit'}))"
    assert run(*RUNNER, "-c", code).stdout == run("-c", code).stdout != ""


@pytest.mark.parametrize(
    "way",
    [
        "import numpy.linalg",
        "import importlib; importlib.import_module('numpy')",
        "import importlib.util; importlib.util.find_spec('numpy')",
        "import arrayshim.ops",
        "import threading; t = threading.Thread(target=__import__, args=['numpy']); t.start(); import arrayshim",
    ],
)
def test_any_way_of_importing_a_library_starts_the_patch(way):
    code = f"""{way}
import sys, numpy
print(numpy.int, type(numpy.__loader__).__name__, type(sys.modules["arrayshim"].__loader__).__name__)"""
    assert run(*RUNNER, "-c", code).stdout == "<class 'int'> SourceFileLoader SourceFileLoader\n"


def test_an_unknown_repair_lists_the_known_ones():
    with pytest.raises(ValueError, match=r"no repair named 'pooling'.*gpu-pooling"):
        arrayshim.patch_thinc(skip=["pooling"])


@pytest.mark.parametrize(
    "version, said, is_touched",
    [(None, "thinc is not installed", False), ("8.3.4", "8.3.4 is not legacy", False), ("6.10.3", "is untested", True)],
)
def test_other_versions_of_thinc(version, said, is_touched):
    code = f"""
        import sys, arrayshim
        from arrayshim._patch.legacy_thinc import catalog
        sys.stderr, finders = sys.stdout, list(sys.meta_path)
        sys.modules["thinc"] = None
        if {version!r}:
            catalog.installed_version = lambda package: {version!r}
        arrayshim.patch_thinc()
        print(sys.meta_path != finders)
    """
    output = output_of(code)
    assert said in output and output.endswith(str(is_touched))
