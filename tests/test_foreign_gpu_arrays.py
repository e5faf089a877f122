"""Other libraries' GPU arrays: their streams, their devices, and lists of device arrays."""

import os

import numpy as np
import pytest

from arrayshim import ops

from .children import output_of
from .workout import calls, differing, outcomes

# softgpu then runs a stream's work as late as CUDA allows, so that a missing wait gives a wrong result.
LAZY = {"SOFTGPU_LAZY": "1", "SOFTGPU_DEVICES": "2"}


class Foreign:
    def __init__(self, array):
        self.array, self.shape = array, array.shape
        self.__cuda_array_interface__ = array.__cuda_array_interface__


@pytest.fixture
def real_gpu(gpu):
    if gpu.simulated:
        pytest.skip("the simulator's arrays are not on a GPU")
    return gpu


def test_every_op_takes_them(real_gpu, monkeypatch):
    monkeypatch.setattr(real_gpu, "get", ops.to_numpy)
    foreign = calls(lambda x: Foreign(real_gpu.put(x)))
    assert differing(outcomes(foreign, real_gpu), outcomes(calls(real_gpu.put), real_gpu)) == []


PRODUCERS = """
    import cupy
    import numpy as np
    from arrayshim import ops

    class Producer:
        '''Ones on the last GPU, which are still being written on a stream of its own.'''

        def __init__(self):
            self.device = cupy.cuda.Device(cupy.cuda.runtime.getDeviceCount() - 1)
            with self.device:
                self.array, self.stream = cupy.zeros(4), cupy.cuda.Stream(non_blocking=True)
                self.device.synchronize()
            self.add(1)

        def add(self, amount):
            with self.device, self.stream:
                self.array += amount

        def values(self):
            with self.device:
                self.stream.synchronize()
                return set(self.array.get().tolist())

    class NamesNoStream(Producer):
        @property
        def __cuda_array_interface__(self):
            return dict(data=(self.array.data.ptr, False), shape=(4,), typestr="<f8", version=2)

    class NamesItsStream(NamesNoStream):
        @property
        def __cuda_array_interface__(self):
            return dict(super().__cuda_array_interface__, version=3, stream=self.stream.ptr)

    class Dlpack(Producer):
        def __dlpack_device__(self):
            return 2, self.device.id

        def __dlpack__(self, stream=None):
            if cupy.cuda.runtime.getDevice() != self.device.id:  # as PyTorch does
                raise BufferError("not the current device")
            with self.stream:
                return self.array.__dlpack__(stream=stream)
"""


def test_work_is_ordered_with_the_producers_both_ways(real_gpu, needs):
    needs("cupy")
    code = f"""
    backend = {real_gpu.name!r}
    for kind in [NamesItsStream, NamesNoStream] + [Dlpack] * hasattr(cupy.ndarray, "__dlpack__"):
        x = kind()
        cast = ops.asarray(x, "float32", backend=backend)
        x.add(1)
        assert x.values() == {{2}} and set(ops.to_numpy(cast)) == {{1}}, kind

        x = kind()
        ops.scatter_max(x if backend == "cupy" else ops.asarray(x, backend=backend), ..., 1.5)
        x.add(1)
        assert x.values() == {{2.5}}, kind

        x = kind()
        groups = ops.group([0, 0, 1, 1])
        sums = ops.segment_sum(x if backend == "cupy" else ops.asarray(x, backend=backend), groups)
        assert ops.to_numpy(sums).tolist() == [2, 2], kind
        assert ops.asarray([1], like=cast).__cuda_array_interface__["shape"] == (1,)
        ops.flatten([cast, ops.asarray([1], like=cast)])  # two GPUs would not mix
        assert cupy.cuda.runtime.getDevice() == 0
    print("in order")
    """
    assert output_of(PRODUCERS + code, **LAZY) == "in order"


def test_groups_are_ordered_with_the_stream_that_made_them(needs):
    needs("cupy")
    code = """
        import cupy
        from arrayshim import ops

        x, ids = cupy.ones(600), cupy.arange(600) % 2
        first, second = (cupy.cuda.Stream(non_blocking=True) for _ in range(2))
        cupy.cuda.Device().synchronize()
        for given in (ids, ids.get()):
            with first:
                groups = ops.group(given)
                ops.segment_max(x, groups)
            with second:
                print(ops.to_numpy(ops.segment_sum(x, groups)).tolist())
    """
    assert output_of(code, **LAZY).splitlines() == ["[300.0, 300.0]"] * 2


