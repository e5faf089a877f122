"""The ways in which a program gets pandas' times as numbers."""

from ...old_code.rows import changed, defined, members

_OF_INDEX = dict.fromkeys(("asi8", "astype", "to_numpy", "values", "view"), "")

ROWS = changed(
    members(
        [
            *defined("2.3", "pandas.DatetimeIndex", "nanoseconds.DatetimeIndex", **_OF_INDEX),
            *defined("2.3", "pandas.TimedeltaIndex", "nanoseconds.TimedeltaIndex", **_OF_INDEX),
            *defined("2.3", "pandas.Series", "nanoseconds.Series", astype="", to_numpy="", values=""),
        ]
    ),
    "pandas-nanoseconds",
)
