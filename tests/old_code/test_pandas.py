"""Old code reads pandas' times in nanoseconds."""

import pytest

from ..children import run, under_runner

pytest.importorskip("pandas")

CODE = """
import pandas as pd, numpy as np
days = pd.date_range("1970-01-02", periods=2, tz="UTC")
column, gaps = pd.Series(days), days - pd.Timestamp("1970-01-01", tz="UTC")
ways = [days.astype(np.int64), days.asi8, days.view("i8"), days.values.astype("i8"), gaps.astype("i8")]
ways += [column.astype("int64"), column.values.astype("i8"), pd.Series(gaps).to_numpy().astype("i8")]
print({int(each[0]) for each in ways}, pd.Series([1.5]).astype(int).values, pd.Series(["a"]).to_numpy())
"""


def test_old_code_gets_nanoseconds_and_new_code_todays_unit():
    assert under_runner("-c", CODE + "np.int").stdout == f"{{{86400 * 10**9}}} [1] ['a']\n"
    assert under_runner("-c", CODE).stdout == run("-c", CODE).stdout != ""
