"""Reads compiled code, as there is no source for ``-c``, a notebook's cell or ``exec``."""

import bisect
import dis
import functools
import re
import sys
from types import CodeType
from typing import Dict, FrozenSet, Iterator, List, Optional, Set, Tuple

ANY_ERROR = frozenset({"Exception", "BaseException"})
IMPORT_ERRORS = frozenset({"ImportError", "ModuleNotFoundError"})
ATTRIBUTE_LOADS = ("LOAD_ATTR", "LOAD_METHOD")
CALLS = ("CALL", "CALL_KW", "CALL_METHOD", "CALL_FUNCTION", "CALL_FUNCTION_KW", "CALL_FUNCTION_EX")
GLOBAL_LOADS = ("LOAD_GLOBAL", "LOAD_NAME")

_JUMPS = {*dis.hasjrel, *dis.hasjabs}
_ALWAYS_JUMP = ("JUMP_FORWARD", "JUMP_ABSOLUTE", "JUMP_BACKWARD", "JUMP_BACKWARD_NO_INTERRUPT")
_ENDS = ("RETURN_VALUE", "RETURN_CONST", "RAISE_VARARGS", "RERAISE")
_MATCHES = ("CHECK_EXC_MATCH", "JUMP_IF_NOT_EXC_MATCH", "COMPARE_OP")
_WITH_ENTRIES = ("BEFORE_WITH", "LOAD_SPECIAL", "SETUP_WITH")
_PADDING = ("EXTENDED_ARG", "NOP", "NOT_TAKEN", "PRECALL", "PUSH_NULL", "TO_BOOL")


@functools.lru_cache(maxsize=64)
def listing_of(code: CodeType) -> "Listing":
    return Listing(code)


