"""What the user says about a file: which column is what, and how it is written."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypedDict

Columns = str | Sequence[str]


class Roles(TypedDict, total=False):
    """The keywords of `Matches`. For a file, each role names columns."""

    a: Columns | None
    b: Columns | None
    winner: Columns | None
    loser: Columns | None
    score: str | None
    points: tuple[str, str] | None
    labels: Mapping[Any, float | None] | None
    weight: str | None
    time: str | None
    order: Columns | None
    period: Columns | None
    newest_first: bool | None


SIDES = ("a", "b", "winner", "loser")
COLUMN_ROLES = (*SIDES, "score", "points", "weight", "time", "order", "period")


def columns_of(roles: Mapping[str, Any], *which: str) -> list[str]:
    """The columns that some roles name, each once."""
    found: list[str] = []
    for role in which:
        if (given := roles.get(role)) is None:
            continue
        names = given if isinstance(given, list | tuple) else [given]
        if not all(isinstance(name, str) for name in names):
            raise TypeError(f"{role}= takes column names when reading a file")
        found += names
    return list(dict.fromkeys(found))


@dataclass(frozen=True, kw_only=True)
class Layout:
    """What a file may leave open. `read` documents each field."""

    day_first: bool | None = None
    date_format: str | None = None
    decimal: Literal[".", ","] | None = None
    separator: str | None = None
    encoding: str | None = None
    sheet: str | None = None

    def __post_init__(self) -> None:
        if self.day_first not in (None, True, False):
            raise ValueError(f"day_first must be True or False, got {self.day_first!r}")
        if self.decimal not in (None, ".", ","):
            raise ValueError(f'decimal must be "." or ",", got {self.decimal!r}')
        if self.separator is not None and len(self.separator.encode()) != 1:
            raise ValueError(f"separator must be one ASCII character, got {self.separator!r}")
