"""Forecasts written to a Parquet file as they are made."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import pyarrow as pa

from eloforge.errors import InputError
from eloforge.replacing import FilePath, replacing


@contextmanager
def forecast_file(path: FilePath, source: object = None) -> Iterator[Callable[[pa.Table], None]]:
    """Gives a function that adds rows. The file appears when the block ends without an error.

    It replaces only an earlier file of forecasts, and not one that `source`, a scan or some
    matches' data, is known to read.
    """
    import pyarrow.parquet as pq

    if Path(path).suffix.lower() not in ("", ".parquet", ".pq"):
        raise ValueError(f"forecasts_to writes Parquet, so {path} should end in .parquet")
    target = Path(path).expanduser().resolve()
    if any(Path(each).resolve() == target for each in getattr(source, "files", ())):
        raise InputError(f"forecasts_to would replace {path}, which holds the matches")
    with ExitStack() as stack:
        file, writer, rows = stack.enter_context(replacing(path, _check_ours)), None, 0

        def write(table: pa.Table) -> None:
            nonlocal writer, rows
            if writer is None:
                writer = stack.enter_context(pq.ParquetWriter(file, table.schema))
            writer.write_table(_like_the_first(table, writer.schema))
            rows += len(table)

        yield write
        if writer is not None:
            writer.add_key_value_metadata({"eloforge": _signature(rows, writer.schema.names)})


def _signature(rows: int, columns: list[str]) -> str:
    """It has the table's shape, as other programs keep the metadata of a file that they edit."""
    return f"forecasts: {rows} rows of {', '.join(columns)}"


def _check_ours(path: Path) -> None:
    import pyarrow.parquet as pq

    with suppress(pa.ArrowException, OSError):
        footer = pq.read_metadata(path)
        signature = _signature(footer.num_rows, footer.schema.to_arrow_schema().names)
        if (footer.metadata or {}).get(b"eloforge") == signature.encode():
            return
    raise InputError(
        f"forecasts_to would replace {path}, which is not a file of forecasts that eloforge wrote. "
        "Choose another name, or delete it."
    )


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
