"""Makes stand-ins that try today's call first, and mend its arguments only if it fails."""

from typing import Any, Callable, Dict, List

from ...old_code.api import like

Function = Callable[..., Any]
# It is given today's error and the call's arguments. It edits the arguments, and returns whether it has.
Remedy = Callable[[Exception, List[Any], Dict[str, Any]], bool]

REFUSALS = (TypeError, ValueError, IndexError, OverflowError)


def retrying(function: Function, *remedies: Remedy) -> Function:
    @like(function)
    def stand_in(*args: Any, **kwargs: Any) -> Any:
        try:
            return function(*args, **kwargs)
        except REFUSALS as error:
            mended = list(args)
            if not any(remedy(error, mended, kwargs) for remedy in remedies):
                raise
        return stand_in(*mended, **kwargs)

    return stand_in


class Argument:
    """One parameter of a call, however it was passed. Its value is None if it was not."""

    def __init__(self, args: List[Any], kwargs: Dict[str, Any], position: int, name: str) -> None:
        self._holder: Any = args if position < len(args) else kwargs
        self._key: Any = position if position < len(args) else name
        self.value: Any = args[position] if position < len(args) else kwargs.get(name)

    def becomes(self, value: Any) -> bool:
        self._holder[self._key] = value
        return True
