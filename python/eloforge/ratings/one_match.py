"""One match with a time, columns, teams or points.

What is plainly right goes straight to the engine. Everything else becomes `Matches` of one row, so
the rules and the messages are the same as for any other matches.
"""

import math
from collections.abc import Mapping
from numbers import Integral
from typing import Any

import numpy as np
import pyarrow as pa

from eloforge.data.batch import Known, Needs, Observed, Points
from eloforge.data.column import label_name
from eloforge.data.matches import Matches
from eloforge.data.times import one_time
from eloforge.engine import driver
from eloforge.errors import InputError, suggest

_NOT_PLAIN = KeyError, TypeError, ValueError, OverflowError, pa.ArrowException


def plain_id(entity: Any) -> int | str | None:
    """An id of NumPy's or Arrow's as Python's own, or `None` for what is no id."""
    if type(entity) in (int, str):
        return entity  # type: ignore[no-any-return]
    if isinstance(entity, pa.Scalar):
        return plain_id(entity.as_py())
    if isinstance(entity, Integral) and not isinstance(entity, bool):
        return int(entity)
    return str(entity) if isinstance(entity, str) else None


def rate(
    engine: driver.Engine,
    needs: Needs,
    knows_times: bool,
    a: Any,
    b: Any,
    result: Any,
    time: Any,
    values: Mapping[str, Any],
) -> float | Matches:
    """Rates or forecasts the match and returns the forecast, or else returns it as `Matches`."""
    if not isinstance(values, (dict, Mapping)):
        raise TypeError(f"values= takes a dict of columns by name, not {type(values).__name__}")
    for name in values:
        if name not in needs.columns:
            raise InputError(
                f"the model reads no {name!r} in values=. {suggest(name, needs.columns)}"
            )
    points = tuple(result) if isinstance(result, tuple | list) else None
    try:
        forecast = _rate_directly(engine, needs, knows_times, (a, b), result, points, time, values)
    except _NOT_PLAIN:
        forecast = None
    if forecast is not None:
        return forecast
    for name in needs.columns:
        known = any(isinstance(each, Known) and name in each[:2] for each in needs.numbers)
        context = name in needs.labels and name != needs.season
        if name not in values and (known or context or result is not None):
            raise InputError(f"the model needs values={{{name!r}: ...}}")
    return Matches(
        {name: [value] for name, value in values.items()},
        a=_column(a),
        b=_column(b),
        score=None if points else [result],
        points=points and [[each] for each in points],
        time=None if time is None else _column(time),
    )


def _column(value: Any) -> pa.Array:
    """A column of one. A list of one string would be taken for a column's name."""
    if isinstance(value, np.datetime64):
        # Arrow takes only some of NumPy's units.
        value = (value if value.dtype == "datetime64[D]" else value.astype("datetime64[us]")).item()
    try:
        return pa.array([value], pa.uint64() if type(value) is int and value >= 2**63 else None)
    except (pa.ArrowException, OverflowError, TypeError, ValueError):
        raise InputError(f"got {value!r}, expected an id, a list of ids or a time") from None


def _rate_directly(
    engine: driver.Engine,
    needs: Needs,
    knows_times: bool,
    sides: tuple[Any, Any],
    result: Any,
    points: tuple[Any, ...] | None,
    time: Any,
    values: Mapping[str, Any],
) -> float | None:
    """Returns `None`, or raises, with the ratings unchanged, unless all is plainly right."""
    a, b = plain_id(sides[0]), plain_id(sides[1])
    score = result
    if points is not None:
        ours, theirs = points
        if needs.kind == "count" or not (0 <= ours < math.inf and 0 <= theirs < math.inf):
            return None
        score = 0.5 if ours == theirs else float(ours > theirs)
    if score is not None:
        most = {"binary": 1, "count": 1e300, "three_way": -1}[needs.kind]
        if not (score in (0, 0.5, 1) or 0 <= score <= most) or (needs.timed and time is None):
            return None
        if needs.season and label_name(values[needs.season]) is None:
            return None
        # The first time that is rated says what type of times the ratings keep.
        if time is not None and not knows_times:
            return None
    numbers = [_number(each, values, points, score is not None) for each in needs.numbers]
    if a == b or not all(map(math.isfinite, numbers)):
        return None
    labels = [label_name(values.get(n) if n == needs.season else values[n]) for n in needs.labels]
    ticks, ticks_per_day = (None, 1.0) if time is None else one_time(time, "time")
    return driver.rate_one(engine, a, b, score, (ticks, ticks_per_day, numbers, labels))


def _number(
    request: Known | Observed | Points, values: Mapping[str, Any], points: Any, played: bool
) -> float:
    if isinstance(request, Known):
        return request.in_row(values)
    if not played:
        return 0.0
    if isinstance(request, Observed):
        return float(values[request.column] + 0)
    if request.side is None:
        return float(points[0]) - float(points[1])
    return float(points[request.side])
