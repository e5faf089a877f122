"""Functions that took lists of unequal lengths for an array of objects."""

from typing import Any, Dict, List

import numpy as np

from ...old_code.api import Change, like
from .retrying import Function, retrying

RAGGED = Change("numpy-ragged", "arrays of ragged lists", "numpy.array(..., dtype=object)")


def is_about_ragged(error: Exception) -> bool:
    return isinstance(error, ValueError) and "inhomogeneous" in str(error)


def as_objects_if_ragged(value: Any) -> Any:
    if isinstance(value, (list, tuple)):
        try:
            np.asarray(value)
        except ValueError as error:
            if is_about_ragged(error) and RAGGED.applies():
                return np.array(value, object)
    return value


def ragged_arguments(error: Exception, args: List[Any], kwargs: Dict[str, Any]) -> bool:
    if not is_about_ragged(error):
        return False
    before = [*args, *kwargs.values()]
    args[:] = map(as_objects_if_ragged, args)
    kwargs.update({name: as_objects_if_ragged(value) for name, value in kwargs.items()})
    return any(old is not new for old, new in zip(before, [*args, *kwargs.values()]))


def _mending_first(function: Function) -> Function:
    """Return a stand-in for a function that cannot be tried first, as it would leave half a file."""

    @like(function)
    def stand_in(*args: Any, **kwargs: Any) -> Any:
        return function(*map(as_objects_if_ragged, args), **{k: as_objects_if_ragged(v) for k, v in kwargs.items()})

    return stand_in


savez, savez_compressed = _mending_first(np.savez), _mending_first(np.savez_compressed)

append, array_split, copy, insert, ndim, ravel, shape, size, squeeze = (
    retrying(function, ragged_arguments)
    for function in (np.append, np.array_split, np.copy, np.insert, np.ndim, np.ravel, np.shape, np.size, np.squeeze)
)


@like(np.array_equal)
def array_equal(a1: Any, a2: Any, *args: Any, **kwargs: Any) -> bool:
    """Today's does not raise for ragged lists: it answers False."""
    if np.array_equal(a1, a2, *args, **kwargs):
        return True
    first, second = as_objects_if_ragged(a1), as_objects_if_ragged(a2)
    return (first is not a1 or second is not a2) and np.array_equal(first, second, *args, **kwargs)
