"""CSV and its relatives."""

import csv
import io
import math
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import Self, TextIO

import charset_normalizer
import polars as pl

from eloforge.errors import InputError
from eloforge.files.dates import lost_century
from eloforge.files.options import Layout
from eloforge.files.paths import HELD_BYTES, File
from eloforge.files.sheet import HEADER_ROWS, Hint, Hints, Sheet, find_header, reading

_SEPARATORS = ",;\t|"
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_SAMPLE_BYTES = 1 << 20
_BLOCK_BYTES = 16 << 20


@dataclass(frozen=True)
class DelimitedSheet(Sheet):
    encoding: str
    separator: str
    skip: int
    """Lines before the first row, in `file`."""
    first_line: int
    """The first row's line in the user's file, of which `file` may be one block."""
    line_bytes: int
    """The length of a typical line."""
    spaced_quotes: bool
    """Whether a space may stand between a separator and a quote, which polars does not allow."""
    plain: bool
    """Whether polars can take the bytes as they are."""

    @classmethod
    def open(cls, file: File, wanted: Sequence[str], layout: Layout) -> Self:
        with reading(file):
            encoding = layout.encoding or _encoding(file)
        with _text(file, encoding) as text:
            lines = list(islice(text, HEADER_ROWS))
            bare_returns = "\r" in (text.newlines or ())
            rows = _rows(lines, layout.separator or _SEPARATORS)
            (separator, skip), header = find_header(rows, wanted, file)
        spaced = re.search(f'{re.escape(separator)} +"[^"]', "".join(lines)) is not None
        plain = encoding == "utf_8" and not (file.compression or bare_returns or spaced)
        line_bytes = sum(map(len, lines)) // len(lines)
        return cls(file, header, encoding, separator, skip, skip + 1, line_bytes, spaced, plain)

    @property
    def favours_decimal_comma(self) -> bool:
        return self.separator == ";"

    def read(self, positions: Sequence[int], hints: Hints) -> pl.DataFrame:
        overlong = pl.nth(len(self.header)).is_not_null().alias("overlong")
        frame = self._typed(positions, hints, overlong)
        if frame is None:
            frame = self._select(pl.nth(positions), overlong)
        if frame.drop_in_place("overlong").any():
            self._warn_of_overlong_rows()
        self._warn_of_swallowed_rows(len(frame))
        return frame

    def split(self, wanted: Sequence[str], rows: int) -> Iterator[Self]:
        return self._blocks(rows * self.line_bytes)

    def locate(self, row: int) -> str:
        try:
            line = self.first_line + row + int(self._line_breaks[:row].sum())
        except InputError:
            return f"{self.file.name}, row {row + 1} below the header"
        return f"{self.file.name}, line {line}"

    @cached_property
    def _line_breaks(self) -> pl.Series:
        """How many there are inside each row's cells. That takes quotes, which most files lack."""
        with reading(self.file), self.file.open() as stream:
            if not any(b'"' in piece for piece in iter(lambda: stream.read(_SAMPLE_BYTES), b"")):
                return pl.Series(dtype=pl.UInt32)
        breaks = pl.sum_horizontal(pl.all().str.count_matches("\n", literal=True))
        return self._select(breaks).to_series()

    def _typed(self, positions: Sequence[int], hints: Hints, *more: pl.Expr) -> pl.DataFrame | None:
        """For a large file that a program wrote: converts each piece while it is in the cache."""
        if not (hints and self.plain) or isinstance(self.file.held, bytes):
            return None
        columns = (_as(hints.get(position), pl.nth(position)) for position in positions)
        with reading(self.file), suppress(pl.exceptions.PolarsError):
            frame = self._scan().select(*columns, *more).collect()
            if not any(column.dtype == pl.Date and lost_century(column) for column in frame):
                return frame
        return None

    def _select(self, *columns: pl.Expr) -> pl.DataFrame:
        if not self.plain:
            return pl.concat(block._select(*columns) for block in self._blocks(_BLOCK_BYTES))
        with reading(self.file):
            try:
                return self._scan().select(columns).collect()
            except pl.exceptions.ComputeError:
                self._check_text()
                raise

    def _scan(self) -> pl.LazyFrame:
        """Every cell as text, and one column more than the header has."""
        return pl.scan_csv(
            self.file.held,
            has_header=False,
            separator=self.separator,
            skip_lines=self.skip,
            schema={str(position): pl.String for position in range(len(self.header) + 1)},
            truncate_ragged_lines=True,
            missing_columns="insert",
            extra_columns="ignore",
            glob=False,
        )

    def _blocks(self, size: int) -> Iterator[Self]:
        """Plain sheets of whole rows: at least one, so that no rows still make a table."""
        line = self.first_line
        with _text(self.file, self.encoding) as text:
            for _ in range(self.skip):
                text.readline()
            while (block := _whole_rows(text, size)) or line == self.first_line:
                content = _requote(block, self.separator) if self.spaced_quotes else block
                file = File(self.file.name, content.encode())
                yield replace(
                    self, file=file, encoding="utf_8", skip=0, first_line=line, plain=True
                )
                line += block.count("\n") or 1

    def _warn_of_overlong_rows(self) -> None:
        filled = pl.nth(len(self.header)).str.strip_chars() != ""
        if len(rows := self._select(filled).to_series().arg_true()):
            warnings.warn(
                f"{self.locate(rows[0])} has more cells than the header, and the last are left "
                f'out. If a name or number there contains "{self.separator}", put it in quotes.',
                stacklevel=2,
            )

    def _warn_of_swallowed_rows(self, rows: int) -> None:
        """Two ditto marks make one valid cell of all that lies between. Only small files are typed
        by hand, so only they are searched."""
        held = self.file.held
        if not (isinstance(held, bytes) and len(held) <= _SAMPLE_BYTES and b'"' in held):
            return
        if held.rstrip(b"\n").count(b"\n") < self.skip + rows:
            return
        cells = rf"\n(?:[^\n]*{pl.escape_regex(self.separator)}){{{len(self.header) - 1}}}"
        swallows = pl.any_horizontal(pl.all().str.contains(cells))
        if len(found := self._select(swallows).to_series().arg_true()):
            warnings.warn(
                f"{self.locate(found[0])}: a quote makes the lines below part of one cell. "
                "If they are matches, they are left out: remove the quote, or close it.",
                stacklevel=2,
            )

    def _check_text(self) -> None:
        """Finds the line that polars could not parse, since it does not say."""
        with _text(self.file, self.encoding) as text:
            rows = csv.reader(islice(text, self.skip, None), delimiter=self.separator, strict=True)
            line = self.first_line
            try:
                for cells in rows:
                    if any(cell.count('"') % 2 for cell in cells):
                        break
                    line = self.first_line + rows.line_num
                else:
                    return
            except csv.Error:
                pass
        raise InputError(
            f"{self.file.name}, line {line}: a stray or unclosed quote. "
            'Put the whole cell in quotes, and write a quote inside it as "".'
        )


