"""Decides when a bare ``@jit`` or ``@vectorize`` falls back to object mode: in old code, once nopython mode fails."""

import copy
import sys
import weakref
from typing import Any, Dict, MutableMapping, Optional

from ...._base.versions import is_at_least
from ...engine.edits import Edits, Function
from ...old_code.api import Change, is_old
from .disk_cache import do_not_save

FALLBACK = Change("numba-object-mode", "numba.jit's fallback to object mode", "forceobj=True")

_STILL_THERE = "this Numba still falls back to object mode"

# Each function's options, where its decorator was bare. Its code may turn out to be old only later.
_bare: MutableMapping[Function, Dict[str, Any]] = weakref.WeakKeyDictionary()


def note_bare_jits(edits: Edits, decorators: Any) -> Optional[str]:
    if _falls_back_itself():
        return _STILL_THERE
    make_decorator = decorators._jit

    def _jit(*args: Any, **kwargs: Any) -> Any:
        decorator = make_decorator(*args, **kwargs)
        options, caller = kwargs.get("targetoptions", {}), sys._getframe(1)
        # By now jit has overwritten the option. What it was given is left only in its frame.
        if caller.f_globals is not vars(decorators) or caller.f_locals.get("nopython", True) or options.get("forceobj"):
            return decorator

        def decorate(function: Any) -> Any:
            if not hasattr(function, "__globals__"):
                return decorator(function)
            own = _bare[function] = dict(options)  # one decorator may serve both old functions and new
            if is_old(function.__globals__):
                own["nopython"] = False  # the dispatcher then takes arguments that have no type, such as []
            return make_decorator(*args, **{**kwargs, "targetoptions": own})(function)

        return decorate

    edits.set(decorators, "_jit", _jit)
    return None


def cover_functions(edits: Edits, dispatcher: Any) -> Optional[str]:
    if _falls_back_itself():
        return _STILL_THERE
    edits.wrap(dispatcher._FunctionCompiler, "_compile_core", _compile_function)
    return None


def cover_ufuncs(edits: Edits, ufuncbuilder: Any) -> Optional[str]:
    if _falls_back_itself():
        return _STILL_THERE
    edits.wrap(ufuncbuilder, "_compile_element_wise_function", _compile_ufunc)
    return None


def _falls_back_itself() -> bool:
    return not is_at_least(sys.modules["numba"], 0, 59)


def _is_bare(function: Function, options: Dict[str, Any]) -> bool:
    return _bare.get(function) is options or (options.get("nopython") is False and not options.get("forceobj"))


def _compile_function(compile: Function, compiler: Any, types: Any, return_type: Any) -> Any:
    if not _is_bare(compiler.py_func, compiler.targetoptions):
        return compile(compiler, types, return_type)
    try:
        return compile(_with_options(compiler, nopython=True), types, return_type)
    except Exception as error:
        if not _falls_back(compiler.py_func, error):
            raise
    from .object_mode import compile_with_objects

    return compile_with_objects(compiler, types)


def _with_options(compiler: Any, **options: bool) -> Any:
    twin = copy.copy(compiler)
    twin.targetoptions = {**compiler.targetoptions, **options}
    return twin


def _compile_ufunc(compile: Function, dispatcher: Any, options: Dict[str, Any], signature: Any) -> Any:
    # guvectorize's own jit is always bare, and the user's options come only now.
    asks_for_a_mode = options is not dispatcher.targetoptions and (options.get("nopython") or options.get("forceobj"))
    if asks_for_a_mode or not _is_bare(dispatcher.py_func, dispatcher.targetoptions):
        return compile(dispatcher, options, signature)
    try:
        return compile(dispatcher, {**options, "nopython": True}, signature)
    except Exception as error:
        if not _falls_back(dispatcher.py_func, error):
            raise
    return compile(dispatcher, {**options, "nopython": False, "forceobj": True}, signature)


def _falls_back(function: Any, error: Exception) -> bool:
    from numba.core.errors import ForceLiteralArg

    if isinstance(error, ForceLiteralArg):  # a request to compile again, not a failure
        return False
    if not is_old(function.__globals__):
        FALLBACK.withhold(error, at=function)
        return False
    do_not_save()
    return FALLBACK.applies(at=function)
