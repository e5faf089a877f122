"""The benchmark's fairness, as far as it shows without a GPU."""

import importlib
from unittest import mock

import numpy as np
import pytest

import arrayshim
from arrayshim import ops
from arrayshim._backends.compiling import ACCOUNT

from .children import ROOT

torch = pytest.importorskip("torch", reason="needs PyTorch: run `python3 dev.py frameworks`")

L2_BYTES = 50e6  # of an H100
SCALE = 0.01
# These show the cost of a call, or of arithmetic.
SMALL_ON_PURPOSE = ("small", "norm of 100", "flatten", " 1,000 segments", "eigh")


@pytest.fixture
def bench(monkeypatch):
    monkeypatch.syspath_prepend(str(ROOT / "bench"))
    return importlib.import_module


@pytest.fixture
def workloads(bench):
    module = bench("workloads")
    return {each.name: each for each in module.workloads(module.Variant(SCALE), on_gpu=True)}


def test_the_data_is_well_beyond_the_cache(workloads):
    for name, workload in workloads.items():
        if not any(word in name for word in SMALL_ON_PURPOSE):
            values = [x for value in workload.make().values() for x in (value if type(value) is list else [value])]
            assert sum(getattr(x, "nbytes", 0) for x in values) / SCALE > 5 * L2_BYTES, name


@pytest.mark.parametrize("name", ["take", "segment_sum, Groups", "segment_max, Groups", "segment_softmax, Groups"])
def test_pytorch_and_tensors_agree_with_us_on_the_workloads_that_only_a_gpu_runs(bench, workloads, name):
    class WithTensors(bench("machines").Cpu):
        def put(self, x, contender):
            return torch.tensor(x) if contender == "arrayshim tensors" else x.copy()

    peers = {"torch": bench("contenders.torch")}
    row = bench("measure").measure(workloads[name], WithTensors(), ["numpy", "tensors"], peers, 1)
    assert row["failures"] == {} and len(row["seconds"]) == 3


def test_pytorchs_determinism_is_switched_outside_the_timed_call(bench, workloads):
    seen = []

    class Watching(bench("machines").Cpu):
        def seconds(self, call, count):
            with mock.patch.object(torch, "use_deterministic_algorithms", side_effect=AssertionError):
                call()
            seen.append(torch.are_deterministic_algorithms_enabled())
            return 1

    peers = {"torch": bench("contenders.torch")}
    with mock.patch.object(torch.Tensor, "is_cuda", True):
        bench("measure").measure(workloads["scatter_add small"], Watching(), ["numpy"], peers, 1)
    assert sorted(seen) == [False, False, True, True] and not torch.are_deterministic_algorithms_enabled()


def test_pytorch_is_not_made_to_check_lengths(bench):
    with mock.patch.object(torch, "segment_reduce") as segment_reduce:
        bench("contenders.torch").reduce_max(np.ones((2, 1)), np.array([2]), 0)()
    assert segment_reduce.call_args[1]["unsafe"]


def test_a_long_run_is_credited_only_with_the_time_that_counts(bench, needs, monkeypatch):
    needs("numba")
    monkeypatch.setattr(ACCOUNT, "earned", 1e6)  # from the workload before
    monkeypatch.setattr(ACCOUNT, "spent", 0.0)
    long_run, x = bench("long_run"), np.ones((20_000, 16), "float32")
    long_run.fast_forward(lambda: ops.unflatten(x, [20_000]))
    assert arrayshim.which("reduce_sum", x).backend == "numpy"
    long_run.fast_forward(lambda: ops.reduce_sum(x, [20_000]))
    assert arrayshim.which("reduce_sum", x).backend == "numba" and ACCOUNT.earned <= long_run.LONG_RUN_SECONDS
