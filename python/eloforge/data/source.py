"""Named columns, from whatever table the user brought."""

import copy
import datetime as dt
import json
import math
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Set
from contextlib import suppress
from functools import cached_property
from itertools import compress, repeat
from numbers import Number
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from eloforge import _core
from eloforge.data.arrow import as_arrow, as_numpy, copied, with_periods
from eloforge.data.notation import Notation
from eloforge.errors import InputError, suggest
from eloforge.text import printable


class Source(ABC):
    """Columns by name, in input row order. `matches.data` is one."""

    # The batches of a stream share one, so that their ids are numbered only once.
    encoder: _core.Encoder | None = None
    # The columns that are known only after the match, which a loader marks.
    after_match: frozenset[str] = frozenset()

    @cached_property
    def notation(self) -> Notation:
        """How its text writes dates and numbers."""
        return Notation()

    @property
    @abstractmethod
    def names(self) -> list[str]:
        """The columns there are."""

    @abstractmethod
    def column(self, name: str) -> pa.ChunkedArray:
        """One of `names`, as Arrow."""

    def numbers(self, name: str) -> pa.ChunkedArray:
        """A column that is wanted as numbers. A source that holds text parses it here."""
        return self.column(name)

    def labels(self, name: str) -> pa.ChunkedArray:
        """A column whose values repeat, such as ids. It may come dictionary-encoded."""
        return self.column(name)

    def detach(self, held: Mapping[str, Callable[[], pa.Array]]) -> None:  # noqa: B027
        """Stops sharing memory that the user can write to. `held` gives back some columns from a
        copy that exists anyway."""

    def locate(self, row: int) -> str:
        """Where the user will find a row."""
        return f"row {row}"

    def resolve(self, name: str) -> str:
        """The one of `names` that the user means by `name`."""
        if name not in self.names:
            raise InputError(f"no column {quote(name)}. {suggest(name, self.names)}")
        return name

    def error(self, row: int, column: str, value: object, expected: str) -> InputError:
        """The error for one bad cell."""
        where = f"{self.locate(row)}, column {quote(column)}"
        return InputError(f"{where}: got {quote(value)}, expected {expected}")

    def __contains__(self, name: str) -> bool:
        try:
            self.resolve(name)
        except InputError:
            return False
        return True

    def __getitem__(self, name: str) -> pa.Array:
        return self.column(self.resolve(name)).combine_chunks()

    def __repr__(self) -> str:
        return f"Columns({self.names})"


class TableSource(Source):
    """A table in memory. Columns are converted on first use."""

    def __init__(self, data: Any) -> None:
        self._table = _by_column(data)
        names = self._table.schema.names if isinstance(self._table, pa.Table) else None
        self._names = list(names or getattr(self._table, "columns", self._table))
        self._converted: dict[str, pa.ChunkedArray] = {}
        # Text that was converted from Python's or NumPy's strings, dictionary-encoded.
        self._coded: dict[str, pa.ChunkedArray] = {}
        self._held: Mapping[str, Callable[[], pa.Array]] = {}
        # Only this source knows of the table that DuckDB exports to it.
        self._detached = type(data).__name__ == "DuckDBPyRelation"

    @property
    def names(self) -> list[str]:
        return self._names

    def column(self, name: str) -> pa.ChunkedArray:
        if name not in self._converted:
            if self._names.count(name) > 1:
                raise InputError(f"two columns are called {quote(name)}: rename one")
            if name in self._coded:
                values = self._coded[name].cast(pa.string())
            else:
                values = self._held[name]() if name in self._held else self._table[name]
            self._converted[name] = to_arrow(values, name, self)
        return self._converted[name]

    def labels(self, name: str) -> pa.ChunkedArray:
        if name not in self._coded and name not in self._converted and name not in self._held:
            if isinstance(self._table, pa.Table) or self._names.count(name) > 1:
                return self.column(name)
            values = self._table[name]
            if (coded := coded_texts(values)) is None:
                self._converted[name] = to_arrow(values, name, self)
            else:
                self._coded[name] = coded
        return self._coded[name] if name in self._coded else self.column(name)

    def detach(self, held: Mapping[str, Callable[[], pa.Array]]) -> None:
        if self._detached:
            return
        self._detached, self._held = True, held
        read = self._converted.items()
        self._converted = {name: copied(values) for name, values in read if name not in held}
        done = {*held, *self._converted, *self._coded}
        rest = [name for name in self._names if name not in done and self._names.count(name) == 1]
        if rest and _is_a(self._table, "pandas", "DataFrame"):
            # Picking columns takes pandas longer than copying a small frame.
            self._table = (self._table[rest] if len(self._table) > 10_000 else self._table).copy()
        else:
            self._table = {name: _copy(self._table[name]) for name in rest}


