"""Finds the names of libraries that code mentions, before it has run."""

import builtins
import dis
import re
from types import CodeType
from typing import Dict, Iterator, List, NamedTuple, Optional, Set, Tuple

from .bytecode import ANY_ERROR, CALLS, GLOBAL_LOADS, IMPORT_ERRORS, Listing, listing_of, nested_in

_LIBRARY = "(numpy|np|scipy|numba|cupy|torch|py)"
# Names such as __version__, IS_NUMPY_2 and old_scipy.
_TEST_OF_AGE = re.compile(
    rf"(^|_)version|Version|VERSION|(^|_)(OLD|NEW)(_|$)|(?i:compat|legacy|{_LIBRARY}\w{{0,4}}\d|(old|new)_{_LIBRARY})"
)


class Mention(NamedTuple):
    name: str  # in full, whatever the code calls the library
    path: Tuple[Tuple[Listing, int], ...]  # its instruction, after those that define the functions around it
    keywords: Tuple[str, ...] = ()  # if it is called

    def is_import(self) -> bool:
        """Return whether it is the module of an import statement, and so can be no attribute."""
        listing, position = self.path[-1]
        return listing.instructions[position].opname == "IMPORT_NAME"

    def is_guarded(self) -> bool:
        listing, position = self.path[-1]
        is_import = listing.instructions[position].opname.startswith("IMPORT_")
        errors = IMPORT_ERRORS if is_import else frozenset({"AttributeError"})
        return any(listing.caught_at(position) & (errors | ANY_ERROR) for listing, position in self.path)

    def is_probed(self) -> bool:
        listing, position = self.path[-1]
        return listing.instructions[position - 1].argval in ("hasattr", "getattr")

    def is_plain(self, among_tests: bool) -> bool:
        """Return whether it is a use that nothing guards. Among tests of a library's age, it must be sure to run."""
        if self.is_guarded() or any(listing.name == "<lambda>" for listing, _ in self.path):
            return False
        listing, position = self.path[0]
        return not among_tests or (len(self.path) == 1 and listing.is_always_run(position))


def has_tests_of_age(package: str, mentions: List[Mention], words: Set[str]) -> bool:
    """Return whether code may take other paths on other versions of a package."""
    own = (each for each in mentions if each.name.partition(".")[0] == package)
    return any(map(_TEST_OF_AGE.search, words)) or any(each.is_probed() or each.is_guarded() for each in own)


def words_in(code: CodeType) -> Set[str]:
    """Return every global, attribute and part of a module's name. This is far quicker than `mentions_in`."""
    return {word for each in nested_in(code) for name in each.co_names for word in name.split(".")}


def mentions_in(code: CodeType, modules: Dict[str, str]) -> List[Mention]:
    """``modules`` maps the globals that are already bound to modules to those modules' names."""
    assigned = {each.argval for inner in nested_in(code) for each in _with(listing_of(inner), "STORE_ATTR")}
    if "setattr" in words_in(code):
        assigned.update(each for inner in nested_in(code) for each in inner.co_consts if isinstance(each, str))
    # Code that supplies a name itself does not need it.
    return [each for each in _mentions(code, modules, ()) if each.name.rpartition(".")[2] not in assigned]


def stars_in(code: CodeType) -> List[str]:
    """Return the modules from which code imports ``*``."""
    if ("*",) not in code.co_consts:
        return []
    listing = listing_of(code)
    return list(filter(None, (star_at(listing, position) for position in range(1, len(listing.instructions)))))


def star_at(listing: Listing, position: int) -> Optional[str]:
    before, here = listing.instructions[position - 1], listing.instructions[position]
    return _module_at(listing, position) if here.opname == "IMPORT_NAME" and before.argval == ("*",) else None


def stored_in(code: CodeType) -> Set[str]:
    """Return the globals that code binds by name."""
    return {each.argval for inner in nested_in(code) for each in _with(listing_of(inner), "STORE_NAME", "STORE_GLOBAL")}


def unbound_names(code: CodeType) -> Dict[str, int]:
    """Return the globals that code uses with no guard and never binds, each with its first line."""
    used: Dict[str, int] = {}
    bound = {*vars(builtins), *stored_in(code)}
    for listing in map(listing_of, nested_in(code)):
        for position, each in enumerate(listing.instructions):
            is_first = each.opname in GLOBAL_LOADS and each.argval not in used and each.argval not in bound
            if is_first and not listing.caught_at(position) & {"NameError", *ANY_ERROR}:
                used[each.argval] = listing.line_of(position)
    return used


def _with(listing: Listing, *opnames: str) -> Iterator[dis.Instruction]:
    return (each for each in listing.instructions if each.opname in opnames)


def _module_at(listing: Listing, position: int) -> str:
    return "." * listing.instructions[position - 2].argval + listing.instructions[position].argval


def _mentions(code: CodeType, outer: Dict[str, str], path: Tuple[Tuple[Listing, int], ...]) -> Iterator[Mention]:
    listing = listing_of(code)
    instructions = listing.instructions
    aliases = {name: module for name, module in outer.items() if name not in code.co_varnames}
    module = ""
    for position, each in enumerate(instructions):
        if each.opname in ("IMPORT_NAME", "IMPORT_FROM"):
            if each.opname == "IMPORT_NAME":
                name = module = _module_at(listing, position)
                has_list, bound = instructions[position - 1].argval is not None, module.partition(".")[0]
            else:
                name = bound = f"{module}.{each.argval}" if has_list else module
            yield Mention(name, (*path, (listing, position)))
            end = position + len(listing.attributes_after(position)) + 1  # Python 3.6's `import a.b as c` has some
            if instructions[end].opname.startswith("STORE_"):
                stored = instructions[end].argval
                aliases[stored if isinstance(stored, str) else stored[0]] = bound if end == position + 1 else module

    imported = {position for position, each in enumerate(instructions) if each.opname.startswith("IMPORT_")}
    for position, each in enumerate(instructions):
        is_rebound = each.opname in ("STORE_NAME", "STORE_GLOBAL") and not imported & {position - 1, position - 2}
        if is_rebound and each.argval in aliases:
            del aliases[each.argval]
    calls = (position for position, each in enumerate(instructions) if each.opname in CALLS)
    keywords = {listing.callee_of(call): listing.keywords_of(call) for call in calls if listing.keywords_of(call)}
    for position, each in enumerate(instructions):
        here = (*path, (listing, position))
        name = each.argval[-1] if "LOAD_FAST" in each.opname and type(each.argval) is tuple else each.argval
        if isinstance(each.argval, CodeType):
            yield from _mentions(each.argval, aliases, here)
        elif (each.opname in (*GLOBAL_LOADS, "LOAD_DEREF") or "LOAD_FAST" in each.opname) and name in aliases:
            attributes = listing.attributes_after(position)
            if attributes or position in keywords or Mention("", here).is_probed():
                yield Mention(".".join([aliases[name], *attributes]), here, keywords.get(position, ()))
