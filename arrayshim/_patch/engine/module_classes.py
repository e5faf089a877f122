"""Gives a module a class of its own, on which descriptors can stand for its attributes."""

import importlib
from types import ModuleType
from typing import Any, Dict, Tuple

from .edits import Edits

_classes: Dict[int, type] = {}


def own_class_of(edits: Edits, module: ModuleType) -> type:
    if id(module) not in _classes:
        usual = type(module)
        own = _classes[id(module)] = type(usual.__name__, (usual,), {"__module__": usual.__module__, "__slots__": ()})
        own.__reduce__ = _by_name  # type: ignore[assignment,method-assign]  # cloudpickle knows only the usual class
        ModuleType.__setattr__(module, "__class__", own)
        edits.on_undo(lambda: _classes.pop(id(module)))
        edits.on_undo(lambda: ModuleType.__setattr__(module, "__class__", usual))
    return _classes[id(module)]


def _by_name(module: ModuleType) -> Tuple[Any, ...]:
    return importlib.import_module, (module.__name__,)
