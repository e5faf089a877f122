"""The repairs of one library for old code. Its table comes into force as the library is imported."""

import functools
import importlib
import sys
from types import ModuleType
from typing import Any, List, Optional, Sequence, Set, Tuple

from ..._base.muting import muted
from ..engine import hooks, packages
from ..engine.edits import Edits, attributes_of
from ..engine.patch import Catalog, Repair
from . import attributes, caches, distributions, evidence, modules, periods, restored, stars, watching
from .restored import IMPORT_ONLY, Restored, active
from .rows import CHANGED, MISSING, Name

_watching = Edits()
_libraries_on: Set["Library"] = set()


class Library(Catalog):
    """``before_numpy_2`` is the last release before NumPy 2.0. ``is_replaced`` means that the table is all of it."""

    def __init__(
        self,
        title: str,
        folder: str,
        repairs: Sequence[Repair],
        before_numpy_2: str = "",
        not_in_star: str = "",
        is_replaced: bool = False,
    ) -> None:
        self.name = folder.rpartition(".")[2]
        self._module = "sys" if is_replaced or self.name == "python" else self.name  # that the table waits for
        self._before_numpy_2, self._is_replaced = before_numpy_2, is_replaced
        self._absence: Optional[str] = None
        repairs = [each._replace(steps={self._module: "", **each.steps}) for each in repairs]
        super().__init__(title, folder, repairs)
        evidence.WARNINGS_OF_LOSS.update({each.name: each.warning for each in repairs if each.warning})
        if self.name != "python":
            distributions.LIBRARIES.add(self.name)
            stars.not_exported[self.name] = set(not_in_star.split())

    def rows(self) -> List[Name]:
        return importlib.import_module(f"{self.package}.table").ROWS

    def version(self) -> Tuple[int, ...]:
        """Return the first two numbers of the version of the library, which must have been imported."""
        if self._module == "sys":
            return sys.version_info[:2]
        return numbers(str(vars(sys.modules[self._module]).get("__version__", "")))  # a user's folder may have its name

    def why_absent(self, module: str) -> Optional[str]:
        if self._absence is None:
            self._absence = super().why_absent(self._module) or ""
        return self._absence or None

    def begin(self, edits: Edits) -> None:
        self._absence = None
        edits.on_undo(self._end)
        _libraries_on.add(self)
        if len(_libraries_on) == 1:
            watching.start(_watching)

    def take_step(self, repair: Repair, module: str, edits: Edits) -> Optional[str]:
        why_not = self._serve(repair, edits) if module == self._module else None
        return super().take_step(repair, module, edits) and why_not if repair.steps[module] else why_not

    def _end(self) -> None:
        caches.withdraw()
        _libraries_on.discard(self)
        if not _libraries_on:
            _watching.undo()
            evidence.forget()

    def _serve(self, repair: Repair, edits: Edits) -> Optional[str]:
        restored.repairs_on.add(repair.name)
        edits.on_undo(lambda: restored.repairs_on.discard(repair.name))
        is_for_names, version = repair.name == self.names[0], self.version()
        rows = [row for row in self.rows() if (repair.name in row.repairs.split() if row.repairs else is_for_names)]
        # The version is asked as well as the module, since an old release also lacks the names that came after it.
        past = {last for last in {row.loaded_until or row.last for row in rows} if version > numbers(last)}
        fitting = [self._entry(row, repair, edits) for row in rows if (row.loaded_until or row.last) in past]
        if not fitting:
            return f"{self.library} {'.'.join(map(str, version))} does not need it"
        entries = {each.row.name: each for each in fitting if not each.row.is_module and each.row.name not in active}
        for each in (each for each in fitting if each.row.is_module):
            entries[each.row.name + IMPORT_ONLY * (each.row.name in entries)] = each
        active.update(entries)
        restored.owners.update({each.owner for each in fitting})
        edits.on_undo(functools.partial(_withdraw, list(entries)))
        if any(each.row.is_module for each in fitting):
            modules.serve(_watching)
        if self._is_replaced:
            modules.serve_if_broken(edits, self.name)
        else:
            for owner in {each.owner for each in fitting if not each.row.is_member and not each.row.repairs} - {""}:
                _serve_attributes(edits, owner)
        evidence.add(list(entries.values()))
        return None

    def _entry(self, row: Name, repair: Repair, edits: Edits) -> Restored:
        last, is_evidence = row.last, not self._is_replaced
        if row.loaded_until and self.version() <= numbers(row.last):  # it is still there, for those who import it
            row, last, is_evidence = row._replace(source=row.name, why_not=""), row.loaded_until, False
        if row.kind == CHANGED and not row.repairs and not row.keywords and _is_absent(row):
            row = row._replace(kind=MISSING)
        return Restored(row, self.package, repair.name, _period(last, self._before_numpy_2), is_evidence, edits)


@functools.lru_cache(maxsize=None)
def numbers(version: str) -> Tuple[int, ...]:
    return packages.numbers(version)[:2]


@functools.lru_cache(maxsize=None)
def _period(last: str, before_numpy_2: str) -> int:
    return periods.RECENT if numbers(last) > numbers(before_numpy_2) else periods.OLD


def _withdraw(names: List[str]) -> None:
    for name in names:
        del active[name]


def _is_absent(row: Name) -> bool:
    owner, _, name = row.name.rpartition(".")
    with muted():
        return owner in sys.modules and not hasattr(sys.modules[owner], name)


def _serve_attributes(edits: Edits, owner: str) -> None:
    package, _, child = owner.rpartition(".")
    bound: Any = attributes_of(sys.modules.get(package)).get(child)
    if issubclass(type(bound), ModuleType) and bound is not sys.modules.get(owner):
        # cupy.cuda.runtime is one module as an attribute, and another as an import.
        attributes.serve(edits, owner, bound)

    def serve() -> None:
        if issubclass(type(sys.modules[owner]), ModuleType) and not modules.is_proxy(sys.modules[owner]):
            attributes.serve(edits, owner, sys.modules[owner])

    edits.on_undo(functools.partial(hooks.cancel, owner, serve))
    hooks.after_import(owner, serve)
