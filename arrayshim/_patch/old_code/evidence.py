"""Reads code ahead of its running, so that it is known to be old before the first line that depends on it."""

import collections
import functools
import importlib.util
import re
import sys
from contextlib import suppress
from types import CodeType, ModuleType
from typing import Any, Callable, Deque, Dict, Iterable, List, Optional, Tuple

from ..._base.muting import muted
from ..engine import hooks
from ..engine.edits import attributes_of
from . import caches, covers, periods, restored, stars
from .distributions import LIBRARIES
from .periods import Namespace
from .restored import Restored, active
from .rows import CHANGED, MISSING

WARNINGS_OF_LOSS: Dict[str, str] = {}  # for a repair: today's warning, where it would have given another result

_MOST_PIECES = 20  # of one namespace's code that wait for a library's import. A notebook keeps bringing more


class _Piece:
    def __init__(self, namespace: Namespace, code: CodeType, stars_run: Optional[List[str]]) -> None:
        from .mentions import words_in  # not at the top, as `import arrayshim` alone would pay for it

        self.namespace, self.code, self.stars_run = namespace, code, stars_run
        modules = {name: value for name, value in dict(namespace).items() if issubclass(type(value), ModuleType)}
        self.modules = {name: str(attributes_of(module).get("__name__")) for name, module in modules.items()}
        self.words = words_in(code)
        self.words.update(*(self.modules[name].split(".") for name in self.words & self.modules.keys()))


_pieces: Dict[Any, Deque[_Piece]] = {}
_when_old: List[Callable[[], None]] = []
_oldest = periods.TODAY  # of the code that has turned up
_has_prompt = False


def examine(namespace: Namespace, code: CodeType, stars_run: Optional[List[str]]) -> None:
    """Look for removed names in code: now for the libraries that are loaded, and for the others as they are.

    ``stars_run`` is None for a module that has imported nothing yet. Else it has the modules from which earlier code
    with these globals has imported ``*``.
    """
    piece = _Piece(namespace, code, stars_run)
    _pieces.setdefault(periods.key_of(namespace), collections.deque(maxlen=_MOST_PIECES)).append(piece)
    wake_if_importing(namespace, [*code.co_names, *piece.modules.values()])
    _weigh(piece, active.values())


def wake_if_importing(namespace: Namespace, names: Iterable[str]) -> None:
    """Old code that imports no array library has no use for changed behaviour."""
    code = periods.code_of(namespace)
    if code.period > _oldest and (code.is_settled or any(name.partition(".")[0] in LIBRARIES for name in names)):
        wake(code.period)


def has_examined(namespace: Namespace) -> bool:
    return periods.key_of(namespace) in _pieces


def add(entries: List[Restored]) -> None:
    """Take up the rows of a library that has just been imported."""
    _cover(each for each in entries if each.period <= _oldest or (_has_prompt and each.row.kind != CHANGED))
    for piece in [piece for pieces in list(_pieces.values()) for piece in list(pieces)]:
        _weigh(piece, entries)


def wake(period: int) -> None:
    """Make ready for code of this period."""
    global _oldest
    if period > _oldest:
        _oldest = period
        _cover([each for each in active.values() if each.period <= period])
        while period == periods.OLD and _when_old:
            _when_old.pop(0)()


def when_old(callback: Callable[[], None]) -> Callable[[], None]:
    """Return a function that cancels the call."""
    callback() if _oldest == periods.OLD else _when_old.append(callback)
    return lambda: _when_old.remove(callback) if callback in _when_old else None


def expect_anything() -> None:
    """Make ready for a prompt, where code cannot be read before it runs."""
    global _has_prompt
    _has_prompt = True
    _cover([each for each in active.values() if each.row.kind != CHANGED])


def forget() -> None:
    global _oldest, _has_prompt
    _oldest, _has_prompt = periods.TODAY, False
    _pieces.clear()


