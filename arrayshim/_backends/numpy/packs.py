"""Lists of like arrays, looked at with no Python code for each."""

from operator import attrgetter
from typing import Any, Optional, Sequence

import numpy as np

from ..._base.dtypes import is_numeric, native_dtype, promoted
from ..._base.float_errors import in_fast_path
from ..._base.interruptions import reraise_interruption
from ..._base.sizes import MOST_ELEMENTS
from ..._base.versions import is_at_least
from ..clipping import clipping_factors
from ..interface import Pack
from . import norm
from .arrays import copy, join, without_write_warning
from .euclidean import repeatable_sum_of_squares, root_if_safe

_CONCATENATE_COMPARES_DTYPES = is_at_least(np, 1, 20)


def _are_plain(arrays: Sequence[Any]) -> bool:
    return list(map(type, arrays)).count(np.ndarray) == len(arrays)


def common_dtype(arrays: Sequence[Any]) -> Optional[np.dtype]:
    """If all are plain NumPy arrays of one native, numeric dtype."""
    if not _are_plain(arrays):
        return None
    dtype = arrays[0].dtype
    is_common = list(map(attrgetter("dtype"), arrays)).count(dtype) == len(arrays)
    return dtype if is_common and dtype.isnative and is_numeric(dtype) else None


def try_fast_concatenate(arrays: Sequence[Any], pad: int, dtype: Optional[np.dtype]) -> Optional[np.ndarray]:
    # To add up the sizes would slow every call by a sixth. Where this guess is too low, the allocation fails.
    if not _are_plain(arrays) or (arrays[0].size + 1) * (2 * pad + 1) * len(arrays) > MOST_ELEMENTS:
        return None
    first = arrays[0].dtype
    is_like = _CONCATENATE_COMPARES_DTYPES and (dtype is None or dtype == first) and arrays[-1].dtype == first
    try:
        if is_like and first.isnative and is_numeric(first) and arrays[0].flags.c_contiguous:
            try:
                return join(list(filter(len, arrays)) if pad else arrays, pad, first, casting="no", dtype=first)
            except TypeError as error:  # another dtype
                reraise_interruption(error)
        return in_fast_path(_try_join_and_cast, list(filter(len, arrays)), pad, dtype)
    except (IndexError, MemoryError, TypeError, ValueError) as error:  # shapes that do not fit, or scalars
        reraise_interruption(error)
        return None


def _try_join_and_cast(members: Sequence[np.ndarray], pad: int, dtype: Optional[np.dtype]) -> Optional[np.ndarray]:
    dtypes = set(map(attrgetter("dtype"), members))
    if not (dtypes and all(map(is_numeric, dtypes))):
        return None
    common = native_dtype(promoted(dtypes))
    dtype = common if dtype is None else dtype
    if common.kind == "c" and dtype.kind != "c":
        return None
    is_direct = dtype == common or dtype.kind in "fc"  # NumPy casts as we do
    if not (is_direct or len(dtypes) == 1):  # a way through the common dtype could round
        return None
    rows = sum(map(len, members)) + pad * (len(members) + 1)
    joined = np.empty((rows, *members[0].shape[1:]), dtype if is_direct else common)
    join(members, pad, joined.dtype, out=joined)
    return joined if is_direct else copy(joined, dtype)


def clip_pack(pack: Pack, limit: float) -> float:
    total = root_if_safe(np.array([repeatable_sum_of_squares(x.ravel()) for x in pack.arrays]))
    for factor in clipping_factors(total, limit):
        norm.scale(list(map(without_write_warning, pack.arrays)), factor)
    return total
