"""The rows that an estimator was fitted on, kept so that no row is forecast from its own result."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from eloforge import Matches, Ratings, Run
from eloforge.arrays import Bools, Floats, Rows
from eloforge.data.column import label_names
from eloforge.data.ordering import order_given
from eloforge.data.roles import columns_of, wanted_columns
from eloforge.data.selection import rows_before
from eloforge.data.times import Calendar

# The names of the fitted rows' own columns, beside the user's.
TIME, SCORE, WEIGHT = "eloforge time", "eloforge score", "eloforge weight"
POINTS = "eloforge points a", "eloforge points b"


class FittedRows:
    """`ratings` are the estimator's own, and move on with it."""

    def __init__(self, ratings: Ratings, roles: dict[str, Any], notation: dict[str, Any]) -> None:
        self._ratings, self._notation = ratings, notation
        # Times are kept in one type, as the fitted rows and later ones may not have the same.
        self._roles = roles | dict.fromkeys(("points", "weight", "match")) | {"time": TIME}
        if roles["period"] == roles["time"]:
            self._roles["period"] = TIME
        self._tables: list[pa.Table] = []
        self._categories: dict[str, list[str]] = {}

    def add(self, matches: Matches) -> None:
        ordered = matches.ordered
        columns = self._columns(matches, ordered.in_playing_order(np.arange(len(matches))))
        columns[SCORE] = ordered.score
        columns[WEIGHT] = np.ones(len(matches)) if ordered.weight is None else ordered.weight
        if ordered.points is not None:
            columns |= dict(zip(POINTS, ordered.points, strict=True))
        self._categories = self._with_categories(matches)
        self._tables.append(pa.table(columns))

    def past(self, fixtures: Matches, *, ties: bool) -> Rows:
        """The input rows from before the last fitted time. Of those at that time, it has all if
        `ties`, and otherwise those whose sides met then, which may be fitted rows."""
        last = self._ratings.time
        if last is None or np.isnan(_ticks(fixtures)).all():
            return np.zeros(0, np.int64)
        before, stop = (
            rows_before(fixtures, last, "the last fitted time", inclusive=inclusive)
            for inclusive in (ties, True)
        )
        rows: Rows = fixtures.ordered.in_playing_order(np.arange(len(fixtures)))[:stop]
        if before == stop:
            return rows
        return np.concatenate([rows[:before], rows[before:][self._met(fixtures, rows[before:])]])

    def replayed_with(self, fixtures: Matches, rows: Rows) -> Run:
        """A run whose first input rows are these fixtures, each ahead of any row that it ties."""
        is_asked = np.isin(np.arange(len(fixtures)), rows)
        for name in columns_of(self._roles, "order"):
            # Without one it would come last, after its own result.
            column = fixtures.column(name, name, numeric=False)
            column.refuse(column.nulls() & is_asked, "a value to order the match by")
        asked = pa.table(self._columns(fixtures, rows) | {WEIGHT: np.ones(len(rows))})
        both = pa.concat_tables([asked, *self._tables], promote_options="permissive")
        options: dict[str, Any] = self._roles | self._notation
        options.update(score=SCORE, weight=WEIGHT, date_format=None, time_unit="day")
        if POINTS[0] in both.column_names:
            options["points"] = POINTS
        if self._roles["order"] is not None:
            known = self._with_categories(fixtures)
            given = order_given(fixtures.data, self._roles["order"])
            options["order"] = [{name: listed or known.get(name)} for name, listed in given]
        matches = Matches(both, **options, newest_first=False, repeats="keep")
        run: Run = self._ratings.model.replay(matches)
        return run

    def _met(self, fixtures: Matches, rows: Rows) -> Bools:
        """Whether a fitted row has the time and the sides of each of these, which share a time."""

        def sides(table: pa.Table) -> list[frozenset[str]]:
            columns = (table[name].to_pylist() for name in columns_of(self._roles, "a", "b"))
            return [frozenset(map(str, row)) for row in zip(*columns, strict=True)]

        asked = pa.table(self._columns(fixtures, rows, only=columns_of(self._roles, "a", "b")))
        then = (table.filter(pc.equal(table[TIME], asked[TIME][0])) for table in self._tables)
        met = {each for table in then for each in sides(table)}
        return np.array([each in met for each in sides(asked)])

    def _with_categories(self, matches: Matches) -> dict[str, list[str]]:
        """The values of each ordered category in `order`, which the fitted rows hold as text."""
        known = dict(self._categories)
        for name in columns_of(self._roles, "order"):
            if (column := matches.column(name, name, numeric=False)).has_own_order():
                values = label_names(column.categories()[1])
                known[name] = max(known.get(name, []), values, key=len)
        return known

    def _columns(
        self, matches: Matches, rows: Rows, only: list[str] | None = None
    ) -> dict[str, Any]:
        """Some rows of the columns that a replay reads. Fixtures may lack a model's results."""
        names, optional = wanted_columns(self._roles)
        read = [name for name in [*optional, *self._ratings.model.columns] if name in matches.data]
        calendar = self._ratings.calendar
        numeric, zone = calendar.ticks_per_day == 1, getattr(calendar.type, "tz", None)
        calendar = Calendar(pa.float64() if numeric else pa.timestamp("us", zone))
        return {TIME: calendar.to_arrow(_ticks(matches)[rows])} | {
            name: matches.column(name, name, numeric=False).plain().take(rows)
            for name in only or [*names, *read]
            if name != TIME
        }


def _ticks(matches: Matches) -> Floats:
    assert matches.ordered.time is not None
    return matches.ordered.in_input_order(matches.ordered.time)
