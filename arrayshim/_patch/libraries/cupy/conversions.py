"""Conversions that CuPy has come to refuse: a copy in spite of ``copy=False``, and one element as a number."""

from typing import Any, Callable

import cupy

from ...old_code.api import Change, like, real_member

_COPY = Change("cupy-copy", "cupy.array(copy=False)", "cupy.asarray")
_SCALAR = Change("cupy-scalars", "a CuPy array of one element as a number", "cupy.ndarray.item")


@like(cupy.array)
def array(obj: Any, dtype: Any = None, copy: Any = True, *args: Any, **kwargs: Any) -> Any:
    """With ``copy=False``, copy only if that is needed."""
    try:
        return cupy.array(obj, dtype, copy, *args, **kwargs)
    except ValueError as error:
        if "Unable to avoid copy" not in str(error) or not _COPY.applies():
            raise
    return cupy.array(obj, dtype, None, *args, **kwargs)


def _without_axes(value: Any) -> Any:
    is_one_element = isinstance(value, cupy.ndarray) and value.ndim and value.size == 1
    return value.reshape(()) if is_one_element and _SCALAR.applies() else value


def _converter(name: str) -> Callable[[Any], Any]:
    todays = real_member(cupy.ndarray, name)
    return lambda self: todays(_without_axes(self))


__complex__, __float__, __int__ = map(_converter, ("__complex__", "__float__", "__int__"))


def fill(self: Any, value: Any) -> None:
    """Fill with a number, or with an array of one element."""
    real_member(cupy.ndarray, "fill")(self, _without_axes(value))


@like(cupy.arange)
def arange(*args: Any, **kwargs: Any) -> Any:
    """Take arrays of one element as the bounds and the step."""
    return cupy.arange(*map(_without_axes, args), **{name: _without_axes(each) for name, each in kwargs.items()})
