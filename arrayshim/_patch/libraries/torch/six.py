"""``torch._six``, with which PyTorch ran on both Python 2 and 3."""

import builtins
import collections.abc
import io
import math
import queue  # noqa: F401  # old code imports it from here
import sys
from types import MethodType
from typing import Any, Optional

PY2, PY3, PY37 = False, True, sys.version_info >= (3, 7)
string_classes = (str, bytes)
int_classes = int
FileNotFoundError = builtins.FileNotFoundError
StringIO = io.StringIO
container_abcs = collections.abc
inf, nan = math.inf, math.nan
imap = map
exec_ = exec


def with_metaclass(meta: Any, *bases: type) -> type:
    """Return a placeholder base. A class derived from it is made by ``meta``, from ``bases``."""

    def make(_: type, name: str, __: Any, members: Any) -> Any:
        return meta(name, bases, members)

    return type.__new__(type("Maker", (meta,), {"__new__": make}), "Placeholder", (), {})


def istuple(obj: Any) -> bool:
    """Return whether this is a tuple. PyTorch's named results all are, today."""
    return isinstance(obj, tuple)


def raise_from(value: BaseException, from_value: Optional[BaseException]) -> None:
    """Raise an error with its cause."""
    raise value from from_value


def get_function_from_type(cls: type, name: str) -> Any:
    """Return a class's function, or None."""
    return getattr(cls, name, None)


def bind_method(fn: Any, obj: Any, obj_type: type) -> Any:
    """Return a function as a method of ``obj``."""
    return MethodType(fn, obj)
