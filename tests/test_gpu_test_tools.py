"""The means by which the GPU tests find faults: CuPy's pool, and softgpu's meter."""

import os

import numpy as np
import pytest

from .children import output_of
from .places import POOL_SWITCH, Cupy


def test_the_option_decides_whether_cupys_pool_is_used(needs, pytestconfig):
    needs("cupy")
    place = Cupy()
    pool = place.cupy.get_default_memory_pool()
    before = pool.used_bytes()
    x = place.put(np.ones(1 << 16))
    expected = {"off": False, "half": os.environ[POOL_SWITCH] == "1", "on": True}[pytestconfig.getoption("pool")]
    assert (pool.used_bytes() - before > x.nbytes // 2) == expected


def test_the_meter_fits_fewer_blocks_of_a_kernel_that_needs_more_registers(needs):
    needs("cupy")
    if os.environ.get("SOFTGPU_STACK") != "cupy14":
        pytest.skip("needs softgpu's stack cupy14")
    code = """
        import cupy, softgpu
        SOURCE = '''extern "C" __global__ void reverse(volatile int* x) {
            int kept[COUNT];
            x += threadIdx.x * COUNT;
            _Pragma("unroll") for (int i = 0; i < COUNT; ++i) kept[i] = x[i];
            _Pragma("unroll") for (int i = 0; i < COUNT; ++i) x[i] = kept[COUNT - 1 - i];
        }'''
        for count in (2, 150):
            x, kernel = cupy.zeros(256 * count, "int32"), cupy.RawKernel(SOURCE, "reverse", (f"-DCOUNT={count}",))
            with softgpu.metering() as launches:
                kernel((1,), (256,), (x,))
            print(launches[0].registers() >= count, launches[0].resident_blocks())
    """
    assert output_of(code, SOFTGPU_METER="1").splitlines() == ["True 8", "True 1"]
