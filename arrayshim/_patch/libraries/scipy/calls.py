"""Builds the old form of a function from today's, given what became of its arguments."""

from typing import Any, Callable, Dict, NamedTuple, Optional

from ...old_code.api import Change, like

Function = Callable[..., Any]
Keywords = Dict[str, Any]


class Removed(NamedTuple):
    """A keyword that is gone."""

    successor: str = ""  # the keyword that took its place, if any did
    convert: Callable[[Any], Any] = lambda value: value  # a result of None leaves the successor at its default


def change(what: str, successor: str) -> Change:
    return Change("scipy-keywords", what, successor)


def translated(
    name: str, today: Function, first: int = 0, then: str = "", mend: Optional[Function] = None, **removed: Removed
) -> Function:
    """Return a function that takes the removed keywords too.

    ``then`` names the arguments that could follow the ``first`` few by position, and today need their keywords.
    ``mend`` edits the keywords, for an old value of one that is still there.
    """
    later = then.split()
    by_position = change(f"{name}(), with options by position", "keywords")
    changes = {
        old: change(f"{name}({old}=)", f"{name}({how.successor}=)" if how.successor else f"{name}()")
        for old, how in removed.items()
    }

    def call(*args: Any, **kwargs: Any) -> Any:
        has_options = first < len(args) <= first + len(later)
        if has_options and kwargs.keys().isdisjoint(later[: len(args) - first]) and by_position.applies():
            kwargs.update(zip(later, args[first:]))
            args = args[:first]
        for old, how in removed.items():
            if old in kwargs and changes[old].applies():
                value = kwargs.pop(old)
                if how.successor and value is not None and how.convert(value) is not None:
                    kwargs[how.successor] = how.convert(value)
        if mend is not None:
            mend(kwargs)
        return today(*args, **kwargs)

    return call


def old_form(module: Any, name: str, *args: Any, **removed: Any) -> Any:
    """Return what stands in for a module's function. The other arguments are those of ``translated``."""
    today = getattr(module, name)
    return like(today)(translated(f"{module.__name__}.{name}", today, *args, **removed))
