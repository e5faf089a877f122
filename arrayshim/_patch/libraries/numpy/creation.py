"""numpy.array and its kin, which once made an array of more than they do today.

They are the hottest functions that have a stand-in, so each names its common parameters, which is cheaper.
"""

from typing import Any, Dict, List

import numpy as np

from ...old_code.api import Change, like
from .ragged import RAGGED, is_about_ragged
from .retrying import REFUSALS, Argument, Function, retrying
from .scalars import ONE_ELEMENT

COPY = Change("numpy-copy", "numpy.array(copy=False)", "numpy.asarray")
OLD_PROTOCOL = Change("numpy-copy", "an __array__ that takes no copy", "__array__(self, dtype=None, copy=None)")
WRAPPING = Change("numpy-promotion", "the wrapping of Python integers in a new array", "astype")

_array: Function = np.array
_asarray: Function = np.asarray


def copy_if_needed(error: Exception, args: List[Any], kwargs: Dict[str, Any]) -> bool:
    """``copy`` is the last parameter of each function that takes it by position."""
    copy = Argument(args, kwargs, len(args) - ("copy" not in kwargs), "copy")
    is_refused = "Unable to avoid copy" in str(error) and isinstance(copy.value, (int, np.bool_)) and not copy.value
    return is_refused and COPY.applies() and copy.becomes(None)


def _data(error: Exception, args: List[Any], kwargs: Dict[str, Any]) -> bool:
    """Mend what the array is to be made of, in the way that the error calls for."""
    data, dtype, message = Argument(args, kwargs, 0, "a"), Argument(args, kwargs, 1, "dtype"), str(error)
    if "unexpected keyword argument 'copy'" in message:  # NumPy excuses that only in a function named __array__
        is_foreign = hasattr(data.value, "__array__") and not isinstance(data.value, np.ndarray)
        return is_foreign and OLD_PROTOCOL.applies() and data.becomes(np.asanyarray(data.value, dtype.value))
    if dtype.value is None:
        return is_about_ragged(error) and RAGGED.applies() and dtype.becomes(object)
    if "out of bounds for" in message and np.dtype(dtype.value).kind in "iu":
        return _wrapped(data, dtype.value)
    if "element with a sequence" in message or "only 0-dimensional" in message:
        change = RAGGED if is_about_ragged(error) else ONE_ELEMENT
        return np.dtype(dtype.value).kind in "biufc" and _unpacked(data, change)
    return False


def _wrapped(data: Argument, dtype: Any) -> bool:
    """Keep the low bits of each integer."""
    objects = np.array(data.value, object)
    integers = [int(each) for each in objects.flat]
    if not (all(-(2**63) <= each < 2**64 for each in integers) and WRAPPING.applies()):
        return False
    return data.becomes(np.array([each % 2**64 for each in integers], np.uint64).astype(dtype).reshape(objects.shape))


def _unpacked(data: Argument, change: Change) -> bool:
    """Put its number in the place of each array of one element."""
    objects = np.array(data.value, object)
    places = [place for place, each in enumerate(objects.flat) if isinstance(each, (list, tuple)) or np.ndim(each)]
    if not (places and all(getattr(objects.flat[place], "size", None) == 1 for place in places) and change.applies()):
        return False
    for place in places:
        objects.flat[place] = np.ravel(objects.flat[place])[0]
    return data.becomes(objects)


def _filling(error: Exception, args: List[Any], kwargs: Dict[str, Any]) -> bool:
    fill = Argument(args, kwargs, 1, "fill_value")
    is_refused = type(fill.value) is int and "out of bounds for" in str(error)
    return is_refused and WRAPPING.applies() and fill.becomes(np.array(fill.value))


@like(np.array)
def array(object: Any, dtype: Any = None, *, copy: Any = True, **options: Any) -> Any:
    try:
        if options:
            return _array(object, dtype, copy=copy, **options)
        if copy is True:
            return _array(object, dtype)
        if copy is False and COPY.has_applied:  # so there is no need to fail first
            return _asarray(object, dtype)
        return _array(object, dtype, copy=copy)
    except REFUSALS as error:
        args, options["copy"] = [object, dtype], copy
        if not (copy_if_needed(error, args, options) or _data(error, args, options)):
            raise
    return array(*args, **options)


def _converting(function: Function) -> Function:
    @like(function)
    def stand_in(a: Any, dtype: Any = None, order: Any = None, **options: Any) -> Any:
        try:
            return function(a, dtype, order, **options) if options else function(a, dtype, order)
        except REFUSALS as error:
            args = [a, dtype, order]
            if not _data(error, args, options):
                raise
        return stand_in(*args, **options)

    return stand_in


asarray, asanyarray = _converting(np.asarray), _converting(np.asanyarray)
full, full_like = retrying(np.full, _filling), retrying(np.full_like, _filling)
nan_to_num = retrying(np.nan_to_num, copy_if_needed)
