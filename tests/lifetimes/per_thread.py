"""Each thread has its own default stream here, and they all have the same handle."""

import numpy as np
import pytest

from arrayshim import ops

from .libraries import IDS, SUMS, in_new_thread


@pytest.mark.parametrize("origin", ["host", "device"])
def test_threads_share_groups(library, origin):
    x, ids = library.put(np.ones(600)), IDS if origin == "host" else library.put(IDS)
    groups = in_new_thread(lambda: ops.group(ids))
    kept = in_new_thread(lambda: ops.segment_sum(x, groups))
    assert in_new_thread(lambda: ops.to_numpy(ops.segment_sum(x, groups)).tolist()) == SUMS
    assert in_new_thread(lambda: ops.to_numpy(groups.counts).tolist()) == library.get(kept) == SUMS


def test_groups_may_be_dropped_while_another_thread_reads_them(library):
    x, groups = library.put(np.ones(600)), [ops.group(IDS)]
    kept = ops.segment_sum(x, groups[0])
    library.wait()
    sums = in_new_thread(lambda: ops.segment_sum(x, groups.pop()))
    assert ops.to_numpy(ops.segment_sum(x, ops.group(IDS * 0, 2))).tolist() == [600, 0]  # it would get the same memory
    assert library.get(sums) == library.get(kept) == SUMS


def test_numbas_arrays_are_ordered_with_the_thread_that_made_them(library):
    if library.name != "numba_cuda":
        pytest.skip("CuPy's arrays have no stream")
    x, groups = library.put(np.ones(600)), ops.group(IDS)
    sums = in_new_thread(lambda: ops.segment_sum(x, groups))
    assert ops.to_numpy(sums).tolist() == SUMS
    uploaded = in_new_thread(lambda: ops.asarray([1, 2], backend="numba_cuda"))
    assert uploaded.copy_to_host(stream=library.cuda.per_thread_default_stream()).tolist() == [1, 2]


def test_an_owner_that_names_the_default_stream_of_another_thread(library):
    cupy = pytest.importorskip("cupy")
    array = cupy.zeros(2)
    library.wait()
    owner = type("Owner", (), {"__cuda_array_interface__": dict(array.__cuda_array_interface__, stream=2)})()
    view = ops.asarray(owner, backend=library.name)
    in_new_thread(lambda: array.__iadd__(1))
    assert ops.to_numpy(view).tolist() == [1, 1]
