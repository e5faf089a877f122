"""Serves removed modules to ``import``, each as a proxy for the module that took its place.

The new module under a second name would not do: importing a submodule through it would run that submodule again.
A proxy is in ``sys.modules`` only while it is being imported, so that the next importer is judged afresh.
"""

import importlib
import importlib.util
import itertools
import sys
import threading
from importlib.machinery import ModuleSpec
from types import FrameType, ModuleType
from typing import Any, Callable, Dict, Iterator, List, Optional

from ..engine.edits import Edits
from ..engine.hooks import find_after
from . import callers, periods
from .restored import Restored, active, module_named, rows_under

_proxies: Dict[str, ModuleType] = {}
_targets: Dict[str, ModuleType] = {}


class _Lent(threading.local):
    def __init__(self) -> None:
        self.names: List[str] = []  # that this thread has put in sys.modules


lent = _Lent()


def serve(edits: Edits) -> None:
    if _FINDER not in sys.meta_path:
        sys.meta_path.append(_FINDER)  # last, so that it is asked only for what is missing
        edits.on_undo(_withdraw)


def serve_if_broken(edits: Edits, package: str) -> None:
    finder = _Rescuer(package)
    sys.meta_path.insert(0, finder)
    edits.on_undo(lambda: sys.meta_path.remove(finder) if finder in sys.meta_path else None)


def is_proxy(module: Any) -> bool:
    return any(module is each for each in _proxies.values())


def take_back(finished: int = 0) -> None:
    """Take the proxies out of ``sys.modules``, but for those that imports need. The innermost may have ``finished``."""
    importing = [frame.f_locals["name"] for frame in _frames(sys._getframe(1)) if _is_finding(frame)]
    for name in list(lent.names):
        if not any(f"{each}.".startswith(f"{name}.") for each in importing[finished:]):
            lent.names.remove(name)
            if sys.modules.get(name) is _proxies.get(name):
                sys.modules.pop(name, None)


def _withdraw() -> None:
    if _FINDER in sys.meta_path:
        sys.meta_path.remove(_FINDER)
    for name, proxy in _proxies.items():
        if sys.modules.get(name) is proxy:
            del sys.modules[name]
    _proxies.clear()
    _targets.clear()


class _Finder:
    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Optional[ModuleSpec]:
        entry = module_named(name)
        parent, _, child = name.rpartition(".")
        is_in_proxy = parent in _proxies and sys.modules.get(parent) is _proxies[parent]
        if entry is None:
            package: Any = _targets[parent] if is_in_proxy else None
            if not hasattr(package, "__path__") or not importlib.util.find_spec(f"{package.__name__}.{child}"):
                return None
        elif is_in_proxy and entry.row.is_restored:
            pass  # the importer has been judged already
        elif (parent and entry.row.package in active) or not entry.is_for(sys._getframe(1)):
            return None  # the first is a part of a package that we can replace, but have not
        elif not entry.row.is_restored:
            _refuse_if_importing(entry, sys._getframe(1))
            return None
        return _Spec(name, self, is_package=True)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _proxy_named(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        parent, _, child = module.__name__.rpartition(".")
        lent.names.append(module.__name__)
        if parent:
            _decline_next_binding(sys.modules[parent], child)


class _Spec(ModuleSpec):
    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        # This is the last sign of a top package's import. Before 3.8, Python still needs it in sys.modules.
        if name == "_initializing" and not value and "." not in self.name and sys.version_info >= (3, 8):
            _take_back_unless_needed()


class _Rescuer:
    """Stands first, to put the proxy in the place of an installed package that fails to load."""

    def __init__(self, package: str) -> None:
        self._package = package
        self._is_broken = False

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Optional[ModuleSpec]:
        if name != self._package or not active[name].is_for(sys._getframe(1)):
            return None
        if self._is_broken:
            return _FINDER.find_spec(name)
        spec = find_after(self, name)
        if spec is not None and spec.loader is not _FINDER and hasattr(spec.loader, "exec_module"):
            spec.loader = _Rescue(spec.loader, self._replace)
        return spec

    def _replace(self) -> None:
        self._is_broken = True
        for name in [name for name in sys.modules if name.startswith(f"{self._package}.")]:
            del sys.modules[name]
        spec = ModuleSpec(self._package, None, is_package=True)
        proxy = sys.modules[self._package] = _proxy_named(self._package)
        vars(proxy).update(__spec__=spec, __path__=[], __package__=self._package)
        lent.names.append(self._package)


class _Rescue:
    def __init__(self, loader: Any, on_failure: Callable[[], None]) -> None:
        self._loader, self._on_failure = loader, on_failure

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: Any) -> None:
        module.__loader__ = module.__spec__.loader = self._loader
        try:
            self._loader.exec_module(module)
        except Exception:
            self._on_failure()
            module.__spec__.__class__ = _Spec


