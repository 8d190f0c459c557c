"""Ids of any integer or string type, alone or in teams, on their way to the engine and back."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from eloforge import _core
from eloforge.arrays import Rows
from eloforge.data.arrow import as_arrow, as_numpy
from eloforge.data.column import Column, is_text
from eloforge.data.source import Source, matrix_columns, quote
from eloforge.errors import InputError

AN_ID = "an id: an integer or a string"
_NATIVE = {pa.int32(), pa.int64(), pa.uint64(), pa.string(), pa.large_string(), pa.string_view()}


class Side(NamedTuple):
    """One side of every row. For teams, row i is `members[bounds[i]:bounds[i + 1]]`."""

    column: Column
    members: pa.ChunkedArray
    bounds: NDArray[np.uintp] | None
    id_type: pa.DataType

    @classmethod
    def of(cls, source: Source, role: str, given: Any) -> "Side":
        if source.names and is_list_of_names(given):
            return _team_of_columns([Column.of(source, role, name) for name in given])
        if getattr(given, "ndim", 1) == 2:
            return _team_of_columns(
                [Column.of(source, role, part) for part in matrix_columns(given)]
            )
        column = Column.of_labels(source, role, given)
        if hasattr(column.values.type, "value_field"):
            return _team_of_lists(column)
        members, id_type = _ids(column)
        if members.null_count:
            column.refuse(column.nulls(), AN_ID)
        return cls(column, members, None, id_type)


def is_list_of_names(given: Any) -> bool:
    return isinstance(given, list | tuple) and len(given) > 0 and isinstance(given[0], str)


def encode(a: Side, b: Side, encoder: _core.Encoder | None) -> tuple[_core.Sides, pa.DataType]:
    """Both sides in one numbering, and the type in which their ids go back to the user."""
    b.column.check_length(len(a.column))
    id_type = _shared_type(a.column, a.id_type, b.column, b.id_type)
    return _core.Sides((a.members.chunks, a.bounds), (b.members.chunks, b.bounds), encoder), id_type


def repeating_rows(sides: _core.Sides) -> Rows:
    """The rows that name one entity twice. Files do that for a bye, or for unknown players."""
    rows, first_within_a_team = sides.repeats()
    for side in () if first_within_a_team is None else (0, 1):
        codes, bounds = sides.side(side)
        if bounds is not None:
            row_of_seat = np.arange(len(bounds) - 1).repeat(np.diff(bounds).astype(np.int64))
            seats = np.sort(row_of_seat << 32 | codes)
            rows = np.union1d(rows, seats[1:][seats[1:] == seats[:-1]] >> 32)
    return rows


def as_given(ids: pa.Array, id_type: pa.DataType | None) -> pa.Array:
    """The engine's ids in the user's type, if they all still fit it."""
    if (
        id_type is None
        or id_type == ids.type
        or (len(ids) and is_text(ids.type) != is_text(id_type))
    ):
        return ids
    try:
        return ids.cast(id_type)
    except pa.ArrowInvalid:
        return ids


def _ids(column: Column) -> tuple[pa.ChunkedArray, pa.DataType]:
    """A column in a type that the engine reads, and the type to hand its ids back in."""
    values = column.values
    kind = values.type
    if pa.types.is_dictionary(kind):
        kind = kind.value_type
        if kind not in _NATIVE or any(chunk.dictionary.null_count for chunk in values.chunks):
            values = column.plain()
    if kind in _NATIVE:
        # Few of Arrow's functions take a string view.
        return values, pa.large_string() if kind == pa.string_view() else kind
    if pa.types.is_integer(kind):
        return values.cast(pa.int32() if kind.bit_width < 32 else pa.int64()), kind
    if pa.types.is_null(kind) or not len(values):
        return pa.chunked_array([pa.nulls(len(values), pa.string())]), pa.null()
    if pa.types.is_floating(kind) or pa.types.is_decimal(kind):
        # pandas turns integers into floats for the sake of one null, and DuckDB sums to decimals.
        return column.convert(lambda part: _whole_numbers(part, kind), AN_ID), pa.int64()
    raise column.error(0, AN_ID)


def _whole_numbers(values: pa.ChunkedArray, kind: pa.DataType) -> pa.ChunkedArray:
    if pa.types.is_floating(kind):
        numbers = as_numpy(values)
        if (np.abs(numbers) > 2 ** (np.finfo(numbers.dtype).nmant + 1)).any():
            raise pa.ArrowInvalid("two ids may have been rounded to one")
        values = pa.chunked_array([as_arrow(numbers, nulls=np.isnan(numbers))])
    return values.cast(pa.int64())


def _shared_type(
    first: Column, first_type: pa.DataType, second: Column, second_type: pa.DataType
) -> pa.DataType:
    if first_type == second_type or pa.null() in (first_type, second_type):
        known = second_type if first_type == pa.null() else first_type
        return pa.string() if known == pa.null() else known
    if is_text(first_type) != is_text(second_type):
        kind = "a string" if is_text(first_type) else "an integer"
        expected = f"{kind}, like the ids in column {quote(first.name)}"
        if not len(second):
            raise InputError(f"column {quote(second.name)}: expected {expected}")
        raise second.error(int(second.nulls().argmin()), expected)
    if is_text(first_type):
        return pa.large_string()
    return pa.uint64() if pa.uint64() in (first_type, second_type) else pa.int64()


def _team_of_columns(columns: list[Column]) -> Side:
    """A null is an empty place, so teams may differ in size."""
    first, rows = columns[0], len(columns[0])
    parts, id_type = [], pa.null()
    for column in columns:
        # A place that nobody fills may be of any type: pandas makes it floats.
        floats = pa.types.is_floating(column.check_length(rows).values.type)
        empty = rows and (column.nulls().all() if floats else column.values.null_count == rows)
        ids, kind = (pa.chunked_array([pa.nulls(rows)]), pa.null()) if empty else _ids(column)
        parts.append(Column(column.name, ids, column.source).plain())
        id_type = kind if id_type == pa.null() else _shared_type(first, id_type, column, kind)
    if id_type == pa.null():
        id_type = pa.string()
    stacked = pa.chunked_array([c for part in parts for c in part.cast(id_type).chunks], id_type)
    present = as_numpy(stacked.is_valid()).reshape(len(columns), rows).T
    places = np.arange(len(stacked)).reshape(len(columns), rows).T
    return _team(first, stacked.take(as_arrow(places[present])), present.sum(axis=1))


def _team_of_lists(column: Column) -> Side:
    lists = column.values.combine_chunks()
    sizes = as_numpy(lists.value_lengths(), null=0)
    members = pa.chunked_array([lists.flatten()])
    if members.null_count:
        present = as_numpy(members.is_valid())
        sizes = np.bincount(np.repeat(np.arange(len(sizes)), sizes)[present], minlength=len(sizes))
        members = Column(column.name, members, column.source).plain().drop_null()
    return _team(column, members, sizes)


def _team(column: Column, members: pa.ChunkedArray, sizes: NDArray[np.integer]) -> Side:
    column.refuse(sizes == 0, "a team of at least one id")
    bounds = np.zeros(len(sizes) + 1, np.uintp)
    np.cumsum(sizes, out=bounds[1:], dtype=np.uintp)
    try:
        ids, id_type = _ids(Column(column.name, members, column.source))
    except InputError:
        raise column.error(0, "teams of integers or of strings") from None
    return Side(column, ids, bounds, id_type)
