"""Forecasts written to a Parquet file as they are made."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pyarrow as pa

from eloforge.errors import InputError
from eloforge.replacing import FilePath, replacing


@contextmanager
def forecast_file(path: FilePath, source: object = None) -> Iterator[Callable[[pa.Table], None]]:
    """Gives a function that adds rows. The file appears when the block ends without an error.

    It never takes the place of one of the files of `source`, a scan or some matches' data.
    """
    import pyarrow.parquet as pq

    if Path(path).suffix.lower() not in ("", ".parquet", ".pq"):
        raise ValueError(f"forecasts_to writes Parquet, so {path} should end in .parquet")
    target = Path(path).expanduser().resolve()
    if any(Path(each).resolve() == target for each in getattr(source, "files", ())):
        raise InputError(f"forecasts_to would replace {path}, which holds the matches")
    with ExitStack() as stack:
        file, writer = stack.enter_context(replacing(path)), None

        def write(table: pa.Table) -> None:
            nonlocal writer
            if writer is None:
                writer = stack.enter_context(pq.ParquetWriter(file, table.schema))
            writer.write_table(_like_the_first(table, writer.schema))

        yield write


def _like_the_first(table: pa.Table, schema: pa.Schema) -> pa.Table:
    for index, (field, values) in enumerate(zip(schema, table.columns, strict=True)):
        if values.type == field.type:
            continue
        try:
            cast = values.cast(field.type)
            # Arrow counts it safe to drop the time of day.
            if not cast.cast(values.type).equals(values):
                raise pa.ArrowInvalid
        except pa.ArrowException:
            raise InputError(
                f"forecasts_to: {field.name} changes from {field.type} to {values.type} part-way "
                "through the stream. Give it one type throughout."
            ) from None
        table = table.set_column(index, field, cast)
    return table
