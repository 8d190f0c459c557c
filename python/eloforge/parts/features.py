"""Values that the engine keeps from each entity's earlier rows, so that they work live too.

Give one to a `Regressor` or a `Term` in place of a column. Its value in a row is side a's less side
b's, and a team's is its members' mean. Rows that tie in time and in any `order`, and rows of one
period, do not see each other.
"""

import math
from dataclasses import KW_ONLY, dataclass
from numbers import Real
from typing import ClassVar

from eloforge.parts.part import Part


@dataclass(frozen=True, repr=False, kw_only=True)
class Feature(Part):
    """With a `context` column, only the rows with this row's value in it count."""

    default_name: ClassVar[str]
    timed: ClassVar[bool] = False

    context: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in "half_life", "unit":
            if not (
                isinstance(days := getattr(self, name, 1), Real) and 0 < float(days) < math.inf
            ):
                raise ValueError(
                    f"{type(self).__name__}: {name} is {days!r}, expected days above 0"
                )
        if (columns := getattr(self, "columns", None)) is not None or isinstance(self, Previous):
            if not isinstance(columns, list | tuple) or [*map(type, columns)] != [str, str]:
                raise ValueError(f"{type(self).__name__}: columns is side a's, then side b's")
            self._set("columns", tuple(columns))


@dataclass(frozen=True, repr=False)
class Experience(Feature):
    """ln(1 + the number of rated matches)."""

    default_name: ClassVar[str] = "experience"


@dataclass(frozen=True, repr=False)
class Activity(Feature):
    """The number of earlier matches, each of which counts half after `half_life` days.

    With `columns`, side a's and side b's, a match counts its value there and not 1: the games
    played, say. A null counts 0.
    """

    default_name: ClassVar[str] = "activity"
    timed: ClassVar[bool] = True

    half_life: float = 30
    _: KW_ONLY
    columns: tuple[str, str] | None = None


@dataclass(frozen=True, repr=False)
class TimeOff(Feature):
    """ln(1 + the days since the last match / `unit`), and 0 before the first match."""

    default_name: ClassVar[str] = "time_off"
    timed: ClassVar[bool] = True

    unit: float = 1


@dataclass(frozen=True, repr=False)
class Previous(Feature):
    """The entity's value in its last match, from side a's and side b's `columns`. A null is 0."""

    default_name: ClassVar[str] = "previous"

    columns: tuple[str, str]
