"""Lets TorchScript compile old code. It reads the source and looks names up itself, so it would get today's."""

import sys
from contextlib import suppress
from types import ModuleType
from typing import Any, Callable, FrozenSet

from ...engine.edits import Edits
from ...old_code.api import original, restored
from ...old_code.restored import active
from ...old_code.rows import CHANGED

Resolver = Callable[[str], Any]


def resolve_as_the_source_would(edits: Edits, recursive: Any) -> None:
    """Wrap the two places where a function is paired with what resolves its names."""

    def for_function(make: Callable[[Any], Resolver], function: Any) -> Resolver:
        return _resolver(make(function), function)

    def for_methods(compile_all: Any, concrete_type: Any, stubs: Any, *others: Any) -> Any:
        # Methods that have @script_method bring resolvers of their own.
        stubs = [
            each._replace(resolution_callback=_resolver(each.resolution_callback, each.original_method))
            for each in stubs
        ]
        return compile_all(concrete_type, stubs, *others)

    edits.wrap(sys.modules["torch._jit_internal"], "createResolutionCallbackFromClosure", for_function)
    edits.wrap(recursive, "create_methods_and_properties_from_stubs", for_methods)


def _resolver(resolve: Resolver, function: Any) -> Resolver:
    if not hasattr(function, "__code__") or not hasattr(function, "__globals__"):
        return resolve
    words = frozenset(function.__code__.co_names).union(
        *(getattr(each, "co_names", ()) for each in function.__code__.co_consts)
    )
    return lambda name: _seen_from(function, words, resolve(name))


def _seen_from(function: Any, words: FrozenSet[str], value: Any) -> Any:
    """Return a view of a module in which the function names something removed, and anything else as it is today."""
    value = original(value)
    if not isinstance(value, ModuleType):
        return value
    prefix = f"{value.__name__}."
    is_named = (
        words.issuperset(name[len(prefix) :].split("."))
        for name in list(active)
        if name.startswith(prefix) and _is_removed(name)
    )
    if not any(is_named):
        return value

    def __getattr__(name: str) -> Any:
        if _is_removed(prefix + name):
            with suppress(AttributeError):
                return restored(prefix + name, at=function)
        return _seen_from(function, words, getattr(value, name))

    view = ModuleType(value.__name__)
    vars(view)["__getattr__"] = __getattr__
    return view


def _is_removed(name: str) -> bool:
    """A changed function stays today's, which TorchScript knows as an operator."""
    entry = active.get(name)
    return entry is not None and not entry.row.is_member and not (entry.row.kind == CHANGED and entry.row.repairs)
