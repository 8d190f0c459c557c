"""A column of text on its way to a type. The work is done on distinct values, then spread."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import polars as pl

from eloforge.data.source import Source
from eloforge.errors import InputError
from eloforge.files.options import Layout

_MISSING = ["", "na", "n/a", "#n/a", "nan", "nat", "null", "none", "-", "–", "\u2014"]
# Spaces that do not show: Unicode's own, the zero-width one and a byte-order mark.
_PADDING = r"^[\s\u200b\ufeff]+|[\s\u200b\ufeff]+$"


class AmbiguousError(InputError):
    """A cell can be read in two ways, and so far nothing else in its column tells which."""


@dataclass
class Habits:
    """What a column has shown of how it is written. The batches of a stream share this."""

    readings: set[int] = field(default_factory=set)
    """Which of two rival readings some cell has needed."""
    ambiguous: bool = False
    """Whether some cell has made sense under both."""
    compact_dates: bool | None = None
    """Whether its numbers are YYYYMMDD."""


@dataclass
class Cells:
    raw: pl.Series
    source: Source
    layout: Layout
    semicolons: bool
    """Whether they are from between semicolons, where decimal commas are usual."""
    habits: Habits

    @cached_property
    def text(self) -> pl.Series:
        return self.raw.cast(pl.String)

    @cached_property
    def distinct(self) -> pl.Series:
        return self.text.to_frame().lazy().unique().collect().to_series().drop_nulls()

    @cached_property
    def tidy(self) -> pl.Series:
        """The distinct values, trimmed and with one spelling of each accent. Null if empty."""
        odd = self.distinct.str.contains(r"^$|^ | $|[^ -~]")
        if not odd.any():
            return self.distinct
        cleaned = self.distinct.filter(odd).str.replace_all(_PADDING, "")
        cleaned = cleaned.str.replace_all(r"\p{Zs}", " ").str.normalize("NFC").replace("", None)
        return self.distinct.clone().scatter(odd.arg_true(), cleaned)

    @cached_property
    def values(self) -> pl.Series:
        """`tidy` in lower case, and null for the usual ways to write that there is no value."""
        return self.tidy.str.to_lowercase().replace(_MISSING, None)

    def head(self, rows: int) -> "Cells":
        return replace(self, raw=self.raw.head(rows))

    def spread(self, parsed: pl.Series) -> pl.Series:
        """The whole column, from what each distinct value stands for."""
        if parsed.null_count() == len(parsed):
            return parsed.clear(len(self.text))
        if parsed.dtype != pl.String:
            return self.text.replace_strict(self.distinct, parsed, default=None)
        if not (changed := parsed.ne_missing(self.distinct)).any():
            return self.text
        return self.text.replace(self.distinct.filter(changed), parsed.filter(changed))

    def reject(self, bad: pl.Series, expected: str) -> InputError:
        """The error for the first row that holds one of the `bad` distinct values."""
        row = self.text.is_in(self.distinct.filter(bad).implode()).arg_true()[0]
        return self.source.error(row, self.raw.name, self.text[row], expected)

    def unread(self, *readings: pl.Series) -> pl.Series:
        """Which distinct values are there, but made sense under none of the readings."""
        unread = self.values.is_not_null()
        for reading in readings:
            unread &= reading.is_null()
        return unread

    def settle(
        self, first: pl.Series, second: pl.Series, expected: str, default: int | None = None
    ) -> pl.Series:
        """Choose between two readings, by the values that make sense under only one."""
        only = (first.is_not_null() & second.is_null(), second.is_not_null() & first.is_null())
        both = (first != second).fill_null(False)
        habits = self.habits
        habits.readings |= {reading for reading in (0, 1) if only[reading].any()}
        habits.ambiguous |= both.any()
        if habits.ambiguous and not habits.readings:
            if default is None:
                raise AmbiguousError(*self.reject(both, expected).args)
            habits.readings = {default}
        if habits.ambiguous and len(habits.readings) == 2:
            doubtful = both if both.any() else only[0] | only[1]
            raise self.reject(doubtful, f"{expected} This column is written both ways.")
        return second.fill_null(first) if habits.readings == {1} else first.fill_null(second)
