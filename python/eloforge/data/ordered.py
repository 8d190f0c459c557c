"""The checked rows of some matches, in playing order. This is what the other packages read."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from eloforge import _core
from eloforge.arrays import Bools, Floats, Rows, Scalar
from eloforge.data.arrow import as_arrow
from eloforge.data.batch import Batch, Labels
from eloforge.data.periods import take_periods
from eloforge.data.sides import as_codes, from_codes, side_ids
from eloforge.data.sorting import stable_sort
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
    # The batches that the engine has prepared. `replace` starts it afresh.
    prepared: dict[Any, Batch] = field(init=False, default_factory=dict)

    def rated(self) -> Bools:
        """Which rows have a result and some weight."""
        played = ~np.isnan(self.score)
        return played if self.weight is None else played & (self.weight > 0)

    def check_days(self, timed: str) -> None:
        """Refuses Unix times that `timed`, a part of a model, would take for days."""
        if self.time is not None and self.calendar and (dated := self.time.searchsorted(np.inf)):
            self.calendar.check_days(self.time[0], self.time[dated - 1], timed, self.names["time"])

    def period_values(self) -> NDArray[Any] | None:
        """Numbers that are equal where the periods' values are."""
        return self.period[0] if isinstance(self.period, tuple) else self.period

    def sort(self, input_rows: Rows) -> None:
        """Puts columns that were read in input order into playing order."""
        self.input_rows, ordered = input_rows, self.in_playing_order
        self.sides, self.score = self.sides.take(input_rows), ordered(self.score)
        self.time = None if self.time is None else ordered(self.time)
        self.weight = None if self.weight is None else ordered(self.weight)
        self.points = self.points and (ordered(self.points[0]), ordered(self.points[1]))

    def places(self) -> Rows | None:
        """Each input row's place in the playing order, or `None` if that is its own."""
        if self.input_rows is None:
            return None
        return self.in_input_order(np.arange(len(self.score)))

    def side_ids(self, side: int) -> pa.Array:
        """One side's ids, or lists of them, in input order."""
        places = self.places()
        return side_ids(
            self.sides if places is None else self.sides.take(places), side, self.id_type
        )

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
        if (places := self.places()) is not None and len(rows):
            input_rows = stable_sort([at := places[rows]])
        sides = self.sides.take(at)
        if renumber:
            sides = from_codes(*as_codes(sides))
        if input_rows is not None:
            at, sides = at[input_rows], sides.take(input_rows)
        ties = None
        if self.has_order:
            groups = at if self.ties is None else np.cumsum(~self.ties)[at]
            ties = np.diff(groups, prepend=-1) == 0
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
            ties=ties if ties is not None and ties.any() else None,
            converted={},
        )

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "sides": as_codes(self.sides), "converted": {}, "prepared": {}}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, sides=from_codes(*state["sides"]))
