"""What PyTorch's tensors need besides the usual protocols. They are then read as any host data or foreign GPU array."""

import sys
from typing import Any, Optional, Sequence

import numpy as np

from .._base.dtypes import custom_dtype_error
from .kind import Kind, is_instance

_DTYPES = frozenset(
    f"torch.{np.dtype(code).name}" for code in "?bBhHiIqQefdFD"
)  # by name, as each version has other ones


class UnreadableTensorKind(Kind):
    goes_by_type = False

    def recognises(self, x: Any) -> bool:
        return is_tensor(x) and self.refusal(x) is not None

    def refusal(self, x: Any) -> Optional[str]:
        if getattr(x, "is_nested", False):
            return "a nested tensor. Join its members with ops.flatten(x.unbind())."
        if x.layout is not sys.modules["torch"].strided:
            return f"a tensor with the layout {x.layout}. Use its .to_dense(), a dense copy, in its place."
        if x.is_quantized:
            return "a quantized tensor. Use its .dequantize(), a float copy, in its place."
        return "a tensor on the meta device, which has no values. Make it on the CPU or a GPU." if x.is_meta else None


def is_tensor(x: Any) -> bool:
    return is_instance(x, "torch", "Tensor")


def is_plain(x: object) -> bool:
    """Return whether it is a tensor of no subclass, whose memory holds its values."""
    return type(x) is getattr(sys.modules.get("torch"), "Tensor", None) and not is_lazily_negated(x)


def requires_grad(x: Any) -> bool:
    return getattr(x, "requires_grad", False) is True


def has_custom_dtype(x: Any) -> bool:
    return is_tensor(x) and str(x.dtype) not in _DTYPES


def exportable(op: str, name: str, x: Any, widens_custom: bool) -> Any:
    """Any library's array in a form that it will export. It is copied only if its memory holds other values."""
    if requires_grad(x):
        x = x.detach()
    if not is_tensor(x):
        return x
    if has_custom_dtype(x):
        if x.is_complex() or not x.is_floating_point():
            raise TypeError(f"{op}: {name} has dtype {x.dtype}, which NumPy lacks. Convert it with .to(dtype).")
        if not widens_custom:
            raise custom_dtype_error(op, name, x.dtype)
        return x.float()
    return x.resolve_conj().resolve_neg() if is_lazily_negated(x) else x


def is_lazily_negated(x: Any) -> bool:
    """As ``conj`` and its ``imag`` leave a tensor, from PyTorch 1.10."""
    return is_tensor(x) and hasattr(x, "is_neg") and (x.is_conj() or x.is_neg())


def current_stream(tensor: Any) -> int:
    return int(sys.modules["torch"].cuda.current_stream(tensor.device).cuda_stream)


def check_may_change(op: str, name: str, x: object) -> None:
    """Raise ValueError for an argument that autograd must see every change of."""
    if requires_grad(x) and not isinstance(x, np.ndarray):
        raise ValueError(
            f"{op}: {name} is changed in place, but it requires a gradient, and autograd does not see the "
            "ops. To change its values all the same, pass its .detach()."
        )


def mark_as_changed(tensors: Sequence[Any]) -> None:
    """Make autograd refuse a backward pass which saved the old values. It can be told from PyTorch 2.1."""
    tell = getattr(getattr(sys.modules["torch"].autograd, "graph", None), "increment_version", None)
    for tensor in tensors:
        if tell is not None and not tensor.is_inference():
            tell(tensor)


def stands_for_gradient(x: Any) -> bool:
    """A frozen parameter requires no gradient, and is still no gradient itself."""
    return requires_grad(x) or is_instance(x, "torch.nn", "Parameter") or (is_tensor(x) and x.grad is not None)


def gradient_of(op: str, name: str, x: Any) -> Any:
    """Its ``grad``, or None. The usual advice would lead to a copy of the weights, so this has its own."""
    has_none = not (getattr(x, "is_leaf", True) or getattr(x, "retains_grad", False))  # asking would warn
    grad: Any = None if has_none else x.grad
    if is_tensor(grad) and grad.layout is not sys.modules["torch"].strided:
        raise TypeError(f"{op}: the gradient of {name} is sparse. Make it dense first: p.grad = p.grad.to_dense().")
    if has_custom_dtype(grad):
        raise TypeError(
            f"{op}: the gradient of {name} has the custom dtype {grad.dtype}. Keep the parameters in float32, with "
            "model.float(), and let torch.autocast narrow the arithmetic."
        )
    return grad.detach() if requires_grad(grad) else grad
