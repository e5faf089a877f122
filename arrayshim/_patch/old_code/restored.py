"""The rows that fit the libraries which have been imported: who gets each, and its value."""

import builtins
import importlib
from contextlib import suppress
from types import FrameType, FunctionType
from typing import Any, Dict, List, Optional, Set

from ..._base.muting import muted
from ..engine.edits import Edits
from . import callers, periods, usage
from .rows import CHANGED, Name

IMPORT_ONLY = "."  # ends the key of a module whose name, as an attribute, meant something else

_OUTRIGHT = (callers.USE, callers.LOOK_UP)
_UNFETCHED = object()

active: Dict[str, "Restored"] = {}  # by full name
owners: Set[str] = set()  # of the rows that have been active, to spare most searches
repairs_on: Set[str] = set()
withheld: Dict[int, str] = {}  # by the id of the last error that old code would have been spared: whose it is
spoiled: Dict[Any, str] = {}  # for code that was found to be old too late, by its key: what may be wrong


class Restored:
    """A row of a table, for as long as its repair is on."""

    _value: Any = _UNFETCHED
    _is_recorded = False
    is_covered = False
    refused_to = ""  # the module of unknown age that last probed for it

    def __init__(self, row: Name, folder: str, repair: str, period: int, is_evidence: bool, edits: Edits) -> None:
        self.row, self.folder, self.repair, self.edits = row, folder, repair, edits
        self.period = period  # code of this period, or an earlier one, gets it
        self.is_evidence = is_evidence  # a plain use shows that code is of that period
        self.owner, _, self.leaf = row.name.rpartition(".")

    def is_for(self, frame: Optional[FrameType]) -> bool:
        """Return whether the code that asks gets the old name. If that shows it to be old, it is so from now on."""
        namespace, how = callers.request_of(frame, self.leaf, self.period)
        code = periods.code_of(namespace)
        if how in (callers.PROBE, callers.HIDDEN_PROBE) or (self.row.is_member and how not in _OUTRIGHT):
            if not code.is_dated:
                self.refused_to = str(namespace.get("__name__"))
            return False
        if code.is_settled and code.period < self.period:
            return False
        if self.is_evidence and (how == callers.USE or (how != callers.HIDDEN and not code.is_dated)):
            periods.mark(namespace, self.period)
        if spoiled and periods.key_of(namespace) in spoiled:
            raise RuntimeError(spoiled.pop(periods.key_of(namespace)))
        return True

    def use(self) -> Any:
        """Return the old value, and record that. Raise AttributeError if this installation cannot give it."""
        if self._is_recorded:
            return self._value
        try:
            if self.row.is_module:  # the finder records it, unless its import works as it is
                return _import_for_old_code(self.row.name)
            value = self.value()
        except ImportError as error:  # hasattr must not raise it
            raise AttributeError(self.row.name) from error
        self.record()
        return value

    def record(self, place: str = "") -> None:
        is_quiet, self._is_recorded = self.is_quiet(), not self.row.is_module
        if not is_quiet:
            usage.record(self.row.name, self.row.successor, self.repair, place)

    def is_quiet(self) -> bool:
        """Return whether one more look-up would add nothing to the report."""
        return self._is_recorded or (self.row.kind == CHANGED and bool(self.row.repairs))

    def has_value(self, value: Any) -> bool:
        return value is self._value

    def value(self) -> Any:
        """Return what the row's source names. Raise ImportError if this installation has none of its sources."""
        if self._value is _UNFETCHED:
            *others, last = self.row.source.split()
            with muted():  # the program did not write the successor's name, so a warning on it would mislead
                for path in others:
                    with suppress(ImportError):
                        self._value = self._follow(path)
                        break
                else:
                    self._value = self._follow(last)
            self._give_old_name(self._value)
        return self._value

    def _follow(self, path: str) -> Any:
        if path == ".":
            return type(builtins)(self.row.name)
        first, *names = path.split(".")
        found = vars(builtins).get(first) or importlib.import_module(first or self.folder)
        for name in names:
            is_there = hasattr(found, name)
            found = getattr(found, name) if is_there else importlib.import_module(f"{found.__name__}.{name}")
        return found

    def _give_old_name(self, value: Any) -> None:
        """Pickles then name the library, and load wherever the old name can be had."""
        if self.row.is_module:
            if value.__name__.startswith(self.folder):
                for name, each in vars(value).items():
                    if not name.startswith("_"):
                        _rename(each, self.folder, self.row.name, name)
        elif self.row.kind != CHANGED:
            module, *names = self.row.name.rsplit(".", 1 + self.row.is_member)
            _rename(value, self.folder, module, ".".join(names))


def rows_under(owner: str) -> List[Restored]:
    """Return the rows of a module that can be given."""
    entries = list(active.values()) if owner in owners else []
    return [each for each in entries if each.owner == owner and each.row.is_restored]


def module_named(name: str) -> Optional[Restored]:
    entry = active.get(name + IMPORT_ONLY) or active.get(name)
    return entry if entry and entry.row.is_module else None


def _import_for_old_code(name: str) -> Any:
    return eval("load(name)", periods.as_code_of(periods.OLD), {"load": importlib.import_module, "name": name})


def _rename(value: Any, folder: str, module: str, name: str) -> None:
    if isinstance(value, (FunctionType, type)) and str(value.__module__).startswith(folder):
        value.__module__, value.__qualname__, value.__name__ = module, name, name.rpartition(".")[2]
