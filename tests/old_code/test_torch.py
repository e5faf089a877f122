"""Old code gets the PyTorch of its time, and new code today's."""

import importlib.util
import json
import textwrap

import pytest

from ..children import under_runner

pytestmark = pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="needs PyTorch")

PRELUDE = """
import json, torch
from torch.optim import lr_scheduler as rates

T = torch.tensor
A, S, W = T([[2.0, 1], [7, 3]]), T([[2.0, 1], [1, 3]]), T([[1.0, 2, 4], [3, 5, 7]])
x, parts, ones = T([1.0, 4, 2, 8]), T([[1.0, 2], [4, 1], [0, 3], [5, 9]]), torch.ones(2, 2)
spiral, mask = T([[1.0, -4], [1, 1]]), T([1, 0, 0, 1], dtype=torch.uint8)

def sgd():
    return torch.optim.SGD([torch.zeros(1, requires_grad=True)], 0.1)

def gradient(function, at):
    at = at.clone().requires_grad_()
    return torch.autograd.grad(function(at), at)[0]

def filled(function, *args):
    out = torch.empty(0), torch.empty(0)
    function(*args, out=out)
    return out

def zeroed():
    from torch.autograd.gradcheck import zero_gradients
    leaf = x.clone().requires_grad_()
    leaf.sum().backward()
    zero_gradients([[leaf]])
    return leaf.grad

class Scaled(torch.autograd.Function):
    def __init__(self, factor):
        super().__init__()
        self.factor = factor

    def forward(self, a, b):
        self.save_for_backward(a)
        return self.factor * a * a + b

    def backward(self, slope):
        return 2 * self.factor * self.saved_tensors[0] * slope, slope if self.needs_input_grad[1] else None

def with_metaclass():
    class Made(torch._six.with_metaclass(type("Meta", (type,), {}), int)):
        pass
    return type(Made).__name__, Made.__bases__ == (int,)

def plain(value):
    value = value.tolist() if torch.is_tensor(value) else value
    return [plain(each) for each in value] if isinstance(value, (list, tuple)) else value
"""

