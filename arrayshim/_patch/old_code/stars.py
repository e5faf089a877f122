"""``from numpy import *`` and its kin, which look up no removed name by themselves."""

import builtins
import functools
import importlib.util
import sys
from contextlib import suppress
from types import CodeType, FrameType, ModuleType
from typing import Any, Container, Dict, Iterable, Iterator, List, Optional, Set

from ..._base.muting import muted
from ..engine import hooks
from ..engine.edits import attributes_of
from ..engine.module_classes import own_class_of
from . import attributes, periods
from .periods import Namespace
from .restored import Restored, rows_under
from .rows import CHANGED

not_exported: Dict[str, Set[str]] = {}  # for each library: what `*` gives today, and did not give to old code

_HANDS_ON = {"pylab": "numpy", "matplotlib.pylab": "numpy"}


def expect(code: CodeType) -> None:
    """Make ready for each ``import *`` in code."""
    from .mentions import stars_in

    for module in stars_in(code):
        for entry in _rows_of(module)[:1]:
            action = functools.partial(_cover_exports, entry, module)
            entry.edits.on_undo(functools.partial(hooks.cancel, module, action))
            hooks.after_import(module, action)


def catch_up(namespace: Namespace, code: CodeType, modules: List[str]) -> None:
    """Serve code whose ``import *`` has run already. Those that it has itself are added to ``modules``."""
    from .mentions import stars_in

    modules += [each for each in stars_in(code) if each not in modules]
    _bind_missing(namespace, code, [each for each in modules if each in sys.modules], modules)
    uncover_builtins(namespace, [code])


def uncover_builtins(namespace: Namespace, codes: List[CodeType]) -> None:
    """Give ``max`` and its kin back to old code that imported ``*`` before it was known to be old."""
    from .mentions import stars_in, stored_in

    if periods.code_of(namespace).period == periods.OLD and any(map(stars_in, codes)):
        for library, names in not_exported.items():
            for name in (names & vars(builtins).keys() & namespace.keys()).difference(*map(stored_in, codes)):
                if namespace[name] is attributes_of(sys.modules.get(library)).get(name):
                    namespace[name] = getattr(builtins, name)


def _cover_exports(entry: Restored, name: str) -> None:
    own = own_class_of(entry.edits, sys.modules[name])
    if "__all__" not in vars(own):
        entry.edits.set(own, "__all__", _Exports(name))


class _Exports:
    """Stands for a module's ``__all__``, which Python reads just before it copies the names."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __get__(self, module: Optional[ModuleType], owner: Any = None) -> Any:
        frame, own = sys._getframe().f_back, vars(module) if module else {}
        if frame is not None and frame.f_code.co_name == "<module>" and _is_copying_names(frame):
            names = own.get("__all__") or [each for each in own if not each.startswith("_")]
            return names if periods.code_of(frame.f_globals).is_dated else self._for_importer(frame, names)
        if "__all__" not in own:
            raise AttributeError("__all__")
        return own["__all__"]

    def __set__(self, module: ModuleType, names: Any) -> None:
        vars(module)["__all__"] = names

    def _for_importer(self, frame: FrameType, names: List[str]) -> List[str]:
        """Old names are bound here, as Python's own look-ups would count each as used."""
        from .mentions import stars_in

        namespace = frame.f_globals
        _bind_missing(namespace, frame.f_code, [self._name], stars_in(frame.f_code))
        for outer in _importers_of_all(frame):
            _bind_missing(outer.f_globals, outer.f_code, [self._name], stars_in(outer.f_code), frame.f_code.co_names)
            periods.mark(namespace, periods.code_of(outer.f_globals).period)
        period = periods.code_of(namespace).period
        given = set(not_exported.get(_HANDS_ON.get(self._name, self._name), ()) if period == periods.OLD else ())
        for name in given.intersection(names):  # they hide nothing, but a module that copies `__all__` must have them
            namespace.setdefault(name, getattr(builtins, name, None) or getattr(sys.modules[self._name], name))
        entries, importer = _rows_of(self._name), sys.modules.get(namespace.get("__name__", "__main__"))
        if entries and not period and importer is not None and importer.__name__ != "__main__":
            attributes.serve(entries[0].edits, entries[0].owner, importer)  # others may take it for the library
        for entry in entries:
            is_exported = entry.leaf in names if entry.row.kind == CHANGED else not entry.row.is_module
            if is_exported and entry.period <= period and entry.leaf not in given and _is_fetched(entry):
                namespace[entry.leaf] = entry.value()  # used or not, as another module may import it from this one
                given.add(entry.leaf)
        return [name for name in names if name not in given]


def _rows_of(module: str) -> List[Restored]:
    entries = rows_under(_HANDS_ON.get(module, module))
    return [each for each in entries if not each.leaf.startswith("_") and each.row.source not in vars(builtins)]


def _bind_missing(
    namespace: Namespace, code: CodeType, modules: Iterable[str], every_star: List[str], coming: Container[str] = ()
) -> None:
    """Give code the removed names that it uses, which show its age, unless they are to come from another module."""
    from .mentions import unbound_names

    entries = [entry for module in modules for entry in _rows_of(module) if entry.row.kind != CHANGED]
    wanted = unbound_names(code) if entries else {}
    for entry in entries:
        is_needed = entry.leaf in wanted and entry.leaf not in namespace and entry.leaf not in coming
        if is_needed and not any(_gives(module, entry.leaf) for module in every_star) and _is_fetched(entry):
            periods.mark(namespace, entry.period)
            entry.record(f"{code.co_filename}:{wanted[entry.leaf]}")
            namespace[entry.leaf] = entry.use() if entry.row.is_module else entry.value()


def _gives(module: str, name: str) -> bool:
    """Return whether a module, which may be yet to run, has a name of its own."""
    if module in sys.builtin_module_names or hooks.is_loaded(module):
        return name in dir(importlib.import_module(module))
    with suppress(AttributeError, ImportError, SyntaxError, ValueError), muted():
        if "." not in module:  # or its package would be run early
            spec: Any = importlib.util.find_spec(module)
            code = spec.loader.get_code(module)
            return name in (code.co_names if code else dir(importlib.import_module(module)))
    return False


def _importers_of_all(frame: Optional[FrameType]) -> Iterator[FrameType]:
    """Yield each module that is waiting to import ``*`` from the one below it, as it will get the same names."""
    from .bytecode import listing_of
    from .mentions import star_at

    while frame is not None:
        frame = frame.f_back
        if frame is not None and frame.f_code.co_name == "<module>":
            listing = listing_of(frame.f_code)
            if not star_at(listing, listing.running_at(frame.f_lasti)) or periods.code_of(frame.f_globals).is_dated:
                return
            yield frame


def _is_copying_names(frame: FrameType) -> bool:
    from .bytecode import listing_of

    listing = listing_of(frame.f_code)
    instruction = listing.instructions[listing.running_at(frame.f_lasti)]
    return "IMPORT_STAR" in instruction.opname + instruction.argrepr


def _is_fetched(entry: Restored) -> bool:
    try:
        entry.value()
    except ImportError:
        return False
    return True
