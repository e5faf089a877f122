"""Old code gets the Numba of its time. Each value was confirmed on Numba 0.48, but where a comment names another."""

import json
import textwrap

import pytest

from ..children import run, under_runner

numba = pytest.importorskip("numba")

VERSION = tuple(map(int, numba.__version__.split(".")[:2]))
needs_today = pytest.mark.skipif(VERSION < (0, 59), reason="this Numba still falls back to object mode")

# Each case is a module of its own. What it leaves in `result`, or the class of its error, is printed.
DRIVER = """
import importlib, json, sys, warnings
warnings.simplefilter("ignore")
results = {}
for name in sys.argv[1:]:
    try:
        results[name.rpartition(".")[2]] = str(importlib.import_module(name).result)
    except Exception as error:
        results[name.rpartition(".")[2]] = type(error).__name__
        print(name, repr(error), file=sys.stderr)
print(json.dumps(results))
"""
IMPORTS = "import pickle\nfrom fractions import Fraction\nimport numba\nimport numpy as np\n"

NARROW = """
    @numba.njit(locals={"n": numba.uint16})
    def length(x):
        n = x.shape[0]
        return n + 1 if x[0] else n
    result = length(np.zeros(70000))
"""
BARE = """
    @numba.jit
    def half(x):
        return Fraction(x, 2)
    result = half(3)
"""
BARE_UFUNC = """
    half = numba.vectorize(["f8(i8)"])(lambda x: float(Fraction(int(x), 2)))
    result = half(np.arange(3)).tolist()
"""

