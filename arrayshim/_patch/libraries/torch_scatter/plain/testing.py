"""What the tests of ``torch_scatter``, and of packages built on it, are parametrized by."""

from typing import Any

import torch

reductions = ["sum", "add", "mean", "min", "max"]
grad_dtypes = [torch.float32, torch.float64]
dtypes = [torch.float16, torch.bfloat16, *grad_dtypes, torch.int32, torch.int64]
devices = [torch.device(name) for name in (["cpu", "cuda:0"] if torch.cuda.is_available() else ["cpu"])]


def tensor(x: Any, dtype: Any, device: Any) -> Any:
    """Return nested lists as a tensor, and None as it is."""
    return x if x is None else torch.as_tensor(x).to(device, dtype, copy=True)
