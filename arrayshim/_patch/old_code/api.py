"""What a library's repairs for old code are written with."""

import functools
from contextlib import suppress
from typing import Any, Callable, Optional

from ..engine.edits import Edits
from . import caches, callers, evidence, periods, usage
from .covers import real_member
from .periods import Namespace
from .restored import active, repairs_on, withheld
from .rows import CHANGED
from .stand_ins import StandIn

__all__ = ["Change", "is_old", "like", "original", "real_member", "restored", "when_old"]


class Change:
    """A behaviour that a repair brings back."""

    has_applied = False  # for hot code, which can then skip the question

    def __init__(self, repair: str, what: str, successor: str) -> None:
        self._repair, self._what, self._successor = repair, what, successor

    @property
    def is_on(self) -> bool:
        return self._repair in repairs_on

    def applies(self, at: Any = None) -> bool:
        """Return whether the repair is on, and if so record its use: by the running code, or by the function ``at``."""
        if self._repair not in repairs_on:
            return False
        if self._what not in usage.used:
            self.has_applied = True
            usage.on_clear.append(lambda: setattr(self, "has_applied", False))
            usage.record(self._what, self._successor, self._repair, _place_of(at) if at else "")
        return True

    def withhold(self, error: Exception, at: Any) -> None:
        """Take note that the function ``at`` fails only because it is new, where no symptom could tell."""
        withheld.clear()
        withheld[id(error)] = str(at.__globals__.get("__name__", ""))


def like(todays: Any) -> Callable[[Callable[..., Any]], Any]:
    """Decorate the old version of a function that is still there, so that it passes for today's in all but calls."""
    return lambda function: functools.update_wrapper(StandIn(function), todays, updated=())


def original(value: Any) -> Any:
    """Return what today's library has in the place of a stand-in or a cache, and anything else as it is."""
    return value.__wrapped__ if type(value) is StandIn else caches.module_behind(value)


def is_old(namespace: Optional[Namespace] = None) -> bool:
    """Return whether the code with these globals, or else the user's running code, is from before NumPy 2."""
    if namespace is None:
        frame = callers.users_frame()
        namespace = frame.f_globals if frame else {}
    return periods.code_of(namespace).period == periods.OLD


def restored(name: str, at: Any = None) -> Any:
    """Return the old value of a name, or raise AttributeError. It counts as a plain use by the function ``at``."""
    entry = active.get(name)
    if entry is None or not entry.row.is_restored:
        raise AttributeError(name)
    if at is not None:
        if entry.is_evidence and entry.row.kind != CHANGED:
            periods.mark(at.__globals__, entry.period)
        if periods.code_of(at.__globals__).period < entry.period:
            raise AttributeError(name)
        with suppress(ImportError):
            entry.value()
            entry.record(_place_of(at))
    return entry.use()


def when_old(edits: Edits, callback: Callable[[], None]) -> None:
    """Call a function once, as soon as there is code from before NumPy 2."""
    edits.on_undo(evidence.when_old(callback))


def _place_of(function: Any) -> str:
    return f"{function.__code__.co_filename}:{function.__code__.co_firstlineno}"