OLD = {
    "modules": (
        """
        from numba.decorators import jit
        from numba.errors import TypingError
        from numba.six import string_types
        from numba.targets.registry import CPUDispatcher
        from numba.typing.templates import signature
        import numba.targets.linalg
        result = (
            isinstance(jit(lambda: 0), CPUDispatcher),
            TypingError is numba.TypingError,
            string_types == (str,),
            str(signature(numba.float_, numba.numpy_support.from_dtype(np.dtype("i2")))),
            numba.utils.IS_PY3,
        )
        """,
        "(True, True, True, '(int16,) -> float32', True)",
    ),
    "jitclass": (
        """
        from numba.jitclass import jitclass as from_module
        from numba.jitclass.base import JitClassType
        from numba import jitclass
        @jitclass([("x", numba.int8)])
        class Box:
            def __init__(self, x):
                self.x = x
        result = Box(257).x, from_module is jitclass, isinstance(Box, JitClassType)
        """,
        "(1, True, True)",
    ),
    "generated": (
        """
        @numba.generated_jit(nopython=True)
        def count(x, step=1, *rest):
            kind, length = isinstance(x, numba.types.Integer), len(rest[0])
            return lambda x, step=1, *rest: (kind, length * step)
        result = count(1, 1, 5, 6, 7), numba.njit(lambda: count(0.5, 2, 5))(), len(count.signatures)
        """,
        "((True, 3), (False, 2), 2)",
    ),
    "generated_pickled": (
        """
        def choose(x):
            return (lambda x: x + 1) if x == numba.int64 else (lambda x: -x)
        choose = numba.generated_jit(choose)
        saved = pickle.dumps(choose)
        result = pickle.loads(saved)(np.int64(1)), pickle.loads(saved)(1.0), b"arrayshim" in saved
        """,
        "(2, -1.0, False)",
    ),
    "generated_in_object_mode": ("result = numba.generated_jit(lambda x: lambda x: Fraction(x, 2))(1)", "1/2"),
    "generated_with_other_parameters": ("result = numba.generated_jit(lambda x, y: lambda y, x: x)(1, 2)", "TypeError"),
    "autojit": ("result = numba.autojit(lambda x: Fraction(x, 2))(1)", "1/2"),  # 0.46
    "target": ("result = numba.njit(target='cpu')(lambda x: x + 1)(1)", "2"),
    "unknown_target": ("result = numba.jit(target='parallel')(lambda x: x + 1)(1)", "KeyError"),
    "target_backend": ("result = numba.jit(target_backend='cuda')(lambda x: x + 1)(1)", "2"),  # 0.58
    "narrow_local": (NARROW, "4464"),
    "narrow_local_in_parallel": (
        """
        @numba.njit(parallel=True, locals={"n": numba.uint8})
        def lengths(x):
            out = np.empty(2, np.int64)
            n = x.shape[1]
            for i in numba.prange(2):
                out[i] = np.int(n + 0.5)
            return out
        result = lengths(np.zeros((2, 300))).tolist()
        """,
        "[44, 44]",
    ),
    "bare": (BARE, "3/2"),
    "bare_stays_compiled_if_it_can": ("result = numba.jit(lambda x: x * 4)(2 ** 62)", "0"),
    "nopython_does_not_fall_back": ("result = numba.jit(nopython=True)(lambda: Fraction(1))()", "TypingError"),
    "bare_with_signature": ("result = numba.jit('f8(i8)')(lambda x: Fraction(x, 2))(3)", "3/2"),
    "bare_arguments": (
        """
        @numba.jit
        def gather(first, second=Fraction(1, 2), *rest):
            return first, str(second), rest
        result = gather([]), gather(1, 2, 3, 4), gather(second=5, first=None)
        """,
        "(([], '1/2', ()), (1, '2', (3, 4)), (None, '5', ()))",
    ),
    "lifted_loop": (
        """
        @numba.jit
        def fill(n, start=2 ** 62):
            out = np.zeros(n, dtype=np.int)
            label = Fraction(n)
            for i in range(n):
                out[i] = np.int(start * 4 + i)  # only compiled code wraps around
            return out.tolist(), str(label)
        result = fill(2)
        """,
        "([0, 1], '2')",
    ),
    "old_numpy_beside_a_lifted_loop": (
        """
        @numba.jit
        def spread(n):
            x = np.array([0, Fraction(1)], "f8", copy=False)
            for i in range(n):
                x[1] += i
            return int(x.ptp()), len(x.tostring())
        result = spread(3)
        """,
        "(4, 16)",
    ),
    "loop_of_objects": (
        """
        @numba.jit
        def total(n):
            out = Fraction(0)
            for i in range(n):
                out += Fraction(np.int(i), 4)
            return out
        result = total(3)
        """,
        "3/4",
    ),
    "bare_raises_its_own_error": ("result = numba.jit(lambda x: Fraction(1, x))(0)", "ZeroDivisionError"),
    "bare_ufunc": (BARE_UFUNC, "[0.0, 0.5, 1.0]"),
    "bare_gufunc": (
        """
        def halve(x, out):
            out[:] = [float(Fraction(int(each), 2)) for each in x]
        result = numba.guvectorize(["(i8[:], f8[:])"], "(n)->(n)")(halve)(np.arange(2)).tolist()
        """,
        "[0.0, 0.5]",
    ),
    "nopython_gufunc": (
        """
        def halve(x, out):
            out[0] = float(Fraction(1, 2))
        result = numba.guvectorize(["(i8[:], f8[:])"], "(n)->(n)", nopython=True)(halve)
        """,
        "TypingError",
    ),
    "numpy_names": (
        """
        @numba.njit
        def values(x):
            return np.int(x), np.float(2), np.bool(x), np.NaN, -np.Inf, np.zeros(1, np.float_).itemsize
        result = values(2.7)
        """,
        "(2, 2.0, True, nan, -inf, 8)",
    ),
    "numpy_functions": (  # 0.58
        """
        result = numba.njit(lambda x: (np.trapz(x), np.asfarray(x)[1]))(np.arange(3))
        """,
        "(2.0, 1.0)",
    ),
    "stand_ins": (
        """
        from numpy import array, float64
        def make(cast):
            return numba.njit(lambda given, default=float64: array([cast(1), given(2), default(3), float64(4)]))
        result = make(np.float64)(np.float64).tolist()
        """,
        "[1.0, 2.0, 3.0, 4.0]",
    ),
    "hot_module": (
        """
        for _ in range(5000):
            np.int, np.array
        result = numba.njit(lambda: np.int(np.sqrt(10.0)))()
        """,
        "3",
    ),
}
NEW = {
    "narrow_local": (NARROW, "AssertionError"),
    "bare": (BARE, "TypingError"),
    "bare_ufunc": (BARE_UFUNC, "TypingError"),
    "probes": (
        "result = [hasattr(numba, name) for name in ('jitclass', 'decorators', 'generated_jit')]",
        str([False] * 3),
    ),
    "dead_branch": (
        """
        OLD_NUMPY = False
        @numba.njit
        def whole(x):
            if OLD_NUMPY:
                return np.int(x)
            return int(x)
        result = whole(2.5), hasattr(numba, "generated_jit")
        """,
        "(2, False)",
    ),
}