def _copy(values: Any) -> Any:
    """A column that nobody has asked for may have no Arrow type, and that is no error."""
    with suppress(pa.ArrowException, TypeError):
        if isinstance(values, pa.Array | pa.ChunkedArray):
            return copied(values)
        # polars shares NumPy's memory only for numbers and times.
        if _is_a(values, "polars", "Series") and (
            values.dtype.is_numeric() or values.dtype.is_temporal()
        ):
            return copied(pa.chunked_array(values))
        return values.copy() if hasattr(values, "copy") else copy.copy(values)
    return values


def as_source(data: Any) -> Source:
    return data if isinstance(data, Source) else TableSource({} if data is None else data)


def _by_column(data: Any) -> Any:
    # Data frames are not exported whole: a column that nobody asked for may have no Arrow type.
    if isinstance(data, pa.Table):
        return with_periods(data)
    if isinstance(data, Mapping):
        return dict(data)
    if _is_a(data, "pandas", "DataFrame") or _is_a(data, "polars", "DataFrame"):
        return data
    if isinstance(data, np.ndarray) and data.dtype.names:
        return {name: data[name] for name in data.dtype.names}
    if hasattr(data, "__arrow_c_stream__") or hasattr(data, "__arrow_c_array__"):
        return with_declared_order(data, pa.table(data))
    raise TypeError(
        f"expected a table or a dict of arrays, got {type(data).__name__}. "
        "For files, use eloforge.read."
    )


def with_declared_order(exporter: object, table: pa.Table) -> pa.Table:
    """DuckDB sorts an ENUM as it was declared, but does not say so in its export."""
    if "duckdb" not in type(exporter).__module__:
        return table
    for at, field in enumerate(table.schema):
        if pa.types.is_dictionary(kind := field.type):
            ordered = pa.dictionary(kind.index_type, kind.value_type, ordered=True)
            table = table.set_column(at, field.name, table.column(at).cast(ordered))
    return table


def _is_a(value: object, library: str, kind: str) -> bool:
    """`isinstance`, without importing a library that the user has not."""
    return library in sys.modules and isinstance(value, getattr(sys.modules[library], kind))


def to_arrow(values: Any, name: str, source: Source) -> pa.ChunkedArray:
    """Any one-dimensional sequence as Arrow, without a copy where its library allows."""
    if isinstance(values, pa.Array):
        values = pa.chunked_array([values])
    if isinstance(values, pa.ChunkedArray):
        if pa.types.is_run_end_encoded(values.type):
            import pyarrow.compute as pc

            return pc.run_end_decode(values)
        return values
    if hasattr(values, "__arrow_c_stream__") and not (
        _is_a(values, "pandas", "Series") or _is_a(values, "pandas", "DataFrame")
    ):
        with suppress(pa.ArrowException):
            return pa.chunked_array(values)
        # Arrow has no type for polars' Int128, but its values may well fit one.
        values = list(values)
    sequence = hasattr(values, "__len__") and not isinstance(values, str | bytes | Set | Mapping)
    if getattr(values, "ndim", 1) != 1 or not sequence:
        raise InputError(f"column {quote(name)}: expected one value for each match")
    try:
        array = _converted(values)
    except (pa.ArrowException, OverflowError, TypeError, UnicodeError) as error:
        raise _mixed_types(values, name, source, error) from None
    return array if isinstance(array, pa.ChunkedArray) else pa.chunked_array([array])


