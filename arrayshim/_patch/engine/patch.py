"""Applies a library's repairs as their modules are imported, and undoes them."""

import functools
import importlib
import sys
import warnings
from typing import Callable, Dict, List, NamedTuple, Optional, Sequence

from ..._base.interruptions import reraise_interruption
from . import hooks
from .edits import Edits
from .packages import is_installed
from .report import APPLIED, FAILED, NOT_NEEDED, SKIPPED, WAITING, Outcome

_PRECEDENCE = (FAILED, APPLIED, WAITING, NOT_NEEDED)  # of a repair's steps, the one that speaks for it


class Repair(NamedTuple):
    """A step is called with an ``Edits`` and its module. It makes its changes, or returns why it is not needed."""

    name: str
    reason: str
    steps: Dict[str, str] = {}  # noqa: RUF012  # from the module that a step waits for, to "file.function"
    before_import: bool = False  # the steps are taken before their modules' code runs
    symptom: str = ""  # a pattern for today's error, which old code is spared
    warning: str = ""  # a pattern for today's warning, where old code gets another result


class Catalog:
    """The repairs of one library. A later one wraps an earlier one."""

    def __init__(self, library: str, package: str, repairs: Sequence[Repair], done: str = "") -> None:
        self.library = library
        self.package = package  # it holds the steps' files, which are imported only when a step is due
        self.repairs = repairs
        self.names = [repair.name for repair in repairs]
        self._done = done

    def why_not(self) -> Optional[str]:
        """The reason that none of the repairs fits what is installed, if there is one."""
        return None

    def why_absent(self, module: str) -> Optional[str]:
        """The reason that a module will never be imported, if it is known."""
        return None if is_installed(module.partition(".")[0]) else f"{self.library} is not installed"

    def begin(self, edits: Edits) -> None:
        """Called before any step is taken."""

    def take_step(self, repair: Repair, module: str, edits: Edits) -> Optional[str]:
        file, function = repair.steps[module].split(".")
        return getattr(importlib.import_module(f"{self.package}.{file}"), function)(edits, sys.modules[module])

    def finish(self, edits: Edits) -> None:
        """Called once each repair has been applied or is waiting."""

    def describe(self, outcomes: Dict[str, Outcome]) -> str:
        """A few words for the summary, once a repair has been applied. There may be none."""
        return self._done


class Patch:
    """``outcomes`` has one for each repair in the catalog, and stays current as the waiting steps run."""

    def __init__(self, catalog: Catalog, names: List[str], on_change: Callable[[], None]) -> None:
        self.catalog, self.names = catalog, names
        self.why_not = catalog.why_not()
        at_first = Outcome(NOT_NEEDED, self.why_not) if self.why_not else Outcome(SKIPPED, "as asked")
        self.outcomes = dict.fromkeys(catalog.names, at_first)
        self.is_on = False
        self._on_change = on_change
        self._edits = Edits()
        self._finishing = Edits()  # undone first, as these wrap what the steps change, however late
        self._steps: Dict[str, Dict[str, Outcome]] = {}  # for each repair, by the module that the step waits for

    def start(self) -> None:
        if self.why_not:
            return
        self.is_on = True
        try:
            self.catalog.begin(self._edits)
            for repair in (repair for repair in self.catalog.repairs if repair.name in self.names):
                self._steps[repair.name] = {module: self._waiting_for(module) for module in repair.steps}
                self._update_outcome(repair)
                for module in repair.steps:
                    step = functools.partial(self._take_step, repair, module)
                    self._edits.on_undo(functools.partial(hooks.cancel, module, step))
                    (hooks.before_import if repair.before_import else hooks.after_import)(module, step)
            self.catalog.finish(self._finishing)
        except BaseException:  # as from Ctrl-C. The next call must not find it half done
            self.undo()
            raise

    def undo(self) -> None:
        self.is_on = False
        self._finishing.undo()
        self._edits.undo()

    def _waiting_for(self, module: str) -> Outcome:
        absent = self.catalog.why_absent(module)
        return Outcome(NOT_NEEDED, absent) if absent else Outcome(WAITING, f"for the import of {module}")

    def _take_step(self, repair: Repair, module: str) -> None:
        edits = Edits()
        try:
            why_not = self.catalog.take_step(repair, module, edits)
            outcome = Outcome(NOT_NEEDED, why_not) if why_not else Outcome(APPLIED, repair.reason)
            self._edits.on_undo(edits.undo)
        except BaseException as error:  # it must not stay half done, nor break the user's import
            edits.undo()
            if not isinstance(error, Exception):
                raise
            reraise_interruption(error)
            outcome = Outcome(FAILED, f"{type(error).__name__}: {error}")
            message = (
                f"arrayshim: the repair {repair.name} failed ({outcome.reason}). The others stand. Check the versions "
                f"with python -m arrayshim.doctor, or leave it out with skip=[{repair.name!r}]."
            )
            warnings.warn(message, RuntimeWarning, stacklevel=2)
        self._steps[repair.name][module] = outcome
        self._update_outcome(repair)
        self._on_change()

    def _update_outcome(self, repair: Repair) -> None:
        outcomes = self._steps[repair.name].values()
        self.outcomes[repair.name] = min(outcomes, key=lambda each: _PRECEDENCE.index(each.status))
