"""Which reader a file gets, and the formats that are not delimited text."""

import json
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import polars as pl
import pyarrow as pa

from eloforge.data.source import quote
from eloforge.errors import InputError, some, suggest
from eloforge.files.delimited import DelimitedSheet
from eloforge.files.forking import use_polars
from eloforge.files.options import Layout
from eloforge.files.paths import File
from eloforge.files.sheet import HEADER_ROWS, Hints, Sheet, find_header, reading, spellings


def open_sheet(path: Path, wanted: Sequence[str], layout: Layout) -> Sheet:
    """The table in a file, which must have the wanted columns."""
    use_polars()
    file = File.at(path)
    sheet: Sheet
    match file.extension:
        case ".parquet" | ".pq":
            sheet = ParquetSheet.open(file)
        case ".arrow" | ".arrows" | ".feather" | ".ipc":
            sheet = IpcSheet.open(file)
        case ".jsonl" | ".ndjson" | ".json":
            sheet = _json_lines(file)
        case ".xlsx" | ".xlsm" | ".xlsb" | ".xls" | ".ods":
            sheet = _worksheet(file, wanted, layout.sheet)
        case _:
            sheet = DelimitedSheet.open(file, wanted, layout)
    for name in wanted:
        sheet.require(name)
    return sheet


@dataclass(frozen=True)
class LoadedSheet(Sheet):
    """Rows that are already in memory."""

    frame: pl.DataFrame
    first: int = 1
    unit: str = "row"

    def read(self, positions: Sequence[int], hints: Hints) -> pl.DataFrame:
        return self.frame.select(pl.nth(positions))

    def split(self, wanted: Sequence[str], rows: int) -> Iterator[Sheet]:
        for start in range(0, len(self.frame), rows):
            yield replace(self, frame=self.frame.slice(start, rows), first=self.first + start)

    def locate(self, row: int) -> str:
        return f"{self.file.name}, {self.unit} {self.first + row}"


class ColumnarSheet(Sheet):
    """A format that Arrow reads by column and by batch."""

    @abstractmethod
    def batches(self, names: list[str], rows: int) -> Iterator[pa.RecordBatch]:
        """Some columns, `rows` at a time if the format leaves a choice."""

    def split(self, wanted: Sequence[str], rows: int) -> Iterator[Sheet]:
        names = list(dict.fromkeys(self.header[self.require(name)] for name in wanted))
        first = 1
        with reading(self.file):
            for table in _regroup(self.batches(names, rows), rows):
                yield LoadedSheet(self.file, names, _frame(table), first)
                first += len(table)

    def locate(self, row: int) -> str:
        return f"{self.file.name}, row {row + 1}"


class ParquetSheet(ColumnarSheet):
    @classmethod
    def open(cls, file: File) -> Self:
        with reading(file):
            return cls(file, pl.scan_parquet(file.content(), glob=False).collect_schema().names())

    def read(self, positions: Sequence[int], hints: Hints) -> pl.DataFrame:
        with reading(self.file):
            names = [self.header[position] for position in positions]
            return pl.read_parquet(self.file.content(), columns=names, glob=False)

    def batches(self, names: list[str], rows: int) -> Iterator[pa.RecordBatch]:
        import pyarrow.parquet as pq

        # Buffering ahead would keep every row group that has been read.
        with _arrow_file(self.file) as stream:
            parquet = pq.ParquetFile(stream, pre_buffer=False, buffer_size=1 << 20)
            # Older versions of Arrow fail on a file with no rows.
            if parquet.num_row_groups:
                yield from parquet.iter_batches(rows, columns=names)


class IpcSheet(ColumnarSheet):
    @classmethod
    def open(cls, file: File) -> Self:
        with reading(file), _arrow_file(file) as stream:
            return cls(file, _ipc_reader(stream).schema.names)

    def read(self, positions: Sequence[int], hints: Hints) -> pl.DataFrame:
        names = [self.header[position] for position in positions]
        with reading(self.file):
            return _frame(pa.Table.from_batches(self.batches(names, 0)))

    def batches(self, names: list[str], rows: int) -> Iterator[pa.RecordBatch]:
        with _arrow_file(self.file) as stream:
            reader = _ipc_reader(stream)
            yield pa.RecordBatch.from_pylist([], reader.schema).select(names)
            if isinstance(reader, pa.ipc.RecordBatchFileReader):
                reader = map(reader.get_batch, range(reader.num_record_batches))
            yield from (batch.select(names) for batch in reader)


