"""The arguments that ``random`` no longer takes. Each gives the draws that it gave."""

import random
import sys
from collections.abc import Sequence, Set
from types import MethodType, SimpleNamespace
from typing import Any

from ...old_code.api import Change, like, real_member

_SET = Change("python-arguments", "random.sample() of a set", "random.sample(tuple(population), k)")
_FLOAT = Change("python-arguments", "random.randrange() or randint() of a float", "int")
_SEED = Change("python-arguments", "random.seed() of another type", "random.seed(int(a))")
_SOURCE = Change("python-arguments", "random.shuffle(random=)", "random.Random.shuffle")
_today = {name: real_member(random.Random, name) for name in ("randint", "randrange", "sample", "seed", "shuffle")}


def _whole(value: Any) -> Any:
    if value is None or hasattr(value, "__index__"):
        return value
    return int(value) if int(value) == value and _FLOAT.applies() else value


def randint(self: Any, a: Any, b: Any) -> Any:
    if type(a) is not int or type(b) is not int:
        a, b = _whole(a), _whole(b)
    return _today["randint"](self, a, b)


def randrange(self: Any, *args: Any, **kwargs: Any) -> Any:
    try:
        return _today["randrange"](self, *args, **kwargs)
    except TypeError:  # it is raised before anything is drawn
        return _today["randrange"](self, *map(_whole, args), **{name: _whole(each) for name, each in kwargs.items()})


def sample(self: Any, population: Any, k: int, **options: Any) -> Any:
    if isinstance(population, Set) and not isinstance(population, Sequence) and _SET.applies():
        population = tuple(population)
    return _today["sample"](self, population, k, **options)


def seed(self: Any, a: Any = None, version: int = 2) -> None:
    if a is not None and not isinstance(a, (int, float, str, bytes, bytearray)) and _SEED.applies():
        a = hash(a) % (2 * sys.maxsize + 2)  # the hash, read as unsigned
    _today["seed"](self, a, version)


def shuffle(self: Any, x: Any, random: Any = None) -> None:
    if random is None:
        _today["shuffle"](self, x)
        return
    _SOURCE.applies()
    for end in range(len(x), 1, -1):
        drawn = int(random() * end)
        x[drawn], x[end - 1] = x[end - 1], x[drawn]


# The module's functions are methods of one hidden generator.
shared = SimpleNamespace(
    **{
        each.__name__: like(getattr(random, each.__name__))(MethodType(each, random.getstate.__self__))  # type: ignore[attr-defined]
        for each in (randint, randrange, sample, seed, shuffle)
    }
)
