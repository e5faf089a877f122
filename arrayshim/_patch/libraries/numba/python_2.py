"""The helpers for Python 2 that programs took from numba.utils and numba.six, where six is not installed."""

from typing import Any, Iterator, Mapping, Tuple

PY2 = False
PY3 = IS_PY3 = True
integer_types = INT_TYPES = (int,)
string_types = (str,)
text_type = str
binary_type = bytes
exec_ = exec


def iteritems(mapping: Mapping[Any, Any]) -> Iterator[Tuple[Any, Any]]:
    return iter(mapping.items())


def iterkeys(mapping: Mapping[Any, Any]) -> Iterator[Any]:
    return iter(mapping.keys())


def itervalues(mapping: Mapping[Any, Any]) -> Iterator[Any]:
    return iter(mapping.values())
