"""Changes to other packages' modules and classes, each of which can be undone.

Methods are changed on their class, which reaches older instances and compiled callers, and which no pickle records.
"""

import functools
import sys
from typing import Any, Callable, Dict, List

from .builtin_types import unlocked

Function = Callable[..., Any]

_ABSENT = object()


class Edits:
    def __init__(self) -> None:
        self._undo: List[Callable[[], object]] = []

    def set(self, owner: Any, name: str, value: Any) -> None:
        previous = attributes_of(owner).get(name, _ABSENT)
        _put(owner, name, value)
        self._undo.append(lambda: _put(owner, name, previous))

    def set_item(self, namespace: Dict[str, Any], name: str, value: Any) -> None:
        """Replace a global. It is put back unless the program has since bound it to something else."""
        previous, namespace[name] = namespace[name], value
        self._undo.append(lambda: namespace.update({name: previous}) if namespace.get(name) is value else None)

    def wrap(self, owner: Any, name: str, wrapper: Function) -> None:
        """Makes ``owner.name(...)`` call ``wrapper(original, ...)``. A name that this version lacks is left out."""
        if hasattr(owner, name):
            self.set(owner, name, _wrapped(getattr(owner, name), wrapper))

    def wrap_everywhere(self, module: Any, name: str, wrapper: Function) -> None:
        """Like ``wrap``, for a function that other modules import by name, before or after."""
        original = getattr(module, name)
        replacement = _wrapped(original, wrapper)
        _rebind(name, original, replacement)
        self._undo.append(lambda: _rebind(name, replacement, original))

    def on_undo(self, action: Callable[[], object]) -> None:
        self._undo.append(action)

    def undo(self) -> None:
        while self._undo:
            self._undo.pop()()


def attributes_of(owner: Any) -> Dict[str, Any]:
    """Return what ``vars`` would, or nothing, without loading a lazy module."""
    try:
        return vars(owner) if issubclass(type(owner), type) else object.__getattribute__(owner, "__dict__")
    except AttributeError:
        return {}


def _put(owner: Any, name: str, value: Any) -> None:
    with unlocked(owner):
        delattr(owner, name) if value is _ABSENT else setattr(owner, name, value)


def _wrapped(original: Function, wrapper: Function) -> Function:
    innermost = original  # an earlier repair's replacement has no parameter names of its own
    while hasattr(innermost, "__wrapped__"):
        innermost = innermost.__wrapped__
    code = getattr(innermost, "__code__", None)
    names = code.co_varnames[: code.co_argcount] if code else ()

    @functools.wraps(original)
    def replacement(*args: Any, **kwargs: Any) -> Any:
        # Parameters' names differ between versions, so wrappers get by position whatever can be.
        while kwargs and len(args) < len(names) and names[len(args)] in kwargs:
            args += (kwargs.pop(names[len(args)]),)
        return wrapper(original, *args, **kwargs)

    return replacement


def _rebind(name: str, old: Function, new: Function) -> None:
    for module in list(sys.modules.values()):
        names = attributes_of(module)
        if names.get(name) is old:
            names[name] = new
