"""Arrow streams, datasets and tables, as sources of about equal size."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import pyarrow as pa

from eloforge.data.column import Column
from eloforge.data.source import Source, TableSource, as_source


class Numbered(TableSource):
    """A stretch of a stream, whose rows count from the stream's start."""

    def __init__(self, table: pa.Table, first: int) -> None:
        super().__init__(table)
        self._first = first

    def locate(self, row: int) -> str:
        return super().locate(self._first + row)


def sources_of(stream: Any, wanted: Sequence[str], rows: int) -> Iterator[Source]:
    first = 0
    for table in regrouped(record_batches(stream, wanted), rows):
        yield Numbered(table, first)
        first += len(table)


def record_batches(stream: Any, wanted: Sequence[str] | None = None) -> Iterator[pa.RecordBatch]:
    """The `wanted` columns of a stream, in its order; or all its columns."""
    if _is_instance(stream, "pyarrow.dataset", "Dataset"):
        names = wanted and _checked(wanted, stream.schema)
        # By default Arrow reads several files ahead, and holds whole row groups of each.
        yield from stream.to_batches(columns=names, batch_readahead=2, fragment_readahead=1)
    elif _is_instance(stream, "pyarrow.dataset", "Scanner"):
        yield from record_batches(stream.to_reader(), wanted)
    elif _is_instance(stream, "polars", "LazyFrame"):
        names = wanted and _checked(wanted, stream.clear().collect().to_arrow().schema)
        yield from record_batches(
            iter((stream.select(names) if names else stream).collect_batches())
        )
    elif _is_table(stream):
        source = as_source(stream)
        names = list(map(source.resolve, wanted or source.names))
        columns = [Column(name, source.column(name), source) for name in names]
        values = [column.check_length(len(columns[0])).values for column in columns]
        yield from pa.table(values, names).to_batches()
    elif isinstance(stream, pa.RecordBatchReader):
        yield from (
            each.select(_checked(wanted, each.schema)) if wanted else each for each in stream
        )
    elif hasattr(stream, "__arrow_c_stream__"):
        yield from record_batches(pa.RecordBatchReader.from_stream(stream), wanted)
    elif isinstance(stream, Iterable) and not isinstance(stream, str | bytes):
        for part in stream:
            yield from record_batches(part, wanted)
    else:
        raise TypeError(
            f"expected a stream of Arrow batches or tables, got {type(stream).__name__}"
        )


def regrouped(batches: Iterable[pa.RecordBatch], rows: int) -> Iterator[pa.Table]:
    """Tables of about `rows` rows, however the writer cut them."""
    waiting: list[pa.RecordBatch] = []
    count = 0
    for batch in batches:
        for start in range(0, len(batch), rows):
            if waiting and (count >= rows or batch.schema != waiting[0].schema):
                yield pa.Table.from_batches(waiting)
                waiting, count = [], 0
            waiting.append(batch.slice(start, rows))
            count += len(waiting[-1])
    if waiting:
        yield pa.Table.from_batches(waiting)


def is_stream(stream: Any) -> bool:
    exported = hasattr(stream, "__arrow_c_stream__") or isinstance(stream, Iterable)
    return exported or _is_instance(stream, "pyarrow.dataset", "Scanner")


def is_lasting(stream: Any) -> bool:
    """Whether reading it leaves it as it was."""
    lazy = ("pyarrow.dataset", "Dataset"), ("polars", "LazyFrame")
    return _is_table(stream) or any(_is_instance(stream, *kind) for kind in lazy)


def _is_table(stream: Any) -> bool:
    return isinstance(stream, pa.Table | pa.RecordBatch | dict) or any(
        _is_instance(stream, library, "DataFrame") for library in ("pandas", "polars")
    )


def _is_instance(value: object, module: str, name: str) -> bool:
    """Without importing the module: whoever has such a value has imported it."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def _checked(wanted: Sequence[str], schema: pa.Schema) -> list[str]:
    if all(schema.names.count(name) == 1 for name in wanted):
        return list(wanted)
    source = as_source(pa.Table.from_batches([], schema))
    return [name for name in wanted if source.column(source.resolve(name)) is not None]
