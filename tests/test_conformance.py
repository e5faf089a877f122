"""One suite for every op on every backend, driven by the records."""

import inspect

import pytest
from hypothesis import strategies as st

import arrayshim
from arrayshim import ops

from .cases import Attempt
from .places import Host
from .records import RECORDS
from .seeding import for_all
from .strategies import HOST_ONLY


def test_every_op_has_a_record():
    assert set(RECORDS) == {name for name in ops.__all__ if inspect.isfunction(getattr(ops, name))}


@pytest.mark.parametrize("op, dtype", [(op, dtype) for op, record in RECORDS.items() for dtype in record.dtypes])
def test_agrees_with_the_oracle(request, place, op, dtype):
    record = RECORDS[op]
    if place.is_gpu and dtype in HOST_ONLY:
        with pytest.raises(TypeError, match="not supported on a GPU"):
            ops.asarray([1], dtype, backend=place.name)
        return

    @for_all(request, record.strategy(place, dtype), st.booleans())
    def check(case, cramped):
        with place.cramped() if cramped else Host().cramped():
            record.check(place, case)


@pytest.mark.parametrize("op, number", [(op, n) for op, record in RECORDS.items() for n in range(len(record.failures))])
def test_rejects_in_the_same_words_and_changes_nothing(place, op, number):
    case, types, pattern = RECORDS[op].failures[number]
    attempt = Attempt(place, case)
    with pytest.raises(types[0], match=f"^{op}: .*{pattern}") as raised:
        attempt.call(op)
    assert all(isinstance(raised.value, each) for each in types)
    attempt.assert_untouched()

    with arrayshim.use_backend("numpy"), pytest.raises(types[0]) as on_numpy:
        Attempt(Host(), case).call(op)
    assert (raised.type, str(raised.value)) == (on_numpy.type, str(on_numpy.value))