def write_package(folder, name, cases):
    """Write each case as a module, and return the modules' names."""
    (folder / name).mkdir()
    (folder / name / "__init__.py").write_text("")
    for case, (source, _) in cases.items():
        (folder / name / f"{case}.py").write_text(IMPORTS + textwrap.dedent(source))
    return [f"{name}.{case}" for case in cases]


def results_of(folder, cases, *options):
    child = under_runner(*options, "-c", DRIVER, *write_package(folder, "cases", cases), path=[folder], NUMBA_OPT="0")
    assert child.returncode == 0, child.stderr
    return json.loads(child.stdout), child.stderr


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    return results_of(tmp_path_factory.mktemp("old"), OLD, "--old", "cases")


@pytest.fixture(scope="module")
def new(tmp_path_factory):
    return results_of(tmp_path_factory.mktemp("new"), NEW)


@pytest.mark.parametrize("case", OLD)
def test_old_code_gives_its_old_result(old, case):
    results, errors = old
    if case == "target_backend" and VERSION < (0, 54):
        pytest.skip("this Numba is older than the keyword")
    assert results[case] == OLD[case][1], errors


@needs_today
@pytest.mark.parametrize("case", NEW)
def test_new_code_is_untouched(new, case):
    results, errors = new
    assert results[case] == NEW[case][1], errors
    assert "arrayshim" not in errors


@needs_today
def test_a_name_inside_a_jitted_function_is_evidence_and_only_unrepaired_code_is_cached(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        textwrap.dedent("""
        import numba, numpy as np
        plain = numba.njit(cache=True)(lambda x: x + 1)
        @numba.njit(cache=True)
        def whole(x):
            return np.int(x)
        print(plain(1), len(plain.stats.cache_hits), flush=True)
        print(whole(2.5), len(whole.stats.cache_hits))
        generated = getattr(numba, "generated_jit", None)(lambda x: lambda x: -x, nopython=True, cache=True)
        print(generated(1), len(generated.stats.cache_hits))
        """)
    )
    first, second = (under_runner("--report", script) for _ in range(2))
    assert (first.stdout, second.stdout) == ("2 0\n2 0\n-1 0\n", "2 1\n2 0\n-1 1\n"), first.stderr
    assert "numpy.int" in second.stderr and "script.py:" in second.stderr
    unpatched = run(script)
    assert unpatched.stdout == "2 1\n" and unpatched.returncode == 1


@needs_today
def test_a_bare_function_falls_back_in_the_process_that_unpickles_it(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        textwrap.dedent("""
        import multiprocessing
        from fractions import Fraction
        from numba import autojit
        half = autojit(lambda x: Fraction(x, 2))
        if __name__ == "__main__":
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                print(*pool.map(half, [3]))
        """)
    )
    child = under_runner(script)
    assert child.stdout == "3/2\n", child.stderr


@needs_today
@pytest.mark.parametrize(("decorator", "is_offered"), [("jit", True), ("njit", False)])
def test_the_runner_offers_to_call_code_old_only_where_that_would_help(decorator, is_offered):
    child = under_runner("-c", f"import numba; numba.{decorator}(lambda: object())()")
    assert "TypingError" in child.stderr
    assert ("--old __main__" in child.stderr) == is_offered
