"""The rows of some files, end to end: tidy, typed, and traceable to a line."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa

from eloforge.arrays import Bools, Rows
from eloforge.data.arrow import as_numpy, matching
from eloforge.data.column import Column
from eloforge.data.notation import Notation
from eloforge.data.roles import COLUMN_ROLES, columns_of
from eloforge.data.source import Source, quote
from eloforge.data.taken import take
from eloforge.errors import InputError
from eloforge.files.cells import encoded, is_loose_text, spelt, texts, typed
from eloforge.files.sheet import Sheet, fold, in_parallel, spelling

# Spaces, underscores and a byte-order mark.
_IGNORED = "[\\s_\xa0\ufeff]*"
# Labels are matched as they are written, and a unit says that times are numbers.
_OTHER_ROLES = {"score": ("labels", "text"), "time": ("time_unit", "order")}


class FileSource(Source):
    """Columns are read on first use, and typed by the role that they then have."""

    def __init__(self, sheets: list[Sheet], names: list[str], roles: Any, notation: Notation):
        self._sheets, self._names, self._roles, self.notation = sheets, [*names], roles, notation
        self.files = [str(sheet.file.path) for sheet in sheets]
        self._raw, self._typed = dict[str, Any](), dict[str, Any]()
        # Of each part that was read: its sheet's position, and where the user will find its rows.
        self._places: list[tuple[int, str, Any]] = []
        self._kept: Rows | None = None

    def __len__(self) -> int:
        return len(next(iter(self._raw.values())))

    @property
    def names(self) -> list[str]:
        return [name for name in self._names if not name.startswith("Unnamed: ")]

    def resolve(self, name: str) -> str:
        return (isinstance(name, str) and spelling(name, self._names)) or super().resolve(name)

    def locate(self, row: int) -> str:
        row = row if self._kept is None else self._kept[row]
        for sheet, unit, numbers in self._places:
            if row < len(numbers):
                return f"{self._sheets[sheet].file.name}, {unit} {numbers[row]}"
            row -= len(numbers)
        raise IndexError("no such row")

    def error(self, row: int, column: str, value: object, expected: str) -> InputError:
        is_text = isinstance(value, str) and any(spelling(column, x.header) for x in self._sheets)
        has_advice = self._role_of(column) in ("score", "winner", "match") or "Pass d" in expected
        if value is None:
            expected += f"\nTo leave out such rows, pass keep={quote(column) + ' is not null'!r}."
        elif is_text and not has_advice:
            mend = {column: f"replace({quote(column)}, ...)"}
            expected += f"\nTo mend such cells, pass derive={mend}."
        return super().error(row, column, value, expected)

    def sheet_of_rows(self) -> Rows:
        sheets = np.array([x[0] for x in self._places]).repeat([len(x[2]) for x in self._places])
        return sheets if self._kept is None else sheets[self._kept]

    def raw(self, name: str) -> pa.ChunkedArray:
        self.load([name])
        return self._raw[self.resolve(name)]

    def labels(self, name: str) -> pa.ChunkedArray:
        if name not in self._typed:
            self._typed[name] = typed(Column(name, self.raw(name), self), self._role_of(name))
        return self._typed[name]

    numbers = labels

    def column(self, name: str) -> pa.ChunkedArray:
        return _plain(self.labels(name))

    def load(self, names: Iterable[str]) -> None:
        """Reads several columns in one pass. A file that lacks one gives nulls."""
        if new := [x for x in dict.fromkeys(map(self.resolve, names)) if x not in self._raw]:
            sheets = in_parallel(lambda sheet: list(sheet.columns(new, 1 << 20)), self._sheets)
            parts = [(at, part) for at, each in enumerate(sheets) for part in each]
            self._places = [(at, part.unit, part.numbers) for at, part in parts]
            pieces = ([Column(name, part.table[name], self) for _, part in parts] for name in new)
            columns = in_parallel(lambda each: self._taken(_joined(each), self._kept), pieces)
            self._raw |= zip(new, columns, strict=True)

    def add(self, name: str, values: Any) -> None:
        """Adds a column, or replaces the one of exactly that name."""
        self._raw[name] = encoded(pa.table([values], [name])[name])
        self._names += [name] * (name not in self._names)
        self._typed.pop(name, None)

    def keep(self, mask: Bools) -> None:
        if len(rows := np.flatnonzero(mask)) < len(mask):
            self._kept, self._typed = rows if self._kept is None else self._kept[rows], {}
            self._raw = {name: self._taken(values, rows) for name, values in self._raw.items()}

    def drop_filler(self) -> None:
        """Leaves out blank rows, and the headers that joining files by hand leaves behind."""
        blank, header = np.ones((2, len(self)), np.bool_)
        for name, values in self._raw.items():
            if values.null_count == len(values) or name == "file":
                continue
            if Column(name, values, self).holds_text():
                spellings = _IGNORED.join(["(?i)^", *map(re.escape, fold(name)), "$"])
                header &= matching(values, spellings)
                blank &= matching(values, f"^{_IGNORED}$", null=True)
            else:
                header[:], blank = False, blank & as_numpy(values.is_null())
            if not (blank.any() or header.any()):
                return
        self.keep(~blank & ~header)

    def _role_of(self, name: str) -> str | None:
        for role in COLUMN_ROLES:
            if name in (spelling(each, self._names) for each in columns_of(self._roles, role)):
                option, other = _OTHER_ROLES.get(role, ("", role))
                return other if self._roles.get(option) else role
        return None

    def _taken(self, values: pa.ChunkedArray, rows: Rows | None) -> pa.ChunkedArray:
        """Encoded anew, so that no value of another row stays in a dictionary to sway the type."""
        return encoded(values if rows is None else take(Column("", _plain(values), self), rows))


def _plain(values: pa.ChunkedArray) -> pa.ChunkedArray:
    return values.cast(pa.large_string()) if is_loose_text(values) else values


def _joined(pieces: list[Column]) -> pa.ChunkedArray:
    """One column from each part's piece. Where text meets another type, all become text."""
    alike = len({str(piece.values.type) for piece in pieces} - {"null"}) < 2
    tables = [pa.table([x.values if alike else x.plain()], ["x"]) for x in pieces]
    try:
        return pa.concat_tables(tables, promote_options="permissive")["x"]
    except pa.ArrowException:
        return pa.chunked_array([texts(map(spelt, x.plain().to_pylist())) for x in pieces], "str")
