"""Serves names that a module lacks, through the ``__getattr__`` that Python asks only for those."""

import functools
import sys
from types import FrameType, ModuleType
from typing import Any, Callable, Dict, List, Set

from ..._base.muting import muted
from ..engine.edits import Edits, attributes_of
from ..engine.module_classes import own_class_of
from . import caches
from .restored import active, module_named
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
    is_still_given = functools.lru_cache(maxsize=None)(lambda name: own is not None and _gives(own, name))
    empty = ModuleType(attributes_of(module)["__name__"])  # it raises the usual error
    otherwise: Lookup = own or functools.partial(getattr, empty)
    explained: Set[str] = set()  # the lost names whose next error is for old code

    def for_old_code(name: str) -> Any:
        entry = active.get(f"{owner}.{name}")
        frame = sys._getframe().f_back
        if name == "__path__" and frame is not None and _is_importing_from_package(frame):
            return []
        if entry is None or entry.row.kind == CHANGED or (entry.row.kind == MISSING and is_still_given(name)):
            raise AttributeError(name)
        if not entry.is_for(frame):
            raise AttributeError(name)
        if not entry.row.is_restored:
            explained.add(name)
            raise AttributeError(name)
        value = entry.use()
        if frame is not None:
            caches.count(frame.f_globals, owner, module)
        return value

    def with_reason(name: str) -> Any:
        if name not in explained:
            return otherwise(name)
        explained.discard(name)
        raise AttributeError(f"module {owner!r} has no attribute {name!r}. {active[f'{owner}.{name}'].row.why_not}")

    # No frame of ours stands between the caller and the module's own function, so its warnings blame the caller.
    methods = {
        "__getattribute__": staticmethod(for_old_code),
        "__getattr__": property(lambda _: with_reason if explained else otherwise),
    }
    lookup = functools.partial(getattr, type("Lookup", (), methods)())
    if sys.version_info < (3, 7):  # noqa: UP036  # a module's __getattr__ is not asked yet
        edits.set(own_class_of(edits, module), "__getattr__", staticmethod(lookup))
        return
    added = {"__getattr__", "__dir__"} - set(attributes_of(module))
    edits.set(module, "__getattr__", lookup)
    if "__dir__" in added and own is None:
        edits.set(module, "__dir__", functools.partial(_names_without, module, added))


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
