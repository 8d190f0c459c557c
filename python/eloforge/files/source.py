"""The columns of some files: cleaned, typed by their role, and traceable to a line."""

from collections.abc import Sequence
from typing import Any

import polars as pl
import pyarrow as pa

from eloforge.data.source import Source
from eloforge.files.cells import Cells, Habits
from eloforge.files.columns import convert
from eloforge.files.forking import use_polars
from eloforge.files.names import warn_of_lookalikes
from eloforge.files.numbers import parse_numbers
from eloforge.files.options import COLUMN_ROLES, SIDES, Layout, Roles, columns_of
from eloforge.files.sheet import Hint, Sheet
from eloforge.files.stack import Stack


class FileSource(Source):
    """Those of the wanted columns that exist are read at once, and the others on first use."""

    def __init__(
        self,
        sheets: Sequence[Sheet],
        wanted: Sequence[str],
        roles: Roles,
        layout: Layout,
        habits: dict[str, Habits] | None = None,
    ) -> None:
        self.stack = Stack(sheets)
        self._layout = layout
        self._semicolons = any(sheet.favours_decimal_comma for sheet in sheets)
        self._labels = roles.get("labels")
        self._habits = {} if habits is None else habits
        self._roles = {
            self.resolve(name): role
            for role in reversed(COLUMN_ROLES)
            for name in columns_of(roles, role)
        }
        self._cells: dict[str, Cells] = {}
        self._typed: dict[str, pl.Series] = {}

        self.stack.load((name for name in wanted if name in self), self._hints())
        if all(map(self._may_hold_filler, self.stack.loaded)):
            self.stack.drop_filler()
            self._cells.clear()

    def __len__(self) -> int:
        return len(self.stack)

    def __getstate__(self) -> dict[str, Any]:
        use_polars()
        return self.__dict__ | {"_cells": {}, "_typed": {}}

    @property
    def names(self) -> list[str]:
        return self.stack.names

    @property
    def files(self) -> list[str]:
        return self.stack.files

    def resolve(self, name: str) -> str:
        return self.stack.resolve(name)

    def locate(self, row: int) -> str:
        return self.stack.locate(row)

    def column(self, name: str) -> pa.ChunkedArray:
        column = self.series(name)
        if column.dtype == pl.String and self._roles.get(name) not in (*SIDES, "score"):
            # String views cost no copy, but few of pyarrow's functions take them.
            return pa.chunked_array([column.to_arrow()])
        return pa.chunked_array(column)

    def numbers(self, name: str) -> pa.ChunkedArray:
        cells = self._cells_of(name)
        column = self._typed.get(name, cells.raw)
        if cells.raw.dtype == pl.String and not column.dtype.is_numeric():
            column = parse_numbers(cells, results=self._roles.get(name) == "score")
        return pa.chunked_array(column)

    def series(self, name: str) -> pl.Series:
        """`column`, for those who work in polars."""
        if name not in self._typed:
            column = convert(self._cells_of(name), self._roles.get(name), self._labels)
            self._typed[name] = column.alias(name)
        return self._typed[name]

    def text(self, name: str) -> pl.Series:
        """A column as tidy text, whatever it looks like."""
        cells = self._cells_of(name)
        return cells.spread(cells.tidy)

    def check_names(self) -> None:
        """Warns of names on either side that may be one entity."""
        sides = [self._cells_of(name) for name, role in self._roles.items() if role in SIDES]
        if sides and all(side.raw.dtype == pl.String for side in sides):
            warn_of_lookalikes(sides)

    def add(self, columns: pl.DataFrame) -> None:
        """Adds derived columns, or replaces the files' own. For loaders, before `Matches`."""
        for column in columns:
            self.stack.add(column)
            self._cells.pop(column.name, None)
            self._typed.pop(column.name, None)

    def _hints(self) -> dict[str, Hint]:
        kinds: dict[str, Hint] = {} if self._layout.date_format else {"time": pl.Date}
        if not (self._semicolons or self._layout.decimal == ","):
            kinds |= {"points": pl.Float64, "weight": pl.Float64}
            kinds |= {"score": pl.Float64} if self._labels is None else {}
        return {name: kinds[role] for name, role in self._roles.items() if role in kinds}

    def _cells_of(self, name: str) -> Cells:
        use_polars()
        if name not in self._cells:
            self.stack.load([name])
            habits = self._habits.setdefault(name, Habits())
            # Cells point to the stack and not to self: a cycle would keep a stream's batches alive.
            self._cells[name] = Cells(
                self.stack.loaded[name], self.stack, self._layout, self._semicolons, habits
            )
        return self._cells[name]

    def _may_hold_filler(self, name: str) -> bool:
        cells = self._cells_of(name)
        if cells.raw.has_nulls() or cells.raw.dtype != pl.String:
            return cells.raw.has_nulls()
        return cells.tidy.has_nulls() or name in cells.tidy
