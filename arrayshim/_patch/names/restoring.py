"""The step that restores one library's names."""

import functools
import sys
from types import ModuleType
from typing import Dict, Optional

from ..._base.versions import is_at_least
from ..engine import hooks
from ..engine.edits import Edits
from . import attributes, modules
from .table import NAMES, Name


def restore(edits: Edits, library: ModuleType) -> Optional[str]:
    # The version is asked as well as the module, since an old release also lacks the names that came after it.
    own = [row for row in NAMES.values() if row.name.startswith(library.__name__)]
    rows = {row.name: row for row in own if _is_past(library, row.last)}
    if not rows:
        return f"version {library.__version__} has removed none"
    by_owner: Dict[str, Dict[str, Name]] = {}
    # These modules are still there, but only for a program that imports them.
    unloaded = [row for row in own if row.name not in rows and row.loaded_until and _is_past(library, row.loaded_until)]
    for row in [*rows.values(), *(each._replace(source=each.name, why_not="") for each in unloaded)]:
        owner, _, name = row.name.rpartition(".")
        if owner not in rows:  # a restored module serves its own rows
            by_owner.setdefault(owner, {})[name] = row
    if any(row.is_module for row in rows.values()):
        modules.serve(edits, rows)
    for owner, owned in by_owner.items():
        bound = _bound_as(owner)  # cupy.cuda.runtime is one module as an attribute, and another as an import
        if bound is not None and bound is not sys.modules.get(owner):
            attributes.serve(edits, bound, owned)
        serve = functools.partial(_serve, edits, owner, owned)
        edits.on_undo(functools.partial(hooks.cancel, owner, serve))
        hooks.after_import(owner, serve)
    return None


def _is_past(library: ModuleType, version: str) -> bool:
    major, minor = map(int, version.split("."))
    return is_at_least(library, major, minor + 1)


def _bound_as(name: str) -> Optional[ModuleType]:
    package, _, child = name.rpartition(".")
    return vars(sys.modules[package]).get(child) if sys.modules.get(package) else None


def _serve(edits: Edits, owner: str, rows: Dict[str, Name]) -> None:
    attributes.serve(edits, sys.modules[owner], rows)
