"""Compiled Numba kernels, on Numba's arrays and on CuPy's."""

import cupy
import numpy
import pytest
import softgpu

numba = pytest.importorskip("numba")
from numba import cuda  # noqa: E402

pytestmark = pytest.mark.filterwarnings("ignore:.*Grid size")


vars(numpy).setdefault("row_stack", numpy.vstack)  # numba-cuda reads it, and NumPy 2.5 has none


@cuda.jit
def histogram(values, totals):
    counts = cuda.shared.array(16, numba.int32)
    thread = cuda.threadIdx.x
    if thread < 16:
        counts[thread] = 0
    cuda.syncthreads()
    for i in range(cuda.grid(1), values.size, cuda.gridsize(1)):
        cuda.atomic.add(counts, values[i], 1)
    cuda.syncthreads()
    if thread < 16:
        cuda.atomic.add(totals, thread, counts[thread])


@pytest.mark.parametrize("to_device", [cuda.to_device, cupy.asarray], ids=["numba", "cupy"])
def test_shared_memory_and_atomics(to_device):
    values = numpy.random.RandomState(0).randint(16, size=5000)
    arguments = to_device(values), to_device(numpy.zeros(16))
    with softgpu.counting() as counted:
        histogram[4, 64](*arguments)
    assert counted["launches"] == 1  # so this was not the simulator
    numpy.testing.assert_array_equal(cupy.asarray(arguments[1]).get(), numpy.bincount(values))


def test_streams_and_pinned_memory():
    stream, host = cuda.stream(), cuda.pinned_array(16)
    totals = cuda.to_device(numpy.zeros(16), stream=stream)
    histogram[1, 32, stream](cuda.to_device(numpy.arange(16), stream=stream), totals)
    totals.copy_to_host(host, stream=stream)
    stream.synchronize()
    assert (host == 1).all()
