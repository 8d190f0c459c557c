"""Everyone's rating before and after each of their matches."""

import math
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from eloforge import _core
from eloforge.arrays import Bools, Floats, Rows
from eloforge.data.matches import Matches
from eloforge.model.program import Program
from eloforge.ratings.one_match import plain_id
from eloforge.ratings.standings import ranked

BEFORE, AFTER, VARIANCE = range(3)


class Trace:
    """The engine's record of each seat. Seats run through the rows, side a's members first."""

    def __init__(self, matches: Matches, program: Program, recorded: Floats) -> None:
        self._matches, self._program, self._recorded = matches, program, recorded
        self._per_point = math.log(10) / program.scale
        (a, bounds_a), (b, bounds_b) = matches.ordered.sides.side(0), matches.ordered.sides.side(1)
        self._entities = np.empty(len(a) + len(b), np.uint32)
        # The size of side a, then of side b, in each row.
        self._sizes: Rows | None = None
        if bounds_a is None and bounds_b is None:
            self._entities[0::2], self._entities[1::2] = a, b
            return
        self._sizes = np.ones(2 * len(matches), np.int64)
        for side, bounds in enumerate((bounds_a, bounds_b)):
            if bounds is not None:
                self._sizes[side::2] = np.diff(bounds)
        on_side_a = np.repeat(np.arange(len(self._sizes)) % 2 == 0, self._sizes)
        self._entities[on_side_a], self._entities[~on_side_a] = a, b

    def side_ratings(self) -> dict[str, Floats]:
        means = self._by_side(self._recorded)
        return {
            f"{name}_{moment}": self._matches.ordered.in_input_order(
                self._ratings(means[side::2, column])
            )
            for moment, column in (("before", BEFORE), ("after", AFTER))
            for side, name in enumerate(("rating_a", "rating_b"))
        }

    def side_counts(self, horizons: Rows, earlier: Rows) -> list[Floats]:
        """Each side's rated matches before each row's horizon, on top of its `earlier` ones."""
        seats = np.arange(len(self._entities))
        rows = self._rows(seats)
        first_seats = 2 * horizons if self._sizes is None else rows.searchsorted(horizons)
        played = _core.played_before(self._entities, self._is_rated(seats), first_seats[rows])
        means = self._by_side(played + earlier[self._entities]).astype(np.float64)
        return [self._matches.ordered.in_input_order(means[side::2]) for side in (0, 1)]

    def history(self, entity: Any) -> pa.Table:
        if entity is None:
            return self._table(self._rated(np.arange(len(self._entities))))
        code = self._ids.index(plain_id(entity)).as_py() if self._may_hold(entity) else -1
        return self._table(self._rated(np.flatnonzero(self._entities == code)))

    def peaks(self, min_matches: int) -> pa.Table:
        seats = np.arange(len(self._entities))
        kept = self._is_rated(seats)
        if min_matches > 1:
            kept &= _core.played_before(self._entities, kept, seats) + 1 >= min_matches
        seats = seats[kept]
        entities, after = self._entities[seats], self._recorded[seats, AFTER]
        highest = np.full(len(self._ids), -np.inf)
        np.maximum.at(highest, entities, after)
        at_peak = seats[after == highest[entities]]
        _, first = np.unique(self._entities[at_peak], return_index=True)
        table = self._table(at_peak[first])
        names = [name for name in ("entity", "rating", "time", "row") if name in table.column_names]
        return ranked({name: table[name] for name in names}, None, by="rating")

    @cached_property
    def _ids(self) -> pa.Array:
        return self._matches.entities

    def _may_hold(self, entity: Any) -> bool:
        """Whether the id fits these matches' type. It may have been rated before them."""
        try:
            pa.scalar(plain_id(entity), self._ids.type)
        except (pa.ArrowException, OverflowError):
            return False
        return True

    @cached_property
    def _team_rows(self) -> Rows:
        assert self._sizes is not None
        return np.repeat(np.arange(len(self._sizes)) // 2, self._sizes)

    def _rows(self, seats: Rows) -> Rows:
        return seats // 2 if self._sizes is None else self._team_rows[seats]

    def _rated(self, seats: Rows) -> Rows:
        return seats[self._is_rated(seats)]

    def _is_rated(self, seats: Rows) -> Bools:
        return self._matches.ordered.rated()[self._rows(seats)]

    def _by_side(self, by_seat: NDArray[Any]) -> NDArray[Any]:
        """The mean over the members of side a, then of side b, in each row."""
        if self._sizes is None or not len(by_seat):
            return by_seat
        sums = np.add.reduceat(by_seat, self._sizes.cumsum() - self._sizes)
        return (sums.T / self._sizes).T

    def _ratings(self, natural: Floats) -> Floats:
        return self._program.initial + natural / self._per_point

    def _table(self, seats: Rows) -> pa.Table:
        columns = {
            "entity": self._ids.take(self._entities[seats]),
            **when(self._matches, self._rows(seats)),
            "before": self._ratings(self._recorded[seats, BEFORE]),
            "rating": self._ratings(self._recorded[seats, AFTER]),
        }
        if any(s.uncertain and s.context is None and not s.pace for s in self._program.skills):
            columns["sd"] = np.sqrt(self._recorded[seats, VARIANCE]) / self._per_point
        return pa.table(columns)


def when(matches: Matches, rows: NDArray[np.integer]) -> dict[str, Any]:
    """The input row and the time of some rows that are counted in playing order."""
    in_input = rows if matches.ordered.input_rows is None else matches.ordered.input_rows[rows]
    columns = {"row": in_input.astype(np.int64, copy=False)}
    if matches.ordered.time is not None and matches.ordered.calendar is not None:
        columns["time"] = matches.ordered.calendar.to_arrow(matches.ordered.time[rows])
    return columns
