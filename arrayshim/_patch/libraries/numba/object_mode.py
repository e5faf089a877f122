"""Compiles a function that nopython mode refused: its loops are lifted and compiled, and the rest runs as Python."""

import functools
from types import FunctionType
from typing import Any, Sequence

from numba.core import compiler as numba_compiler
from numba.core import sigutils
from numba.core.compiler_lock import global_compiler_lock
from numba.core.dispatcher import OmittedArg

from ...engine.edits import Function


def compile_with_objects(compiler: Any, types: Sequence[Any]) -> Any:
    """Return the result of compiling the function of a dispatcher's compiler for these types."""
    function = compiler._get_implementation(types, {})
    function = getattr(function, "py_func", function)
    lifted = _with_lifted_loops(compiler, function, types)
    run = _interpreted(function) if lifted is None else _in_frame_of(function, lifted.entry_point)
    # A dispatcher calls only compiled code.
    names = ", ".join(f"a{index}" for index in range(len(types)))
    entry = _compile(compiler, eval(f"lambda run: lambda {names}: run({names})")(run), types)
    entry.metadata["lifted_from"] = lifted  # its code must live as long
    return entry._replace(lifted=lifted.lifted if lifted else ())


def _with_lifted_loops(compiler: Any, function: Function, types: Sequence[Any]) -> Any:
    """Return the function in object mode, or None if Python would run it as fast."""
    if not compiler.targetoptions.get("looplift", True):
        return None
    try:
        result = _compile(compiler, function, types, looplift=True)
    except Exception:  # object mode has not kept up with Python's bytecode
        return None
    for loop in result.lifted:
        loop.compile = functools.partial(_compile_loop, loop, loop.compile)
    return result if result.lifted else None


def _compile(compiler: Any, function: Function, types: Sequence[Any], looplift: bool = False) -> Any:
    target, flags = compiler.targetdescr, numba_compiler.Flags()
    options = {"nopython": False, "forceobj": True, "looplift": looplift, "nogil": False}
    target.options.parse_as_flags(flags, {**compiler.targetoptions, **options})
    return numba_compiler.compile_extra(
        target.typing_context, target.target_context, function, types, None, flags, compiler.locals
    )


def _compile_loop(loop: Any, compile: Function, signature: Any) -> Any:
    """Compile a lifted loop. Today's Numba falls back only from an error of typing, and the old did from any."""
    try:
        return compile(signature)
    except Exception:
        flags = loop.flags.copy()
        flags.force_pyobject = True
    types, _ = sigutils.normalize_signature(signature)
    with global_compiler_lock:
        result = numba_compiler.compile_ir(
            loop.typingctx, loop.targetctx, loop.func_ir.copy(), types, None, flags, loop.locals, is_lifted_loop=True
        )
    loop.add_overload(result)
    return result.entry_point


def _interpreted(function: Any) -> Function:
    """Return a caller of the function, which takes its arguments as the dispatcher folds them."""
    code = function.__code__
    keywords = code.co_varnames[code.co_argcount : code.co_argcount + code.co_kwonlyargcount]
    has_star = bool(code.co_flags & 4)

    def run(*folded: Any) -> Any:
        values = [each.value if isinstance(each, OmittedArg) else each for each in folded]
        if has_star:
            return function(*values[:-1], *values[-1])
        return function(*values[: code.co_argcount], **dict(zip(keywords, values[code.co_argcount :])))

    return run


def _in_frame_of(function: Any, compiled_body: Function) -> Function:
    """Return a caller whose frame looks like the function's.

    Compiled code has no frame of its own, so its look-ups would be judged old or new by whoever called it.
    The engine knows this frame by the name ``compiled_body``.
    """

    def run(*folded: Any) -> Any:
        return compiled_body(*folded)

    code = function.__code__
    disguised = run.__code__.replace(
        co_filename=code.co_filename, co_name=code.co_name, co_firstlineno=code.co_firstlineno
    )
    return FunctionType(disguised, function.__globals__, closure=run.__closure__)
