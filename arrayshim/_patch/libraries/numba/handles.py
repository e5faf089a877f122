"""Gives old code the driver's handles as ctypes pointers, which have a ``value``, and a device's name as bytes."""

import ctypes
import sys
from typing import Any, Optional

from ...engine.edits import Edits, Function
from ...old_code.api import Change, is_old, when_old

HANDLE = Change("numba-names", "a Numba CUDA handle as a ctypes pointer", "int(handle)")
NAME = Change("numba-names", "a Numba CUDA device's name as bytes", "the name as str")


def give_old_forms(edits: Edits, driver: Any) -> Optional[str]:
    if hasattr(driver, "CtypesModule") or not hasattr(driver, "CudaPythonModule"):
        return "this Numba calls the driver through ctypes, or only simulates it"
    when_old(edits, lambda: _cover(edits, driver))
    return None


def _cover(edits: Edits, driver: Any) -> None:
    for owner in (driver.Context, driver.Event, driver.Stream, driver.MemoryPointer, driver.OwnedPointer):
        edits.set(owner, "handle", _Attribute("handle", _as_pointer))
    for owner in (driver.MemoryPointer, driver.OwnedPointer):
        edits.set(owner, "device_pointer", _Attribute("device_pointer", _as_pointer))
    edits.set(driver.Device, "name", _Attribute("name", _as_bytes))


class _Pointer(ctypes.c_void_p):
    """Also serves old code that has learnt to call int on a handle."""

    def __int__(self) -> int:
        return self.value or 0


def _as_pointer(handle: Any) -> Any:
    return _Pointer(int(handle)) if not hasattr(handle, "value") and HANDLE.applies() else handle


def _as_bytes(name: Any) -> Any:
    return name.encode() if isinstance(name, str) and NAME.applies() else name


class _Attribute:
    """An attribute that stays in the instance's dictionary, and that old code reads in its old form."""

    def __init__(self, name: str, old_form: Function) -> None:
        self._name = name
        self._old_form = old_form

    def __get__(self, instance: Any, owner: Any = None) -> Any:
        if instance is None:
            return self
        try:
            value = vars(instance)[self._name]
        except KeyError:
            value = instance.__getattr__(self._name)  # an OwnedPointer asks the memory that it owns
        return self._old_form(value) if is_old(sys._getframe(1).f_globals) else value

    def __set__(self, instance: Any, value: Any) -> None:
        vars(instance)[self._name] = value