def _proxy_named(name: str) -> ModuleType:
    if name not in _proxies:
        parent, _, child = name.rpartition(".")
        entry = module_named(name)
        if entry:
            _targets[name] = entry.value()
            entry.record()
        else:
            _targets[name] = importlib.import_module(f"{_targets[parent].__name__}.{child}")
        _proxies[name] = _proxy_for(_targets[name])(name)
    return _proxies[name]


def _proxy_for(target: ModuleType) -> type:
    class Proxy(ModuleType):
        def __getattr__(self, name: str) -> Any:
            if name == "__all__":
                return [*getattr(target, name, _public(vars(target))), *_public(_names_under(self.__name__))]
            if _is_special(name) and name != "__version__":  # with its __file__, tools would take it for the target
                raise AttributeError(f"module {self.__name__!r} has no attribute {name!r}")
            entry = active.get(f"{self.__name__}.{name}")
            if entry is None or (entry.row.is_module and hasattr(target, name)):
                return _part_of(self.__name__, target, name)
            if not entry.row.is_restored:
                raise AttributeError(f"module {self.__name__!r} has no attribute {name!r}. {entry.row.why_not}")
            return entry.use()

        def __setattr__(self, name: str, value: Any) -> None:
            if _is_special(name) or f"{self.__name__}.{name}" in active:
                ModuleType.__setattr__(self, name, value)
            else:
                setattr(target, name, value)

        def __delattr__(self, name: str) -> None:
            ModuleType.__delattr__(self, name) if name in vars(self) else delattr(target, name)

        def __dir__(self) -> List[str]:
            return sorted({*dir(target), *_names_under(self.__name__)})

        def __reduce__(self) -> Any:
            return importlib.import_module, (self.__name__,)

    return Proxy


def _part_of(proxy: str, target: ModuleType, name: str) -> Any:
    value = eval("getattr(target, name)", periods.as_code_of(periods.OLD), {"target": target, "name": name})
    is_submodule = isinstance(value, ModuleType) and value.__name__ == f"{target.__name__}.{name}"
    return _proxy_named(f"{proxy}.{name}") if is_submodule and _names_under(f"{proxy}.{name}") else value


def _names_under(owner: str) -> List[str]:
    return [each.leaf for each in rows_under(owner) if not each.row.is_module]


def _public(names: Any) -> List[str]:
    return [name for name in names if not name.startswith("_")]


def _is_special(name: str) -> bool:
    return name.startswith("__") and name.endswith("__")


def _decline_next_binding(package: ModuleType, child: str) -> None:
    """Python is about to set the module on its package, where new code would see it."""
    usual: Any = type(package)

    def __setattr__(self: ModuleType, name: str, value: Any) -> None:
        if name != child:
            usual.__setattr__(self, name, value)
        elif type(self) is declining:
            ModuleType.__setattr__(self, "__class__", usual)
            _take_back_unless_needed()

    declining = type(usual.__name__, (usual,), {"__setattr__": __setattr__, "__slots__": ()})
    ModuleType.__setattr__(package, "__class__", declining)


def _take_back_unless_needed() -> None:
    """Whoever calls ``__import__``, as pickle does, goes on to look in ``sys.modules``. The next import tidies up."""
    frames = list(_import_frames(sys._getframe(2)))
    asker = frames[-1].f_back if frames else None
    if frames and (frames[-1].f_code.co_name == "import_module" or (asker and callers.is_importing(asker))):
        take_back(finished=1)


def _refuse_if_importing(entry: Restored, frame: FrameType) -> None:
    """Raise the usual error, with the reason. A program that only asks ``find_spec`` still gets None."""
    functions = [each.f_code.co_name for each in _import_frames(frame)]
    if "_handle_fromlist" in functions:  # which would swallow a ModuleNotFoundError
        raise ImportError(f"cannot import name {entry.leaf!r} from {entry.owner!r}. {entry.row.why_not}")
    if "_find_and_load" in functions:
        raise ModuleNotFoundError(f"No module named {entry.row.name!r}. {entry.row.why_not}", name=entry.row.name)


def _frames(frame: Optional[FrameType]) -> Iterator[FrameType]:
    while frame is not None:
        yield frame
        frame = frame.f_back


def _import_frames(frame: FrameType) -> Iterator[FrameType]:
    return itertools.takewhile(lambda each: "importlib" in str(each.f_globals.get("__name__")), _frames(frame))


def _is_finding(frame: FrameType) -> bool:
    return frame.f_code.co_name == "_find_and_load_unlocked"


_FINDER = _Finder()
