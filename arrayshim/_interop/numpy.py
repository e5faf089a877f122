"""NumPy's arrays, and the Python data that is plainly on the host."""

import ctypes
import sys
from operator import attrgetter
from typing import Any, Iterator, Optional, Sequence

import numpy as np

from .._backends.interface import Pack
from .._backends.numpy.arrays import is_carray
from .._backends.numpy.packs import common_dtype
from .._base.geometry import address_of
from .kind import Kind

PYTHON_DATA = (np.generic, list, tuple, int, float, complex)


class NumpyKind(Kind):
    def recognises(self, x: Any) -> bool:
        return isinstance(x, (np.ndarray, *PYTHON_DATA))

    def pack(self, arrays: Sequence[Any]) -> Optional[Pack]:
        """Returns a Pack, or None if the arrays need checking one by one."""
        dtype = common_dtype(arrays)
        if dtype is None or not all(map(is_carray, arrays)):
            return None
        addresses = _read_addresses(arrays) if _CAN_READ_ADDRESSES else map(address_of, arrays)
        sizes = map(attrgetter("size"), arrays)
        return Pack(arrays, np.fromiter(addresses, np.int64), np.fromiter(sizes, np.int64), dtype)


def _read_addresses(arrays: Sequence[np.ndarray]) -> Iterator[int]:
    """Reads the field after each object's header, as NumPy's C interface does. Asking takes five times as long."""
    fields = map(object.__basicsize__.__add__, map(id, arrays))
    return map(attrgetter("value"), map(ctypes.c_size_t.from_address, fields))


_SAMPLE = np.zeros(2)[1:]  # a view, whose data is not where its memory begins
_CAN_READ_ADDRESSES = sys.implementation.name == "cpython" and next(_read_addresses([_SAMPLE])) == address_of(_SAMPLE)