def _weigh(piece: _Piece, entries: Iterable[Restored]) -> None:
    named = [each for each in list(entries) if each.leaf in piece.words]
    code = periods.code_of(piece.namespace)
    stars.expect(piece.code)
    of_modules = {each.row.name: each for each in named if piece.words.issuperset(each.row.name.split("."))}
    members = [each for each in named if each.row.is_member and each.row.kind != CHANGED]
    _cover([*members, *(each for each in of_modules.values() if each.row.kind != CHANGED or code.period)])
    suspects = {name: each for name, each in of_modules.items() if each.period > code.period}
    if suspects and not code.is_settled:
        from .mentions import has_tests_of_age, mentions_in

        mentions = mentions_in(piece.code, piece.modules)
        is_among_tests = functools.lru_cache()(lambda package: has_tests_of_age(package, mentions, piece.words))
        for mention in mentions:
            parts = mention.name.split(".")
            for entry in filter(None, (suspects.get(".".join(parts[:end])) for end in range(1, len(parts) + 1))):
                is_removed = entry.row.kind != CHANGED or bool({*mention.keywords} & {*entry.row.keywords.split()})
                is_removed = is_removed and (mention.is_import() or not _shares_its_name(entry))
                is_telling = is_removed and entry.period > code.period and _tells(entry)
                if is_telling and mention.is_plain(is_among_tests(entry.row.package)):
                    periods.mark(piece.namespace, entry.period)
    if piece.stars_run is not None:
        _rebind_imported(piece.namespace)
        stars.catch_up(piece.namespace, piece.code, piece.stars_run)


def _shares_its_name(entry: Restored) -> bool:
    """Return whether a removed module's name may be that of a function today, as ``torch.tensor`` is."""
    is_known = hooks.is_loaded(entry.owner)
    with muted():
        return entry.row.is_module and (not is_known or hasattr(sys.modules[entry.owner], entry.leaf))


def _tells(entry: Restored) -> bool:
    """Return whether a plain use of a row could be evidence."""
    if entry.row.kind == CHANGED:
        return bool(entry.row.keywords)
    if not entry.is_evidence or entry.row.is_member:
        return False
    if entry.row.kind != MISSING or (entry.owner and not hooks.is_loaded(entry.owner)):
        return True
    with muted(), suppress(ImportError, ValueError):  # another package may supply it
        if entry.row.is_module:
            return importlib.util.find_spec(entry.row.name) is None
        return not hasattr(sys.modules[entry.owner], entry.leaf)
    return True


def _cover(entries: Iterable[Restored]) -> None:
    for entry in entries:
        if entry.row.is_member or entry.row.kind != MISSING:
            module = entry.owner.rpartition(".")[0] if entry.row.is_member else entry.owner
            if not entry.is_covered:
                entry.is_covered = True
                action = functools.partial(_cover_in, module, entry)
                entry.edits.on_undo(functools.partial(hooks.cancel, module, action))
                hooks.after_import(module, action)


def _cover_in(module: str, entry: Restored) -> None:
    owner: Any = sys.modules[module]
    with suppress(AttributeError):  # this version lacks the class
        owner = getattr(owner, entry.owner.rpartition(".")[2]) if entry.row.is_member else owner
        covers.cover(entry, owner)


def _on_evidence(namespace: Namespace, period: int) -> None:
    wake(period)
    caches.withdraw()
    _rebind_imported(namespace)
    for pieces in list(_pieces.values()):
        if periods.code_of(pieces[0].namespace) is periods.code_of(namespace):  # it is of the same package
            _rebind_imported(pieces[0].namespace)
            stars.uncover_builtins(pieces[0].namespace, [each.code for each in pieces])
    warned: List[Tuple[Any, ...]] = [each for each in namespace.get("__warningregistry__", ()) if type(each) is tuple]
    for repair, pattern in WARNINGS_OF_LOSS.items():
        for text, _, line in warned:
            if period == periods.OLD and repair in restored.repairs_on and re.match(pattern, text):
                name = namespace.get("__name__")
                restored.spoiled[periods.key_of(namespace)] = (
                    f"arrayshim: this code is old, but line {line} ran before that was known, and warned of {text!r}. "
                    "It followed NumPy 2's rules of promotion, so its result may be wrong. Start again with "
                    f"python -m arrayshim run --old {name}, or with arrayshim.patch(old=[{name!r}]) at the top."
                )


def _rebind_imported(namespace: Namespace) -> None:
    """Give old code the old meaning of what it has already imported by name."""
    period = periods.code_of(namespace).period
    for entry in [each for each in list(active.values()) if each.period <= period and each.leaf in namespace]:
        todays = attributes_of(sys.modules.get(entry.owner)).get(entry.leaf, covers.ABSENT)
        if entry.row.kind != MISSING and entry.row.is_restored and namespace[entry.leaf] is todays:
            entry.edits.set_item(namespace, entry.leaf, entry.value())


periods.on_change.append(_on_evidence)
