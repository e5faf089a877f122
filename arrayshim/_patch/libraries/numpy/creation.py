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

_ALWAYS_COPIED = (list, tuple, float, int) if int(np.__version__.partition(".")[0]) >= 2 else ()
_array: Function = np.array


def copy_if_needed(error: Exception, args: List[Any], kwargs: Dict[str, Any]) -> bool:
    """``copy`` is the last parameter of each function that takes it by position."""
    copy = Argument(args, kwargs, len(args) - ("copy" not in kwargs), "copy")
    is_refused = "Unable to avoid copy" in str(error) and isinstance(copy.value, (int, np.bool_)) and not copy.value
    return is_refused and COPY.applies() and copy.becomes(None)


def _elements(error: Exception, args: List[Any], kwargs: Dict[str, Any]) -> bool:
    """Mend data that is ragged, has arrays in the place of numbers, is too large, or has an old ``__array__``."""
    data, dtype = Argument(args, kwargs, 0, "a"), Argument(args, kwargs, 1, "dtype")
    if "unexpected keyword argument 'copy'" in str(error):  # NumPy excuses that only in a function named __array__
        is_foreign = hasattr(data.value, "__array__") and not isinstance(data.value, np.ndarray)
        return is_foreign and OLD_PROTOCOL.applies() and data.becomes(np.asanyarray(data.value, dtype.value))
    if dtype.value is None:
        return is_about_ragged(error) and RAGGED.applies() and dtype.becomes(object)
    if isinstance(error, OverflowError):
        if "out of bounds for" not in str(error) or np.dtype(dtype.value).kind not in "iu":
            return False
        return WRAPPING.applies() and data.becomes(np.array(data.value, np.int64).astype(dtype.value))
    if "element with a sequence" not in str(error) and "only 0-dimensional" not in str(error):
        return False
    if np.dtype(dtype.value).kind not in "biufc":
        return False
    objects = np.array(data.value, object)
    places = [place for place, each in enumerate(objects.flat) if np.ndim(each)]
    if not places or not all(getattr(objects.flat[place], "size", None) == 1 for place in places):
        return False
    for place in places:
        objects.flat[place] = np.ravel(objects.flat[place])[0]
    return (RAGGED if is_about_ragged(error) else ONE_ELEMENT).applies() and data.becomes(objects)


def _filling(error: Exception, args: List[Any], kwargs: Dict[str, Any]) -> bool:
    fill = Argument(args, kwargs, 1, "fill_value")
    is_refused = type(fill.value) is int and "out of bounds for" in str(error)
    return is_refused and WRAPPING.applies() and fill.becomes(np.array(fill.value))


@like(np.array)
def array(object: Any, dtype: Any = None, **options: Any) -> Any:
    try:
        if not options:
            return _array(object, dtype)
        if options.get("copy") is False and type(object) in _ALWAYS_COPIED and COPY.applies():
            options["copy"] = None  # which saves a failure
        return _array(object, dtype, **options)
    except REFUSALS as error:
        args = [object, dtype]
        if not (copy_if_needed(error, args, options) or _elements(error, args, options)):
            raise
    return array(*args, **options)


def _converting(function: Function) -> Function:
    @like(function)
    def stand_in(a: Any, dtype: Any = None, order: Any = None, **options: Any) -> Any:
        try:
            return function(a, dtype, order, **options) if options else function(a, dtype, order)
        except REFUSALS as error:
            args = [a, dtype, order]
            if not _elements(error, args, options):
                raise
        return stand_in(*args, **options)

    return stand_in


asarray, asanyarray = _converting(np.asarray), _converting(np.asanyarray)
full, full_like = retrying(np.full, _filling), retrying(np.full_like, _filling)
nan_to_num = retrying(np.nan_to_num, copy_if_needed)
