"""Some rows of a source, which messages still name by where they stood in it."""

import pyarrow as pa

from eloforge.arrays import Rows
from eloforge.data.arrow import as_arrow
from eloforge.data.column import Column
from eloforge.data.source import Source


class TakenRows(Source):
    """Columns are taken on use, so those that nobody reads cost nothing."""

    source: Source
    rows: Rows

    def __init__(self, source: Source, rows: Rows) -> None:
        if isinstance(source, TakenRows):
            rows = source.rows[rows]
            source = source.source
        self.source, self.rows = source, rows
        self.after_match, self.notation = source.after_match, source.notation

    @property
    def names(self) -> list[str]:
        return self.source.names

    def resolve(self, name: str) -> str:
        return self.source.resolve(name)

    def locate(self, row: int) -> str:
        return self.source.locate(int(self.rows[row]))

    def column(self, name: str) -> pa.ChunkedArray:
        return take(Column(name, self.source.column(name), self.source), self.rows)

    def numbers(self, name: str) -> pa.ChunkedArray:
        return take(Column(name, self.source.numbers(name), self.source), self.rows)


def take(column: Column, rows: Rows) -> pa.ChunkedArray:
    try:
        return column.values.take(as_arrow(rows))
    except pa.ArrowNotImplementedError:
        return column.plain().take(as_arrow(rows))
