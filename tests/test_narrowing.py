"""``asarray(x, like=...)`` for a library that, as JAX does, narrows 64-bit dtypes without a word."""

import types

import numpy as np
import pytest

from arrayshim import ops

from .cases import assert_same_bits

NARROWED = {"int64": "int32", "uint64": "uint32", "float64": "float32", "complex128": "complex64"}
LARGEST = float(np.finfo("float32").max)


@pytest.fixture(params=["NumPy's dtypes", "its own dtypes"])
def like(request):
    dtypes = {name: np.dtype(name) if "NumPy" in request.param else object() for name in NARROWED.values()}

    class Array:
        def __init__(self, values):
            self.values = values.astype(NARROWED[values.dtype.name])
            self.dtype = dtypes[self.values.dtype.name]

        def __array_namespace__(self):
            return types.SimpleNamespace(asarray=Array, **dtypes)

    return Array(np.zeros(1))


@pytest.mark.parametrize(
    "dtype, value",
    [
        ("int64", 2**31),
        ("int64", -(2**31) - 1),
        ("int64", 2**63 - 1),
        ("uint64", 2**32),
        ("uint64", 2**64 - 1),
        ("float64", -1e39),
        ("complex128", complex(np.inf, 1e39)),
    ],
)
def test_a_value_that_would_be_lost_is_refused(like, dtype, value):
    last_of_many = np.zeros((3, 30_000), dtype)
    last_of_many[-1, -1] = value
    for data in (last_of_many, last_of_many[-1, -1]):
        with pytest.raises(ValueError, match=rf"^asarray: data holds .* does not fit {NARROWED[dtype]}, .* of {dtype}"):
            ops.asarray(data, like=like)


@pytest.mark.parametrize(
    "dtype, values",
    [
        ("int64", [2**31 - 1, -(2**31)]),
        ("int64", []),
        ("uint64", [2**32 - 1]),
        ("float64", [0.1, 1e-300, LARGEST * (1 + 2**-26), -np.inf, np.nan]),
        ("complex128", [complex(np.inf, 0.1)]),
    ],
)
def test_values_that_fit_are_rounded(like, dtype, values):
    data = np.array(values, dtype)
    with np.errstate(under="ignore"):
        assert_same_bits(ops.asarray(data, like=like).values, data.astype(NARROWED[dtype]))
