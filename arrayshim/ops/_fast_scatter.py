"""The fast paths of scatter: see ``_fast_paths``."""

from typing import Any, Optional, Tuple

import numpy as np

from .._backends.numpy import NUMPY
from .._backends.numpy.arrays import is_carray, is_writable, without_write_warning
from .._backends.numpy.scatter import try_ufunc_at
from .._base.float_errors import in_fast_path
from .._base.geometry import Shape
from .._base.interruptions import reraise_interruption
from .._base.overlap import overlaps_itself
from .._base.reducers import ADD, Reducer
from . import _fast_paths
from ._fast_paths import backend_for, fast_path_backend, is_plain, plain_array

_TINY = 128  # elements, for which ufunc.at is done before a kernel has begun
# By the table's kind, the kinds of values that need no look before they are cast.
_KINDS_TAKEN = {"b": "biu", "i": "biu", "u": "biu", "f": "biuf", "c": "biufc"}


def try_fast_scatter(reducer: Reducer, table: Any, indices: Any, values: Any) -> bool:
    """Whether it has been done."""
    if type(table) is not np.ndarray:
        return False
    if reducer == ADD and _try_compiled_add(table, indices, values):
        return True
    if not (is_plain(table) and table.ndim and table.size and is_writable(table)) or overlaps_itself(table):
        return False
    try:
        return in_fast_path(_try_small_scatter, reducer, without_write_warning(table), indices, values)
    except (IndexError, ValueError) as error:  # from an index or a shape, before anything is written
        reraise_interruption(error)
        return False


def _try_compiled_add(table: np.ndarray, ids: Any, values: Any) -> bool:
    if not (type(ids) is type(values) is np.ndarray and is_carray(table)):
        return False
    of_ids, of_values = ids.flags, values.flags
    return (
        (of_ids.c_contiguous and of_ids.aligned and of_values.c_contiguous and of_values.aligned)
        and (ids.ndim, values.ndim, values.dtype) == (1, table.ndim, table.dtype)
        and fast_path_backend("compiled add").try_fast_scatter_add(table, ids, values)
    )


def _try_small_scatter(reducer: Reducer, table: np.ndarray, indices: Any, values: Any) -> bool:
    key = _small_key(table, indices if type(indices) is tuple else (indices,))
    terms, dtype = None if key is None else plain_array(values, _fast_paths.SMALL), table.dtype
    if key is None or terms is None or terms.dtype.kind not in _KINDS_TAKEN[dtype.kind]:
        return False
    if reducer != ADD and dtype.kind == "c":
        return False
    if terms.dtype != dtype:
        terms = NUMPY.copy(terms, dtype, reducer != ADD)
    first = key[0]
    is_rows = len(key) == 1 and type(first) is np.ndarray and first.dtype.kind == "i"
    if not (is_rows and (table.ndim < 3 or table.flags.c_contiguous)):
        return try_ufunc_at(reducer, table, key, _filled(table[key].shape, terms))
    ids, size = first.ravel(), len(table)
    low = ids.item(ids.argmin())
    if low < -size or ids.item(ids.argmax()) >= size:
        return False
    if low < 0:
        ids += (ids >> 63) & size
    rows = _filled(first.shape + table.shape[1:], terms)
    if not (rows.size <= _TINY and try_ufunc_at(reducer, table, (ids.reshape(first.shape),), rows)):
        backend_for("scatter", dtype).scatter(reducer, table.reshape(size, -1), ids, rows.reshape(len(ids), -1), True)
    return True


def _small_key(table: np.ndarray, items: Tuple[Any, ...]) -> Optional[Tuple[Any, ...]]:
    """Slices and copies of the index arrays, if they plainly select few cells."""
    if not 0 < len(items) <= table.ndim:
        return None
    key, shapes, cells = [], set(), table.size
    for item, extent in zip(items, table.shape):
        if type(item) is not slice:
            item = plain_array(item, _fast_paths.SMALL)
            if item is None or not item.size:
                return None
            if item.dtype.kind == "b" and len(items) == 1 and item.ndim:
                item = item.copy()
            elif item.dtype in _fast_paths.INDEX_DTYPES:
                item, cells = item.astype(np.int64), cells // extent * (1 if item.shape in shapes else item.size)
                shapes.add(item.shape)
            else:
                return None
        elif not {type(item.start), type(item.stop), type(item.step)} <= {int, type(None)}:
            return None
        key.append(item)
    return tuple(key) if cells <= _fast_paths.SMALL else None


def _filled(shape: Shape, values: np.ndarray) -> np.ndarray:
    """A broadcast copy, which cannot overlap the table."""
    if values.ndim > len(shape):  # assignment would drop leading axes of length 1
        raise ValueError
    result = np.empty(shape, values.dtype)
    result[...] = values
    return result