def test_groups_of_the_host_serve_each_gpu_and_those_of_a_gpu_only_that(needs):
    needs("cupy")
    import cupy

    if cupy.cuda.runtime.getDeviceCount() < 2 and "SOFTGPU_STACK" not in os.environ:
        pytest.skip("needs two GPUs")
    code = """
        import cupy, pytest
        from arrayshim import ops

        first, groups = cupy.ones(2), ops.group([1, 1])
        with cupy.cuda.Device(1):
            second, ids = cupy.ones(2), cupy.asarray([1, 1])
        results = [ops.segment_sum(x, groups) for x in (first, second, ops.asarray(first, like=second))]
        print([(x.device.id, ops.to_numpy(x).tolist()) for x in results])
        with pytest.raises(TypeError, match="on GPU 0, but segment_ids was grouped from ids that were .* on GPU 1"):
            ops.segment_sum(first, ops.group(ids))
    """
    assert output_of(code, **LAZY) == str([(0, [0.0, 2.0]), (1, [0.0, 2.0]), (1, [0.0, 2.0])])


def test_numbas_managed_arrays_are_waited_for(needs, real_gpu):
    if real_gpu.name != "numba_cuda":
        pytest.skip("only Numba has arrays that are NumPy's too")
    code = """
        import numpy as np
        from numba import cuda
        from arrayshim import ops

        vars(np).setdefault("row_stack", np.vstack)  # numba-cuda reads it, and NumPy 2.5 has none

        @cuda.jit
        def add_one(x):
            x[cuda.grid(1)] += 1

        for allocate in (cuda.managed_array, cuda.mapped_array):
            x, stream = allocate(4, np.float64), cuda.stream()
            x[:] = 0
            for read in (ops.norm, lambda x: ops.flatten([x, x])[0], lambda x: ops.clip_grad_norm([x], 99)):
                add_one[1, 4, stream](x)
                print(float(read(x)))
            view = ops.asarray(x)
            add_one[1, 4, stream](x)
            print(float(ops.norm(view)))
    """
    assert output_of(code, **LAZY).split() == ["2.0", "2.0", "6.0", "8.0"] * 2


def test_a_list_of_device_arrays_is_stacked_there(gpu):
    grads = [gpu.put([3.0, 4.0]), gpu.put([12.0], "float32")]
    assert gpu.get(ops.norm([ops.norm(grad) for grad in grads])) == 13
    stacked = gpu.get(ops.asarray([[grads[0]], (gpu.put([1, 2], "int8"),)]))
    assert (stacked.dtype, stacked.tolist()) == ("float64", [[[3, 4]], [[1, 2]]])
    with pytest.raises(ValueError, match=r"ragged.*ops\.flatten"):
        ops.norm(grads)
    assert gpu.get(ops.norm(ops.flatten(grads))) == 13


def test_advice_for_mixing_the_host_and_a_gpu(gpu):
    host, device = np.ones(2), gpu.put([2.0, 3.0])
    with pytest.raises(TypeError, match=r"ops\.asarray\(x, like=\.\.\.\) or ops\.to_numpy\(x\)"):
        ops.flatten([device, host])
    assert gpu.get(ops.flatten([device, ops.asarray(host, like=device)])).tolist() == [2, 3, 1, 1]
    assert ops.flatten([ops.asarray(device, like=host), host]).tolist() == [2, 3, 1, 1]
    assert ops.asarray(device, like=device) is device


def test_advice_for_read_only_memory(real_gpu):
    x = Foreign(real_gpu.put([1.0, 2.0]))
    x.__cuda_array_interface__["data"] = (x.__cuda_array_interface__["data"][0], True)
    with pytest.raises(ValueError, match=r"read-only\. Pass a copy, as from ops\.flatten\(\[x\]\)"):
        ops.scatter_add(x, 0, 1)
    assert ops.to_numpy(ops.scatter_add(ops.flatten([x]), 0, 1)).tolist() == [2, 2]
    assert real_gpu.get(x.array).tolist() == [1, 2]
