"""The same positional calls give what the replaced functions give, wherever those exist and are right."""

import warnings

import numpy as np
import pytest

from arrayshim import ops

from .cases import assert_same_bits

INDICES = {
    "array": np.array([0, 2, 2, -1]),
    "int32": np.array([3, 3, 0], "int32"),
    "matrix": np.array([[0, 1], [1, 3]]),
    "list": [1, 1, 2],
    "integer": 2,
    "slice": slice(1, 3),
    "pair": (np.array([0, 0, 1]), np.array([2, 2, 0])),
    "columns": (slice(None), np.array([0, 0, 2])),
    "mask": np.array([True, False, True, True]),
}


def operands(index, dtype):
    """Small whole numbers, for which the order of additions and a trip through float32 change nothing."""
    table = np.arange(12).reshape(4, 3).astype(dtype)
    return table, np.random.RandomState(0).randint(0, 12, table[index].shape).astype(dtype)


@pytest.mark.parametrize("op", ["scatter_add", "scatter_max", "scatter_min"])
@pytest.mark.parametrize("dtype", ["float32", "float64", "int32", "uint64"])
def test_scatter_replaces_cupyx(needs, op, dtype):
    needs("cupy")
    import cupy
    import cupyx

    if not hasattr(cupyx, op):
        pytest.skip("CuPy 5 and 6 have no scatter_max or scatter_min to compare with")
    for index in INDICES.values():
        table, values = map(cupy.asarray, operands(index, dtype))
        on_device = [
            cupy.asarray(i) if isinstance(i, np.ndarray) else i for i in (index if type(index) is tuple else [index])
        ]
        index = tuple(on_device) if type(index) is tuple else on_device[0]
        theirs = table.copy()
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", DeprecationWarning)
            getattr(cupyx, op)(theirs, index, values)
        assert_same_bits(getattr(ops, op)(table, index, values).get(), theirs.get())


@pytest.mark.parametrize(
    "op, ufunc", [("scatter_add", np.add), ("scatter_max", np.maximum), ("scatter_min", np.minimum)]
)
@pytest.mark.parametrize("name", INDICES)
def test_scatter_replaces_ufunc_at(place, op, ufunc, name):
    table, values = operands(INDICES[name], "float32")
    ours = getattr(ops, op)(place.put(table), INDICES[name], values)
    ufunc.at(table, INDICES[name], values)
    assert_same_bits(place.get(ours), table)


@pytest.mark.parametrize(
    "arguments", [(), (1, 0), (np.inf, -1, True), ("nuc", (2, 0)), (-1, (0, 1), True), (0, 1)], ids=str
)
def test_norm_replaces_numpys(place, arguments):
    x = np.random.RandomState(0).standard_normal((2, 3, 4))
    ours, theirs = place.get(ops.norm(place.put(x), *arguments)), np.linalg.norm(x, *arguments)
    assert ours.shape == theirs.shape
    np.testing.assert_allclose(ours, theirs, rtol=1e-14)