def matrix_columns(matrix: Any) -> list[Any]:
    """The columns of something two-dimensional, each with its own type and its mask."""
    if _is_a(matrix, "pandas", "DataFrame"):
        return [column for _, column in matrix.items()]
    return list(np.asanyarray(matrix).T)


def coded_texts(values: Any) -> pa.ChunkedArray | None:
    """Python's or NumPy's strings as a dictionary array, much sooner than Arrow converts them."""
    if type(values) is np.ndarray and values.dtype.kind == "U" and values.ndim == 1:
        return _coded_unicode(np.ascontiguousarray(values)) if values.nbytes else None
    if _is_a(values, "pandas", "Series") and values.dtype == np.dtype(object):
        values = np.asarray(values)
    objects = isinstance(values, np.ndarray) and values.dtype == object and values.ndim == 1
    coded = _core.coded_texts(values) if (objects or type(values) is list) and len(values) else None
    return None if coded is None else pa.chunked_array([coded])


def _coded_unicode(values: NDArray[np.str_]) -> pa.ChunkedArray | None:
    buffers = [None, pa.py_buffer(values.view(np.uint8))]
    coded = pa.Array.from_buffers(pa.binary(values.itemsize), len(values), buffers)
    coded = coded.dictionary_encode()
    distinct = np.frombuffer(coded.dictionary.buffers()[1], values.dtype, len(coded.dictionary))
    texts = _core.coded_texts(distinct.tolist())
    return None if texts is None else pa.chunked_array([texts.take(coded.indices)])


def _converted(values: Any) -> pa.Array | pa.ChunkedArray:
    if type(values) is np.ndarray and values.dtype.kind in "biufM":
        return as_arrow(values)
    dtype = getattr(values, "dtype", None)
    if _is_a(values, "pandas", "Series") and isinstance(dtype, np.dtype) and dtype.kind in "biufM":
        numbers = values.to_numpy()
        return as_arrow(numbers, nulls=np.isnan(numbers) if dtype.kind == "f" else None)
    if dtype is not None and dtype != np.dtype(object):
        return pa.array(values)
    if type(next(iter(values), None)) is np.datetime64 and set(map(type, values)) == {
        np.datetime64
    }:
        return as_arrow(np.array(list(values)))
    try:
        # Among objects, a NaN stands for a missing value of any type.
        array = pa.array(values, from_pandas=True)
    except OverflowError:
        return pa.array(values, pa.uint64(), from_pandas=True)
    if pa.types.is_temporal(array.type):
        _check_times_alike(list(compress(values, as_numpy(array.is_valid()))))
    return array


def _check_times_alike(times: list[Any]) -> None:
    """Arrow would drop the hours of a datetime among dates, and count a number from 1970."""
    families = set(map(_family, set(map(type, times))))
    if len(families) > 1:
        raise pa.ArrowInvalid("it mixes kinds of time")
    zones = map(getattr, times, repeat("tzinfo"), repeat(None))
    if families == {_family(dt.datetime)} and len(set(map(bool, zones))) > 1:
        raise pa.ArrowInvalid("some of its times have a zone, and some have none")


def _family(kind: type) -> Any:
    """Types of one family go into one column with nothing lost."""
    families = str, bool | np.bool_, Number, dt.datetime | np.datetime64, dt.date
    return next((family for family in families if issubclass(kind, family)), None)


def _mixed_types(values: Any, name: str, source: Source, cause: Exception) -> InputError:
    present = (each for each in enumerate(values) if not _is_null(each[1]))
    _, first = next(present, (0, None))
    for row, value in present:
        if _family(type(value)) != _family(type(first)):
            return source.error(row, name, value, f"the same type as {quote(first)} above it")
    return InputError(f"column {quote(name)} cannot be read: {cause}")


def _is_null(value: Any) -> bool:
    nan = isinstance(value, float) and math.isnan(value)
    return nan or value is None or type(value).__name__ in ("NAType", "NaTType")


def quote(value: object) -> str:
    """A value as messages show it: text in quotes, with control characters escaped."""
    if value is None:
        return "nothing"
    if isinstance(value, str):
        return printable(json.dumps(value[:200], ensure_ascii=False))
    return str(value)
