"""Serves names that a module lacks, through the ``__getattr__`` that Python asks only for those."""

import functools
import sys
from types import FrameType, ModuleType
from typing import Any, Callable, Dict, List, Optional, Set

from ..._base.muting import muted
from ..engine.edits import Edits, attributes_of
from ..engine.module_classes import own_class_of
from . import caches
from .restored import Restored, active, module_named
from .rows import CHANGED, MISSING

Lookup = Callable[[str], Any]

_served: Dict[int, ModuleType] = {}


def serve(edits: Edits, owner: str, module: ModuleType) -> None:
    """Serve the active rows under the name ``owner`` as attributes of ``module``."""
    if id(module) in _served:
        return
    _served[id(module)] = module
    edits.on_undo(lambda: _served.pop(id(module)))
    own = attributes_of(module).get("__getattr__")
    lookup = functools.partial(getattr, _Lookup(_Server(owner, module, own)))
    if sys.version_info < (3, 7):  # noqa: UP036  # a module's __getattr__ is not asked yet
        edits.set(own_class_of(edits, module), "__getattr__", staticmethod(lookup))
        return
    added = {"__getattr__", "__dir__"} - set(attributes_of(module))
    edits.set(module, "__getattr__", lookup)
    if "__dir__" in added and own is None:
        edits.set(module, "__dir__", functools.partial(_names_without, module, added))


class _Server:
    def __init__(self, owner: str, module: ModuleType, own: Optional[Lookup]) -> None:
        self._owner, self._module, self._own = owner, module, own
        self._is_still_given: Dict[str, bool] = {}
        self._explained: Set[str] = set()  # the lost names whose next error is for old code

    def for_old_code(self, name: str, frame: Optional[FrameType]) -> Any:
        if name == "__path__" and frame is not None and _is_importing_from_package(frame):
            return []
        entry = active.get(f"{self._owner}.{name}")
        if entry is None or entry.row.kind == CHANGED or self._still_gives(entry) or not entry.is_for(frame):
            raise AttributeError(name)
        if not entry.row.is_restored:
            self._explained.add(name)
            raise AttributeError(name)
        value = entry.use()
        if frame is not None:
            caches.count(frame.f_globals, self._owner, self._module)
        return value

    def otherwise(self) -> Lookup:
        return self._with_reason if self._explained else self._usual()

    def _usual(self) -> Lookup:
        """An empty module raises the usual error."""
        return self._own or functools.partial(getattr, ModuleType(attributes_of(self._module)["__name__"]))

    def _with_reason(self, name: str) -> Any:
        if name not in self._explained:
            return self._usual()(name)
        self._explained.discard(name)
        reason = active[f"{self._owner}.{name}"].row.why_not
        raise AttributeError(f"module {self._owner!r} has no attribute {name!r}. {reason}")

    def _still_gives(self, entry: Restored) -> bool:
        if entry.leaf not in self._is_still_given:
            self._is_still_given[entry.leaf] = entry.row.kind == MISSING and _gives(self._usual(), entry.leaf)
        return self._is_still_given[entry.leaf]


class _Lookup:
    """No frame of ours stands between the caller and the module's own function, so its warnings blame the caller."""

    def __init__(self, server: _Server) -> None:
        self.server = server

    def __getattribute__(self, name: str) -> Any:
        return object.__getattribute__(self, "server").for_old_code(name, sys._getframe().f_back)

    @property
    def __getattr__(self) -> Lookup:  # type: ignore[misc]
        return object.__getattribute__(self, "server").otherwise()


def _is_importing_from_package(frame: FrameType) -> bool:
    """Return whether old code is importing a part of what was a package, and is a single module today."""
    entry = module_named(frame.f_locals["name"]) if frame.f_code.co_name == "_find_and_load_unlocked" else None
    return entry is not None and entry.is_for(frame)


def _gives(lookup: Lookup, name: str) -> bool:
    try:
        with muted():
            lookup(name)
    except (AttributeError, ImportError):
        return False
    return True


def _names_without(module: ModuleType, added: Set[str]) -> List[str]:
    return [name for name in vars(module) if name not in added]
