"""CSV and its relatives. Arrow parses them, a block of rows on each thread."""

import csv
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from eloforge import limits
from eloforge.data.arrow import as_arrow, as_numpy, matching
from eloforge.errors import InputError
from eloforge.files.cells import encoded
from eloforge.files.paths import File
from eloforge.files.sheet import HEADER_ROWS, Part, find_header, in_parallel, spelling

_QUOTE = 'a stray or unclosed quote. Put the whole cell in quotes, and write one inside it as "".'
_COMMA = "a number seems to have a decimal comma: put it in quotes, or make all rows equally wide."
_WIDE = "more cells than the header names. If one has the separator in it, put it in quotes."


class Delimited:
    """`fractions` are the wanted columns in which a number may have a decimal mark."""

    def __init__(self, file: File, wanted: list[str], fractions: list[str], marks: str) -> None:
        with file.open(text=True) as stream:
            head = stream.read(1 << 18).splitlines(keepends=True)[:HEADER_ROWS]
        lines = [line.decode("utf-8-sig", "replace") for line in head]

        def rows(marks: str) -> Iterator[tuple[tuple[str, int], list[str]]]:
            for mark in marks:
                reader = csv.reader(lines, delimiter=mark, skipinitialspace=True)
                with suppress(csv.Error):
                    yield from (((mark, reader.line_num), cells) for cells in reader)

        def places(names: list[str]) -> list[int]:
            return [self.header.index(x) for name in names if (x := spelling(name, self.header))]

        (self.separator, skip), self.header = find_header(rows(marks), wanted, file)
        self._file, self._above, self._line_bytes = file, head[:skip], len(head[-1])
        self._spaced = bool(re.search(f'{re.escape(self.separator)} +"[^"]', "".join(lines)))
        self._fractions = places(fractions) if self.separator == "," else []
        self._last_used = last = max(places(wanted), default=0)
        widths = [len(row) for (_, at), row in rows(self.separator) if at > skip and row[last:]]
        self._narrowest = min(widths, default=len(self.header))

    def read(self, names: list[str], rows: int) -> Iterator[Part]:
        with self._file.open(text=True) as stream:
            most = 1 << 20 if self._file.held else 8 << 20
            blocks = self._blocks(stream, min(rows * max(self._line_bytes, 8), most))
            yield from in_parallel(partial(self._part, names), blocks)

    def _blocks(self, stream: Any, size: int) -> Iterator[tuple[Any, range]]:
        """Whole rows, with the numbers of their lines."""
        stream.read(sum(map(len, self._above)))
        line = len(self._above) + 1
        while count := stream.readinto(block := bytearray(size)):
            block[count:] = stream.readline()
            quotes, room = block.count(b'"') if b'"' in block else 0, 10_000
            while quotes % 2 and (room := room - 1) and (more := stream.readline()):
                block += more
                quotes += more.count(b'"')
            ends = np.frombuffer(block, np.uint8)[:-1] == ord("\n" if b"\n" in block else "\r")
            yield block, range(line, line := line + int(np.count_nonzero(ends)) + 1)

    def _part(self, names: list[str], item: tuple[Any, range]) -> Part:
        (block, lines), wanted = item, list(map(self.header.index, names))
        if not block.isascii():
            block.decode()  # Raises unless it is valid.
        if self._spaced:
            block = re.sub(rb'(?: +(?="))?("(?:[^"]|"")*")', rb"\1", block)
        with suppress(pa.ArrowInvalid):
            table = self._parse(block, len(self.header), wanted)
            if len(table) == len(lines) and self._narrowest == len(self.header):
                # Encoded at once, a large file takes far less memory.
                columns = table.columns if self._file.held else list(map(encoded, table.columns))
                return Part(pa.table(columns, names), "line", lines)
        table, numbers = self._checked(block, lines)
        return Part(table.select(wanted).rename_columns(names), "line", numbers)

    def _parse(self, text: bytes, width: int, wanted: Iterable[int], handler: Any = None) -> Any:
        types, names = {str(at): pa.string() for at in wanted}, list(map(str, range(width)))
        read = pa.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(text) + 1)
        parse = pa.csv.ParseOptions(ignore_empty_lines=False, invalid_row_handler=handler)
        parse.delimiter = self.separator
        convert = pa.csv.ConvertOptions(column_types=types, include_columns=list(types))
        convert.null_values, convert.strings_can_be_null, convert.check_utf8 = [""], True, False
        return pa.csv.read_csv(pa.py_buffer(text), read, parse, convert)

    def _checked(self, block: bytes, lines: range) -> tuple[pa.Table, Any]:
        """Every column and each row's line, where rows differ in width or take several lines. Such
        a row may be sound, or a comma or a quote may have moved its cells."""
        width, ragged = max(len(self.header), self._narrowest), list[Any]()
        note: Any = ragged.append
        table = self._parse(block, width, range(width), lambda row: note(row) or "skip")
        widths, where = np.full(len(table) + len(ragged), width), f"{self._file.name}, line"
        if places := [row.number - 1 for row in ragged]:
            widths[places] = [row.actual_columns for row in ragged]
            most = max(width, int(widths.max()))
            limits.check(most * len(ragged), limits.PADDED_CELLS, f"cells in {self._file.name}")
            padded = "\n".join(x.text + self.separator * (most - x.actual_columns) for x in ragged)
            try:
                others = self._parse(padded.encode(), most, range(min(most, width + 1)))
            except pa.ArrowInvalid:
                line = lines[-1] - ragged[-1].text.count("\n")
                raise InputError(f"{where} {line}: {_QUOTE}") from None
            order = np.argsort(np.append(np.delete(np.arange(len(widths)), places), places))
            table = pa.concat_tables([table, others], promote_options="default")
            table = table.take(as_arrow(order))
        breaks, comma, wide = np.zeros((3, len(table)), np.int64)
        for column in table.columns if len(table) != len(lines) else ():
            breaks += as_numpy(pc.count_substring(column, "\n"), null=0)
        numbers, swallows = (
            lines.start + np.arange(len(table)) + breaks.cumsum() - breaks,
            breaks > 0,
        )
        swallows[swallows] = list(map(self._has_rows, table.filter(as_arrow(swallows)).to_pylist()))
        for x, y in (table.columns[at:][:2] for at in self._fractions if table.columns[at + 1 :]):
            comma |= matching(x, r"^ *\d+$") & matching(y, r"^\d+ *$") & (widths > width)
            comma |= matching(x, "^ *0$") & matching(y, "^50* *$") & (widths > self._narrowest)
        for beyond in table.columns[len(self.header) :][:1]:
            # The second half of "Lee, Ann" starts with a space.
            moved = np.any([matching(x, "^ ") for x in table.columns[: self._last_used + 2]], 0)
            wide |= matching(beyond, r"\S") | (moved & (widths > width))
        for bad, fault in (swallows, _QUOTE), (comma, _COMMA), (wide, _WIDE):
            if bad.any():
                raise InputError(f"{where} {numbers[bad.argmax()]}: {fault}")
        return table, numbers

    def _has_rows(self, row: dict[str, str | None]) -> bool:
        """Whether most of a row's further lines are rows themselves, as between two ditto marks."""
        lines = self.separator.join(cell or "" for cell in row.values()).strip().split("\n")[1:]
        # In the prose of a note, a space follows a comma.
        between = re.escape(self.separator) + ("" if b", " in self._above[-1] else "(?! )")
        least = min(max(self._last_used, 2), len(self.header) - 1)
        rows = [len(re.findall(between, line)) >= least for line in lines if line.strip()]
        return 2 * sum(rows) > len(rows)