# Each value is what the release that is named above it gives.
MEANINGS = {
    # PyTorch 1.0
    "x[1 - (x > 3)], (1 - (x > 3)).float() * x, (2 - (x > 3)).sum(), 1 - x": [[1, 2], [1, 0, 2, 0], 6, [0, -3, -1, -7]],
    "Scaled(3)(x, x), gradient(lambda a: Scaled(3)(a, x).sum(), x)": [[4, 52, 14, 200], [6, 24, 12, 48]],
    # PyTorch 1.7
    "torch.symeig(A)": [[1.382, 3.618], []],
    "A.symeig(upper=False).eigenvalues": [-4.5178, 9.5178],
    "torch.symeig(A, True).eigenvectors.abs()": [[0.8507, 0.5257], [0.5257, 0.8507]],
    "gradient(lambda a: torch.symeig(a, True)[1][0, 0] ** 2, S)": [[-0.1789, -0.0894], [-0.0894, 0.1789]],
    "filled(torch.symeig, S)": [[1.382, 3.618], []],
    "torch.eig(T([[0.0, -1], [1, 0]]))": [[[0, 1], [0, -1]], []],
    "(lambda v: spiral @ v - v @ T([[1.0, 2], [-2, 1]]))(spiral.eig(True)[1]), spiral.eig(True)[1].norm()": [
        [[0, 0], [0, 0]],
        1,
    ],
    "A.eig(eigenvectors=True)[1].abs()": [[0.415, 0.2989], [0.9098, 0.9543]],
    "torch.solve(S, A)": [[[-5, 0], [12, 1]], [[7, 3], [0.2857, 0.1429]]],
    "S.solve(torch.stack([A, S])).solution": [[[-5, 0], [12, 1]], [[1, 0], [0, 1]]],
    "torch.solve(S, torch.stack([A, S])).LU.shape": [2, 2, 2],
    "gradient(lambda a: torch.solve(ones, a)[0].sum(), S)": [[-0.32, -0.16], [-0.16, -0.08]],
    "torch.lstsq(T([1.0, 2, 5]), W.t())": [
        [[1.7258], [-0.2742], [-0.127]],
        [[-4.5826, -8.9469], [0.3583, -1.7182], [0.7165, -0.6399]],
    ],
    "T([[1.0], [2]]).lstsq(W)": [
        [[0.0645], [0.1129], [0.1774]],
        [[-4.5826, 0.3583, 0.7165], [-8.9469, -1.7182, -0.6399]],
    ],
    "torch.lstsq(ones, ones * 0)[0]": [[0, 0], [0, 0]],
    "torch.matrix_rank(A), torch.matrix_rank(A, 1.0)": [2, 1],
    "torch.matrix_rank(A, True), torch.matrix_rank(ones, symmetric=True)": [2, 1],
    "torch.rfft(x, 1)": [[15, 0], [-1, 4], [-9, 0]],
    "W.rfft(2, normalized=True, onesided=False)": [
        [[8.9815, 0], [-2.0412, 1.4142], [-2.0412, -1.4142]],
        [[-3.266, 0], [0.4082, 0], [0.4082, 0]],
    ],
    "torch.fft(parts, 1)": [[10, 15], [-7, 0], [-8, -5], [9, -2]],
    "parts.view(2, 2, 2).fft(2, True)": [[[5, 7.5], [-4, -2.5]], [[0, -4.5], [1, 3.5]]],
    "torch.ifft(parts, signal_ndim=1)": [[2.5, 3.75], [2.25, -0.5], [-2, -1.25], [-1.75, 0]],
    "torch.irfft(parts[:3], 1)": [1.8, -0.3913, -0.1883, -2.0006, 1.7802],
    "parts.irfft(1, onesided=False)": [2.25, -0.25, -1.75, 0.75],
    "torch.irfft(parts.view(2, 2, 2), 2, True, signal_sizes=(2, 2))": [[5, -4], [0, 1]],
    "gradient(lambda a: (torch.irfft(a, 1, onesided=False) * x).sum(), parts)": [
        [3.75, 0],
        [-0.25, 1],
        [-2.25, 0],
        [-0.25, -1],
    ],
    "gradient(lambda a: (torch.rfft(a, 1) * parts[:3]).sum(), x)": [5, 0, -3, 2],
    "gradient(lambda a: (torch.irfft(a, 1, signal_sizes=[4]) * x).sum(), parts[:3])": [
        [3.75, 0],
        [-0.5, 2],
        [-2.25, 0],
    ],
    "torch.stft(x, 4, 4, center=False), x.stft(2, 1).shape": [[[[15, 0]], [[-1, 4]], [[-9, 0]]], [2, 5, 2]],
    "torch.istft(torch.stft(x, 2, 1), 2, 1)": [1, 4, 2, 8],
    "x.masked_fill(mask, 0), x.clone().masked_fill_(mask=mask, value=0)": [[0, 4, 2, 0], [0, 4, 2, 0]],
    "torch.masked_select(x, mask)": [1, 8],
    "x.masked_scatter(mask, -x)": [-1, 4, 2, -4],
    "rates.StepLR(sgd(), 1, 0.5, -1, False).gamma": 0.5,
    "rates.ExponentialLR(sgd(), 0.5, verbose=False).verbose": False,
    "rates.ReduceLROnPlateau(sgd(), verbose=True).verbose, rates.StepLR(sgd(), 1).verbose": [True, False],
    "[isinstance(each(sgd(), 1), rates._LRScheduler) for each in (rates.StepLR, rates.ExponentialLR)]": [True, True],
    "issubclass(rates.ReduceLROnPlateau, rates._LRScheduler), issubclass(int, rates._LRScheduler)": [False, False],
    "type('Own', (rates._LRScheduler,), {'get_lr': lambda self: [3]})(sgd(), -1, False).get_last_lr()": [3],
    "rates.ReduceLROnPlateau(sgd()).is_better(1, 2)": True,
    'torch.optim.Adam([x], betas=(0, 0.9)).defaults["betas"]': [0, 0.9],
    'torch.optim.AdamW([x], 1, (0, 0.5)).defaults["betas"]': [0, 0.5],
    "iter(torch.utils.data.DataLoader([3, 4], 2, prefetch_factor=2)).next()": [3, 4],
    "isinstance(torch.utils.data.Sampler([1]), torch.utils.data.Sampler)": True,
    "torch._six.string_classes == (str, bytes), torch._six.container_abcs.Mapping.__name__": [True, "Mapping"],
    "torch._six.inf > 1e308": True,
    "with_metaclass()": ["Meta", True],
    "list(torch._utils._accumulate([1, 2, 3]))": [1, 3, 6],
    "zeroed()": [0, 0, 0, 0],
    "torch.nn.grad._grad_input_padding(torch.ones(1, 1, 3, 3), (1, 1, 7, 8), (2, 2), (0, 0), (3, 3), (1, 1))": [0, 1],
    # PyTorch 1.4
    'rates.ReduceLROnPlateau(sgd(), "min", 0.1, 10, True, 0.5).threshold': 0.5,
    "torch.nn.functional._smooth_l1_loss(x, x / 2)": [0.125, 1.5, 0.5, 3.5],
    'torch.nn.functional._pointwise_loss(None, torch._C._nn.mse_loss, x, x / 2, "sum")': 21.25,
    "torch.nn.Conv2d(1, 1, 2, bias=False).conv2d_forward(A[None, None], S[None, None])": [[[[21]]]],
    # PyTorch 1.0
    "torch.gesv(S, A)[0], torch.gels(ones, S)[0]": [[[-5, 0], [12, 1]], [[0.4, 0.4], [0.2, 0.2]]],
    "torch.potrf(A), S.potrf(False)": [[[1.4142, 0.7071], [0, 1.5811]], [[1.4142, 0], [0.7071, 1.5811]]],
    "torch.potri(S.potrf()), torch.potrs(x[:2], S.potrf())": [[[0.6, -0.2], [-0.2, 0.4]], [[-0.2], [1.4]]],
    "torch.trtrs(x[:2], A), ones.trtrs(A, False, True)[0]": [
        [[[-0.1667], [1.3333]], [[2, 1], [7, 3]]],
        [[-0.6667, -0.6667], [0.3333, 0.3333]],
    ],
    "torch.btrifact(A[None]), A[None].btrifact_with_info()[2]": [[[[[7, 3], [0.2857, 0.1429]]], [[2, 2]]], [0]],
    "torch.btrisolve(x[None, :2], *A[None].btrifact()), S[None].btrisolve(*A[None].btrifact())": [
        [[1, -1]],
        [[[-5, 0], [12, 1]]],
    ],
    "torch.btriunpack(*A[None].btrifact())": [[[[0, 1], [1, 0]]], [[[1, 0], [0.2857, 1]]], [[[7, 3], [0, 0.1429]]]],
    'torch.utils.data.dataloader.numpy_type_map["int16"]([1]).element_size()': 2,
}

