"""An ``autograd.Function`` of the first kind, whose instance is called and is its own context."""

import functools
from typing import Any

import torch

from ...old_code.api import Change, real_member

_INSTANCE = Change("torch-keywords", "an autograd.Function whose instance is called", "static methods, and apply")


def call(self: Any, *inputs: Any) -> Any:
    if not _INSTANCE.applies():
        return real_member(torch.autograd.Function, "__call__")(self, *inputs)
    if not isinstance(self, _WithContext):
        self.__class__ = _with_context(self.__class__)
    return _Bridge.apply(self, *inputs)


class _WithContext:
    """Hands on to the context of the call under way what was the instance's own."""

    _context: Any

    saved_tensors = saved_variables = property(lambda self: self._context.saved_tensors)
    needs_input_grad = property(lambda self: self._context.needs_input_grad[1:])

    def save_for_backward(self, *tensors: Any) -> None:
        self._context.save_for_backward(*tensors)

    def mark_dirty(self, *tensors: Any) -> None:
        self._context.mark_dirty(*tensors)

    def mark_non_differentiable(self, *tensors: Any) -> None:
        self._context.mark_non_differentiable(*tensors)


@functools.lru_cache(maxsize=256)
def _with_context(kind: Any) -> type:
    return type(kind)(kind.__name__, (kind, _WithContext), {**_CONTEXT, "__module__": kind.__module__})


_CONTEXT = {name: value for name, value in vars(_WithContext).items() if not name.startswith("_")}


class _Bridge(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(context: Any, function: Any, *inputs: Any) -> Any:
        context.function, function._context = function, context
        try:
            return function.forward(*inputs)
        finally:
            del function._context  # or the two would keep each other, and the saved tensors, alive

    @staticmethod
    @torch.autograd.function.once_differentiable  # type: ignore[untyped-decorator]
    def backward(context: Any, *gradients: Any) -> Any:
        context.function._context = context
        try:
            results = context.function.backward(*gradients)
        finally:
            del context.function._context
        return (None, *results) if isinstance(results, (tuple, list)) else (None, results)
