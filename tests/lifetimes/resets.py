"""A reset frees a GPU's memory under whatever still refers to it. These cases come last, as it does so for all."""

import gc
import pickle

import numpy as np
import pytest

from arrayshim import ops

from .libraries import IDS, SUMS, driver

FROM_BEFORE_RESETS = []  # CuPy's pools and arrays, which would free their old addresses


def reset_context(library):
    if library.name == "cupy":
        pytest.skip("this frees only Numba's memory")
    library.cuda.current_context().reset()


def reset_device(library):
    if library.name == "numba_cuda":
        reset_context(library)  # close would free with no context current, which softgpu refuses
        library.cuda.close()
        assert library.cuda.gpus[0].primary_context is None  # though arrayshim imported Numba on another thread
    else:
        FROM_BEFORE_RESETS.append(library.pool)
        driver("cuDevicePrimaryCtxReset_v2", 0)
        library.use_new_pool()


@pytest.mark.parametrize("reset", [reset_context, reset_device])
def test_groups_of_the_host_outlive_it_and_those_of_the_gpu_refuse(library, reset):
    x, ids, stream = library.put(np.ones(600)), library.put(IDS), library.new_stream()
    of_host, of_gpu = ops.group(IDS), library.call(stream, ops.group, ids)
    results = [ops.segment_sum(x, groups) for groups in (of_host, of_gpu)]
    assert list(map(library.get, results)) == [SUMS, SUMS]
    FROM_BEFORE_RESETS.append((x, ids, stream, results))
    gc.collect()
    reset(library)

    x = ops.asarray(np.ones(600), backend=library.name)
    assert library.get(ops.segment_sum(x, of_host)) == SUMS
    for use in (lambda groups: ops.segment_sum(x, groups), lambda groups: groups.counts, pickle.dumps):
        with pytest.raises(RuntimeError, match=r"freed by a reset\. Group the ids again"):
            use(of_gpu)
    assert (len(of_gpu), of_gpu.num_segments) == (600, 2)
    del of_gpu
    assert library.get(ops.segment_sum(x, of_host)) == SUMS
