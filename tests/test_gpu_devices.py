"""Streams, and more than one GPU."""

import os

import numpy as np
import pytest

from arrayshim import ops

from .children import output_of


def test_cupy_launches_on_the_current_stream(needs, monkeypatch):
    needs("cupy")
    import cupy

    from arrayshim._backends.cupy import CupyBackend

    seen, run_kernel = set(), CupyBackend.run_kernel
    monkeypatch.setattr(
        CupyBackend, "run_kernel", lambda *a: seen.add(cupy.cuda.get_current_stream().ptr) or run_kernel(*a)
    )
    stream = cupy.cuda.Stream(non_blocking=True)
    with stream:
        table = ops.scatter_add(ops.asarray([0.0, 0.0], backend="cupy"), cupy.asarray([1, 1]), 2)
        assert ops.to_numpy(table).tolist() == [0, 4]
    assert seen == {stream.ptr}


def test_numba_launches_on_the_arrays_stream_and_orders_it_with_the_others(needs, monkeypatch):
    needs("numba_cuda")
    from numba import cuda

    from arrayshim._backends import numba_cuda

    if numba_cuda.SIMULATED:
        pytest.skip("the simulator has no streams")
    ours, other = cuda.stream(), cuda.stream()
    table, ids = cuda.to_device(np.zeros(2), stream=ours), cuda.to_device(np.array([1, 1]), stream=other)
    log, launch, order = [], numba_cuda.launch, numba_cuda._order
    monkeypatch.setattr(numba_cuda, "launch", lambda *a: log.append(a[4]) or launch(*a))
    monkeypatch.setattr(numba_cuda, "_order", lambda *a: log.append(a) or order(*a))
    ops.scatter_add(table, ids, 2)
    assert (log[0], set(log[1:-1]), log[-1]) == ((other, ours), {ours}, (ours, other))
    result = ops.take(table, [1])
    assert result.stream is ours and ops.to_numpy(result).tolist() == [4]


TWO_GPUS = """
    import numpy as np
    from arrayshim import ops
    if {name!r} == "cupy":
        import cupy
        on, current, device_of = cupy.cuda.Device, cupy.cuda.runtime.getDevice, lambda x: x.device.id
    else:
        from numba import cuda
        on, device_of = cuda.gpus.__getitem__, lambda x: int(x.gpu_data.context.device.id)
        current = lambda: int(cuda.current_context().device.id)
    first = ops.asarray(np.eye(2), backend={name!r})
    with on(1):
        second = ops.asarray(np.eye(2), backend={name!r})
    results = [ops.scatter_add(second, [0], 1), ops.norm(second), ops.flatten([second]), *ops.eigh(second)]
    foreign = type("Foreign", (), dict(__cuda_array_interface__=second.__cuda_array_interface__))()
    results.append(ops.asarray(foreign, backend={name!r}))
    assert [device_of(x) for x in results] == [1] * 6 and current() == 0
    assert ops.to_numpy(second).tolist() == [[2, 1], [0, 1]]
    try:
        ops.scatter_add(first, slice(None), second)
    except TypeError as error:
        print(error)
"""


def test_work_stays_on_the_arrays_gpu(gpu):
    if gpu.simulated:
        pytest.skip("the simulator has one device")
    count = gpu.cupy.cuda.runtime.getDeviceCount() if gpu.name == "cupy" else len(gpu.cuda.gpus)
    if count < 2 and "SOFTGPU_STACK" not in os.environ:
        pytest.skip("needs two GPUs")
    message = output_of(TWO_GPUS.format(name=gpu.name), SOFTGPU_DEVICES="2")
    assert f"table is a {gpu.name} array on GPU 0, but values is a {gpu.name} array on GPU 1" in message


def test_with_no_device_the_reason_is_given(gpu):
    if gpu.simulated:
        pytest.skip("the simulator always has a device")
    code = f"""
        import arrayshim
        from arrayshim import ops
        assert {gpu.name!r} not in arrayshim.available_backends()
        try:
            ops.asarray([1], backend={gpu.name!r})
        except arrayshim.BackendUnavailable as error:
            print(error)
    """
    assert "nodevice" in output_of(code, CUDA_VISIBLE_DEVICES="").lower().replace("_", "")