def _as(hint: Hint | None, text: pl.Expr) -> pl.Expr:
    if hint is pl.Date:
        return text.str.to_date("%Y-%m-%d")
    return text if hint is None else text.replace("NA", None).cast(hint)


def _encoding(file: File) -> str:
    size = HELD_BYTES if isinstance(file.held, bytes) else _SAMPLE_BYTES
    with file.open() as stream:
        sample = stream.read(size)
    if len(sample) == size:
        sample = sample.rpartition(b"\n")[0] or sample
    fits = charset_normalizer.from_bytes(
        sample, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False
    )
    # Not `best()`: a list of names is no prose, and it would take some valid UTF-8 for cp1252.
    possible = {name for fit in fits for name in fit.could_be_from_charset}
    if not possible:
        raise InputError(f"{file.name} is not UTF-8, UTF-16 or Windows-1252 text. Pass encoding=.")
    return min(possible, key=_ENCODINGS.index)


@contextmanager
def _text(file: File, encoding: str) -> Iterator[TextIO]:
    with reading(file, csv.Error, LookupError), file.open() as stream:
        try:
            yield io.TextIOWrapper(stream, encoding)
        except UnicodeError:
            raise InputError(
                f'{file.name} is not {encoding} throughout. Pass encoding=, such as "cp1252".'
            ) from None


def _rows(lines: list[str], separators: str) -> Iterator[tuple[tuple[str, int], list[str]]]:
    """The first rows under each separator, with the number of lines to the end of each."""
    lines = [line.removeprefix("\ufeff") for line in lines]
    for separator in separators:
        rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        for cells in rows:
            yield (separator, rows.line_num), cells


def _whole_rows(text: TextIO, size: int) -> str:
    """About `size` characters, up to a line end that is not inside quotes."""
    lines = [text.read(size) + text.readline()]
    quotes = lines[0].count('"') if '"' in lines[0] else 0
    while quotes % 2 and len(lines) < 10_000 and (line := text.readline()):
        lines.append(line)
        quotes += line.count('"')
    return "".join(lines)


def _requote(block: str, separator: str) -> str:
    rows = csv.reader(io.StringIO(block), delimiter=separator, skipinitialspace=True, strict=True)
    written = io.StringIO()
    csv.writer(written, delimiter=separator).writerows(rows)
    return written.getvalue()
