"""What a model asks of the matches, and the checked columns that it gets."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from eloforge import _core
from eloforge.arrays import Bools, Floats, Rows
from eloforge.data.column import label_name

Kind: TypeAlias = Literal["binary", "three_way", "count"]
Labels: TypeAlias = tuple[NDArray[np.int32], list[str]]


class Known(NamedTuple):
    """Numbers known before the match: a column, one column less another, or 1 where a column
    `equals` a label and 0 elsewhere."""

    column: str
    less: str | None = None
    equals: str | None = None

    def in_row(self, values: Mapping[str, Any]) -> float:
        if self.equals is not None:
            return float(label_name(values[self.column]) == self.equals)
        # NumPy's own scalars would wrap around, or round, in a subtraction. Text fails at `+ 0`.
        less = 0.0 if self.less is None else float(values[self.less] + 0)
        return float(values[self.column] + 0) - less


class Observed(NamedTuple):
    """A column that is known only after the match, and may be null even then."""

    column: str


class Points(NamedTuple):
    """What `part` needs of `points=`: one side's, or with `None` a's less b's."""

    side: int | None
    part: str


@dataclass(frozen=True)
class Needs:
    kind: Kind
    numbers: tuple[Known | Observed | Points, ...] = ()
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
        read = (each for each in self.numbers if not isinstance(each, Points))
        named = [name for each in read for name in (each.column, getattr(each, "less", None))]
        return list(dict.fromkeys(name for name in [*named, *self.labels] if name is not None))


class Batch(NamedTuple):
    """The first `rows` rows in playing order, as the engine reads them."""

    rows: int
    sides: _core.Sides
    score: Floats | None
    weight: Floats | None
    time: Floats | None
    ticks_per_day: float
    ordered: bool
    period: Floats | int | None
    numbers: list[Floats]
    labels: list[Labels]
    input_rows: Rows | None
    # Which rows tie, in time and in order, with the last row that taught. `None` if none does.
    tied: Bools | None = None


class Window(NamedTuple):
    """The scored rows, in playing order: those in [first, stop) that the mask lets through."""

    first: int
    stop: int
    mask: Bools | None

    @property
    def for_engine(self) -> tuple[int, Bools | None]:
        return self.first, self.mask
