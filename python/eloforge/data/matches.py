"""Matches: checked, ordered and encoded once, then replayed any number of times."""

import copy
from collections.abc import Iterable, Mapping
from typing import Any, Literal

import numpy as np
import pyarrow as pa

from eloforge.arrays import Floats, Rows
from eloforge.data.arrow import as_arrow
from eloforge.data.column import Column
from eloforge.data.look_ahead import check_known_before
from eloforge.data.notation import Notation
from eloforge.data.numbers import parse_mask
from eloforge.data.ordered import OrderedRows
from eloforge.data.reading import read_rows
from eloforge.data.roles import Repeats
from eloforge.data.screening import Screening
from eloforge.data.sides import as_given
from eloforge.data.source import Source, as_source
from eloforge.data.taken import TakenRows
from eloforge.data.times import TimeUnit


class Matches:
    """Who played whom, when, and with what result.

    Each role is the name of a column in `data`, or the values themselves.

    Args:
        data: A pyarrow, polars or pandas table, a DuckDB result, or a dict of arrays. Models find
            their regressors and contexts in it by name.
        a: The first side: integer or string ids. Several names, or a column of lists, make teams.
        b: The second side.
        winner: With `loser`, in place of `a`, `b` and `score`. With `a` and `b`, the winner's name.
        loser: The side that lost.
        score: Side a's result: 1, 0.5 or 0, anything between, text such as "1-0" or "W", or a count
            for `Poisson`. A null is a fixture, which is forecast but not rated.
        points: Both sides' points: a pair, or one column of cells such as "3-1" or [3, 1]. Without
            `score`, they decide the result.
        labels: The score that a value of `score`, `winner` or `points` means, or `None` for a
            match not played.
        weight: Multiplies a row's step. A row with weight 0 is scored, but not rated.
        time: Dates, timestamps or numbers. Rows are sorted by it, and outputs keep the input order.
        time_unit: What numbers in `time` count: "s", "ms", "us" or "ns" since 1970, or "day".
        order: One or several columns that order the rows of one time. One whose text has no order
            comes with its values, as in `{"round": ["QF", "SF", "F"]}`.
        period: One or several columns; or "day", "week", "month" or "year". Consecutive rows that
            agree in it are all forecast from the ratings before them.
        newest_first: Whether to read the rows bottom-up. By default they are, if there is no
            `order` and the times fall and never rise.
        team_separator: What joins the members of a team in one cell, such as "/".
        aliases: The id that each other spelling stands for.
        match: One or several columns. Rows that agree in them are one match, and the first is kept.
        count: How many matches each row stands for. The row is repeated that often.
        repeats: Whether to "drop" or "keep" rows that list a match again from its other side. By
            default, a table with many is refused.
        day_first: Whether 01/02/2024 is in February, where no other date in its column tells.
        date_format: A strftime pattern for `time`, such as "%y%m%d".
        decimal: The decimal mark, where no other number in its column tells what "1,234" is.

    Examples:
        >>> Matches({"w": ["Ann", "Bo"], "l": ["Bo", "Cy"]}, winner="w", loser="l")
        Matches(2 rows, 3 entities)
    """

    ordered: OrderedRows

    def __init__(
        self,
        data: Any = None,
        *,
        a: Any = None,
        b: Any = None,
        winner: Any = None,
        loser: Any = None,
        score: Any = None,
        points: Any = None,
        labels: Mapping[Any, float | None] | None = None,
        weight: Any = None,
        time: Any = None,
        time_unit: TimeUnit | None = None,
        order: Any = None,
        period: Any = None,
        newest_first: bool | None = None,
        team_separator: str | None = None,
        aliases: Mapping[Any, Any] | None = None,
        match: Any = None,
        count: Any = None,
        repeats: Repeats | None = None,
        day_first: bool | None = None,
        date_format: str | None = None,
        decimal: Literal[".", ","] | None = None,
    ) -> None:
        source = as_source(data)
        if (day_first, date_format, decimal) != (None, None, None):
            source = copy.copy(source)
            source.notation = Notation(
                day_first=day_first, date_format=date_format, decimal=decimal
            )
        screening = Screening()
        self._data, self.ordered = read_rows(
            source,
            screening,
            a=a,
            b=b,
            winner=winner,
            loser=loser,
            score=score,
            points=points,
            labels=labels,
            weight=weight,
            time=time,
            time_unit=time_unit,
            order=order,
            period=period,
            newest_first=newest_first,
            team_separator=team_separator,
            aliases=aliases,
            match=match,
            count=count,
            repeats=repeats,
        )
        screening.warn()

    @property
    def data(self) -> Source:
        """The source's columns: `matches.data["season"]` is an Arrow array in input order."""
        return self._data

    @property
    def score(self) -> Floats:
        """Side a's result in each row, in input order. NaN is a fixture."""
        return self.ordered.in_input_order(self.ordered.score).copy()

    @property
    def time(self) -> pa.Array | None:
        """Each row's time, in input order."""
        if self.ordered.time is None or self.ordered.calendar is None:
            return None
        return self.ordered.calendar.to_arrow(self.ordered.in_input_order(self.ordered.time))

    @property
    def entities(self) -> pa.Array:
        """Every id, once."""
        return as_given(self.ordered.sides.ids(), self.ordered.id_type)

    def table(self) -> pa.Table:
        """The sides, the time and the score of each row, in input order."""
        columns = {"a": self._side(0), "b": self._side(1), "time": self.time}
        score = self.score
        columns["score"] = as_arrow(score, nulls=np.isnan(score))
        return pa.table({name: values for name, values in columns.items() if values is not None})

    def filter(self, mask: Any) -> "Matches":
        """The rows where `mask`, a column's name or a value for each row, is true.

        They keep their playing order and their periods, and messages name them as before.
        """
        return self._take(np.flatnonzero(parse_mask(self.column("mask", mask))))

    def __getitem__(self, rows: slice) -> "Matches":
        """A slice of the rows, counted in input order, as `filter` would give them."""
        if not isinstance(rows, slice) or (rows.step or 1) < 0:
            raise TypeError(
                "expected a forward slice, as in matches[:100]. For a mask, use filter."
            )
        return self._take(np.arange(*rows.indices(len(self))))

    def _take(self, rows: Rows) -> "Matches":
        taken = copy.copy(self)
        taken._data, taken.ordered = TakenRows(self._data, rows), self.ordered.take(rows)
        return taken

    def __len__(self) -> int:
        return len(self.ordered.score)

    def __repr__(self) -> str:
        facts = [f"{len(self):,} rows", f"{len(self.ordered.sides.ids()):,} entities"]
        if fixtures := int(np.isnan(self.ordered.score).sum()):
            facts.append(f"{fixtures:,} fixtures")
        calendar, time = self.ordered.calendar, self.ordered.time
        if calendar and time is not None and not np.isnan(time).all():
            first, last = (calendar.show(end(time)) for end in (np.nanmin, np.nanmax))
            facts.append(f"from {first} to {last}")
        return f"Matches({', '.join(facts)})"

    def column(self, role: str, given: Any, *, numeric: bool = True) -> Column:
        """A column by name, or the values given, with one for each row. Errors name the `role`."""
        return Column.of(self._data, role, given, numeric=numeric).check_length(len(self))

    def check_known_before(self, columns: Iterable[object]) -> None:
        """Refuses any of these columns that would tell a forecast of its own result."""
        check_known_before(self._data, self.ordered.result_columns, columns)

    def without_source(self) -> "Matches":
        """The checked rows alone, to send elsewhere: the source may be large, or not pickle."""
        bare = copy.copy(self)
        bare._data, bare.ordered = as_source(None), copy.copy(self.ordered)
        bare.ordered.order = []
        return bare

    def _side(self, side: int) -> pa.Array:
        """One side's ids, or lists of them, in input order."""
        return self.ordered.side_ids(side)


def check_is_matches(matches: object) -> None:
    if not isinstance(matches, Matches):
        raise TypeError(f"expected eloforge.Matches, got {type(matches).__name__}")
