"""The old version of a function that is still there. It passes for today's in all but calls."""

import functools
import operator
from types import FunctionType, MethodType
from typing import Any, Tuple


class StandIn(functools.partial):
    __wrapped__: Any

    def __get__(self, instance: Any, owner: Any = None) -> Any:
        """It becomes a method only if the original would."""
        is_method = instance is not None and type(self.__wrapped__) is FunctionType
        return MethodType(self, instance) if is_method else self

    def __getattr__(self, name: str) -> Any:
        return getattr(vars(self).get("__wrapped__", None), name)

    def __eq__(self, other: object) -> bool:
        return (other.__wrapped__ if type(other) is StandIn else other) is self.__wrapped__

    def __hash__(self) -> int:
        return hash(self.__wrapped__)

    def __repr__(self) -> str:
        return repr(self.__wrapped__)

    def __reduce__(self) -> Tuple[Any, ...]:
        return operator.getitem, ((self.__wrapped__,), 0)
