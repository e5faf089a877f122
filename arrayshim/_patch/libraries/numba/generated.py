"""``generated_jit``: the function is given its arguments' types, and returns the function to compile for them."""

import functools
import inspect
import pickle
from typing import Any, Dict, Optional, Tuple

from numba.core import config, serialize
from numba.core.registry import CPUDispatcher

from ...engine.edits import Function


def generated_jit(
    function: Optional[Function] = None,
    target: str = "cpu",
    cache: bool = False,
    pipeline_class: Optional[type] = None,
    **options: Any,
) -> Any:
    """Compile, for each set of argument types, the function that the decorated one returns for them."""
    if target != "cpu":
        raise ValueError(f"generated_jit has no target {target!r}. Use numba.extending.overload.")
    again = functools.partial(generated_jit, cache=cache, pipeline_class=pipeline_class, **options)
    if function is None:
        return again
    if config.DISABLE_JIT:
        return function
    pipeline = {"pipeline_class": pipeline_class} if pipeline_class else {}
    dispatcher = _Generated(function, locals={}, targetoptions={"nopython": False, **options}, **pipeline)
    dispatcher._compiler._get_implementation = functools.partial(_implementation, function)
    dispatcher._decorator = again
    if cache:
        dispatcher.enable_caching()
    return dispatcher


def _implementation(generator: Function, types: Tuple[Any, ...], keywords: Dict[str, Any]) -> Any:
    chosen = generator(*types, **keywords)  # the dispatcher has folded *args into one tuple type
    declared, found = inspect.signature(generator), inspect.signature(chosen)
    if len(declared.parameters) != len(found.parameters) or any(
        (ours.name, ours.kind) != (theirs.name, theirs.kind) or theirs.default not in (theirs.empty, ours.default)
        for ours, theirs in zip(declared.parameters.values(), found.parameters.values())
    ):
        raise TypeError(f"{generator.__name__}{declared} returned a function with other parameters: {found}")
    return chosen


class _Generated(CPUDispatcher):  # type: ignore[misc]
    def __reduce__(self) -> Tuple[Any, ...]:
        # Only Numba's pickler can save the generator, whose name now stands for this dispatcher.
        return pickle.loads, (serialize.dumps(_Decoration(self._decorator, self.py_func)),)


class _Decoration:
    """Pickles as a call of the decorator."""

    def __init__(self, decorator: Function, function: Function) -> None:
        self._call = decorator, (function,)

    def __reduce__(self) -> Tuple[Any, ...]:
        return self._call
