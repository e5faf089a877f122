"""Which repairs are on in this process, on whose choice, and the one line that says so."""

import sys
import threading
import warnings
from contextlib import suppress
from typing import Callable, Dict, List, Optional, Sequence

from .chainer import CHAINER
from .engine import hooks
from .engine.packages import installed_version
from .engine.patch import Catalog, Patch
from .engine.report import APPLIED, FAILED, SKIPPED, WAITING, Outcome
from .legacy_thinc.catalog import LEGACY_THINC
from .libraries import LIBRARIES
from .old_code import periods, usage, watching
from .results import PatchReport, Report
from .thinc8 import THINC_8

Say = Callable[[str], object]

_FOR_THINC = (LEGACY_THINC, THINC_8)
_CATALOGS = (*LIBRARIES, CHAINER, *_FOR_THINC)
REPAIR_NAMES = [name for catalog in _CATALOGS for name in catalog.names]

_lock = threading.RLock()  # never taken within an import, as its holder may be waiting for that import
_patches: Dict[Catalog, Patch] = {}
_runners_choice: Dict[Catalog, List[str]] = {}  # for the libraries on which the program has not chosen
_report = PatchReport()
_thinc_report: Optional[Report] = None
_say: List[Say] = []  # holds a function while the line is still due


def patch(chosen: List[str], unwanted: List[str], quiet: bool, old: List[str], new: List[str]) -> PatchReport:
    with _lock:
        periods.overrule(old, new)
        is_first = not _patches
        due = _take_line()
        is_new = False
        for catalog in _CATALOGS:
            is_new |= _choose("patch", catalog, chosen, unwanted)
        if old:
            watching.examine_what_is_loaded()
        if not quiet:
            _say[:] = due or ([say_on_stderr] if is_first or is_new else [])
        _update()
        return _report


def patch_legacy_thinc(chosen: List[str], quiet: bool) -> Report:
    global _thinc_report
    with _lock:
        due = _take_line()
        unwanted = [name for name in LEGACY_THINC.names if name not in chosen]
        is_new = _choose("patch_thinc", LEGACY_THINC, chosen, unwanted)
        current = _patches[LEGACY_THINC]
        if not current.is_on:
            is_new = True
            current.start()  # with no repair chosen, it still lets debug mode see thinc
        if not is_new or current.why_not:  # else this function's line stands for the one that was due
            _say[:] = due
        _update()
        if _thinc_report is None or _thinc_report.repairs is not current.outcomes:
            _thinc_report = Report(installed_version("thinc"), current.outcomes, current.why_not or "")
        report = _thinc_report
    if is_new and not quiet:
        say_on_stderr(report.summary)
    return report


def patch_for_runner(skip: Sequence[str], old: List[str], new: List[str], say: Say) -> None:
    """Like ``patch``, but any choice of the program's replaces it. ``say`` gets the line once something is done."""

    def start(*catalogs: Catalog) -> None:
        for catalog in catalogs:
            if catalog in _runners_choice:
                _patches[catalog] = Patch(catalog, _runners_choice[catalog], _update)
                _patches[catalog].start()
        _update()

    _runners_choice.update({each: [name for name in each.names if name not in skip] for each in _CATALOGS})
    _say[:] = [say]
    periods.overrule(old, new)
    start(*LIBRARIES, CHAINER)
    hooks.after_import("thinc", lambda: start(*_FOR_THINC))  # only then is it known which thinc the program has
    hooks.after_import("spacy", _update)  # so that the line waits for the end of that import


def unpatch() -> None:
    global _report
    with _lock:
        _take_line()
        _undo(_CATALOGS)
        usage.clear()
        periods.forget()
        _report = PatchReport()  # the program's report keeps what it last said
        _update()


def unpatch_thinc() -> None:
    with _lock:
        _undo(_FOR_THINC)
        _update()


def report() -> PatchReport:
    return _report


def report_of_use() -> str:
    """Return the report, with only the repairs that have failed or been of use."""
    of_use = {use.repair for use in usage.used.values()}
    of_use.update(name for each in (CHAINER, *_FOR_THINC) for name in each.names)
    shown = {name: (APPLIED, FAILED) if name in of_use else (FAILED,) for name in _report.repairs}
    return _report.text(name for name, outcome in _report.repairs.items() if outcome.status in shown[name])


def is_on(package: str) -> bool:
    """Whether a repair is applied, or waits, for "numpy", "cupy", "chainer" or "thinc"."""
    return any({APPLIED, WAITING} & set(_statuses(each)) for each in _CATALOGS if each.library.lower() == package)


def say_on_stderr(line: str) -> None:
    if sys.stderr is not None:  # else print would write to standard output
        with suppress(OSError, ValueError):  # a closed stream must not fail the program's own import or look-up
            print(line, file=sys.stderr)


def _choose(caller: str, catalog: Catalog, chosen: List[str], unwanted: List[str]) -> bool:
    """Applies the program's choice for one library, unless it has chosen before. True if repairs were started."""
    names = [name for name in catalog.names if name in chosen]
    is_runners = _runners_choice.pop(catalog, None) is not None
    old = _patches.get(catalog)
    if old is not None and old.is_on:
        if names == old.names:
            return False
        if old.names and not is_runners:
            if names or set(unwanted) & set(old.names):
                undo = "unpatch_thinc" if caller == "patch_thinc" else "unpatch"
                message = f"{caller}: {catalog.library} is already patched with other repairs. Call {undo}() first."
                warnings.warn(message, RuntimeWarning, stacklevel=4)
            return False
        old.undo()
    new = _patches[catalog] = Patch(catalog, names, _update)
    if names:
        new.start()
    return new.is_on


def _undo(catalogs: Sequence[Catalog]) -> None:
    for catalog in reversed(catalogs):
        _runners_choice.pop(catalog, None)
        if catalog in _patches:
            _patches.pop(catalog).undo()


def _outcomes(catalog: Catalog) -> Dict[str, Outcome]:
    if catalog in _patches:
        return _patches[catalog].outcomes
    waiting, off = Outcome(WAITING, f"for the import of {catalog.library}"), Outcome(SKIPPED, "as asked")
    return {name: waiting if name in _runners_choice.get(catalog, ()) else off for name in catalog.names}


def _statuses(catalog: Catalog) -> List[str]:
    return [outcome.status for outcome in _outcomes(catalog).values()]


def _update() -> None:
    """Brings the report up to date, and speaks if something has been done."""
    for catalog in _CATALOGS:
        _report.repairs.update(_outcomes(catalog))
    _report.names.update({use.name: use.successor for use in usage.used.values()})
    _report.places.update({use.name: use.place for use in usage.used.values()})
    done = [each.describe(_outcomes(each)) for each in _CATALOGS if APPLIED in _statuses(each)]
    done = list(filter(None, [*done, usage.describe()]))
    _report.summary = f"arrayshim: {'; '.join(done) or 'nothing to repair'}"
    if done and _say:
        hooks.after_outermost_import(_announce)


def _take_line() -> List[Say]:
    try:
        return [_say.pop()]  # in one step, so that one thread alone gets it
    except IndexError:
        return []


def _announce() -> None:
    for say in _take_line():
        say(_report.summary)


usage.listeners.append(lambda use: _update())
