"""Attributes that give old code a time in nanoseconds, which was once the only unit."""

from types import SimpleNamespace
from typing import Any, Optional

import pandas as pd

from ...old_code.api import Change, real_member

NANOSECONDS = Change("pandas-nanoseconds", "pandas' times in nanoseconds", 'as_unit("ns")')


class _InNanoseconds:
    def __init__(self, owner: type, name: str) -> None:
        self._todays = real_member(owner, name)

    def __get__(self, times: Any, owner: Optional[type] = None) -> Any:
        if times is not None and times.dtype.kind in "mM":
            units = times.dt if isinstance(times, pd.Series) else times
            if units.unit != "ns" and NANOSECONDS.applies():
                times = units.as_unit("ns")
        return self._todays.__get__(times, owner)


def _attributes_of(owner: type, names: str) -> SimpleNamespace:
    return SimpleNamespace(**{name: _InNanoseconds(owner, name) for name in names.split()})


DatetimeIndex = _attributes_of(pd.DatetimeIndex, "asi8 astype to_numpy values view")
TimedeltaIndex = _attributes_of(pd.TimedeltaIndex, "asi8 astype to_numpy values view")
Series = _attributes_of(pd.Series, "astype to_numpy values")
