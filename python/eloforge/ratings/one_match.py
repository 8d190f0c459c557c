"""Python's part in `update_one` and `predict_one`, whose usual arguments the engine reads itself.

Any others become `Matches` of one row, so the rules and the messages are as for all matches.
"""

import datetime as dt
from collections.abc import Mapping
from functools import lru_cache
from numbers import Integral, Real
from typing import Any

import numpy as np
import pyarrow as pa

from eloforge.data.batch import Needs
from eloforge.data.matches import Matches
from eloforge.data.tie_groups import order_key
from eloforge.data.times import Calendar, one_time
from eloforge.errors import InputError, suggest

# The time's ticks and ticks in a day; the order's key; and the period, as a number or as text.
When = tuple[tuple[float, float] | None, float | None, float | None, str | None]

_time_of_text = lru_cache(16)(one_time)


def plain_id(entity: Any) -> int | str | None:
    """An id of NumPy's or Arrow's as Python's own, or `None` for what is no id."""
    if type(entity) in (int, str):
        return entity  # type: ignore[no-any-return]
    if isinstance(entity, pa.Scalar):
        return plain_id(entity.as_py())
    whole = isinstance(entity, Integral) or (isinstance(entity, float) and entity.is_integer())
    if whole and not isinstance(entity, bool):
        return int(entity)
    return str(entity) if isinstance(entity, str) else None


def when(
    calendar: Calendar | None, timed: str | None, time: Any, order: Any, period: Any
) -> When | None:
    """These roles as the engine takes them, or `None` to leave them to `Matches`."""
    ticks, number, text = None, None, None
    if time is not None:
        # The first time that is rated says what type of times the ratings keep.
        if calendar is None:
            return None
        if isinstance(time, Real):
            calendar.check_days(float(time), float(time), timed)
            ticks = calendar.ticks(time, "time"), calendar.ticks_per_day
        else:
            ticks = (_time_of_text if isinstance(time, str) else one_time)(time, "time")
    if isinstance(period, dt.date) or (type(period) in (int, float) and abs(period) < 2**53):
        number, _ = one_time(period, "period")
    elif isinstance(period, str):
        text = period
    elif period is not None:
        return None
    key = None if order is None else order_key(_several(order))
    return ticks, key, number, text


def as_matches(
    needs: Needs, calendar: Calendar | None, a: Any, b: Any, result: Any, values: Any, **roles: Any
) -> Matches:
    """`roles` are the time, the order, the weight and the period."""
    if not isinstance(values, Mapping):
        raise TypeError(f"values= takes a dict of columns by name, not {type(values).__name__}")
    for name in values:
        if name not in needs.columns:
            raise InputError(
                f"the model reads no {name!r} in values=. {suggest(name, needs.columns)}"
            )
    data = {name: [value] for name, value in values.items()}
    columns: dict[str, Any] = {}
    for role, given in roles.items():
        if given is not None:
            several = role in ("order", "period") and isinstance(given, list | tuple)
            names = [f"{role} {at + 1}" for at in range(len(given))] if several else [f"{role}="]
            data |= dict(zip(names, map(_column, given if several else [given]), strict=True))
            columns[role] = names if several else names[0]
    if isinstance(roles["time"], Real) and calendar is not None:
        columns["time_unit"] = calendar.unit
    points = tuple(result) if isinstance(result, tuple | list) else None
    return Matches(
        data,
        a=_column(a),
        b=_column(b),
        score=None if points else [result],
        points=points and [[each] for each in points],
        **columns,
    )


def _several(values: Any) -> Any:
    return values if isinstance(values, list | tuple) else [values]


def _column(value: Any) -> pa.Array:
    """A column of one. A list of one string would be taken for a column's name."""
    if isinstance(value, np.datetime64):
        # Arrow takes only some of NumPy's units.
        value = (value if value.dtype == "datetime64[D]" else value.astype("datetime64[us]")).item()
    try:
        return pa.array([value], pa.uint64() if type(value) is int and value >= 2**63 else None)
    except (pa.ArrowException, OverflowError, TypeError, ValueError):
        raise InputError(f"got {value!r}, expected an id, a list of ids or a time") from None
