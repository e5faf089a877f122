"""The part of ``imp`` with which programs found and loaded modules."""

import importlib.machinery as _machinery
import importlib.util as _util
import os as _os
import sys as _sys
import tokenize as _tokenize
from _imp import acquire_lock, is_builtin, lock_held, release_lock  # noqa: F401
from importlib import reload  # noqa: F401
from importlib.util import cache_from_source, source_from_cache  # noqa: F401
from types import ModuleType
from typing import Any, List, Tuple

PY_SOURCE, PY_COMPILED, C_EXTENSION, PKG_DIRECTORY, C_BUILTIN, PY_FROZEN = 1, 2, 3, 5, 6, 7


def new_module(name: str) -> ModuleType:
    return ModuleType(name)


def get_suffixes() -> List[Tuple[str, str, int]]:
    """Return the suffix, the mode and the kind of each file that can be a module."""
    extensions = [(suffix, "rb", C_EXTENSION) for suffix in _machinery.EXTENSION_SUFFIXES]
    return [*extensions, (".py", "r", PY_SOURCE), (".pyc", "rb", PY_COMPILED)]


def find_module(name: str, path: Any = None) -> Tuple[Any, Any, Tuple[str, str, int]]:
    """Return the open file of a top-level module, its path and its entry in ``get_suffixes``. A package has no file."""
    if path is None and is_builtin(name):
        return None, None, ("", "", C_BUILTIN)
    for folder in _sys.path if path is None else path:
        stem = _os.path.join(folder, name)
        if _os.path.isfile(_os.path.join(stem, "__init__.py")):
            return None, stem, ("", "", PKG_DIRECTORY)
        for suffix, mode, kind in get_suffixes():
            file = stem + suffix
            if _os.path.isfile(file):
                return _tokenize.open(file) if kind == PY_SOURCE else open(file, mode), file, (suffix, mode, kind)
    raise ImportError(f"No module named {name!r}", name=name)


def _load(loader: Any) -> Any:
    """A module that has this name already is run again, in place."""
    name = loader.name
    spec: Any = _util.spec_from_file_location(name, loader.path, loader=loader)
    is_new = name not in _sys.modules
    module = _sys.modules[name] = _util.module_from_spec(spec) if is_new else _sys.modules[name]
    module.__spec__, module.__loader__, module.__file__ = spec, loader, loader.path
    try:
        loader.exec_module(module)
    except BaseException:
        if is_new:
            _sys.modules.pop(name, None)
        raise
    return _sys.modules[name]


def load_source(name: str, pathname: str, file: Any = None) -> Any:
    return _load(_machinery.SourceFileLoader(name, _os.fspath(pathname)))


def load_compiled(name: str, pathname: str, file: Any = None) -> Any:
    return _load(_machinery.SourcelessFileLoader(name, pathname))


def load_dynamic(name: str, path: str, file: Any = None) -> Any:
    _sys.modules.pop(name, None)
    return _load(_machinery.ExtensionFileLoader(name, path))


def load_package(name: str, path: str) -> Any:
    return load_source(name, _os.path.join(path, "__init__.py"))


def load_module(name: str, file: Any, filename: str, details: Tuple[str, str, int]) -> Any:
    """Load what ``find_module`` found."""
    loaders = {PY_SOURCE: load_source, PY_COMPILED: load_compiled, C_EXTENSION: load_dynamic}
    if details[2] in loaders:
        return loaders[details[2]](name, filename)
    return load_package(name, filename) if details[2] == PKG_DIRECTORY else __import__(name)
