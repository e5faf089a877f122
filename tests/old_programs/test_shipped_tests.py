"""CuPy 7's own tests, with and without the patch."""

import cupy
import pytest

from ..shipped import count, outcomes
from .conftest import installed

pytestmark = pytest.mark.skipif(not cupy.__version__.startswith("14."), reason="it is for the newest CuPy and NumPy")

CUPY_7_FILES = [
    "ext_tests/test_scatter",
    "cuda_tests/test_compiler",
    "cuda_tests/test_stream",
    "cuda_tests/test_pinned_memory",
    "core_tests/test_function",
    "core_tests/test_core",
    "core_tests/test_internal",
    "core_tests/test_carray",
    "core_tests/test_flags",
    "test_type_routines",
    "manipulation_tests/test_transpose",
]


def test_most_of_cupy_7s_tests_pass(cupy_7_source, tmp_path):
    files = [cupy_7_source / "tests" / "cupy_tests" / f"{name}.py" for name in CUPY_7_FILES]
    arguments = ["--import-mode=importlib", f"--rootdir={cupy_7_source}", "-m", "not slow", *files]
    path = [installed("mock", "six")]
    alone, patched = (outcomes(tmp_path, *arguments, patched=patched, path=path) for patched in (False, True))
    print(*(name for name, outcome in patched.items() if outcome != "passed"), sep="\n")
    print(count(alone, "passed"), count(patched, "passed"), len(patched))
    assert count(alone, "passed") < 50 and count(patched, "passed") >= 195
