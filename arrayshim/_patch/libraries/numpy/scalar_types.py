"""NumPy's removed tables of scalar types, and the functions that chose among the types."""

from typing import Any, Callable, Dict, Iterable, List, Optional

import numpy as np

sctypes: Dict[str, List[type]] = {
    "int": [np.int8, np.int16, np.int32, np.int64],
    "uint": [np.uint8, np.uint16, np.uint32, np.uint64],
    "float": [np.float16, np.float32, np.float64, np.longdouble],
    "complex": [np.complex64, np.complex128, np.clongdouble],
    "others": [bool, object, bytes, str, np.void],
}

_CODES_OF_REMOVED_SPELLINGS = {
    "?": "Bool bool8",
    "i1": "Int8",
    "i2": "Int16",
    "i4": "Int32",
    "i8": "Int64",
    "u1": "UInt8",
    "u2": "UInt16",
    "u4": "UInt32",
    "u8": "UInt64 Uint64",
    "p": "int0",
    "P": "uint0",
    "e": "Float16",
    "f": "Float32",
    "d": "Float64 float_",
    "g": "Float128 longfloat",
    "F": "Complex32 singlecomplex",  # the names with a capital count the bits of one part
    "D": "Complex64 cfloat complex_",
    "G": "Complex128 clongfloat longcomplex",
    "O": "Object0 object0",
    "S": "Bytes0 a bytes0 string_",
    "U": "Str0 str0 unicode_",
    "V": "Void0 void0",
    "M": "Datetime64",
    "m": "Timedelta64",
}
REMOVED_SPELLINGS = {
    name: np.dtype(code).type for code, names in _CODES_OF_REMOVED_SPELLINGS.items() for name in names.split()
}

_DTYPES = [np.dtype(code) for code in np.typecodes["All"]]

typeDict: Dict[Any, type] = {
    **{code: np.dtype(code).type for code in np.typecodes["All"]},
    **{dtype.num: dtype.type for dtype in _DTYPES},
    **{f"{dtype.kind}{dtype.itemsize}": dtype.type for dtype in _DTYPES if dtype.kind in "bfcmM"},
    **{f"{kind}{size}": np.dtype(f"{kind}{size}").type for kind in "iu" for size in (1, 2, 4, 8)},
    **{name: kind for name, kind in np.sctypeDict.items() if type(name) is str},
    **REMOVED_SPELLINGS,
}


class _ByType(Dict[type, Any]):
    """Takes whatever names a dtype."""

    def __getitem__(self, key: Any) -> Any:
        return super().__getitem__(np.dtype(key).type)


def _cast_to(kind: type) -> Callable[[Any], np.ndarray]:
    return lambda x: np.asarray(x).astype(kind)


cast = _ByType({kind: _cast_to(kind) for kind in np.sctypeDict.values()})
nbytes = _ByType({kind: np.dtype(kind).itemsize for kind in np.sctypeDict.values()})

_WIDEST = {"i": np.int64, "u": np.uint64, "f": np.longdouble, "c": np.clongdouble}


def maximum_sctype(t: Any) -> Any:
    try:
        dtype = t.dtype if isinstance(t, np.ndarray) else np.dtype(t)
    except TypeError:
        return t
    return _WIDEST.get(dtype.kind, dtype.type)


_NARROW_TO_WIDE = "?bBhHiIlLqQefdgFDGO"
_LOW_TO_HIGH_KINDS = "buifcSUVOMm"


def find_common_type(array_types: Iterable[Any], scalar_types: Iterable[Any]) -> Optional[np.dtype]:
    """Return the type that holds all the arrays. Scalars count only if they are of a higher kind."""
    arrays, scalars = (_holding([np.dtype(each) for each in types]) for types in (array_types, scalar_types))
    if arrays is None or scalars is None:
        return scalars if arrays is None else arrays
    if _LOW_TO_HIGH_KINDS.index(scalars.kind) <= _LOW_TO_HIGH_KINDS.index(arrays.kind):
        return arrays
    if scalars > arrays:
        return scalars
    start = _NARROW_TO_WIDE.find(scalars.char)
    return None if start < 0 else _holding([scalars, arrays], start)


def _holding(dtypes: List[np.dtype], start: int = 0) -> Optional[np.dtype]:
    if len(dtypes) < 2:
        return dtypes[0] if dtypes else None
    candidates = map(np.dtype, _NARROW_TO_WIDE[start:])
    return next((wide for wide in candidates if all(np.can_cast(dtype, wide) for dtype in dtypes)), None)
