"""Functions that have lost a way of working, or whose result has another form."""

import builtins
from types import GeneratorType
from typing import Any

import numpy as np

from ...old_code.api import Change, like
from .ragged import as_objects_if_ragged, is_about_ragged, ragged_arguments
from .retrying import Function, retrying

BY_VALUE = Change("numpy-calls", "numpy.can_cast of a Python number", "numpy.min_scalar_type")
BINARY = Change("numpy-calls", "numpy.fromstring of binary data", "numpy.frombuffer(...).copy()")
NORMED = Change("numpy-calls", "numpy.histogram(normed=)", "density=")
GENERATOR = Change("numpy-calls", "numpy.sum of a generator", "sum")
FLAT_INVERSE = Change("numpy-calls", "the flat inverse of numpy.unique", "inverse.ravel()")

_sum: Function = np.sum
_unique = retrying(np.unique, ragged_arguments)


@like(np.can_cast)
def can_cast(from_: Any, to: Any, casting: Any = "safe") -> bool:
    if type(from_) in (bool, int, float, complex) and int(np.__version__.partition(".")[0]) >= 2 and BY_VALUE.applies():
        if np.can_cast(np.asarray(from_).dtype, to, casting):
            return True
        # A positive integer was also taken for the signed type that holds it.
        is_signed = type(from_) is int and from_ >= 0 and np.dtype(to).kind == "i"
        from_ = np.min_scalar_type(~from_ if is_signed else from_)
    return np.can_cast(from_, to, casting)


@like(np.fromstring)
def fromstring(string: Any, dtype: Any = float, count: int = -1, sep: str = "", **options: Any) -> np.ndarray:
    if sep == "" and BINARY.applies():
        return np.frombuffer(string.encode() if isinstance(string, str) else string, dtype, count).copy()
    return np.fromstring(string, dtype, count, sep=sep, **options)


@like(np.histogram)
def histogram(a: Any, *args: Any, **kwargs: Any) -> Any:
    if "normed" in kwargs and NORMED.applies() and kwargs.pop("normed") and kwargs.get("density") is None:
        counts, edges = np.histogram(a, *args, **kwargs)
        return counts / (counts * np.diff(edges).astype(float)).sum(), edges  # the density only if bins are equal
    return np.histogram(a, *args, **kwargs)


@like(np.sum)
def sum(a: Any, *args: Any, **kwargs: Any) -> Any:
    try:
        return _sum(a, *args, **kwargs) if args or kwargs else _sum(a)
    except (TypeError, ValueError) as error:
        objects = as_objects_if_ragged(a) if is_about_ragged(error) else a
        if objects is a and not (isinstance(a, GeneratorType) and "generator" in str(error) and GENERATOR.applies()):
            raise
    return builtins.sum(a) if objects is a else _sum(objects, *args, **kwargs)


@like(np.unique)
def unique(ar: Any, return_index: Any = False, return_inverse: Any = False, *args: Any, **kwargs: Any) -> Any:
    found = _unique(ar, return_index, return_inverse, *args, **kwargs)
    place = 2 if return_index else 1
    if return_inverse and found[place].ndim != 1 and isinstance(found[place], np.ndarray) and FLAT_INVERSE.applies():
        return (*found[:place], found[place].ravel(), *found[place + 1 :])
    return found
