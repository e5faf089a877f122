"""Old code gets the NumPy of its time, and new code beside it gets today's."""

import re

import numpy as np
import pytest

from ..children import output_of, run, under_runner
from .numpy_claims import GROUPS, claims_in, program

VERSION = tuple(map(int, re.findall(r"\d+", np.__version__)[:2]))
needs_numpy_2 = pytest.mark.skipif(VERSION < (2, 0), reason="NumPy 1 has the old behaviour itself")


def as_old(code, *options, **settings):
    result = under_runner("--old", "__main__", *options, "-c", code, **settings)
    assert result.returncode == 0, result.stderr
    return result


@pytest.mark.parametrize("repair", GROUPS)
def test_old_code_gets_what_the_old_release_gave(repair):
    assert as_old(program(claims_in(GROUPS[repair]))).stdout == ""


@needs_numpy_2
def test_new_code_is_answered_as_unpatched_while_old_code_is_loaded(tmp_path):
    # Claims that use a removed name would show that the code is old.
    claims = [claim for repair in GROUPS if repair != "numpy-names" for claim in claims_in(GROUPS[repair])]
    claims = [claim for claim in claims if not re.search(r"np\.(float|mat)\(", claim)]
    claims += ['np.dtype("complex_")', 'np.ones(1, "Float64")', "np.bool is bool", '"f" in np.sctypeDict']
    claims += ["[(each.lineno, each.filename) for each in warned(lambda: u8(200) + 100)][0][1] != '<string>'"]
    (tmp_path / "elder.py").write_text("import numpy as np\nassert np.float(np.uint8(200) + 100) == 300\n")
    unpatched = run("-c", "pass\n" + program(claims))
    patched = under_runner("--new", "__main__", "-c", "import elder\n" + program(claims), path=[tmp_path])
    assert unpatched.stdout.count("\n") > 40
    assert patched.stdout == unpatched.stdout, patched.stderr


def test_old_code_that_needs_no_repair_is_not_reported():
    code = """
import numpy as np
a = np.array([[2.0, 0], [0, 1]])
assert np.array(a, copy=False) is np.asarray(a) and float(np.array(1)) and np.array([1]) and np.uint8(3) + 4 == 7
np.sum(a), np.unique([1], return_inverse=True), np.linalg.solve(a, a), np.polyfit([0, 1], [0, 1], 1), np.vstack(a)
"""
    assert as_old(code).stderr == ""


@needs_numpy_2
def test_a_skipped_repair_leaves_the_others_that_share_its_function():
    claims = ["np.array([[1], []]).dtype == object", "raises(ValueError, lambda: np.array([1], copy=False))"]
    claims += ["u8(200) + 100 == 44", "raises(OverflowError, lambda: np.array([300], 'u1'))"]
    assert as_old(program(claims), "--skip", "numpy-copy", "--skip", "numpy-promotion").stdout == ""


@needs_numpy_2
def test_the_memory_of_wide_scalars_is_bounded_and_forgets_none_in_use():
    code = """
import numpy as np
kept = [np.uint8(200) + 0 for _ in range(3000)]
for _ in range(30000):
    np.uint8(1) + 1
from arrayshim._patch.libraries.numpy.widths import were_wide
print(len(were_wide) < 7000, {int(each + np.uint8(100)) for each in kept})
"""
    assert as_old(code).stdout.strip() == "True {300}"


@needs_numpy_2
def test_import_star_gives_the_old_names_and_leaves_the_builtins():
    code = """
from math import *
from numpy import *
print(type(mat([1])).__name__, NaN, max(1, 2), round(2.5), pow(2, 3), bool(2), type(atan(0)).__name__)
"""
    assert as_old(code).stdout.split() == ["matrix", "nan", "2", "2", "8.0", "True", "float"]


@needs_numpy_2
def test_the_decorators_and_the_runner_of_old_tests_work_without_nose(tmp_path):
    (tmp_path / "test_elder.py").write_text("""
import warnings
from numpy.testing import dec, raises, run_module_suite

@dec.skipif(lambda: True, "why")
def test_skipped():
    assert False

@dec.skipif(False)
@dec.deprecated()
def test_warns():
    warnings.warn("old", DeprecationWarning)

@raises(KeyError, ValueError)
def test_raises():
    int("x")

@raises(KeyError)
def test_fails_as_it_raises_nothing():
    pass

if __name__ == "__main__":
    run_module_suite()
""")
    result = under_runner("test_elder.py", path=[tmp_path], PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")
    assert "1 failed, 2 passed, 1 skipped" in result.stdout, result.stdout + result.stderr
    assert "::test_fails_as_it_raises_nothing" in result.stdout


@needs_numpy_2
def test_unpatch_gives_back_the_operators_and_the_names_of_dtypes():
    code = """
import warnings, arrayshim, numpy as np
warnings.simplefilter("ignore")
before = dict(vars(np.uint8)), dict(vars(np.ndarray)), list(np.sctypeDict)
arrayshim.patch(old=["__main__"], quiet=True)
print(np.uint8(200) + 100, np.dtype("float_"))
arrayshim.unpatch()
print(np.uint8(200) + 100, before == (dict(vars(np.uint8)), dict(vars(np.ndarray)), list(np.sctypeDict)))
"""
    assert output_of(code).split() == ["300", "float64", "44", "True"]
