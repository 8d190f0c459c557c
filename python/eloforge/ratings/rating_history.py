"""Everyone's rating before and after each of their matches."""

from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from eloforge import _core
from eloforge.arrays import Bools, Floats, Rows
from eloforge.data.matches import Matches
from eloforge.engine.program import Program
from eloforge.parts.scale import to_points
from eloforge.ratings.one_match import plain_id
from eloforge.ratings.standings import ranked

BEFORE, AFTER, VARIANCE = range(3)


class RatingHistory:
    """The engine's record of each participant: row by row, side a's members first."""

    def __init__(self, matches: Matches, program: Program, recorded: Floats) -> None:
        self._matches, self._program, self._recorded = matches, program, recorded
        (a, bounds_a), (b, bounds_b) = matches.ordered.sides.side(0), matches.ordered.sides.side(1)
        self.entities = np.empty(len(a) + len(b), np.uint32)
        # The size of side a, then of side b, in each row.
        self._sizes: Rows | None = None
        if bounds_a is None and bounds_b is None:
            self.entities[0::2], self.entities[1::2] = a, b
            return
        self._sizes = np.ones(2 * len(matches), np.int64)
        for side, bounds in enumerate((bounds_a, bounds_b)):
            if bounds is not None:
                self._sizes[side::2] = np.diff(bounds)
        on_side_a = np.repeat(np.arange(len(self._sizes)) % 2 == 0, self._sizes)
        self.entities[on_side_a], self.entities[~on_side_a] = a, b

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
        participants = np.arange(len(self.entities))
        rows = self.rows(participants)
        firsts = 2 * horizons if self._sizes is None else rows.searchsorted(horizons)
        played = _core.played_before(self.entities, self._is_rated(participants), firsts[rows])
        means = self._by_side(played + earlier[self.entities]).astype(np.float64)
        return [self._matches.ordered.in_input_order(means[side::2]) for side in (0, 1)]

    def history(self, entity: Any) -> pa.Table:
        if entity is None:
            return self._table(self._rated(np.arange(len(self.entities))))
        code = self._ids.index(plain_id(entity)).as_py() if self._may_hold(entity) else -1
        return self._table(self._rated(np.flatnonzero(self.entities == code)))

    def peaks(self, min_matches: int) -> pa.Table:
        participants = np.arange(len(self.entities))
        kept = self._is_rated(participants)
        if min_matches > 1:
            kept &= _core.played_before(self.entities, kept, participants) + 1 >= min_matches
        participants = participants[kept]
        entities, after = self.entities[participants], self._recorded[participants, AFTER]
        highest = np.full(len(self._ids), -np.inf)
        np.maximum.at(highest, entities, after)
        at_peak = participants[after == highest[entities]]
        _, first = np.unique(self.entities[at_peak], return_index=True)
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

    def rows(self, participants: Rows) -> Rows:
        return participants // 2 if self._sizes is None else self._team_rows[participants]

    def _rated(self, participants: Rows) -> Rows:
        return participants[self._is_rated(participants)]

    def _is_rated(self, participants: Rows) -> Bools:
        return self._matches.ordered.rated()[self.rows(participants)]

    def _by_side(self, values: NDArray[Any]) -> NDArray[Any]:
        """The mean over the members of side a, then of side b, in each row."""
        if self._sizes is None or not len(values):
            return values
        sums = np.add.reduceat(values, self._sizes.cumsum() - self._sizes)
        return (sums.T / self._sizes).T

    def _ratings(self, natural: Floats) -> Floats:
        return self._program.initial + to_points(natural, self._program.scale)

    def _table(self, participants: Rows) -> pa.Table:
        columns = {
            "entity": self._ids.take(self.entities[participants]),
            **row_and_time(self._matches, self.rows(participants)),
            "before": self._ratings(self._recorded[participants, BEFORE]),
            "rating": self._ratings(self._recorded[participants, AFTER]),
        }
        if any(s.uncertain and s.context is None and not s.pace for s in self._program.skills):
            columns["sd"] = to_points(
                np.sqrt(self._recorded[participants, VARIANCE]), self._program.scale
            )
        return pa.table(columns)


def row_and_time(matches: Matches, rows: NDArray[np.integer]) -> dict[str, Any]:
    """The input row and the time of some rows that are counted in playing order."""
    in_input = rows if matches.ordered.input_rows is None else matches.ordered.input_rows[rows]
    columns = {"row": in_input.astype(np.int64, copy=False)}
    if matches.ordered.time is not None and matches.ordered.calendar is not None:
        columns["time"] = matches.ordered.calendar.to_arrow(matches.ordered.time[rows])
    return columns
