"""Functions that refuse an argument which they once took."""

import sys
from typing import Any, Dict, Iterable, List

import numpy as np

from ...old_code.api import Change
from .ragged import ragged_arguments
from .retrying import Argument, Function, Remedy, retrying

FLOAT_COUNT = Change("numpy-calls", "numpy.linspace with a float for num", "int(num)")
FLOAT_INDICES = Change("numpy-calls", "numpy.delete with floats for indices", "integers")
AXIS_PAST_END = Change("numpy-calls", "numpy.expand_dims with an axis past the end", "axis=-1")
NAN_THRESHOLD = Change("numpy-calls", "numpy.set_printoptions(threshold=nan)", "threshold=sys.maxsize")
ITERATOR = Change("numpy-calls", "the stacking of an iterator", "a list")
ARRAY_BY_NAME = Change("numpy-calls", "numpy.reshape(a=)", "the array by position")


def _keyword(function: Function, old: str, new: str = "") -> Remedy:
    """Return the remedy for a keyword that has a new name, or that had no effect."""
    change = Change("numpy-calls", f"numpy.{function.__name__}({old}=)", f"{new}=" if new else "nothing")

    def remedy(error: Exception, args: List[Any], kwargs: Dict[str, Any]) -> bool:
        if not (isinstance(error, TypeError) and old in kwargs and change.applies()):
            return False
        value = kwargs.pop(old)
        if new and kwargs.get(new) is None:
            kwargs[new] = value
        return True

    return remedy


def _renamed(function: Function, **keywords: str) -> Function:
    return retrying(function, *(_keyword(function, old, new) for old, new in keywords.items()))


def _array_by_name(error: Exception, args: List[Any], kwargs: Dict[str, Any]) -> bool:
    if args or "a" not in kwargs or not ARRAY_BY_NAME.applies():
        return False
    args.append(kwargs.pop("a"))
    return True


def _float_count(error: Exception, args: List[Any], kwargs: Dict[str, Any]) -> bool:
    num = Argument(args, kwargs, 2, "num")
    is_float = isinstance(num.value, (float, np.floating, np.ndarray)) and np.size(num.value) == 1
    return is_float and FLOAT_COUNT.applies() and num.becomes(int(np.asarray(num.value).item()))


def _float_indices(error: Exception, args: List[Any], kwargs: Dict[str, Any]) -> bool:
    obj = Argument(args, kwargs, 1, "obj")
    are_floats = isinstance(error, IndexError) and np.asarray(obj.value).dtype.kind == "f"
    return are_floats and FLOAT_INDICES.applies() and obj.becomes(np.asarray(obj.value).astype(np.intp))


def _axis_past_end(error: Exception, args: List[Any], kwargs: Dict[str, Any]) -> bool:
    axis = Argument(args, kwargs, 1, "axis")
    is_past = isinstance(error, IndexError) and isinstance(axis.value, (int, np.integer)) and bool(axis.value > 0)
    return is_past and AXIS_PAST_END.applies() and axis.becomes(-1)


def _nan_threshold(error: Exception, args: List[Any], kwargs: Dict[str, Any]) -> bool:
    threshold = Argument(args, kwargs, 1, "threshold")
    return str(threshold.value) == "nan" and NAN_THRESHOLD.applies() and threshold.becomes(sys.maxsize)


def _iterator(error: Exception, args: List[Any], kwargs: Dict[str, Any]) -> bool:
    arrays = Argument(args, kwargs, 0, "tup" if "tup" in kwargs else "arrays")
    is_iterator = isinstance(arrays.value, Iterable) and not hasattr(arrays.value, "__getitem__")
    return is_iterator and ITERATOR.applies() and arrays.becomes(list(arrays.value))


array2string = _renamed(np.array2string, style="")
corrcoef = _renamed(np.corrcoef, bias="", ddof="")
histogram2d = _renamed(np.histogram2d, normed="density")
histogramdd = _renamed(np.histogramdd, normed="density")
nanpercentile = _renamed(np.nanpercentile, interpolation="method")
nanquantile = _renamed(np.nanquantile, interpolation="method")
percentile = _renamed(np.percentile, interpolation="method")
quantile = _renamed(np.quantile, interpolation="method")
unravel_index = _renamed(np.unravel_index, dims="shape")

delete = retrying(np.delete, ragged_arguments, _float_indices)
expand_dims = retrying(np.expand_dims, _axis_past_end)
reshape = retrying(np.reshape, _keyword(np.reshape, "newshape", "shape"), _array_by_name)
save = retrying(np.save, ragged_arguments, _keyword(np.save, "fix_imports"))
set_printoptions = retrying(np.set_printoptions, _nan_threshold)

geomspace, linspace, logspace = (retrying(each, _float_count) for each in (np.geomspace, np.linspace, np.logspace))
column_stack, dstack, hstack, stack, vstack = (
    retrying(getattr(np, name), _iterator) for name in ("column_stack", "dstack", "hstack", "stack", "vstack")
)
row_stack = retrying(vars(np).get("row_stack", np.vstack), _iterator)
