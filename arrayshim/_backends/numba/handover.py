"""What compiled threads need to hand work to each other, and to wait for it without the interpreter."""

import ctypes
import sys
from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.extending import intrinsic

from .lanes import call_llvm

LENT_WORDS = 120

if sys.platform == "win32":
    _SLEEP, _SHORTEST = ctypes.windll.kernel32.Sleep, 0  # gives way to another thread: the next longer one is 15 ms
    _YIELD = ctypes.windll.kernel32.SwitchToThread
else:
    _SLEEP, _SHORTEST = ctypes.CDLL(None).usleep, 50
    _YIELD = ctypes.CDLL(None).sched_yield
binding.add_symbol("arrayshim_yield", ctypes.cast(_YIELD, ctypes.c_void_p).value)
binding.add_symbol("arrayshim_sleep", ctypes.cast(_SLEEP, ctypes.c_void_p).value)


@intrinsic
def lend(typing: Any, value: Any, location: Any) -> Any:
    """Copies ``value`` to an address that has room for ``LENT_WORDS``."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        if context.get_abi_sizeof(values[0].type) > 8 * LENT_WORDS:
            raise ValueError(f"a kernel's arguments take more than {LENT_WORDS} words")
        builder.store(values[0], builder.inttoptr(values[1], values[0].type.as_pointer()))

    return types.none(value, types.int64), emit


@intrinsic
def borrow(typing: Any, location: Any, like: Any) -> Any:
    """The value that was lent at an address, given another of its type."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(builder.inttoptr(values[0], values[1].type.as_pointer()))

    return like(types.int64, like), emit


@intrinsic
def as_integer(typing: Any, result: Any) -> Any:
    """Return what a kernel has returned, with 0 for None."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return ir.IntType(64)(0) if result == types.none else context.cast(builder, values[0], result, types.int64)

    return types.int64(result), emit


@intrinsic
def yield_core(typing: Any) -> Any:
    """Lets a thread that is waiting for this core have it. With none, it returns within a microsecond."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        call_llvm(builder, "arrayshim_yield", ir.IntType(32))

    return types.none(), emit


@intrinsic
def sleep(typing: Any) -> Any:
    """Lets other threads have this core for a moment."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        call_llvm(builder, "arrayshim_sleep", ir.VoidType(), ir.IntType(32)(_SHORTEST))

    return types.none(), emit
