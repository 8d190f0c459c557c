"""The checked rows of some matches, in playing order. This is what the other packages read."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from eloforge import _core
from eloforge.arrays import Bools, Floats, Rows, Scalar
from eloforge.data.arrow import as_arrow
from eloforge.data.batch import Labels
from eloforge.data.periods import take_periods
from eloforge.data.times import Calendar


@dataclass(eq=False, repr=False)
class OrderedRows:
    sides: _core.Sides
    id_type: pa.DataType
    winner_first: bool
    score: Floats = field(default_factory=lambda: np.empty(0))
    highest_score: float = 1
    weight: Floats | None = None
    points: tuple[Floats, Floats] | None = None
    time: Floats | None = None
    calendar: Calendar | None = None
    period: Floats | Labels | None = None
    # Where each row stood in the input. `None` if the input was in playing order.
    input_rows: Rows | None = None
    has_order: bool = False
    # The columns of `order`, which stay in input order.
    order: list[pa.ChunkedArray] = field(default_factory=list)
    # Which rows `order` fails to tell from the row before.
    ties: Bools | None = None
    # The name of each role's column, for messages.
    names: dict[str, str] = field(default_factory=dict)
    result_columns: set[str] = field(default_factory=set)
    # The columns that models have asked for, kept for the next replay.
    converted: dict[Any, Any] = field(default_factory=dict)

    def rated(self) -> Bools:
        """Which rows have a result and some weight."""
        played = ~np.isnan(self.score)
        return played if self.weight is None else played & (self.weight > 0)

    def in_playing_order(self, values: NDArray[Scalar]) -> NDArray[Scalar]:
        return values if self.input_rows is None else values.take(self.input_rows, axis=0)

    def in_input_order(self, values: NDArray[Scalar]) -> NDArray[Scalar]:
        if self.input_rows is None:
            return values
        restored = np.empty_like(values)
        restored[self.input_rows] = values
        return restored

    def input_row(self, row: int) -> int:
        return row if self.input_rows is None else int(self.input_rows[row])

    def take(self, rows: Rows, *, renumber: bool = True) -> "OrderedRows":
        """Some input rows, in ascending order and perhaps repeated. They keep their playing order.

        With `renumber`, the ids that no longer play are forgotten.
        """
        at, input_rows = rows, None
        if self.input_rows is not None:
            at = self.in_input_order(np.arange(len(self.score)))[rows]
            input_rows = at.argsort(kind="stable")
        sides = self.sides.take(at)
        if renumber:
            sides = _from_codes(*_as_codes(sides))
        if input_rows is not None:
            at, sides = at[input_rows], sides.take(input_rows)
        turns = at if self.ties is None else np.cumsum(~self.ties)[at]
        ties = np.diff(turns, prepend=-1) == 0
        return replace(
            self,
            sides=sides,
            score=self.score[at],
            weight=None if self.weight is None else self.weight[at],
            points=self.points and (self.points[0][at], self.points[1][at]),
            time=None if self.time is None else self.time[at],
            period=None if self.period is None else take_periods(self.period, self.rated(), at),
            input_rows=input_rows,
            order=[values.take(as_arrow(rows)) for values in self.order],
            ties=ties if self.has_order and ties.any() else None,
            converted={},
        )

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "sides": _as_codes(self.sides), "converted": {}}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, sides=_from_codes(*state["sides"]))


def _as_codes(sides: _core.Sides) -> tuple[Any, ...]:
    return sides.ids(), sides.side(0), sides.side(1)


def _from_codes(ids: pa.Array, *sides: Any) -> _core.Sides:
    a, b = (
        ([pa.DictionaryArray.from_arrays(as_arrow(codes), ids)], bounds) for codes, bounds in sides
    )
    return _core.Sides(a, b)