SCRIPTED = """
import numpy as np
import torch
from torch import rfft, stft

@torch.jit.script
def spectrum(a):
    values, _ = torch.symeig(a, eigenvectors=True)
    return torch.solve(values[:, None], a).solution.clamp(max=np.Inf).sum() + torch.matrix_rank(a)

class Layer(torch.nn.Module):
    def forward(self, x):
        back = torch.irfft(rfft(x, 1), 1, signal_sizes=[4])
        return back + torch.fft.fft(x).real[0] + stft(x, 4, center=False, return_complex=True).real[0, 0]

class Earlier(torch.jit.ScriptModule):
    @torch.jit.script_method
    def forward(self, a):
        return torch.eig(a)[0][:, 0].max() + torch.lstsq(a, a)[0].sum()

a = torch.tensor([[2.0, 0], [0, 3]])
print(spectrum(a).item(), torch.jit.script(Layer())(torch.arange(4.0)).tolist(), Earlier()(a).item())
"""


def close(got, expected):
    if isinstance(expected, list):
        return isinstance(got, list) and len(got) == len(expected) and all(map(close, got, expected))
    return got == (expected if isinstance(expected, str) else pytest.approx(expected, abs=1e-4))


def printed(*arguments, **options):
    result = under_runner(*arguments[:-1], textwrap.dedent(str(arguments[-1])), **options)
    assert result.returncode == 0, result.stderr
    return result.stdout.splitlines()


