"""Makes a hot loop in old code as fast as one that was ported, by giving its module a cache of the library.

The cache is a plain module that stands in the globals in place of ``np``. It must not be seen, so it is only for code
that does nothing with that name but read attributes.
"""

import gc
import sys
from types import CodeType, FunctionType, ModuleType
from typing import Any, Dict, Iterator, List, NamedTuple, Optional, Tuple

from ..engine.module_classes import own_class_of
from . import periods
from .periods import Namespace
from .restored import active
from .stand_ins import StandIn

_HOT = 1000  # slow look-ups, which together take about as long as it does to check that a cache is safe
_REACH_GLOBALS = {"eval", "exec", "globals", "locals", "vars"}


class _Placed(NamedTuple):
    namespace: Namespace
    name: str
    cache: ModuleType
    module: ModuleType


_counts: Dict[Tuple[Any, str], int] = {}
placed: List[_Placed] = []


def count(namespace: Namespace, owner: str, module: ModuleType) -> None:
    """Take note of a slow look-up in ``module``, whose rows are under the name ``owner``."""
    key = namespace.get("__name__"), owner
    times = _counts[key] = _counts.get(key, 0) + 1
    if times == _HOT and key[0] and periods.code_of(namespace).period and _is_closed(namespace):
        for name in [name for name, value in namespace.items() if value is module]:
            wanted = _attributes_read(namespace, name)
            if wanted is not None:
                cache = namespace[name] = _cache_of(owner, module, periods.code_of(namespace).period, wanted)
                placed.append(_Placed(namespace, name, cache, module))


def withdraw() -> None:
    """Put the modules back, as other code may be about to take them from there. A hot loop will earn a new cache."""
    while placed:
        namespace, name, cache, module = placed.pop()
        if namespace.get(name) is cache:
            namespace[name] = module
    _counts.clear()


def module_behind(value: Any) -> Any:
    return vars(value).get("__cached_module__", value) if type(value) is ModuleType else value


def _is_closed(namespace: Namespace) -> bool:
    """Return whether all the code that has these globals is known. IPython tells of each new cell."""
    is_prompt = namespace.get("__name__") == "__main__" and (hasattr(sys, "ps1") or sys.flags.inspect)
    is_importing = getattr(namespace.get("__spec__"), "_initializing", False)
    return not is_importing and (not is_prompt or "get_ipython" in namespace)


def _attributes_read(namespace: Namespace, name: str) -> Optional[Dict[str, bool]]:
    """Return the attributes that code reads of a global, each with whether it is only ever called.

    Return None if the code may do anything else with that global.
    """
    from .bytecode import CALLS, GLOBAL_LOADS, listing_of, nested_in

    wanted: Dict[str, bool] = {}
    for code in {code for outer in _code_with(namespace) for code in nested_in(outer)}:
        if _REACH_GLOBALS & set(code.co_names) or code.co_name == "__array_function__":
            return None
        if name in code.co_names:
            listing = listing_of(code)
            callees = {listing.callee_of(i) for i, each in enumerate(listing.instructions) if each.opname in CALLS}
            for position, each in enumerate(listing.instructions):
                if each.opname in GLOBAL_LOADS and each.argval == name:
                    attributes = listing.attributes_after(position)
                    if not attributes or attributes[0] in ("__dict__", "__class__"):
                        return None
                    is_called = position in callees and len(attributes) == 1
                    wanted[attributes[0]] = wanted.get(attributes[0], True) and is_called
    return wanted


def _code_with(namespace: Namespace) -> Iterator[CodeType]:
    yield from (each.__code__ for each in gc.get_referrers(namespace) if type(each) is FunctionType)
    frames: List[Any] = list(sys._current_frames().values())
    for frame in frames:
        if frame.f_globals is namespace:
            yield frame.f_code
        if frame.f_back:
            frames.append(frame.f_back)


def _cache_of(owner: str, module: ModuleType, period: int, wanted: Dict[str, bool]) -> ModuleType:
    cache = ModuleType(module.__name__)
    held, asking = vars(cache), {"module": module, **periods.as_code_of(period)}

    def __getattr__(name: str) -> Any:
        entry = active.get(f"{owner}.{name}")
        is_restored = entry is not None and entry.period <= period
        value = eval("getattr(module, name)", asking, {"name": name}) if is_restored else getattr(module, name)
        if is_restored or name in vars(module):  # else it may warn each time
            # A stand-in's disguise takes time, and one that is only called needs none.
            held[name] = value.func if wanted.get(name) and isinstance(value, StandIn) else value
            if wanted.keys() <= held.keys():
                held.pop("__getattr__", None)  # Python's quickest look-up is only for modules without one
        return value

    held.update((name, value) for name, value in dict(vars(module)).items() if f"{owner}.{name}" not in active)
    held.update(__getattr__=__getattr__, __dir__=lambda: dir(module), __cached_module__=module)
    for name in wanted.keys() - held.keys():
        entry = active.get(f"{owner}.{name}")
        if entry is not None and entry.period <= period and entry.is_quiet():
            __getattr__(name)
    _withdraw_on_change(owner, module)
    return cache


def _withdraw_on_change(owner: str, module: ModuleType) -> None:
    edits = next(entry.edits for entry in active.values() if entry.owner == owner)
    own: Any = own_class_of(edits, module)
    for method in ("__setattr__", "__delattr__"):
        if method not in vars(own):
            edits.wrap(own, method, _after_withdrawing)


def _after_withdrawing(change: Any, *args: Any) -> None:
    withdraw()
    change(*args)
