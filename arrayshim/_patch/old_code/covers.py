"""Descriptors that cover an attribute of a module or a class: old code gets the old one, and other code today's.

A look-up through one takes longer, so none is put in place before some code may need it.
"""

from sys import _getframe
from types import FrameType, ModuleType
from typing import Any, Callable, Dict, Optional

from ..engine.module_classes import own_class_of
from . import caches, callers, periods
from .restored import Restored
from .rows import CHANGED

Binder = Callable[[Any, Optional[type]], Any]

ABSENT: Any = object()

_known = periods.known


def cover(entry: Restored, owner: Any) -> None:
    if not entry.row.is_restored:
        return
    if entry.row.is_member:
        todays = vars(owner).get(entry.leaf, ABSENT)
        kind = _DataMember if hasattr(type(real_member(owner, entry.leaf)), "__set__") else _Member
        entry.edits.set(owner, entry.leaf, kind(entry, owner, todays))
    elif entry.leaf in vars(owner):
        entry.edits.set(own_class_of(entry.edits, owner), entry.leaf, _ModuleAttribute(entry, vars(owner)))
        caches.withdraw()


def real_member(owner: type, name: str, after: Optional[type] = None) -> Any:
    """Return the library's own attribute of a class, unbound, or ``ABSENT``."""
    bases = owner.__mro__
    for base in bases[bases.index(after) + 1 :] if after else bases:
        found = vars(base).get(name, ABSENT)
        found = found.todays if isinstance(found, _Member) else found
        if found is not ABSENT:
            return found
    return ABSENT


class _ModuleAttribute:
    def __init__(self, entry: Restored, attributes: Dict[str, Any]) -> None:
        self._entry, self._attributes, self._name = entry, attributes, entry.leaf
        self._todays = attributes[entry.leaf]
        self._is_changed = entry.row.kind == CHANGED

    def __get__(self, module: Optional[ModuleType], owner: Any = None) -> Any:
        if module is None:
            return self
        try:
            value, frame = self._attributes[self._name], _getframe(1)
        except KeyError:
            raise AttributeError(self._name) from None
        except ValueError:  # no Python code is running
            return self._todays
        namespace = frame.f_globals
        code = _known.get(namespace.get("__file__")) or periods.code_of(namespace)
        if value is not self._todays or (self._is_changed and code.period < self._entry.period):
            return value  # what a program has put there is for everyone
        if frame.f_code.co_name == "__array_function__":  # it is handed today's function, and may compare by `is`
            return value
        if not (callers.asks_by_itself(frame, self._name) if self._is_changed else self._entry.is_for(frame)):
            return value
        caches.count(namespace, self._entry.owner, module)
        return self._entry.use()

    def __set__(self, module: ModuleType, value: Any) -> None:
        is_given_back = self._entry.has_value(value)  # as by a test's monkeypatch
        self._attributes[self._name] = self._todays if is_given_back else value

    def __delete__(self, module: ModuleType) -> None:
        if self._attributes.pop(self._name, ABSENT) is ABSENT:
            raise AttributeError(self._name)


class _Member:
    """It has returned before the method runs, so tracebacks and warnings show no frame of it."""

    def __init__(self, entry: Restored, owner: type, todays: Any) -> None:
        self._entry, self._owner, self.todays, self._period = entry, owner, todays, entry.period
        self._bind_todays = _binder(todays)
        self._bind_old: Optional[Binder] = None
        self._is_changed = entry.row.kind == CHANGED

    def __get__(self, instance: Any, owner: Optional[type] = None) -> Any:
        try:
            namespace = _getframe(1).f_globals
            period = (_known.get(namespace.get("__file__")) or periods.code_of(namespace)).period
        except ValueError:  # no Python code is running
            return _binder(real_member(owner or type(instance), self._entry.leaf))(instance, owner)
        if period >= self._period or (not self._is_changed and self._entry.is_for(_getframe(1))):
            if self._bind_old is None:
                self._bind_old = _binder(self._entry.use())
            return self._bind_old(instance, owner)
        if self.todays is ABSENT:
            return _binder(self._inherited(instance, owner or type(instance), _getframe(1)))(instance, owner)
        return self._bind_todays(instance, owner)

    def _inherited(self, instance: Any, owner: type, frame: FrameType) -> Any:
        found = real_member(owner, self._entry.leaf, after=self._owner)
        if found is ABSENT and callers.request_of(frame, self._entry.leaf, self._period)[1] == callers.LISTING:
            return self._entry.value()  # dir() lists a cover, so code that walks through it must find something
        if found is ABSENT:
            name = owner.__name__ if owner.__flags__ & 1 << 9 else f"{owner.__module__}.{owner.__name__}"
            subject = f"type object {name!r}" if instance is None else f"{name!r} object"
            raise AttributeError(f"{subject} has no attribute {self._entry.leaf!r}")
        return found


def _binder(member: Any) -> Binder:
    return getattr(member, "__get__", None) or (lambda instance, owner: member)


class _DataMember(_Member):
    def __set__(self, instance: Any, value: Any) -> None:
        real_member(self._owner, self._entry.leaf).__set__(instance, value)

    def __delete__(self, instance: Any) -> None:
        real_member(self._owner, self._entry.leaf).__delete__(instance)
