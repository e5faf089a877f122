from typing import Callable, NamedTuple, Sequence

import numpy as np

from ..cases import Attempt, assert_same_bits


class Record(NamedTuple):
    op: str
    dtypes: Sequence[str]
    strategy: Callable  # (place, dtype) -> cases
    judge: Callable  # (place, case, attempt, result) -> the Arrs that the op was meant to change
    failures: Sequence[tuple]  # (case, every type that the error must have, a pattern in its message)

    def check(self, place, case):
        attempt = Attempt(place, case)
        result = attempt.call(self.op)
        with np.errstate(all="ignore"):
            attempt.assert_untouched(but=self.judge(place, case, attempt, result) or ())


def bit_for_bit(oracle):
    def judge(place, case, attempt, result):
        args, kwargs = case.plain()
        expected = oracle(*args, **kwargs)
        if not isinstance(expected, (tuple, list)):
            result, expected = [result], [expected]
        assert type(result) is type(expected) and len(result) == len(expected)
        for actual, wanted in zip(result, expected):
            assert_same_bits(place.get(actual), wanted)

    return judge
