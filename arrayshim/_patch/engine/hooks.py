"""Calls functions as modules are imported."""

import sys
import threading
from types import ModuleType
from typing import Any, Callable, Dict, List, Set

Callback = Callable[[], None]

_before: Dict[str, List[Callback]] = {}
_after: Dict[str, List[Callback]] = {}
_packages: Set[str] = set()  # of the modules that are waited for


def before_import(name: str, callback: Callback) -> None:
    """Each time that the module has been made and its code is about to run; and now, if it is already there."""
    _wait(_before, name, callback)
    if sys.modules.get(name) is not None:
        callback()


def after_import(name: str, callback: Callback) -> None:
    """Once: now, if the module is already there and its code has run."""
    if is_loaded(name):
        callback()
        return
    if sys.modules.get(name) is not None:
        spec = object.__getattribute__(sys.modules[name], "__spec__")
        spec.loader = spec.loader if isinstance(spec.loader, _Loader) else _Loader(spec.loader)
    _wait(_after, name, callback)


def is_loaded(name: str) -> bool:
    """Return whether a module has been imported, and is not one that ``LazyLoader`` has yet to run."""
    module = sys.modules.get(name)
    if type(module).__name__ != "_LazyModule":
        return module is not None
    return bool(object.__getattribute__(module, "__spec__").loader_state.get("is_loading"))


def after_outermost_import(callback: Callback) -> None:
    """When this thread is no longer importing a module that was waited for, or its package. That may be now."""
    if _FINDER.depth:
        _FINDER.deferred.append(callback)
    else:
        callback()


def cancel(name: str, callback: Callback) -> None:
    for waiting in (_before, _after):
        if callback in waiting.get(name, ()):
            waiting[name].remove(callback)
            if not waiting[name]:
                del waiting[name]
    if not _before and not _after and _FINDER in sys.meta_path:
        sys.meta_path.remove(_FINDER)
        _packages.clear()


def find_after(finder: Any, name: str, path: Any = None, target: Any = None) -> Any:
    """Return the spec that the finders after this one give."""
    finders = list(sys.meta_path)
    later = finders[finders.index(finder) + 1 :] if finder in finders else []
    specs = (each.find_spec(name, path, target) for each in later if hasattr(each, "find_spec"))
    return next(filter(None, specs), None)


def _wait(waiting: Dict[str, List[Callback]], name: str, callback: Callback) -> None:
    waiting.setdefault(name, []).append(callback)
    _packages.add(name.partition(".")[0])
    if _FINDER not in sys.meta_path:
        sys.meta_path.insert(0, _FINDER)


class _Finder(threading.local):
    """Lets the other finders find the module, then wraps its loader."""

    def __init__(self) -> None:
        self.searching = ""
        self.depth = 0
        self.deferred: List[Callback] = []

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        is_awaited = name in _before or name in _after
        if not (is_awaited or name in _packages) or self.searching == name:  # a later finder may search again
            return None
        self.searching = name
        try:
            spec = find_after(self, name, path, target)
        finally:
            self.searching = ""
        if spec is not None and hasattr(spec.loader, "exec_module"):
            spec.loader = _Loader(spec.loader)
        return spec


class _Loader:
    def __init__(self, loader: Any) -> None:
        self._loader = loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__ is not None
        module.__loader__ = module.__spec__.loader = self._loader  # pkg_resources goes by the loader's type
        name = module.__spec__.name
        _FINDER.depth += 1
        try:
            for callback in list(_before.get(name, ())):
                callback()
            self._loader.exec_module(module)
            while name in _after:
                callback = _after[name][0]
                cancel(name, callback)
                callback()
        finally:
            _FINDER.depth -= 1
            while _FINDER.deferred and not _FINDER.depth:
                _FINDER.deferred.pop(0)()


_FINDER = _Finder()
