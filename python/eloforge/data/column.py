"""One role's values, with the name and the source to cite when one of them is wrong."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from eloforge.arrays import Bools, Floats
from eloforge.data.arrow import as_numpy, is_number
from eloforge.data.source import Source, coded_texts, quote, to_arrow
from eloforge.errors import InputError

_TEXT = {kind.id for kind in (pa.string(), pa.large_string(), pa.string_view())}


@dataclass
class Column:
    name: str
    values: pa.ChunkedArray
    source: Source

    @classmethod
    def of(cls, source: Source, role: str, given: Any, *, numeric: bool = False) -> "Column":
        """`given` is the name of one of the source's columns, or the values themselves."""
        if not isinstance(given, str):
            return cls(role, to_arrow(given, role, source), source)
        if not source.names:
            raise InputError(f"column {quote(given)} is needed, but Matches was given no data")
        name = source.resolve(given)
        return cls(name, source.numbers(name) if numeric else source.column(name), source)

    @classmethod
    def of_labels(cls, source: Source, role: str, given: Any) -> "Column":
        """`of`, for values that repeat."""
        if isinstance(given, str) and source.names:
            return cls(name := source.resolve(given), source.labels(name), source)
        coded = coded_texts(given)
        return cls.of(source, role, given if coded is None else coded)

    def __len__(self) -> int:
        return len(self.values)

    def check_length(self, rows: int) -> "Column":
        if len(self) != rows:
            raise InputError(
                f"column {quote(self.name)} has {len(self):,} values, expected {rows:,}: "
                "one for each match"
            )
        return self

    def error(self, row: int, expected: str) -> InputError:
        return self.source.error(row, self.name, self.values[row].as_py(), expected)

    def refuse(self, bad: Bools, expected: str) -> None:
        """Raises for the first bad row, if there is one."""
        if bad.any():
            raise self.error(int(bad.argmax()), expected)

    def nulls(self) -> Bools:
        return as_numpy(self.plain().is_null(nan_is_null=True))

    def plain(self) -> pa.ChunkedArray:
        """The values in a type that all of Arrow's functions take."""
        values = self.castable()
        if pa.types.is_dictionary(values.type):
            values = values.cast(values.type.value_type)
        plain = _without_views(values.type)
        return values if plain == values.type else values.cast(plain)

    def castable(self) -> pa.ChunkedArray:
        """The values in a type that Arrow can cast, with no row copied."""
        values = self.values
        if isinstance(values.type, pa.BaseExtensionType):
            storage = values.type.storage_type
            values = pa.chunked_array([chunk.storage for chunk in values.chunks], storage)
        if not pa.types.is_dictionary(kind := values.type):
            return values
        if pa.types.is_string_view(kind.value_type):
            return values.cast(pa.dictionary(kind.index_type, pa.large_string(), kind.ordered))
        if isinstance(kind.value_type, pa.BaseExtensionType):
            # Such as the intervals of `pandas.cut`, which Arrow cannot compare.
            chunks = (
                pa.DictionaryArray.from_arrays(
                    chunk.indices,
                    pa.array(map(str, chunk.dictionary.to_pylist()), pa.string()),
                    ordered=kind.ordered,
                )
                for chunk in values.chunks
            )
            return pa.chunked_array(
                chunks, pa.dictionary(kind.index_type, pa.string(), kind.ordered)
            )
        return values

    def holds_lists(self) -> bool:
        return hasattr(self.values.type, "value_field")

    def holds_text(self) -> bool:
        kind = self.values.type
        return is_text(kind.value_type if pa.types.is_dictionary(kind) else kind)

    def floats(self, expected: str = "a number") -> Floats:
        """The values as float64, with NaN for a null. Read-only if it is Arrow's memory."""
        values = self.values
        if not is_number(values.type):
            values = self.convert(lambda part: part.cast(pa.float64(), safe=False), expected)
        return as_numpy(values, dtype=np.float64)

    def convert(self, cast: Callable[[Any], Any], expected: str) -> pa.ChunkedArray:
        """`cast` of the values, or an error for the first row that it refuses."""
        values = self.plain()
        try:
            return cast(values)
        except pa.ArrowException:
            # Arrow does not say which row it was, so halve the range until one is left.
            low, high = 0, len(values)
        while high - low > 1:
            middle = (low + high) // 2
            try:
                cast(values[low:middle])
                low = middle
            except pa.ArrowException:
                high = middle
        if not len(values):
            raise InputError(f"column {quote(self.name)} holds {values.type}, expected {expected}")
        raise self.error(low, expected)

    def categories(self) -> tuple[NDArray[np.int32], pa.Array]:
        """Each row's index among the distinct values, −1 for a null or NaN; and those values."""
        values = self.castable()
        if values.null_count == len(values):
            return np.full(len(values), -1, np.int32), pa.nulls(0, pa.string())
        if pa.types.is_dictionary(values.type):
            recodings, dictionary = self._unified(values)
            pairs = zip(values.chunks, recodings, strict=True)
            codes = np.concatenate(
                [new.take(as_numpy(old.indices, null=-1, dtype=np.int32)) for old, new in pairs]
            )
        else:
            encoded = self._encoded().combine_chunks()
            codes, dictionary = as_numpy(encoded.indices, null=-1), encoded.dictionary
        distinct = Column(self.name, pa.chunked_array([dictionary]), self.source)
        if pa.types.is_floating(dictionary.type) and (missing := distinct.nulls()).any():
            codes = np.where(missing[codes], np.int32(-1), codes)
        return np.require(codes, requirements="W"), distinct.plain().combine_chunks()

    def has_own_order(self) -> bool:
        """Whether it is an ordered category, and `categories` lists its values in that order."""
        if not getattr(self.values.type, "ordered", False):
            return False
        recodings, distinct = self._unified(self.castable())
        orders = [list(dict.fromkeys(each[each >= 0].tolist())) for each in recodings]
        whole = max(map(len, orders), default=0) == len(distinct)
        return whole and all(order == sorted(order) for order in orders)

    def _encoded(self) -> pa.ChunkedArray:
        return self.convert(lambda part: part.dictionary_encode(), "a number or text")

    def _unified(self, values: pa.ChunkedArray) -> tuple[list[NDArray[np.int32]], pa.Array]:
        """One dictionary with no null or repeat, in the order of the longest; and for each chunk,
        its own values' codes in that, and then −1."""
        own: list[pa.Array] = []
        used = []
        for chunk in values.chunks:
            if not (own and own[-1].equals(chunk.dictionary)):
                own.append(chunk.dictionary)
            used.append(len(own) - 1)
        order = sorted(range(len(own)), key=lambda at: -len(own[at]))
        stacked = pa.chunked_array([own[at] for at in order], values.type.value_type)
        encoded = Column(self.name, stacked, self.source)._encoded().combine_chunks()
        parts = np.split(
            as_numpy(encoded.indices, null=-1), np.cumsum([len(own[at]) for at in order])
        )
        recodings = {
            at: np.append(part, np.int32(-1)) for at, part in zip(order, parts, strict=False)
        }
        return [recodings[at] for at in used], encoded.dictionary


