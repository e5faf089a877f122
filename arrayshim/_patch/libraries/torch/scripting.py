"""Lets TorchScript compile old code. It reads the source and looks names up itself, so it would get today's."""

import sys
from contextlib import suppress
from types import ModuleType
from typing import Any, Callable, Set

from ...engine.edits import Edits
from ...old_code.api import original, restored
from ...old_code.restored import active
from ...old_code.rows import MISSING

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
    code = function.__code__
    words = set(code.co_names).union(*(getattr(each, "co_names", ()) for each in code.co_consts))
    return lambda name: _seen_from(function, words, resolve(name))


def _seen_from(function: Any, words: Set[str], value: Any) -> Any:
    """Return a view of a module in which the function may name something removed, and anything else as it is today."""
    value = original(value)
    if not isinstance(value, ModuleType) or not _leads_to_removed(value, words):
        return value

    def __getattr__(name: str) -> Any:
        if _is_removed(value, name):
            with suppress(AttributeError):
                return restored(f"{value.__name__}.{name}", at=function)
        return _seen_from(function, words, getattr(value, name))

    view = ModuleType(value.__name__)
    vars(view)["__getattr__"] = __getattr__
    return view


def _leads_to_removed(module: ModuleType, words: Set[str]) -> bool:
    inner = (vars(module)[word] for word in words & vars(module).keys())
    below = [each for each in inner if issubclass(type(each), ModuleType) and _is_below(each, module)]
    return any(_is_removed(module, word) for word in words) or any(_leads_to_removed(each, words) for each in below)


def _is_below(inner: Any, module: ModuleType) -> bool:
    return bool(inner.__name__.startswith(f"{module.__name__}."))


def _is_removed(module: ModuleType, name: str) -> bool:
    """A function whose arguments have changed stays today's, which TorchScript knows as an operator."""
    entry = active.get(f"{module.__name__}.{name}")
    return entry is not None and not entry.row.repairs and (entry.row.kind != MISSING or not hasattr(module, name))
