"""What a model asks of the matches, and the checked columns that it gets."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from eloforge import _core
from eloforge.arrays import Bools, Floats, Rows

Kind: TypeAlias = Literal["binary", "three_way", "count"]
Labels: TypeAlias = tuple[NDArray[np.int32], list[str]]


class Known(NamedTuple):
    """Numbers known before the match: a column, one column less another, or 1 where a column
    `equals` a label and 0 elsewhere. A forecast may leave out a column that has a `default`."""

    column: str
    less: str | None = None
    equals: str | None = None
    default: float | None = None


class Remembered(NamedTuple):
    """One of a `pair` of columns that belong to the entity. Where a forecast leaves it out, the
    engine takes the entity's last value."""

    column: str
    pair: tuple[str, str]


class Observed(NamedTuple):
    """A column that is known only after the match, and may be null even then."""

    column: str


class Points(NamedTuple):
    """What `part` needs of `points=`: one side's, or with `None` a's less b's."""

    side: int | None
    part: str


Request: TypeAlias = Known | Remembered | Observed | Points


@dataclass(frozen=True)
class Needs:
    kind: Kind
    numbers: tuple[Request, ...] = ()
    labels: tuple[str, ...] = ()
    season: str | None = None
    # The first part that needs times, and the first that would learn that side a always wins.
    timed: str | None = None
    unsigned: str | None = None
    # The first feature, which must not see the rows that tie with its own.
    remembers: str | None = None

    @property
    def columns(self) -> list[str]:
        """The names of the source's columns that are read."""
        return _names(self.numbers, self.labels)

    @property
    def known_before(self) -> list[str]:
        """The columns that a forecast reads."""
        return _names(
            (each for each in self.numbers if not isinstance(each, Observed)), self.labels
        )

    @property
    def remembered(self) -> list[str]:
        return [each.column for each in self.numbers if isinstance(each, Remembered)]

    @property
    def needed_to_forecast(self) -> list[str]:
        """The columns for which neither a default nor the ratings can stand in."""
        read = (each for each in self.numbers if isinstance(each, Known) and each.default is None)
        return _names(read, (name for name in self.labels if name != self.season))


def _names(numbers: Iterable[Request], labels: Iterable[str]) -> list[str]:
    named = [getattr(each, field, None) for each in numbers for field in ("column", "less")]
    return list(dict.fromkeys(name for name in [*named, *labels] if name is not None))


class Batch(NamedTuple):
    """The first `rows` rows in playing order, as the engine reads them."""

    rows: int
    sides: _core.Sides
    score: Floats | None
    weight: Floats | None
    time: Floats | None
    ticks_per_day: float
    # See `tie_groups`.
    order: Floats | None
    period: Floats | int | None
    numbers: list[Floats]
    labels: list[Labels]
    input_rows: Rows | None
    # Where the engine keeps these rows once it has prepared them, if they will come again.
    cache: _core.Cache | None = None


class Window(NamedTuple):
    """The scored rows, in playing order: those in [first, stop) that the mask lets through."""

    first: int
    stop: int
    mask: Bools | None

    @property
    def for_engine(self) -> tuple[int, Bools | None]:
        return self.first, self.mask
