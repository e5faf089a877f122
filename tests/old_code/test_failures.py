"""What the runner says after the traceback of a program that still fails."""

import sys

import numpy as np
import pytest

from ..children import run, under_runner

needs_numpy_2 = pytest.mark.skipif(np.__version__ < "2", reason="this NumPy allows it")


def said_after(code, *options):
    """What follows the traceback, which must be as it is unpatched."""
    alone, result = run("-c", code), under_runner(*options, "-c", code)
    assert result.returncode == alone.returncode and result.stderr.startswith(alone.stderr)
    return " ".join(result.stderr[len(alone.stderr) :].split())


def test_a_known_cause_gets_the_doctors_fix():
    said = said_after("raise RuntimeError('CUDA out of memory. Tried to allocate 2.00 GiB')")
    assert said.startswith("arrayshim: error: ") and "[cuda-out-of-memory]" in said and "batch" in said


def test_the_runner_does_not_advise_itself():
    said = said_after("raise AttributeError(\"module 'cupy' has no attribute 'util'\")")
    assert "[cupy-api-removed]" in said and "arrayshim run" not in said


@pytest.mark.parametrize(
    "code",
    [
        "1 / 0",
        "import numpy; hasattr(numpy, 'int'); {}['int']",
        "raise KeyboardInterrupt('CUDA out of memory')",
        "import sys; sys.exit(3)",
        "def f():\n  try: raise RuntimeError('CUDA out of memory.')\n  except RuntimeError:\n"
        "    import sys; _, sys.last_value, sys.last_traceback = sys.exc_info()\nf()",  # as pytest does
    ],
)
def test_nothing_is_said_of_anything_else(code):
    assert said_after(code) == ""


@pytest.mark.parametrize("name, cure", [("pkg_resources", '"setuptools<81"'), ("distutils", '"setuptools"')])
def test_the_setuptools_is_named(name, cure):
    said = said_after(f"raise ModuleNotFoundError('No module named {name}', name='{name}')")
    assert said.endswith(f"{sys.executable} -m pip install {cure}")


@needs_numpy_2
@pytest.mark.parametrize(
    "code",
    [
        "import numpy as np; np.array([1], copy=False)",
        "import numpy as np\ntry:\n    np.float_\nexcept AttributeError:\n    raise RuntimeError('too new')",
    ],
)
def test_code_that_may_be_old_is_offered_the_option_that_cures_it(code):
    assert said_after(code).endswith("-m arrayshim run --old __main__ -- COMMAND")
    assert under_runner("--old", "__main__", "-c", code).returncode == 0
