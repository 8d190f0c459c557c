"""The options of `Matches`, for those who pass them on, and the columns that they name."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypeAlias, TypedDict

from eloforge.data.periods import CALENDAR_PERIODS
from eloforge.data.source import quote
from eloforge.data.times import TimeUnit
from eloforge.errors import InputError

Columns: TypeAlias = str | Sequence[str]
Ranked: TypeAlias = Mapping[str, Sequence[Any] | None]
Repeats: TypeAlias = Literal["drop", "keep"]


class Roles(TypedDict, total=False):
    """For a file or a stream, each role names columns."""

    a: Columns | None
    b: Columns | None
    winner: Columns | None
    loser: Columns | None
    score: str | None
    points: Columns | None
    labels: Mapping[Any, float | None] | None
    weight: str | None
    time: str | None
    time_unit: TimeUnit | None
    order: str | Ranked | Sequence[str | Ranked] | None
    period: Columns | None
    newest_first: bool | None
    team_separator: str | None
    aliases: Mapping[Any, Any] | None
    match: Columns | None
    count: str | None
    repeats: Repeats | None


SIDES = "a", "b", "winner", "loser"
COLUMN_ROLES = *SIDES, "score", "points", "weight", "time", "order", "period", "match", "count"


def check_roles(roles: Mapping[str, Any]) -> None:
    """Refuses options that do not go together. `roles` has only those that were given."""
    has, winner = roles.keys(), roles.get("winner")
    if has & SIDES not in ({"a", "b"}, {"winner", "loser"}, {"a", "b", "winner"}):
        raise InputError(
            "name the sides with a= and b=, or with winner= and loser=. Beside a= and b=, winner= "
            "is the column of the winner's name."
        )
    if "loser" in has and "score" in has:
        raise InputError("winner= and loser= give the result already: use a= and b= with score=")
    if winner is not None and "score" in has:
        name = quote(winner) if isinstance(winner, str) else ""
        raise InputError(f"winner={name} gives the result already: leave out score=")
    if "labels" in has and ("loser" in has or not has & {"score", "winner", "points"}):
        raise InputError("labels= says what the values of score= mean, but there is no score=")
    if "time_unit" in has and "time" not in has:
        raise InputError("time_unit= says what the numbers of time= count, but there is no time=")
    if (newest_first := roles.get("newest_first")) not in (None, True, False):
        raise InputError(f"newest_first is {newest_first!r}, expected True, False or None")
    if (repeats := roles.get("repeats")) not in (None, "drop", "keep"):
        raise InputError(f'repeats is {repeats!r}, expected "drop" or "keep"')


def columns_of(roles: Mapping[str, Any], *which: str) -> list[str]:
    """The columns that some roles name, each once."""
    found: list[str] = []
    for role in which:
        if (given := roles.get(role)) is None:
            continue
        for each in given if isinstance(given, list | tuple) else [given]:
            found += each if isinstance(each, Mapping) else [each]
        if not all(isinstance(name, str) for name in found):
            raise TypeError(f"{role}= takes column names when reading a file")
    return list(dict.fromkeys(found))


def wanted_columns(roles: Mapping[str, Any]) -> tuple[list[str], list[str]]:
    """The columns that a source must have, and those that are read if it has them."""
    period = roles.get("period")
    optional = [period] if isinstance(period, str) and period in CALENDAR_PERIODS else []
    required = (role for role in COLUMN_ROLES if not (optional and role == "period"))
    return columns_of(roles, *required), optional
