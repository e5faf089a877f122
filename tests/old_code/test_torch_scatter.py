"""The stand-in for torch_scatter: its results against loops, and who is given it."""

import importlib
import importlib.util
import itertools
import math
import textwrap

import pytest

from ..children import under_runner

torch = pytest.importorskip("torch")
plain = importlib.import_module("arrayshim._patch.libraries.torch_scatter.plain")

pytestmark = pytest.mark.filterwarnings("ignore:.*torch.jit.script", "ignore:.*is in beta")

T = torch.tensor
INDEX, POINTERS = T([0, 0, 0, 2, 2, 3]), T([0, 3, 3, 5, 6, 6])
OF_A_GROUP = {
    "sum": torch.sum,
    "add": torch.sum,
    "mean": torch.mean,
    "min": torch.min,
    "max": torch.max,
    "mul": torch.prod,
    "sub": lambda group: -group.sum(),
    "div": lambda group: 1 / group.prod(),
    "logsumexp": lambda group: group.logsumexp(0),
}


def values(*shape):
    return torch.randn(shape, dtype=torch.float64, generator=torch.Generator().manual_seed(0)).requires_grad_()


def first(result):
    return result[0] if isinstance(result, tuple) else result


def by_loops(name, src, index):
    """Reduce along the middle one of three axes, into five groups."""
    result = src.new_full((src.size(0), 5, src.size(2)), name in ("mul", "div"))
    for row, group, column in itertools.product(*map(range, result.shape)):
        members = src[row, :, column][index.expand_as(src)[row, :, column] == group]
        if len(members):
            result[row, group, column] = OF_A_GROUP[name](members)
    return result


def assert_same_with_gradient(got, expected, src):
    torch.testing.assert_close(got, expected)
    weights = values(*got.shape)
    torch.testing.assert_close(
        *(torch.autograd.grad(each, src, weights, retain_graph=True) for each in (got, expected))
    )


@pytest.mark.parametrize("name", OF_A_GROUP)
@pytest.mark.parametrize("shape", [(6,), (2, 6), (1, 6, 3), (2, 6, 3)])
def test_scatter_broadcasts_its_index(name, shape):
    src, index = values(2, 6, 3), torch.randint(4, shape, generator=torch.Generator().manual_seed(1))
    expected = by_loops(name, src, index.view({1: (1, 6, 1), 2: (2, 6, 1)}.get(len(shape), shape)))
    function = getattr(plain, f"scatter_{name}")
    assert_same_with_gradient(first(function(src, index, -2, dim_size=T(5))), expected, src)
    assert_same_with_gradient(first(torch.jit.script(function)(src, index, 1, None, 5)), expected, src)


@pytest.mark.parametrize("name", ["sum", "add", "mean", "min", "max"])
def test_segments(name):
    src = values(2, 6, 3)
    expected = by_loops(name, src, INDEX[:, None])
    for got in (
        first(getattr(plain, f"segment_{name}_coo")(src, INDEX[None], dim_size=5)),
        first(getattr(plain, f"segment_{name}_csr")(src, POINTERS[None])),
        torch.jit.script(plain.segment_coo)(src, INDEX[None], None, 5, name),
        torch.jit.script(plain.segment_csr)(src, POINTERS[None], None, name),
        torch.jit.script(plain.scatter)(src, INDEX, 1, None, 5, name),
    ):
        assert_same_with_gradient(got, expected, src)


def test_gathers():
    src = values(2, 5, 3)
    assert_same_with_gradient(plain.gather_coo(src, INDEX[None]), src[:, INDEX], src)
    assert_same_with_gradient(torch.jit.script(plain.gather_csr)(src, POINTERS[None]), src[:, INDEX], src)
    assert plain.gather_csr(T([7, 8]), T([1, 2, 4]), torch.full((5,), -1)).tolist() == [-1, 7, 8, 8, -1]


def test_composites():
    src = values(6)
    groups = (src * 1000).split([3, 2, 1])
    for name in ("softmax", "log_softmax"):
        expected = torch.cat([getattr(group, name)(0) for group in groups])
        assert_same_with_gradient(torch.jit.script(getattr(plain, f"scatter_{name}"))(src * 1000, INDEX), expected, src)
    for unbiased in (True, False):
        expected = torch.stack([src[:3].std(unbiased), src.new_zeros(()), src[3:5].std(unbiased), src.new_zeros(())])
        torch.testing.assert_close(plain.scatter_std(src, INDEX, unbiased=unbiased), expected, rtol=1e-6, atol=0)
    with pytest.raises(ValueError, match="floating point"):
        plain.scatter_softmax(INDEX, INDEX)


