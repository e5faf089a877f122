"""Gives jitted functions and kernels the removed names that they use, such as ``np.int`` and ``scipy.pi``.

Numba looks names up from its own frames, which are new code. So each such look-up is replaced by its value as soon
as the bytecode has been read, before any later pass can probe for it.
"""

import importlib
from types import ModuleType
from typing import Any, Iterator

from ...._base.muting import muted
from ...engine.edits import Edits, Function
from ...old_code.api import original, restored
from .disk_cache import do_not_save
from .numpy_functions import teach_numba


def restore(edits: Edits, interpreter: Any) -> None:
    ir = importlib.import_module(interpreter.__package__ + ".ir")

    def interpret(today: Function, *args: Any) -> Any:
        function_ir = today(*args)
        _Rewrite(function_ir, ir).run()
        return function_ir

    edits.wrap(interpreter.Interpreter, "interpret", interpret)


def restore_in_object_mode(edits: Edits, pylowering: Any) -> None:
    edits.wrap(pylowering.PyLower, "lower_global", _lower_global)


def _lower_global(today: Function, lower: Any, name: str, value: Any) -> Any:
    """Object mode finds a global by its name, and one of ours is in no namespace."""
    return lower.lower_const(value) if "." in name else today(lower, name, value)


def _has(module: ModuleType, name: str) -> bool:
    """Return whether today's module has a name. Numba compiles a reused one, such as ``np.bool``, as it did the old."""
    if name in vars(module):
        return True
    with muted():
        return hasattr(module, name)


class _Rewrite:
    def __init__(self, function_ir: Any, ir: Any) -> None:
        self._function_ir = function_ir
        self._ir = ir

    def run(self) -> None:
        for statement in self._live_assignments():
            value = statement.value
            if isinstance(value, (self._ir.Global, self._ir.FreeVar)):
                value.value = original(value.value)
                teach_numba(value.value)
            elif isinstance(value, self._ir.Expr) and value.op == "getattr":
                self._restore(statement)

    def _restore(self, statement: Any) -> None:
        owner, name = self._constant(statement.value.value), statement.value.attr
        if not isinstance(owner, ModuleType) or _has(owner, name):
            return
        full_name = f"{owner.__name__}.{name}"
        try:
            value = original(restored(full_name, at=self._function_ir.func_id.func))
        except AttributeError:
            return
        do_not_save()
        teach_numba(value)
        definitions = self._function_ir._definitions[statement.target.name]
        replacement = self._ir.Global(full_name, value, statement.loc)
        definitions[:] = [replacement if each is statement.value else each for each in definitions]
        statement.value = replacement

    def _live_assignments(self) -> Iterator[Any]:
        """Yield assignments, but none that a constant rules out: new code may keep an old name under ``if OLD:``."""
        blocks = self._function_ir.blocks
        waiting, seen = [min(blocks)], set()
        while waiting:
            label = waiting.pop()
            if label not in seen:
                seen.add(label)
                yield from blocks[label].find_insts(self._ir.Assign)
                waiting += self._successors(blocks[label].terminator)

    def _successors(self, jump: Any) -> Any:
        if isinstance(jump, self._ir.Branch):
            test = self._definition(jump.cond)
            if isinstance(test, self._ir.Expr) and test.op == "call" and self._constant(test.func) is bool:
                condition = self._constant(test.args[0])
                if isinstance(condition, int):
                    return [jump.truebr if condition else jump.falsebr]
        return jump.get_targets()

    def _constant(self, variable: Any) -> Any:
        """Return the value of a global, or of a module's attribute. Return None for anything else."""
        value = self._definition(variable)
        if isinstance(value, (self._ir.Global, self._ir.FreeVar)):
            return original(value.value)
        if isinstance(value, self._ir.Expr) and value.op == "getattr":
            owner = self._constant(value.value)
            return vars(owner).get(value.attr) if isinstance(owner, ModuleType) else None
        return None

    def _definition(self, variable: Any) -> Any:
        try:
            return self._function_ir.get_definition(variable)
        except KeyError:  # it has several, or none
            return None
