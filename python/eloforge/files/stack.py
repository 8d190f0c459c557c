"""Several sheets end to end, as one table of raw cells that remembers where each row is from."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import polars as pl
import pyarrow as pa

from eloforge.data.source import Source
from eloforge.files.sheet import Hint, Sheet, spellings


class Stack(Source):
    def __init__(self, sheets: Sequence[Sheet]) -> None:
        self.loaded: dict[str, pl.Series] = {}
        self._sheets = sheets
        self._names = _all_names(sheets)
        self._heights: list[int] = []
        self._kept: pl.Series | None = None

    def __len__(self) -> int:
        return sum(self._heights) if self._kept is None else len(self._kept)

    @property
    def names(self) -> list[str]:
        return self._names

    @property
    def files(self) -> list[str]:
        return [str(sheet.file.resolved or sheet.file.name) for sheet in self._sheets]

    def resolve(self, name: str) -> str:
        found = spellings(name, self._names) if isinstance(name, str) else []
        return self._names[found[0]] if len(found) == 1 else super().resolve(name)

    def column(self, name: str) -> pa.ChunkedArray:
        self.load([name])
        return pa.chunked_array(self.loaded[name])

    def locate(self, row: int) -> str:
        row = int(row) if self._kept is None else self._kept[int(row)]
        for sheet, height in zip(self._sheets, self._heights, strict=True):
            if row < height:
                return sheet.locate(row)
            row -= height
        raise IndexError("no such row")

    def load(self, names: Iterable[str], hints: Mapping[str, Hint] | None = None) -> None:
        """Reads several columns in one pass. A file that lacks one gives nulls."""
        new = [name for name in dict.fromkeys(map(self.resolve, names)) if name not in self.loaded]
        if not new:
            return
        parts = [_read(sheet, new, hints or {}) for sheet in self._sheets]
        self._heights = [len(part[0]) for part in parts]
        for name, pieces in zip(new, zip(*parts, strict=True), strict=True):
            self.loaded[name] = self._without_filler(_join(pieces).alias(name))

    def add(self, column: pl.Series) -> None:
        """Adds a column, or replaces one."""
        self.loaded[column.name] = column
        if column.name not in self._names:
            self._names.append(column.name)

    def drop_filler(self) -> None:
        """Leaves out blank rows, and the headers that joining files by hand leaves behind."""
        frame = pl.DataFrame(self.loaded)
        # Each of the joined files may have brought its byte-order mark.
        texts = (pl.nth(i).cast(pl.String).str.strip_prefix("\ufeff") for i in range(frame.width))
        cells = [text.str.strip_chars() for text in texts]
        blank = pl.all_horizontal(cell.fill_null("") == "" for cell in cells)
        header = pl.all_horizontal(map(pl.Expr.eq_missing, cells, frame.columns))
        self._kept = frame.select(pl.arg_where(~blank & ~header)).to_series()
        self.loaded = {name: self._without_filler(each) for name, each in self.loaded.items()}

    def sheet_of_rows(self) -> pl.Series:
        """For each row, the position of its sheet."""
        positions = np.repeat(np.arange(len(self._sheets)), self._heights)
        return self._without_filler(pl.Series("sheet", positions))

    def _without_filler(self, column: pl.Series) -> pl.Series:
        return column if self._kept is None else column.gather(self._kept)


def _all_names(sheets: Sequence[Sheet]) -> list[str]:
    """Every file's columns, each as the first file that has it spells it."""
    names: list[str] = []
    for header in dict.fromkeys(tuple(sheet.header) for sheet in sheets):
        names += [name for name in dict.fromkeys(header) if name and not spellings(name, names)]
    return names


def _read(sheet: Sheet, names: Sequence[str], hints: Mapping[str, Hint]) -> list[pl.Series]:
    positions = [sheet.position(name) for name in names]
    present = sorted({position for position in positions if position is not None}) or [0]
    frame = sheet.read(present, {sheet.require(name): hints[name] for name in hints})
    absent = pl.Series(dtype=pl.Null).clear(len(frame))
    return [absent if at is None else frame.to_series(present.index(at)) for at in positions]


def _join(pieces: Sequence[pl.Series]) -> pl.Series:
    """One column from each file's piece. If their types disagree, they are all taken as text."""
    kinds = {piece.dtype for piece in pieces} - {pl.Null}
    if kinds and all(kind.is_numeric() for kind in kinds):
        return pl.concat((p.to_frame("x") for p in pieces), how="vertical_relaxed").to_series()
    common = kinds.pop() if len(kinds) == 1 else pl.String
    if common in (pl.Categorical, pl.Enum):
        common = pl.String
    return pl.concat(piece.cast(common) for piece in pieces)