def test_a_tie_sends_the_whole_gradient_to_its_first_position():
    src = T([1.0, 5, 5, 2, 2, 0], requires_grad=True)
    for result, positions in (plain.scatter_max(src, INDEX), plain.segment_max_csr(src, POINTERS[:-1])):
        assert result.tolist() == [5, 0, 2, 0] and positions.tolist() == [1, 6, 3, 5]
        assert torch.autograd.grad(result.sum(), src)[0].tolist() == [0, 1, 0, 1, 0, 1]


def test_the_source_may_be_changed_before_the_backward_pass():
    leaf = T([1.0, 3], requires_grad=True)
    src = leaf * 1
    src -= plain.scatter_max(src, T([0, 0]))[0]
    assert torch.autograd.grad(src.sum(), leaf)[0].tolist() == [1, -1]


def test_edges_are_as_in_the_real_package():
    pair = T([0, 0, 1, 1])
    assert [each.tolist() for each in plain.scatter_max(T([math.nan, -1, -math.inf, math.nan]), pair)] == [
        [-1, 0],
        [1, 4],
    ]
    for dtype in (torch.int8, torch.int64, torch.float16):
        assert plain.scatter_min(T([3, 2, -5, 1], dtype=dtype), pair)[0].tolist() == [2, -5]
    assert plain.scatter_max(T([2**62, 2**62 + 1, -(2**62), -(2**63)]), pair)[0].tolist() == [2**62 + 1, -(2**62)]
    assert (
        plain.scatter_mean(T([-1, -2]), pair[:2]).item() == -2 and plain.segment_mean_coo(T([-1, -2]), pair[:2]) == -1
    )
    assert plain.segment_csr(torch.ones(3000, dtype=torch.bfloat16), T([0, 3000]), reduce="mean").item() == 1
    assert plain.segment_csr(T([1, 2, 4, 8]), T([1, 3])).tolist() == [6]
    assert [each.tolist() for each in plain.scatter_max(torch.ones(0), pair[:0], dim_size=1)] == [[0], [0]]


def test_out_joins_a_reduction_by_index_and_is_overwritten_by_pointers():
    src, index = T([1.0, 3]), T([0, 0])
    for name, expected in {"sum": 6, "mean": 3, "min": 1, "max": 3, "mul": 6, "sub": -2}.items():
        out = T([2.0, 9])
        assert first(getattr(plain, f"scatter_{name}")(src, index, out=out)) is out and out.tolist() == [expected, 9]
    assert plain.scatter_max(src, index, out=T([3.0]))[1].item() == 2
    assert plain.segment_coo(src, index, T([2.0, 9])).tolist() == [6, 9]
    assert plain.segment_csr(src, T([0, 2, 2]), T([2.0, 9])).tolist() == [4, 0]


def test_fill_value_has_the_meaning_of_the_first_releases():
    src, index = T([4.0, 4, -7]), T([0, 0, 2])
    assert plain.scatter_add(src, index, 0, None, None, 1).tolist() == [9, 1, -6]
    assert [each.tolist() for each in plain.scatter_max(src, index, fill_value=-1)] == [[4, -1, -1], [1, -1, -1]]


def test_a_bad_index_or_reduction_is_refused():
    with pytest.raises((RuntimeError, IndexError), match="out of bounds"):
        plain.scatter_max(torch.ones(2), T([0, 2]), dim_size=2)
    with pytest.raises(ValueError, match="not median"):
        plain.scatter(torch.ones(2), T([0, 1]), reduce="median")


@pytest.mark.skipif(bool(importlib.util.find_spec("torch_scatter")), reason="the real one is installed")
@pytest.mark.parametrize("is_broken", [False, True], ids=["missing", "broken"])
def test_old_code_gets_it_and_a_probe_does_not(tmp_path, is_broken):
    if is_broken:
        (tmp_path / "torch_scatter").mkdir()
        (tmp_path / "torch_scatter" / "__init__.py").write_text("raise OSError('undefined symbol')")
    old = """
        import pickle, torch, torch_scatter
        from torch_scatter.composite import scatter_softmax
        from torch_scatter.scatter import scatter_sum
        from torch_scatter.utils import broadcast

        @torch.jit.script
        def pooled(x, index):
            return torch_scatter.scatter(x, index, reduce="max") + scatter_sum(x, index)

        pickled = pickle.dumps([torch_scatter.scatter_max, scatter_softmax, broadcast])
        print(pooled(torch.tensor([1, 2]), torch.tensor([0, 0])).item(), torch_scatter.__version__)
        print(b"arrayshim" in pickled, pickle.loads(pickled)[1] is torch_scatter.composite.scatter_softmax)
    """
    (tmp_path / "earlier.py").write_text(textwrap.dedent(old))
    probe = (
        "import earlier\ntry:\n    import torch_scatter\nexcept Exception as error:\n    print(type(error).__name__)"
    )
    result = under_runner("-c", probe, path=[tmp_path])
    assert result.stdout == f"5 2.1.2\nFalse True\n{'OSError' if is_broken else 'ModuleNotFoundError'}\n", result.stderr
