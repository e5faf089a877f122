"""Lets a type that is written in C be changed like any class, so that Python updates its slots too."""

import sys
from contextlib import contextmanager
from typing import Any, Iterator

_IMMUTABLE, _HEAP_TYPE = 1 << 8, 1 << 9
_WORDS_BEFORE_FLAGS = 19  # in a PyTypeObject, after the header of every object


@contextmanager
def unlocked(owner: Any) -> Iterator[None]:
    bit, when_locked = (_IMMUTABLE, _IMMUTABLE) if sys.version_info >= (3, 10) else (_HEAP_TYPE, 0)
    if not issubclass(type(owner), type) or owner.__flags__ & bit != when_locked:
        yield
        return
    import ctypes  # not at the top, as few programs come here

    offset = object.__basicsize__ + _WORDS_BEFORE_FLAGS * ctypes.sizeof(ctypes.c_void_p)
    flags = ctypes.c_ulong.from_address(id(owner) + offset)
    if sys.implementation.name != "cpython" or flags.value != owner.__flags__:
        raise TypeError(f"{owner.__name__} cannot be changed on this Python")
    flags.value ^= bit
    try:
        yield
    finally:
        flags.value ^= bit
