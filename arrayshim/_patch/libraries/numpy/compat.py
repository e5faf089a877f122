"""What numpy.compat held: the helpers with which one source ran on Python 2 and 3."""

import builtins
import contextlib
import importlib.util
import io
import os
import pickle  # noqa: F401
import sys
from importlib.machinery import SourceFileLoader
from pathlib import Path
from typing import IO, Any, Callable

__all__ = [
    *("Path", "asbytes", "asbytes_nested", "asstr", "asunicode", "asunicode_nested", "basestring", "bytes"),
    *("contextlib_nullcontext", "getexception", "integer_types", "is_pathlib_path", "isfileobj", "long"),
    *("npy_load_module", "open_latin1", "os_PathLike", "os_fspath", "pickle", "sixu", "strchar", "unicode"),
]

basestring = unicode = str
bytes = builtins.bytes
long = int
integer_types = (int,)
strchar = "U"
contextlib_nullcontext = contextlib.nullcontext
os_fspath = os.fspath
os_PathLike = os.PathLike


def asbytes(s: Any) -> builtins.bytes:
    return s if isinstance(s, bytes) else str(s).encode("latin-1")


def asunicode(s: Any) -> str:
    return str(s, "latin-1") if isinstance(s, bytes) else str(s)


asstr = asunicode


def asbytes_nested(x: Any) -> Any:
    return _each(asbytes, x)


def asunicode_nested(x: Any) -> Any:
    return _each(asunicode, x)


def _each(convert: Callable[[Any], Any], value: Any) -> Any:
    is_leaf = isinstance(value, (str, bytes)) or not hasattr(value, "__iter__")
    return convert(value) if is_leaf else [_each(convert, part) for part in value]


def sixu(s: str) -> str:
    return s


def getexception() -> Any:
    return sys.exc_info()[1]


def is_pathlib_path(obj: Any) -> bool:
    return isinstance(obj, Path)


def isfileobj(f: Any) -> bool:
    """Return whether this is a binary file that has a descriptor."""
    return isinstance(f.raw if isinstance(f, (io.BufferedReader, io.BufferedWriter)) else f, io.FileIO)


def open_latin1(filename: Any, mode: str = "r") -> IO[Any]:
    return open(filename, mode, encoding="latin-1")


def npy_load_module(name: str, fn: str, info: Any = None) -> Any:
    loader = SourceFileLoader(name, fn)
    spec: Any = importlib.util.spec_from_loader(name, loader)
    sys.modules[name] = loaded = importlib.util.module_from_spec(spec)
    loader.exec_module(loaded)
    return loaded
