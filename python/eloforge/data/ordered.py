"""The checked rows of some matches, in playing order. This is what the other packages read."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from eloforge import _core
from eloforge.arrays import Bools, Floats, Rows, Scalar
from eloforge.data.batch import Labels
from eloforge.data.times import Calendar


@dataclass(eq=False, repr=False)
class OrderedRows:
    sides: _core.Sides
    id_type: pa.DataType
    winner_first: bool
    score: Floats = field(init=False)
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

    def __getstate__(self) -> dict[str, Any]:
        sides = self.sides.ids(), self.sides.side(0), self.sides.side(1)
        return {**vars(self), "sides": sides, "converted": {}}

    def __setstate__(self, state: dict[str, Any]) -> None:
        ids, *sides = state["sides"]
        a, b = (([pa.DictionaryArray.from_arrays(codes, ids)], bounds) for codes, bounds in sides)
        vars(self).update(state, sides=_core.Sides(a, b))