def _without_views(kind: pa.DataType) -> pa.DataType:
    """polars exports its text as views, which few of Arrow's functions take."""
    if pa.types.is_large_list(kind):
        return pa.large_list(kind.value_field.with_type(_without_views(kind.value_type)))
    if pa.types.is_binary_view(kind):
        return pa.large_binary()
    return pa.large_string() if pa.types.is_string_view(kind) else kind


def joined(columns: list[Column]) -> Column:
    """Text that is equal in two rows where all of these columns are, and null where any is."""
    import pyarrow.compute as pc

    parts = []
    for column in columns:
        codes, distinct = column.categories()
        names = pa.array(map(repr, label_names(distinct)), pa.string())
        parts.append(names.take(pa.array(codes, mask=codes < 0)))
    values = pa.chunked_array([pc.binary_join_element_wise(*parts, ", ")])
    return Column(" and ".join(column.name for column in columns), values, columns[0].source)


def is_text(kind: pa.DataType) -> bool:
    return kind.id in _TEXT


def label_names(values: pa.Array) -> list[str]:
    """The names by which the engine knows contexts and seasons: 2010 and 2010.0 are one, as are
    True and 1."""
    if values.type == pa.bool_() or (pa.types.is_decimal(values.type) and values.type.scale):
        values = values.cast(pa.float64())
    names = [name or "" for name in values.cast(pa.large_string()).to_pylist()]
    if pa.types.is_floating(values.type):
        # Arrow writes a large whole number with an exponent.
        return [str(int(float(name))) if "e+" in name else name for name in names]
    return names


def label_name(value: object) -> str | None:
    if value is None or value != value:
        return None
    if isinstance(value, int):
        return str(int(value))
    return value if isinstance(value, str) else label_names(pa.array([value]))[0]
