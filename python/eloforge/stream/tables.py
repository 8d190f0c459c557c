"""Arrow streams, datasets and tables, as sources of about equal size."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import pyarrow as pa

from eloforge.data.arrow import copied, regrouped
from eloforge.data.column import Column
from eloforge.data.source import Source, TableSource, as_source, with_declared_order
from eloforge.forking import check_polars_can_run


class Numbered(TableSource):
    """A stretch of a stream, whose rows count from the stream's start."""

    def __init__(self, table: pa.Table, first: int) -> None:
        super().__init__(table)
        self._first = first

    def locate(self, row: int) -> str:
        return super().locate(self._first + row)


class Wanted(NamedTuple):
    required: Sequence[str]
    optional: Sequence[str]

    def among(self, source: Source) -> list[str]:
        """Refuses a source that lacks a required column, or has two of its name."""
        names = [*self.required, *(name for name in self.optional if name in source)]
        for name in names:
            if source.names.count(name) != 1:
                source.column(source.resolve(name))
        return list(dict.fromkeys(names))

    def of(self, schema: pa.Schema) -> list[str]:
        return self.among(as_source(pa.Table.from_batches([], schema)))


def sources_of(stream: Any, wanted: Wanted, rows: int) -> Iterator[Source]:
    first = 0
    for table in regrouped(record_batches(stream, wanted), rows):
        yield Numbered(table, first)
        first += len(table)


def record_batches(stream: Any, wanted: Wanted | None = None) -> Iterator[pa.RecordBatch]:
    """The `wanted` columns of a stream, in its order; or all its columns."""
    if _is_instance(stream, "pyarrow.dataset", "Dataset"):
        names = wanted and wanted.of(stream.schema)
        # By default Arrow reads several files ahead, and holds whole row groups of each.
        yield from stream.to_batches(columns=names, batch_readahead=2, fragment_readahead=1)
    elif _is_instance(stream, "pyarrow.dataset", "Scanner"):
        yield from record_batches(stream.to_reader(), wanted)
    elif _is_instance(stream, "polars", "LazyFrame"):
        check_polars_can_run()
        names = wanted and wanted.of(stream.clear().collect().to_arrow().schema)
        yield from record_batches(
            iter((stream.select(names) if names else stream).collect_batches())
        )
    elif _is_table(stream):
        source = as_source(stream)
        names = wanted.among(source) if wanted else source.names
        columns = [Column(name, source.column(name), source) for name in names]
        values = [column.check_length(len(columns[0])).values for column in columns]
        yield from pa.table(values, names).to_batches()
    elif isinstance(stream, pa.RecordBatchReader):
        names = wanted and wanted.of(stream.schema)
        yield from (each.select(names) if names else each for each in stream)
    elif hasattr(stream, "__arrow_c_stream__"):
        batches = record_batches(pa.RecordBatchReader.from_stream(stream), wanted)
        for batch in batches:
            table = with_declared_order(stream, pa.Table.from_batches([batch]))
            yield from table.to_batches()
    elif isinstance(stream, Iterable) and not isinstance(stream, str | bytes):
        for part in stream:
            batches = record_batches(part, wanted)
            # A generator may fill the same NumPy arrays again, while these rows still wait.
            yield from batches if isinstance(stream, list | tuple) else map(_copied, batches)
    else:
        raise TypeError(
            f"expected a stream of Arrow batches or tables, got {type(stream).__name__}"
        )


def _copied(batch: pa.RecordBatch) -> pa.RecordBatch:
    return pa.record_batch([copied(each).chunk(0) for each in batch.columns], schema=batch.schema)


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
