"""With --huge: more than 2**31 elements. The tables are touched only at their ends, or through a broadcast view."""

import numpy as np
import pytest

from arrayshim import ops

SIZE = 2**31 + 16


@pytest.fixture
def table(place):
    if place.simulated:
        pytest.skip("too large for Numba's simulator")
    return ops.asarray(np.zeros(SIZE, "int8"), backend=place.name)


def test_scatter_and_take_reach_the_far_end(place, table):
    ops.scatter_add(table, place.put([SIZE - 1, -1, 2**31, 3]), 1)
    ops.scatter_max(table, [2**31 + 1], 9)
    assert place.get(ops.take(table, place.put([-1, 2**31, 2**31 + 1, 3, 0]))).tolist() == [2, 1, 9, 1, 0]
    assert place.get(ops.unflatten(table, [SIZE - 1, 1])[1]).tolist() == [2]


def test_reductions_reach_the_far_end(place, table):
    ops.scatter_add(table, [0, -1], [3, 4])
    assert place.get(ops.norm(table)) == 5
    rows = table.reshape(-1, 16)
    assert place.get(ops.reduce_sum(rows, [1, len(rows) - 1])).sum(axis=1).tolist() == [3, 4]
    assert place.get(ops.reduce_max(rows, [len(rows)])[1])[0, -1] == len(rows) - 1


def test_flatten_reaches_the_far_end(place, table):
    ops.scatter_add(table, -1, 4)
    assert place.get(ops.take(ops.flatten([table], pad=1), [-2, -1])).tolist() == [4, 0]
