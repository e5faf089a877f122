"""Which code is old: by the user's word, by its distribution's age, or by a plain use of something removed."""

import os
from typing import Any, Callable, Dict, List, Optional, Tuple

from . import distributions

Namespace = Dict[str, Any]

# Code gets what was removed since its period. RECENT code has used only what was still there beside NumPy 2.0.
TODAY, RECENT, OLD = range(3)

_OWN_FOLDER = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__)))) + os.sep
_MAIN = ("__main__", "__mp_main__")
_NAMELESS = "__arrayshim_code__"  # where the globals of `exec`, which have no name, keep their verdict
_OURS = "__arrayshim_own__"


class Code:
    """What is known of a module, or of all the modules of a package that evidence in one speaks for."""

    def __init__(self, period: int = TODAY, is_dated: bool = False, is_settled: bool = False) -> None:
        self.period = period
        self.is_dated = is_dated  # its metadata shows that it is of today, so it is not searched for evidence
        self.is_settled = is_settled  # no evidence changes its period


known: Dict[Any, Code] = {}  # by `key_of`
on_change: List[Callable[[Namespace, int], None]] = []
_packages: Dict[Tuple[str, str], Code] = {}
_said: Dict[str, int] = {}  # the user's word, by module


def key_of(namespace: Namespace) -> Any:
    return namespace.get("__file__") or namespace.get("__name__") or namespace.get(_NAMELESS)


def code_of(namespace: Namespace) -> Code:
    key = key_of(namespace)
    try:
        return known[key]
    except KeyError:
        code = key if isinstance(key, Code) else _judge(namespace)
    if isinstance(key, str):
        known[key] = code
        if namespace.get("__name__") == "__main__":  # Python takes its __file__ away before the exit handlers run
            known.setdefault("__main__", code)
    return code


def mark(namespace: Namespace, period: int) -> None:
    """Take note of evidence that code is from this period, or an earlier one."""
    code = code_of(namespace)
    if period > code.period and not code.is_settled:
        if key_of(namespace) is None:
            namespace[_NAMELESS] = code
        code.period = period
        for listener in on_change:
            listener(namespace, period)


def overrule(old: List[str], new: List[str]) -> None:
    """Take the user's word for these packages and modules. It replaces an earlier word on the same name."""
    _said.update({**dict.fromkeys(old, OLD), **dict.fromkeys(new, TODAY)})
    if old or new:
        known.clear()


def why_not_modules(old: List[str], new: List[str]) -> Optional[str]:
    """Return what is wrong with the user's word, if anything."""
    for name in old + new:
        if not isinstance(name, str) or name.endswith(".py") or not all(map(str.isidentifier, name.split("."))):
            return f"{name!r} is not a module's name. Give the name that is imported, or __main__ for the script."
        if name in old and name in new:
            return f"{name} cannot be both old and new. Leave out one."
    return None


def forget() -> None:
    _said.clear()
    known.clear()
    _packages.clear()


def as_code_of(period: int) -> Namespace:
    """Return globals with which arrayshim can ask on behalf of code of a period."""
    return {_NAMELESS: Code(period, is_settled=True), _OURS: True}


def is_ours(namespace: Namespace) -> bool:
    return _OURS in namespace or str(namespace.get("__file__")).startswith(_OWN_FOLDER)


def _judge(namespace: Namespace) -> Code:
    file, name = namespace.get("__file__"), str(namespace.get("__name__"))
    if not _said and name.partition(".")[0] in distributions.LIBRARIES:  # a short cut for most modules
        return Code(is_dated=True)
    if is_ours(namespace):
        return Code(is_dated=True, is_settled=True)
    said = _word_on("__main__" if name in _MAIN else name, getattr(namespace.get("__spec__"), "name", ""))
    if said is not None:
        return Code(said, is_dated=said == TODAY, is_settled=True)
    if not isinstance(file, str):
        return _packages.setdefault(("", name), Code()) if "__name__" in namespace else Code()
    package = distributions.locate(file)
    age = distributions.age_of(*package)
    if age == distributions.NEW:
        return Code(is_dated=True)
    return _packages.setdefault(package, Code(OLD if age == distributions.OLD else TODAY))


def _word_on(*names: str) -> Optional[int]:
    """The word on a module outranks that on its package."""
    fitting = [each for each in _said for name in names if f"{name}.".startswith(f"{each}.")]
    return _said[max(fitting, key=len)] if fitting else None
