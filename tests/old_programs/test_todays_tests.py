"""Samples of the tests that today's libraries ship give the same results under the runner, which says nothing."""

import pytest

from ..shipped import count, outcomes

SCIPY_MODULES = [
    "_lib.tests.test__util",
    "_lib.tests.test_array_api",
    "_lib.tests.test_public_api",
    "_lib.tests.test_deprecation",
    "cluster.tests.test_vq",
    "constants.tests.test_codata",
    "fft.tests.test_helper",
    "integrate.tests.test_quadrature",
    "interpolate.tests.test_polyint",
    "io.tests.test_netcdf",
    "linalg.tests.test_special_matrices",
    "ndimage.tests.test_measurements",
    "optimize.tests.test_zeros",
    "signal.tests.test_windows",
    "sparse.tests.test_construct",
    "sparse.tests.test_sputils",
    "spatial.tests.test_hausdorff",
    "special.tests.test_logsumexp",
    "stats.tests.test_contingency",
]
NUMBA_MODULES = ["tests.test_deprecations", "tests.test_jitmethod", "tests.test_typeof"]
PANDAS_MODULES = [
    "tests.api.test_api",
    "tests.apply.test_str",
    "tests.dtypes.test_inference",
    "tests.reshape.test_cut",
    "tests.series.test_reductions",
]


@pytest.mark.parametrize(
    "library, modules, at_least",
    [("scipy", SCIPY_MODULES, 1000), ("numba", NUMBA_MODULES, 40), ("pandas", PANDAS_MODULES, 1000)],
    ids=["scipy", "numba", "pandas"],
)
def test_they_are_untouched(tmp_path, library, modules, at_least):
    arguments = ["-m", "not slow", "--pyargs", *(f"{library}.{name}" for name in modules)]
    alone, patched = (outcomes(tmp_path, *arguments, patched=patched, is_silent=True) for patched in (False, True))
    print(count(alone, "passed"), len(alone))
    assert patched == alone and count(alone, "passed") > at_least
