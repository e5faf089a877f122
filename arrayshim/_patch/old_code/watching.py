"""Shows `evidence` each piece of code: as it first imports anything, as a notebook's cell, or as it already stands."""

import builtins
import functools
import sys
from contextlib import suppress
from types import CodeType, FrameType
from typing import Any, Callable, Dict, List, Optional

from ..._base.muting import muted
from ..engine.edits import Edits, attributes_of
from . import caches, evidence, modules, periods
from .distributions import LIBRARIES
from .periods import Namespace

_NO_CODE = compile("", "", "exec")

_last_seen: Dict[Any, CodeType] = {}


def start(edits: Edits) -> None:
    gate = _ImportGate(builtins.__import__)
    builtins.__import__ = gate
    edits.on_undo(gate.remove)
    edits.on_undo(_last_seen.clear)
    _shells.edits = edits
    examine_what_is_loaded()


def examine_what_is_loaded() -> None:
    frame: Optional[FrameType] = sys._getframe()
    while frame is not None:
        if frame.f_code.co_name == "<module>" and not periods.code_of(frame.f_globals).is_dated:
            _notice(frame, is_running=True)
        frame = frame.f_back
    for module in list(sys.modules.values()) if LIBRARIES & sys.modules.keys() else ():
        namespace = attributes_of(module)
        if isinstance(namespace.get("__file__"), str) and not periods.code_of(namespace).is_dated:
            _examine_again(namespace, _NO_CODE)


class _ImportGate:
    """Stands for ``__import__``. It has returned before the import runs, so tracebacks and warnings show no frame."""

    def __init__(self, usual: Callable[..., Any]) -> None:
        functools.update_wrapper(self, usual)
        self._usual, self._is_on = usual, True

    @property
    def __call__(self) -> Callable[..., Any]:
        if modules.lent.names:
            modules.take_back()
        try:
            frame = sys._getframe(1)
        except ValueError:  # no Python code is running
            return self._usual
        if caches.placed and frame.f_code.co_name == "<module>":
            caches.withdraw()
        namespace = frame.f_globals
        if self._is_on and not (periods.known.get(namespace.get("__file__")) or periods.code_of(namespace)).is_dated:
            _notice(frame) if frame.f_code.co_name == "<module>" else _examine_again(namespace, frame.f_code)
            evidence.wake_if_importing(namespace, frame.f_code.co_names)
        return self._usual

    def __reduce__(self) -> str:
        return "__import__"

    def remove(self) -> None:
        self._is_on = False  # another hook may have wrapped it
        if builtins.__import__ is self:
            builtins.__import__ = self._usual


def _notice(frame: FrameType, is_running: bool = False) -> None:
    namespace, key = frame.f_globals, periods.key_of(frame.f_globals)
    is_generated = key is None or str(key).startswith("namedtuple_")
    if is_generated and frame.f_back is not None and periods.code_of(frame.f_back.f_globals).is_dated:
        return  # today's code has run it with `exec`
    if _last_seen.get(key) is not frame.f_code:
        _last_seen[key] = frame.f_code
        if "get_ipython" in namespace:
            _shells.watch(namespace)
        evidence.examine(namespace, frame.f_code, [] if is_running else None)
    if frame.f_code.co_filename.startswith(("<stdin", "<python-input", "<console")):
        evidence.expect_anything()


def _examine_again(namespace: Namespace, otherwise: CodeType) -> None:
    """This is for a module whose own code has gone, having run before the patch, or having imported nothing."""
    if not evidence.has_examined(namespace):
        spec, code = namespace.get("__spec__"), None
        with suppress(AttributeError, ImportError, OSError, SyntaxError, ValueError), muted():
            code = spec and spec.loader.get_code(spec.name)
        evidence.examine(namespace, code or otherwise, [])


class _Shells:
    """IPython compiles a cell one statement at a time, but first shows the whole of it to its transformers."""

    edits: Edits
    _namespace: Namespace
    _stars: List[str]  # the modules from which its cells have imported `*`

    def watch(self, namespace: Namespace) -> None:
        shell = namespace["get_ipython"]()
        if shell is not None and shell.user_global_ns is namespace and self not in shell.ast_transformers:
            self._namespace, self._stars = namespace, []
            shell.ast_transformers.append(self)
            self.edits.on_undo(lambda: shell.ast_transformers.remove(self) if self in shell.ast_transformers else None)
            for number, cell in enumerate(list(shell.history_manager.input_hist_parsed)):
                self.visit(cell, f"In[{number}]")

    def visit(self, cell: Any, name: str = "") -> Any:
        import ast

        caches.withdraw()
        name = name or f"In[{len(self._namespace.get('In', ())) - 1}]"
        try:
            with muted():
                code = compile(cell, name, "exec", getattr(ast, "PyCF_ALLOW_TOP_LEVEL_AWAIT", 0), dont_inherit=True)
        except (SyntaxError, ValueError):  # IPython reports it
            return cell
        evidence.examine(self._namespace, code, self._stars)
        return cell


_shells = _Shells()
