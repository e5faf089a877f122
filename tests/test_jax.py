"""Real JAX arrays in every op, and the segment ops as replacements for JAX's. SciPy comes with JAX."""

import numpy as np
import pytest

from arrayshim import ops
from arrayshim._core.records import OPS

from .cases import assert_same_bits
from .workout import calls, contents

jax = pytest.importorskip("jax", reason="needs JAX: run `python3 dev.py frameworks`")
jnp = jax.numpy


def put(data, dtype=None):
    return jnp.asarray(data, dtype, device=jax.devices("cpu")[0])


@pytest.mark.parametrize("name", [name for name, op in OPS.items() if not op.traits.in_place])
def test_every_op_reads_jaxs_arrays(host_place, name):
    assert contents(getattr(ops, name)(*calls(put)[name])) == contents(getattr(ops, name)(*calls()[name]))


@pytest.mark.parametrize("name", [name for name, op in OPS.items() if op.traits.in_place])
def test_advice_for_changing_one_in_place(host_place, name):
    (first, *rest), expected = calls(put)[name], calls()[name]
    with pytest.raises(ValueError, match=r"read-only\. Pass a copy, as from numpy\.array\(x\)"):
        getattr(ops, name)(first, *rest)
    copies = jax.tree.map(np.array, first)
    assert contents(copies) == contents(expected[0])
    getattr(ops, name)(copies, *rest), getattr(ops, name)(*expected)
    assert contents(copies) == contents(expected[0])


@pytest.mark.parametrize("name", ["segment_sum", "segment_max", "segment_min"])
@pytest.mark.parametrize("dtype", ["float32", "int32"])
@pytest.mark.parametrize("num_segments", [(), (9,)])
def test_segment_ops_replace_jaxs(host_place, name, dtype, num_segments):
    random = np.random.RandomState(0)
    arguments = put(random.randint(-99, 99, (50, 2, 3)), dtype), put(random.choice([-1, 0, 2, 5], 50)), *num_segments
    expected = np.asarray(getattr(jax.ops, name)(*arguments))
    widens = (name, dtype) == ("segment_sum", "int32")
    assert_same_bits(getattr(ops, name)(*arguments), expected.astype("int64" if widens else dtype))


def test_results_go_back():
    like = put([0])
    back = ops.asarray(ops.segment_sum(put([1.0, 2.0]), [1, 1])[::-1], like=like)
    assert isinstance(back, jax.Array) and (back.device, back.dtype, back.tolist()) == (like.device, "float32", [3, 0])
    assert ops.asarray(back, like=like) is back
    assert ops.asarray(back, "int8", like=like).dtype == "int8"


def test_a_result_that_jax_would_wrap_is_refused():
    sums = ops.segment_sum(put([2**30] * 3, "int32"), [0, 0, 0])
    with pytest.raises(ValueError, match=r"^asarray: data holds 3221225472, which does not fit int32.*jax_enable_x64"):
        ops.asarray(sums, like=put([0]))
    with pytest.raises(ValueError, match=r"holds 1e\+300, which does not fit float32"):
        ops.asarray([1e300], like=put([0]))
    like = put([0])
    jax.config.update("jax_enable_x64", True)
    try:
        assert ops.asarray(sums, like=like).tolist() == [3 * 2**30]
    finally:
        jax.config.update("jax_enable_x64", False)


def test_advice_for_bfloat16():
    x = put([3, 4], jnp.bfloat16)
    with pytest.raises(TypeError, match=r"bfloat16\. Use ops\.asarray\(x, 'float32'\)"):
        ops.norm(x)
    assert ops.norm(ops.asarray(x, "float32")) == 5


@pytest.mark.parametrize("library, method", [("jax", "todense"), ("scipy", "toarray")])
def test_advice_for_a_sparse_matrix(library, method):
    import jax.experimental.sparse
    import scipy.sparse

    make = {"jax": jax.experimental.sparse.BCOO.fromdense, "scipy": scipy.sparse.csr_matrix}[library]
    x = make(np.array([[3.0, 0], [0, 4]]))
    for call in (ops.norm, ops.asarray, lambda x: ops.scatter_add(x, 0, 1), lambda x: ops.flatten([x])):
        with pytest.raises(TypeError, match=rf"sparse .*\.{method}\(\)"):
            call(x)
    assert ops.norm(getattr(x, method)()) == 5


def test_advice_for_a_traced_array():
    x = put([3.0, 4.0])
    with pytest.raises(TypeError, match=r"^norm: x is being traced.*jax\.pure_callback"):
        jax.jit(ops.norm)(x)
    assert jax.jit(lambda x: jax.pure_callback(ops.norm, jax.ShapeDtypeStruct((), x.dtype), x))(x) == 5
