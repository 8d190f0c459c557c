"""Which reader a file gets, and the formats whose cells have types."""

from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any
from zipfile import is_zipfile

import pyarrow as pa

from eloforge.data.arrow import regrouped
from eloforge.data.source import quote
from eloforge.errors import require
from eloforge.files import delimited, json_records, pgn, sheet
from eloforge.files.cells import spelt, texts
from eloforge.files.paths import File, members


def open_sheet(file: File, wanted: list[str], options: Mapping[str, Any]) -> sheet.Sheet:
    """The table in a file that has the most of the wanted columns."""
    title = None if options.get("sheet") == file.member else options.get("sheet")
    match suffix := Path((Path(file.name).stem if file.codec else file.name).lower()).suffix:
        case ".parquet" | ".pq" | ".arrow" | ".arrows" | ".feather" | ".ipc":
            batches = _parquet if suffix in (".parquet", ".pq") else _ipc
            with file.open(seek=True) as stream:
                stored = batches(stream, [], 1)[0].names
            own = dict(zip(sheet.distinct_names(stored), stored, strict=True))
            return sheet.Sheet(file, list(own), partial(_read_columns, file, batches, own))
        case ".json" | ".jsonl" | ".ndjson":
            return json_records.open_json(file, wanted, title)
        case ".xlsx" | ".xlsm" | ".xlsb" | ".xls" | ".ods":
            return sheet.choose(file, dict(_worksheets(file, wanted)), wanted, title)
        case ".pgn":
            return pgn.open_pgn(file)
    fractions = [*filter(None, [options.get("score"), options.get("weight")])]
    text = delimited.Delimited(file, wanted, fractions, options.get("separator") or ",;\t|")
    return sheet.Sheet(file, text.header, text.read, semicolons=text.separator == ";")


def _read_columns(file: File, batches: Any, own: Any, names: list[str], rows: int) -> Any:
    with file.open(seek=True) as stream:
        tables = regrouped(batches(stream, [own[name] for name in names], rows)[1], rows)
        yield from sheet.numbered((table.rename_columns(names) for table in tables), "row")


def _parquet(stream: Any, names: list[str], rows: int) -> tuple[pa.Schema, Any]:
    import pyarrow.parquet as pq

    # Buffering ahead would keep every row group that has been read.
    reader = pq.ParquetFile(stream, pre_buffer=False, buffer_size=1 << 20)
    # Older versions of Arrow fail on a file with no rows.
    batches = reader.iter_batches(rows, columns=names) if reader.num_row_groups and names else ()
    return reader.schema_arrow, (batch.select(names) for batch in batches)


def _ipc(stream: Any, names: list[str], rows: int) -> tuple[pa.Schema, Any]:
    is_file = stream.read_at(6, 0) == b"ARROW1"
    stream.seek(0)
    reader = pa.ipc.open_file(stream) if is_file else pa.ipc.open_stream(stream)
    batches = map(reader.get_batch, range(reader.num_record_batches)) if is_file else reader
    return reader.schema, (batch.select(names) for batch in batches)


def _worksheets(file: File, wanted: list[str]) -> Iterator[tuple[str, sheet.Sheet]]:
    calamine = require("python_calamine", extra="excel")
    with file.open(seek=True, damage=[calamine.CalamineError]) as stream:
        if is_zipfile(stream):
            members(stream, file.name)
        stream.seek(0)
        book = calamine.CalamineWorkbook.from_filelike(stream)
        for title in book.sheet_names:
            cells = book.get_sheet_by_name(title, load_merged_cells=False)
            rows = cells.to_python(skip_empty_area=False, preserve_errors=True)
            grid = [[*map(spelt, row)] for row in rows]
            if any(map(any, top := grid[: sheet.HEADER_ROWS])):
                above, header = sheet.find_header(enumerate(top, start=1), wanted, file)
                table = pa.table([texts(x[above:]) for x in zip(*grid, strict=True)], header)
                numbers = range(above + 1, len(grid) + 1)
                part = sheet.Part(table, f"sheet {quote(title)}, row", numbers)
                yield title, sheet.Sheet(file, header, part.read)