def test_old_code_gets_the_results_of_its_period():
    lines = "".join(f"print(json.dumps(plain(({expression}))))\n" for expression in MEANINGS)
    results = dict(zip(MEANINGS, map(json.loads, printed("--old", "__main__", "-c", PRELUDE + lines))))
    assert {each: results[each] for each in MEANINGS if not close(results[each], MEANINGS[each])} == {}


def test_what_old_code_refused_is_still_refused_and_pickles_name_pytorch():
    code = """
        import pickle, torch
        from torch.tensor import Tensor

        singular = torch.tensor([[1.0, 0], [1, 0]])
        for call in (
            lambda: torch.solve(singular, singular),
            lambda: torch.solve(torch.ones(2), torch.eye(2)),
            lambda: torch.lstsq(singular, singular),
            lambda: torch.ifft(torch.ones(4, 3), 1),
            lambda: torch.irfft(torch.ones(4, 2), 1, signal_sizes=[3]),
        ):
            try:
                print(call())
            except RuntimeError:
                pass
        pickled = pickle.dumps([torch.symeig, torch.symeig(torch.eye(1)), torch.stft])
        print(b"arrayshim" in pickled, pickle.loads(pickled)[1].eigenvalues.item(), type(torch.tensor(1)) is Tensor)
    """
    assert printed("-c", code) == ["False 1.0 True"]


def test_torchscript_compiles_old_code_and_takes_no_new_code_for_old(tmp_path):
    new = """
        import torch, scripted

        @torch.jit.script
        def of_today(a):
            return torch.linalg.solve(a, torch.tensor([2.0, 3.0])).sum()

        print(of_today(scripted.a).item(), hasattr(torch, "rfft"))
    """
    (tmp_path / "scripted.py").write_text(SCRIPTED)
    (tmp_path / "today.py").write_text(textwrap.dedent(new))
    assert printed(tmp_path / "today.py") == ["4.0 [12.0, 13.0, 14.0, 15.0] 5.0", "2.0 False"]


def test_new_code_beside_old_sees_today_and_both_can_be_compiled(tmp_path):
    old = """
        import torch
        from torch import fft, masked_fill
        from torch._six import inf

        def hide(x):
            return masked_fill(x, x < 1, 0).masked_fill(x > 1, -inf) + torch.fft.fft(x).real + fft.ifft(x).real

        def lowest(a):
            return torch.symeig(a)[0][0] + a.symeig()[0][0]
    """
    (tmp_path / "earlier.py").write_text(textwrap.dedent(old))
    code = """
        import torch, earlier

        def fails(call):
            try:
                call()
            except (ImportError, RuntimeError, TypeError):
                return True

        def six():
            import torch._six

        x, optimizer = torch.arange(3.0), torch.optim.SGD([torch.zeros(1)], 1)
        print(callable(torch.fft), hasattr(torch, "rfft"), hasattr(x, "rfft"), earlier.lowest(torch.eye(2)).item())
        print(
            fails(six),
            fails(lambda: x.masked_fill(x.byte(), 0)),
            fails(lambda: torch.stft(x, 2, 1)),
            fails(lambda: torch.optim.lr_scheduler.StepLR(optimizer, 1, verbose=True)),
        )
        for function in (earlier.hide, lambda x: x.masked_fill(x > 1, 0) + torch.fft.fft(x).real):
            print(torch.compile(function, backend="eager", fullgraph=True)(x).equal(function(x)))
    """
    assert printed("--new", "__main__", "-c", code, path=[tmp_path]) == [
        "False False False 2.0",
        "True True True True",
        "True",
        "True",
    ]
