"""Casts an item of a tuple to the type that ``locals=`` declares, as in ``n = x.shape[0]`` with a narrow ``n``.

Today's Numba casts every other kind of value, but stores this one as it is.
"""

from typing import Any

from ...engine.edits import Edits, Function
from ...old_code.api import Change, is_old
from .disk_cache import do_not_save

NARROW = Change("numba-locals", "numba.jit(locals=) with another type than a tuple's item", "a cast")


def cast_items(edits: Edits, typed_passes: Any) -> None:
    edits.wrap(typed_passes.BaseTypeInference, "run_pass", _infer_and_cast)


def _infer_and_cast(infer: Function, inference: Any, state: Any) -> Any:
    result = infer(inference, state)
    if state.locals and inference._raise_errors and is_old(state.func_id.func.__globals__):
        for block in state.func_ir.blocks.values():
            for statement in [each for each in block.body if _lacks_cast(each, state)]:
                if NARROW.applies(at=state.func_id.func):
                    do_not_save()
                    _assign_in_two_steps(statement, block, state)
    return result


def _lacks_cast(statement: Any, state: Any) -> bool:
    from numba.core import ir, types

    if not isinstance(statement, ir.Assign) or statement.target.name not in state.locals:
        return False
    item = statement.value
    if not isinstance(item, ir.Expr) or item.op != "static_getitem" or not isinstance(item.index, int):
        return False
    items = state.typemap[item.value.name]
    stored_as = state.targetctx.get_value_type
    declared = state.typemap[statement.target.name]
    return isinstance(items, types.BaseTuple) and stored_as(items[item.index]) != stored_as(declared)


def _assign_in_two_steps(statement: Any, block: Any, state: Any) -> None:
    """Put the item in a variable of its own type first, as Numba casts from one variable to another."""
    from numba.core import ir, ir_utils

    item = statement.value
    between = block.scope.make_temp(statement.loc)
    state.typemap[between.name] = state.typemap[item.value.name][item.index]
    position = next(index for index, each in enumerate(block.body) if each is statement)
    block.body.insert(position, ir.Assign(item, between, statement.loc))
    statement.value = between
    state.func_ir._definitions = ir_utils.build_definitions(state.func_ir.blocks)
