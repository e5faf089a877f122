"""Keeps code that needed a repair out of Numba's cache on disk.

The cache's keys know nothing of the patch. Saved, such code would be loaded by unpatched runs and by runs that skip
the repair, and the next report would lack it. All else compiles as it does unpatched, so it is shared.
"""

import weakref
from typing import Any, MutableMapping

from ...engine.edits import Edits, Function

_repairs = 0  # Numba compiles under one lock, so those made between a look-up and its save are that function's
_at_look_up: MutableMapping[Any, int] = weakref.WeakKeyDictionary()


def do_not_save() -> None:
    """Keep what is now being compiled out of the cache, with the callers that wait for it."""
    global _repairs
    _repairs += 1


def guard(edits: Edits, caching: Any) -> None:
    edits.wrap(caching.Cache, "load_overload", _load)
    edits.wrap(caching.Cache, "save_overload", _save)


def _load(load: Function, cache: Any, *args: Any, **kwargs: Any) -> Any:
    _at_look_up[cache] = _repairs
    return load(cache, *args, **kwargs)


def _save(save: Function, cache: Any, *args: Any, **kwargs: Any) -> None:
    if _at_look_up.get(cache, _repairs) == _repairs:
        save(cache, *args, **kwargs)