def _arrow_file(file: File) -> pa.NativeFile:
    # Not memory-mapped: the columns must outlive any change to the file.
    content = file.content()
    return pa.BufferReader(content) if isinstance(content, bytes) else pa.OSFile(str(content))


def _ipc_reader(stream: pa.NativeFile) -> Any:
    is_file = stream.read_at(6, 0) == b"ARROW1"
    stream.seek(0)
    return pa.ipc.open_file(stream) if is_file else pa.ipc.open_stream(stream)


def _frame(table: pa.Table) -> pl.DataFrame:
    return pl.DataFrame(pl.from_arrow(table, rechunk=False))


def _regroup(batches: Iterator[pa.RecordBatch], rows: int) -> Iterator[pa.Table]:
    """Tables of about `rows` rows, however the writer cut them."""
    waiting, count = [], 0
    for batch in batches:
        for start in range(0, len(batch), rows):
            waiting.append(batch.slice(start, rows))
            count += len(waiting[-1])
            if count >= rows:
                yield pa.Table.from_batches(waiting)
                waiting, count = [], 0
    if waiting:
        yield pa.Table.from_batches(waiting)


def _json_lines(file: File) -> Sheet:
    with reading(file), file.open() as stream:
        lines = stream.read().removeprefix(b"\xef\xbb\xbf")
        if not lines.strip():
            raise InputError(f"{file.name} is empty")
        try:
            frame = pl.read_ndjson(lines, infer_schema_length=None)
        except pl.exceptions.PolarsError:
            _check_json(file, lines)
            raise
    return LoadedSheet(file.emptied(), frame.columns, frame, unit="record")


def _check_json(file: File, lines: bytes) -> None:
    """Finds the line that polars could not parse, since it does not say."""
    for number, line in enumerate(lines.split(b"\n"), start=1):
        with suppress(ValueError):
            # `int` refuses NaN and Infinity, as polars does.
            if not line.strip() or isinstance(json.loads(line, parse_constant=int), dict):
                continue
        raise InputError(
            f"{file.name}, line {number}: got {quote(line.decode(errors='replace'))}, "
            "expected one JSON object to a line, with null for a missing value."
        )


def _worksheet(file: File, wanted: Sequence[str], name: str | None) -> Sheet:
    """The worksheet of that name, or else the only one that has the wanted columns."""
    try:
        import fastexcel
    except ImportError:
        raise ImportError(f'to read {file.name}: pip install "eloforge[excel]"') from None

    with reading(file, fastexcel.FastExcelError):
        book = fastexcel.read_excel(file.content())
        if name is not None and name not in book.sheet_names:
            near = suggest(name, book.sheet_names)
            raise InputError(f"{file.name}: no sheet {quote(name)}. {near}")
        grids = {
            title: book.load_sheet(title, header_row=None, skip_rows=0, dtypes="string").to_polars()
            for title in (book.sheet_names if name is None else [name])
        }
    sheets = {
        title: _below_header(file.emptied(), title, grid, wanted)
        for title, grid in grids.items()
        if not grid.is_empty()
    }
    if not sheets:
        raise InputError(f"{file.name} is empty")
    found = {
        title: sum(bool(spellings(column, sheet.header)) for column in wanted)
        for title, sheet in sheets.items()
    }
    if len(complete := [title for title in found if found[title] == len(wanted)]) > 1:
        titles = some(map(quote, complete))
        raise InputError(f"{file.name}: sheets {titles} have these columns. Choose with sheet=.")
    return sheets[max(found, key=found.__getitem__)]


def _below_header(file: File, title: str, grid: pl.DataFrame, wanted: Sequence[str]) -> Sheet:
    rows = enumerate(grid.head(HEADER_ROWS).fill_null("").rows(), start=1)
    above, header = find_header(rows, wanted, file)
    # A spreadsheet's dates are midnights.
    frame = grid.slice(above).select(pl.all().str.strip_suffix(" 00:00:00"))
    return LoadedSheet(file, header, frame, above + 1, f"sheet {quote(title)}, row")
