"""A view from ``asarray`` is ordered with its owner's work at every call, both ways."""

import numpy as np
import pytest

import arrayshim
from arrayshim import ops

cupy = pytest.importorskip("cupy")


class Owner:
    """Four numbers, which CuPy changes on a stream that the ops do not use."""

    def __init__(self):
        self.array, self.stream = cupy.zeros(4), cupy.cuda.Stream(non_blocking=True)
        cupy.cuda.Device().synchronize()

    def view(self, backend):
        return ops.asarray(self, backend=backend)

    def add(self, amount):
        with self.stream:
            self.array += amount

    def values(self):
        with self.stream:
            copy = self.array + 0
        self.stream.synchronize()
        return copy.get().tolist()

    def call(self, op, *arguments):
        return op(*arguments)


class TellsNoStream(Owner):
    @property
    def __cuda_array_interface__(self):
        return {"data": (self.array.data.ptr, False), "shape": (4,), "typestr": "<f8", "version": 2}


class TellsItsStream(TellsNoStream):
    @property
    def __cuda_array_interface__(self):
        return dict(super().__cuda_array_interface__, version=3, stream=self.stream.ptr)


class HasOnlyDlpack(Owner):
    def __init__(self):
        if not hasattr(cupy.ndarray, "__dlpack__"):
            pytest.skip("this CuPy has no DLPack")
        super().__init__()

    def __dlpack_device__(self):
        return 2, self.array.device.id

    def __dlpack__(self, stream=None):
        with self.stream:
            return self.array.__dlpack__(stream=stream)


def other_than(backend):
    other = "cupy" if backend == "numba_cuda" else "numba_cuda"
    if other not in arrayshim.available_backends():
        pytest.skip("needs both GPU backends")
    return other


class ViewedThroughTheOtherBackend(TellsNoStream):
    def view(self, backend):
        return ops.asarray(ops.asarray(self, backend=other_than(backend)), backend=backend)


class OfTheOtherBackend(Owner):
    """CuPy's array on its current stream, or Numba's on the default stream."""

    def view(self, backend):
        if other_than(backend) == "cupy":
            self.current = self.stream
            return ops.asarray(self.array, backend=backend)
        from numba import cuda

        self.current, self.stream = self.stream, cupy.cuda.Stream.null
        interface = dict(self.array.__cuda_array_interface__, stream=None)
        return ops.asarray(cuda.from_cuda_array_interface(interface, self.array), backend=backend)

    def call(self, op, *arguments):
        with self.current:
            return op(*arguments)


@pytest.fixture(params=[TellsItsStream, TellsNoStream, HasOnlyDlpack, ViewedThroughTheOtherBackend, OfTheOtherBackend])
def owner(request, library):
    return request.param()


READS = {
    "whole": lambda view: ops.to_numpy(view)[0],
    "slice": lambda view: ops.to_numpy(view[1:][1:])[0],
    "piece": lambda view: ops.to_numpy(ops.unflatten(view, [1, 3])[1])[0],
    "norm": lambda view: ops.to_numpy(ops.norm(view)) / 2,
    "flatten": lambda view: ops.to_numpy(ops.flatten([view[:2], view[2:]]))[0],
    "clip": lambda view: ops.clip_grad_norm([view[:2], view[2:]], 99) / 2,
}


def test_an_op_follows_the_owners_work(library, owner):
    view, got = owner.view(library.name), {}
    for count, (name, read) in enumerate(READS.items(), 1):
        owner.call(read, view)  # compiling would wait for all streams
        owner.add(1)
        got[name] = owner.call(read, view) - count
    assert got == pytest.approx(dict.fromkeys(READS, 0))


def test_the_owners_work_follows_an_op(library, owner):
    view, groups, ones = owner.view(library.name), ops.group([0, 1]), library.put(np.ones(2))
    for count in (1, 2):
        owner.call(ops.scatter_add, view[2:], groups, ones)
        assert owner.values() == [0, 0, count, count]
    owner.call(ops.clip_grad_norm, [view[:3], view[3:]], 2**0.5)
    assert owner.values() == pytest.approx([0, 0, 1, 1])
