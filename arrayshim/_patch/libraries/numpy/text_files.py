"""The readers of text files. Those that were removed were genfromtxt with other defaults."""

import os
import re
from typing import Any

import numpy as np

from ...old_code.api import Change, like

BYTES = Change("numpy-calls", "text read as bytes by numpy.loadtxt or genfromtxt", 'encoding="bytes"')
DELIMITER = Change("numpy-calls", "numpy.loadtxt with a newline or several characters as delimiter", "numpy.genfromtxt")
TRUNCATED = Change("numpy-calls", "numpy.loadtxt of floats as integers", "numpy.loadtxt(...).astype(int)")

_FLOAT_REFUSED = re.compile(r"could not convert string '[-+ .\deE]+'")
_IS_NUMPY_2 = int(np.__version__.partition(".")[0]) >= 2
_UNIT_SEPARATOR = "\x1f"


def ndfromtxt(fname: Any, **kwargs: Any) -> Any:
    return _read(fname, **{**kwargs, "usemask": False})


def mafromtxt(fname: Any, **kwargs: Any) -> Any:
    return _read(fname, **{**kwargs, "usemask": True})


def recfromtxt(fname: Any, dtype: Any = None, **kwargs: Any) -> Any:
    from numpy.ma.mrecords import MaskedRecords

    return _read(fname, dtype=dtype, **kwargs).view(MaskedRecords if kwargs.get("usemask") else np.recarray)


def recfromcsv(fname: Any, **kwargs: Any) -> Any:
    return recfromtxt(fname, **{"case_sensitive": "lower", "delimiter": ",", "names": True, **kwargs})


def _read(fname: Any, encoding: Any = "bytes", **kwargs: Any) -> Any:
    return np.genfromtxt(fname, encoding=encoding, **kwargs)


@like(np.genfromtxt)
def genfromtxt(fname: Any, dtype: Any = float, *args: Any, **kwargs: Any) -> Any:
    if not (_IS_NUMPY_2 and "encoding" not in kwargs and BYTES.is_on and (dtype is None or kwargs.get("converters"))):
        return np.genfromtxt(fname, dtype, *args, **kwargs)
    table = np.genfromtxt(fname, dtype, *args, **{**kwargs, "encoding": "bytes"})
    columns = table if isinstance(table, list) else [table]  # unpack=True can give a list
    if kwargs.get("converters") or any("|S" in str(column.dtype.descr) for column in columns):
        BYTES.applies()
    return table


@like(np.loadtxt)
def loadtxt(
    fname: Any, dtype: Any = float, comments: Any = "#", delimiter: Any = None, *args: Any, **kwargs: Any
) -> Any:
    if _IS_NUMPY_2 and "encoding" not in kwargs and kwargs.get("converters") and BYTES.applies():
        kwargs["encoding"] = "bytes"
    if isinstance(delimiter, str) and (len(delimiter) > 1 or delimiter in ("\n", "\r")) and DELIMITER.applies():
        fname = [_text(line).rstrip("\r\n").replace(delimiter, _UNIT_SEPARATOR) for line in _lines(fname, kwargs)]
        delimiter = _UNIT_SEPARATOR
    try:
        return np.loadtxt(fname, dtype, comments, delimiter, *args, **kwargs)
    except ValueError as error:
        is_plain = np.dtype(dtype).kind in "iu" and not args and not kwargs.get("converters")
        can_reread = isinstance(fname, (str, os.PathLike, list))
        if not (is_plain and can_reread and _FLOAT_REFUSED.match(str(error)) and TRUNCATED.applies()):
            raise
    return np.loadtxt(fname, dtype, comments, delimiter, *args, **{**kwargs, "converters": _integer})


def _integer(field: Any) -> int:
    try:
        return int(field)
    except ValueError:
        return int(float(field))


def _lines(source: Any, options: Any) -> Any:
    if not isinstance(source, (str, os.PathLike)):
        return source
    encoding = options.get("encoding")
    opener: Any = np.lib.npyio.DataSource(os.curdir)
    with opener.open(os.fspath(source), "rt", encoding=None if encoding == "bytes" else encoding) as file:
        return list(file)


def _text(line: Any) -> str:
    return line.decode("latin-1") if isinstance(line, bytes) else line
