"""Numbers between NumPy and Arrow, through their buffers.

`pyarrow.array`, `to_numpy` and `fill_null` all import pandas where it is installed, which takes
longer than rating a million matches.
"""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import DTypeLike, NDArray

from eloforge.arrays import Bools, read_only

_NAMES = "bool", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"
# By the types' ids, as hashing a type takes longer than converting a short column.
_DTYPES: dict[int, np.dtype[Any]] = {
    pa.from_numpy_dtype(dtype).id: dtype for dtype in map(np.dtype, _NAMES)
}
_STORED_AS: dict[int, np.dtype[Any]] = _DTYPES | {
    pa.date32().id: np.dtype("i4"),
    pa.timestamp("s").id: np.dtype("i8"),
}
_TYPES = {dtype: pa.from_numpy_dtype(dtype) for dtype in _DTYPES.values()}
_NEVER_SHARED = {
    kind.id for kind in (pa.null(), pa.bool_(), pa.string(), pa.large_string(), pa.string_view())
}
# Beyond this, one more copy costs less than a visit to each from Python.
MANY_CHUNKS = 256


def is_number(kind: pa.DataType) -> bool:
    return kind.id in _DTYPES


def as_numpy(
    values: pa.Array | pa.ChunkedArray, *, null: float = np.nan, dtype: DTypeLike | None = None
) -> NDArray[Any]:
    """Numbers, booleans, or the integers behind dates and timestamps, with `null` for each null.
    The result is read-only if it shares the column's memory, and otherwise the caller's to keep."""
    chunks = getattr(values, "chunks", None) or [values]
    if len(chunks) > MANY_CHUNKS:
        chunks = [values.combine_chunks()]
    chunks = list(filter(len, chunks))
    own = _STORED_AS[values.type.id]
    wanted = own if dtype is None else np.dtype(dtype)
    if len(chunks) == 1 and wanted == own and not values.null_count:
        data = _data(chunks[0], own)
        return data if data.flags.aligned else data.copy()
    joined, start = np.empty(len(values), wanted), 0
    for chunk in chunks:
        part = joined[start : start + len(chunk)]
        part[:] = _data(chunk, own)
        if chunk.null_count:
            part[~_bits(chunk, 0)] = null
        start += len(chunk)
    return joined


def as_arrow(values: NDArray[Any], *, nulls: Bools | None = None) -> pa.Array:
    """A vector of numbers, booleans or datetimes. It shares the memory where the layouts agree."""
    if values.dtype.kind == "M":
        return _datetimes(values)
    if not (values.flags.c_contiguous and values.flags.aligned and values.dtype.isnative):
        values = values.astype(values.dtype.newbyteorder("="), order="C")
    data = _packed(values) if values.dtype == np.bool_ else pa.py_buffer(values)
    valid = _packed(~nulls) if nulls is not None and nulls.any() else None
    return pa.Array.from_buffers(_TYPES[values.dtype], len(values), [valid, data])


def copied(values: pa.Array | pa.ChunkedArray) -> pa.ChunkedArray:
    """Arrow's numbers may lie in a NumPy array's memory, and nothing tells whether they do."""
    if isinstance(values, pa.Array):
        values = pa.chunked_array([values])
    if values.type.id in _NEVER_SHARED:
        return values
    return pa.chunked_array([pa.concat_arrays([chunk]) for chunk in values.chunks], values.type)


def matching(text: pa.Array | pa.ChunkedArray, pattern: str, *, null: bool = False) -> Bools:
    """Which cells a regular expression is found in."""
    import pyarrow.compute as pc

    if not pa.types.is_dictionary(text.type) or getattr(text, "num_chunks", 0) != 1:
        return as_numpy(pc.match_substring_regex(text.cast("large_str"), pattern), null=null)
    coded = text.chunk(0)
    found = np.append(matching(coded.dictionary, pattern, null=null), null and text.null_count > 0)
    return found[as_numpy(coded.indices, null=-1)] if found.any() else np.zeros(len(text), bool)


class _Period(pa.ExtensionType):  # type: ignore[misc]
    def __arrow_ext_serialize__(self) -> bytes:
        return b""

    @classmethod
    def __arrow_ext_deserialize__(cls, storage: pa.DataType, _: bytes) -> "_Period":
        return cls(storage, "pandas.period")


def with_periods(table: pa.Table) -> pa.Table:
    """Until pandas has registered its type, Arrow takes a file's months or weeks for numbers."""
    for at, field in enumerate(table.schema):
        if (field.metadata or {}).get(b"ARROW:extension:name") == b"pandas.period":
            periods = _Period(field.type, "pandas.period").wrap_array(table.column(at))
            table = table.set_column(at, field.name, periods)
    return table


def regrouped(batches: Iterable[pa.RecordBatch], rows: int) -> Iterator[pa.Table]:
    """Tables of about `rows` rows, however the writer cut them."""
    waiting: list[pa.RecordBatch] = []
    count = 0
    for batch in batches:
        for start in range(0, len(batch), rows):
            if waiting and (count >= rows or batch.schema != waiting[0].schema):
                yield with_periods(pa.Table.from_batches(waiting))
                waiting, count = [], 0
            waiting.append(batch.slice(start, rows))
            count += len(waiting[-1])
    if waiting:
        yield with_periods(pa.Table.from_batches(waiting))


def _datetimes(values: NDArray[np.datetime64]) -> pa.Array:
    unit, nulls = np.datetime_data(values.dtype)[0], np.isnat(values)
    if unit in ("Y", "M", "W", "D", "generic"):
        days = values.astype("datetime64[D]", copy=False).view(np.int64)
        return as_arrow(days, nulls=nulls).cast(pa.int32()).view(pa.date32())
    unit = {"h": "s", "m": "s", "s": "s", "ms": "ms", "us": "us"}.get(unit, "ns")
    ticks = values.astype(f"datetime64[{unit}]", copy=False).view(np.int64)
    return as_arrow(ticks, nulls=nulls).view(pa.timestamp(unit))


def _data(chunk: pa.Array, dtype: np.dtype[Any]) -> NDArray[Any]:
    if dtype == np.bool_:
        return _bits(chunk, 1)
    start = chunk.offset * dtype.itemsize
    return read_only(np.frombuffer(chunk.buffers()[1], dtype, len(chunk), start))


def _bits(chunk: pa.Array, buffer: int) -> Bools:
    byte, bit = divmod(chunk.offset, 8)
    packed = np.frombuffer(chunk.buffers()[buffer], np.uint8, offset=byte)
    return np.unpackbits(packed, count=bit + len(chunk), bitorder="little")[bit:].view(np.bool_)


def _packed(flags: NDArray[Any]) -> pa.Buffer:
    return pa.py_buffer(np.packbits(flags, bitorder="little"))