def nested_in(code: CodeType) -> Iterator[CodeType]:
    """Yield this code, and that of every function and class in it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested_in(constant)


class Listing:
    """The instructions of one function, class body or module. Each method takes a position in ``instructions``."""

    def __init__(self, code: CodeType) -> None:
        self._code, self.name = code, code.co_name
        self.instructions = [each for each in dis.get_instructions(code) if each.opname not in _PADDING]
        self._offsets = [each.offset for each in self.instructions]
        starts = [(offset, line) for offset, line in dis.findlinestarts(code) if line]
        self._line_offsets, self._lines = [each[0] for each in starts], [each[1] for each in starts]
        self._depths: List[int] = []

    def running_at(self, offset: int) -> int:
        """Return the position of the instruction that a frame with this ``f_lasti`` is running."""
        while offset and dis.opname[self._code.co_code[offset]] == "CACHE":
            offset -= 2
        return self._at(offset)

    def line_of(self, position: int) -> int:
        return self._lines[max(bisect.bisect_right(self._line_offsets, self._offsets[position]) - 1, 0)]

    def attributes_after(self, position: int) -> List[str]:
        """Return ``["b", "c"]`` for the position of ``a`` in ``a.b.c``."""
        end = position + 1
        while end < len(self.instructions) and self.instructions[end].opname in ATTRIBUTE_LOADS:
            end += 1
        return [each.argval for each in self.instructions[position + 1 : end]]

    def callee_of(self, position: int) -> int:
        """Return the position at which the expression that a call calls begins."""
        depths = self._depths = self._depths or self._stack_depths()
        start = position
        while start and depths[start] >= depths[position + 1]:
            start -= 1
        return start

    def keywords_of(self, position: int) -> Tuple[str, ...]:
        before = self.instructions[position - 1]
        if before.opname == "KW_NAMES" or self.instructions[position].opname.endswith("_KW"):
            return self._code.co_consts[before.arg or 0]
        return ()

    def caught_at(self, position: int) -> FrozenSet[str]:
        """Return the names of the errors that the ``try`` and ``with`` blocks around an instruction expect."""
        return frozenset(name for handler in self._handlers_of(position) for name in self._caught_by(handler))

    def is_always_run(self, position: int) -> bool:
        """Return whether no ``if`` or ``except`` decides that an instruction runs. Loops are taken to be entered."""
        reached: Set[int] = set()
        waiting = [0]
        while waiting:
            here = waiting.pop()
            if here not in reached and here < len(self.instructions):
                reached.add(here)
                if here != position:
                    if self.instructions[here].opname in _ENDS:
                        return False
                    waiting += self._next_after(here)
        return position in reached

    def _at(self, offset: int) -> int:
        return min(bisect.bisect_left(self._offsets, offset), len(self._offsets) - 1)

    def _next_after(self, position: int) -> List[int]:
        instruction = self.instructions[position]
        name = instruction.opname
        if instruction.opcode not in _JUMPS or name == "FOR_ITER" or name.startswith("SETUP_"):
            return [position + 1]
        target = self._at(instruction.argval)
        if self.instructions[target].opname == "FOR_ITER":
            target = self._at(self.instructions[target].argval)
        if name in _ALWAYS_JUMP:
            return [target]
        compared = [each.argval for each in self.instructions[max(position - 3, 0) : position]]
        return [position + 1] if compared == ["__name__", "__main__", "=="] else [position + 1, target]

    def _stack_depths(self) -> List[int]:
        """Return the depth before each instruction. Only differences within a statement mean anything."""
        depths: List[int] = []
        arriving: Dict[int, int] = {}
        depth = lowest = 0  # padding, such as a call's placeholder for `self`, counts as part of what follows it
        for each in dis.get_instructions(self._code):
            if each.offset in arriving:
                depth = lowest = arriving[each.offset]
            if each.opcode in _JUMPS:
                arriving[each.argval] = depth + _stack_effect(each, jump=True)
            depth += _stack_effect(each, jump=False)
            if each.opname not in _PADDING:
                depths.append(lowest)
                lowest = depth
        return [*depths, depth]

    def _handlers_of(self, position: int) -> Iterator[int]:
        offset = self._offsets[position]
        if not hasattr(self._code, "co_exceptiontable"):
            for start, each in enumerate(self.instructions[:position]):
                if each.opname in ("SETUP_EXCEPT", "SETUP_FINALLY", "SETUP_WITH") and offset < each.argval:
                    yield start if each.opname == "SETUP_WITH" else self._at(each.argval)
            return
        entries = dis.Bytecode(self._code).exception_entries  # type: ignore[attr-defined,unused-ignore]
        seen: Set[int] = set()
        while offset not in seen:  # each handler is itself covered by the block around it
            seen.add(offset)
            for entry in (entry for entry in entries if entry.start <= offset < entry.end):
                handler = self._at(entry.target)
                if self.instructions[handler].opname == "PUSH_EXC_INFO":
                    yield handler + 1
                offset = entry.target
                break

    def _caught_by(self, handler: int) -> Set[str]:
        first = self.instructions[handler].opname
        if first in ("SETUP_WITH", "WITH_EXCEPT_START"):
            names = {str(each.argval) for each in self._head_of_with(handler)}
            return names if any("suppress" in name or "raises" in name.lower() for name in names) else set()
        if first == "POP_TOP":
            return set(ANY_ERROR)
        match = self._match_from(handler + (first == "DUP_TOP"))
        if match is None:  # a `finally`, or the end of the clauses
            return set()
        test = self.instructions[match if self.instructions[match].opcode in _JUMPS else match + 1]
        loads = [each for each in range(handler, match) if self.instructions[each].opname.startswith("LOAD_")]
        names = {str(self.instructions[each].argval) for each in loads if not self.attributes_after(each)}
        if any(not re.match(r"_?[A-Z]+[a-z]|error$", name) for name in names):  # a variable may hold any
            names |= ANY_ERROR
        return names | self._caught_by(self._at(test.argval))

    def _head_of_with(self, handler: int) -> List[dis.Instruction]:
        """Return the instructions that make a ``with`` block's context managers."""
        line = self.line_of(handler)
        on_line = [position for position in range(handler + 1) if self.line_of(position) == line]
        end = max((each for each in on_line if self.instructions[each].opname in _WITH_ENTRIES), default=0)
        start = self.callee_of(end - 1) if self.instructions[end - 1].opname in CALLS else end
        return self.instructions[min(start, on_line[0]) : end]

    def _match_from(self, start: int) -> Optional[int]:
        for position in range(start, len(self.instructions)):
            each = self.instructions[position]
            if each.opname in _MATCHES and (each.opname != "COMPARE_OP" or each.argval == "exception match"):
                return position
            if not each.opname.startswith(("LOAD_", "BUILD_TUPLE")):
                break
        return None


def _stack_effect(instruction: dis.Instruction, jump: bool) -> int:
    if sys.version_info >= (3, 8):
        return dis.stack_effect(instruction.opcode, instruction.arg, jump=jump)
    if instruction.opname in _PADDING:
        return 0
    return dis.stack_effect(instruction.opcode, instruction.arg) - (instruction.opname.endswith("_OR_POP") and not jump)
