"""Old code gets the Numba CUDA of its time. Each value was confirmed on Numba 0.46."""

import pytest

from ..places import SIMULATOR
from .test_numba import results_of

KERNEL = """
    from numba import cuda
    def bump(x):
        x[cuda.threadIdx.x + cuda.blockIdx.x] += 1
    x = np.zeros(2)
"""
UNCONFIGURED = KERNEL + "    cuda.jit(bump)(x)\n    result = x.tolist()"
HOST_IS_FREED = """
    import weakref
    from numba import cuda
    host = np.zeros(2)
    alive, device = weakref.ref(host), cuda.to_device(host)
    del host
    result = alive() is None
"""


def _after_kernel(line):
    return f"{KERNEL}    {line}\n    result = x.tolist()"


OLD = {
    "unconfigured": (UNCONFIGURED, "[1.0, 0.0]"),
    "autojit": (_after_kernel("cuda.autojit(bump)[1, 2](x)"), "[1.0, 1.0]"),
    "target": (_after_kernel("numba.jit(target='cuda')(bump)[1, 2](x)"), "[1.0, 1.0]"),
    "target_with_signature": (_after_kernel("numba.jit('void(f8[:])', target='cuda')(bump)(x)"), "[1.0, 0.0]"),
    "argtypes": (_after_kernel("cuda.jit(argtypes=[numba.f8[:]], bind=False)(bump)[1, 2](x)"), "[1.0, 1.0]"),
    "device_function": (
        """
        from numba import cuda
        @cuda.jit(restype=numba.f8, argtypes=[numba.f8], device=True, inline=True)
        def half(x):
            return x / 2
        @cuda.jit
        def fill(x):
            scratch = cuda.local.array(1, numba.float_)
            scratch[0] = half(np.float(5))
            x[0], x[1], x[2] = scratch[0], np.int(scratch[0]), np.Inf
        x = np.zeros(3)
        fill[1, 1](x)
        result = x.tolist()
        """,
        "[2.5, 2.0, inf]",
    ),
    "to_host": (_after_kernel("d = cuda.to_device(x[1:]); cuda.jit(bump)[1, 1](d); d.to_host()"), "[0.0, 1.0]"),
    "to_host_with_no_host": ("from numba import cuda\ncuda.device_array(1).to_host()", "ValueError"),
    "handles": (
        """
        from numba import cuda
        d = cuda.to_device(np.zeros(2))
        address = d.__cuda_array_interface__["data"][0]
        result = (
            d.gpu_data.handle.value == d.gpu_data.device_pointer.value == address,
            [type(each.handle.value).__name__ for each in (cuda.stream(), cuda.event(), cuda.current_context())],
            type(cuda.get_current_device().name).__name__,
        )
        """,
        "(True, ['int', 'int', 'int'], 'bytes')",
    ),
}
NEW = {"unconfigured": (UNCONFIGURED, "ValueError"), "host_is_freed": (HOST_IS_FREED, "True")}
# In each, the removed name or keyword is all that shows the code to be old.
UNDATED = {name: OLD[name] for name in ("to_host", "target")}


@pytest.fixture
def numba_cuda(needs):
    needs("numba_cuda")
    if SIMULATOR:
        pytest.skip("needs a GPU")


def _expected(cases):
    return {name: expected for name, (_, expected) in cases.items()}


def test_old_code_gives_its_old_results(numba_cuda, tmp_path):
    results, errors = results_of(tmp_path, OLD, "--old", "cases")
    assert results == _expected(OLD), errors


def test_new_code_is_untouched(numba_cuda, tmp_path):
    results, errors = results_of(tmp_path, NEW)
    assert results == _expected(NEW), errors


@pytest.mark.parametrize("case", UNDATED)
def test_one_use_is_evidence_enough(numba_cuda, tmp_path, case):
    results, errors = results_of(tmp_path, {case: UNDATED[case]})
    assert results[case] == UNDATED[case][1], errors
