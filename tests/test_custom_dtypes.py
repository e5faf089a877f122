"""The dtypes of ml_dtypes may claim the kind of a float. No op computes on them."""

import numpy as np
import pytest

from arrayshim import ops
from arrayshim._core.records import OPS

from .workout import calls, placed

ml_dtypes = pytest.importorskip("ml_dtypes", reason="needs ml_dtypes, which needs Python 3.8")

DTYPES = ["float8_e5m2", "float8_e4m3fn", "bfloat16"]


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("name", OPS)
def test_every_op_refuses_them(host_place, name, dtype):
    first, *others = calls()[name]
    arguments = [placed(first, lambda x: x.astype(getattr(ml_dtypes, dtype))), *others]
    with pytest.raises(TypeError, match=f"^{name}: .*{dtype}"):
        getattr(ops, name)(*(arguments[:1] if OPS[name].traits.converts else arguments))  # given a dtype, it casts


@pytest.mark.parametrize("dtype", DTYPES)
def test_as_values_or_as_the_dtype_to_make(host_place, dtype):
    custom, table = getattr(ml_dtypes, dtype), np.zeros(2)
    for call in [
        lambda: ops.scatter_add(table, np.arange(2), np.ones(2, custom)),
        lambda: ops.flatten([np.ones((2, 2))], custom),
        lambda: ops.asarray([1.0], custom),
    ]:
        with pytest.raises(TypeError, match=dtype):
            call()
    assert not table.any()


@pytest.mark.parametrize("dtype", DTYPES)
def test_asarray_casts_them(place, dtype):
    x = ops.asarray(np.ones(100, getattr(ml_dtypes, dtype)), "float32", backend=place.name)
    assert place.get(ops.reduce_sum(x, [100])).tolist() == [100]
