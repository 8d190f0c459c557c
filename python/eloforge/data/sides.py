"""Ids of any integer or string type, alone or in teams, on their way to the engine and back."""

import uuid
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from eloforge import _core
from eloforge.arrays import Rows
from eloforge.data.arrow import as_arrow, as_numpy
from eloforge.data.column import Column, is_text, label_names
from eloforge.data.names import Naming
from eloforge.data.sorting import stable_sort
from eloforge.data.source import Source, matrix_columns, quote
from eloforge.errors import InputError

AN_ID = "an id: an integer or a string"
_NATIVE = {
    kind.id
    for kind in (
        pa.int32(),
        pa.int64(),
        pa.uint64(),
        pa.string(),
        pa.large_string(),
        pa.string_view(),
    )
}
# A side's codes and, for teams, its rows' bounds.
Coded: TypeAlias = tuple[NDArray[np.uint32], NDArray[np.uintp] | None]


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
        if column.holds_lists():
            return _team_of_lists(column)
        members, id_type = _ids(column)
        if members.null_count:
            column.refuse(column.nulls(), AN_ID)
        return cls(column, members, None, id_type)


def is_list_of_names(given: Any) -> bool:
    return isinstance(given, list | tuple) and len(given) > 0 and isinstance(given[0], str)


def encode(
    a: Side, b: Side, naming: Naming, encoder: _core.Encoder | None
) -> tuple[_core.Sides, pa.DataType]:
    """Both sides in one numbering, and the type in which their ids go back to the user."""
    b.column.check_length(len(a.column))
    id_type = _shared_type(a.column, a.id_type, b.column, b.id_type)
    given = (a.members.chunks, a.bounds), (b.members.chunks, b.bounds)
    if not naming and a.bounds is None and b.bounds is None:
        return _core.Sides(*given, encoder), id_type
    sides = _core.Sides(*given)
    if naming:
        sides = renamed(sides, naming)
    elif sides.repeats()[1] is not None:
        sides = from_codes(sides.ids(), *(_once_each(*sides.side(side)) for side in (0, 1)))
    return sides if encoder is None else from_codes(*as_codes(sides), encoder=encoder), id_type


def renamed(sides: _core.Sides, naming: Naming) -> _core.Sides:
    """The sides with their aliases followed, and each cell split into its team."""
    ids = sides.ids()
    if not len(ids):
        return sides
    teams = list(map(naming.members, label_names(ids)))
    names = _core.coded_texts([name for team in teams for name in team])
    if names is None:
        raise InputError("aliases= has a name that is not valid text")
    try:
        new_ids = names.dictionary.cast(ids.type)
    except pa.ArrowInvalid:
        raise InputError("the ids are integers, so aliases= must map to integers") from None
    sizes = np.array(list(map(len, teams)))
    new_codes, ends, both = as_numpy(names.indices).astype(np.uint32), sizes.cumsum(), []
    for side in 0, 1:
        codes, bounds = sides.side(side)
        if naming.separator is None or not is_text(ids.type):
            both.append(_once_each(new_codes[ends[codes] - 1], bounds))
            continue
        grown = np.append(0, sizes[codes].cumsum())
        places = np.arange(grown[-1]) + (ends[codes] - grown[1:]).repeat(sizes[codes])
        bounds = (grown if bounds is None else grown[bounds]).astype(np.uintp)
        both.append(_once_each(new_codes[places], bounds))
    return from_codes(new_ids, *both)


def _once_each(codes: NDArray[np.uint32], bounds: NDArray[np.uintp] | None) -> Coded:
    """Files write a singles match among doubles by naming the player twice."""
    if bounds is None or not len(codes):
        return codes, bounds
    rows = member_rows(bounds)
    order = stable_sort([keys := rows * (int(codes.max()) + 1) + codes])
    kept = np.ones(len(codes), np.bool_)
    kept[order[1:][keys[order[1:]] == keys[order[:-1]]]] = False
    return codes[kept], np.append(0, kept.cumsum())[bounds].astype(np.uintp)


def as_codes(sides: _core.Sides) -> tuple[pa.Array, Coded, Coded]:
    return sides.ids(), sides.side(0), sides.side(1)


def from_codes(ids: pa.Array, *sides: Coded, encoder: _core.Encoder | None = None) -> _core.Sides:
    """Ids that no row has are left out."""
    a, b = (
        ([pa.DictionaryArray.from_arrays(as_arrow(codes), ids)], bounds) for codes, bounds in sides
    )
    return _core.Sides(a, b, encoder)


def member_rows(bounds: NDArray[np.uintp]) -> Rows:
    """The row of each member of some teams."""
    return np.arange(len(bounds) - 1).repeat(np.diff(bounds).astype(np.int64))


def members(sides: _core.Sides) -> tuple[NDArray[np.uint32], Rows]:
    """The entity and the row of each member of side a, and then of side b."""
    both = sides.side(0), sides.side(1)
    rows = [np.arange(len(codes)) if ends is None else member_rows(ends) for codes, ends in both]
    return np.concatenate([codes for codes, _ in both]), np.concatenate(rows)


def team_keys(sides: _core.Sides) -> list[NDArray[Any]]:
    """For each side, numbers that are equal where the teams are, in whatever order they stand."""
    both = sides.side(0), sides.side(1)
    if both[0][1] is None and both[1][1] is None:
        return [codes for codes, _ in both]
    keys = []
    for codes, bounds in both:
        # SplitMix64, so that two teams' sums agree by a chance of one in 2^64.
        mixed = (codes.astype(np.uint64) + 1) * np.uint64(0x9E3779B97F4A7C15)
        for shift, factor in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1):
            mixed = (mixed ^ mixed >> np.uint64(shift)) * np.uint64(factor)
        sums = np.append(np.uint64(0), mixed.cumsum())
        keys.append(mixed if bounds is None else np.diff(sums[bounds]))
    return keys


def side_ids(sides: _core.Sides, side: int, id_type: pa.DataType) -> pa.Array:
    """One side's ids, or lists of them."""
    codes, bounds = sides.side(side)
    ids = as_given(sides.ids(), id_type).take(as_arrow(codes))
    if bounds is None:
        return ids
    return pa.LargeListArray.from_arrays(as_arrow(bounds.astype(np.int64)), ids)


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
        if kind.id not in _NATIVE or any(chunk.dictionary.null_count for chunk in values.chunks):
            values = column.plain()
    if kind.id in _NATIVE:
        # Few of Arrow's functions take a string view.
        return values, pa.large_string() if kind == pa.string_view() else kind
    if pa.types.is_integer(kind):
        return values.cast(pa.int32() if kind.bit_width < 32 else pa.int64()), kind
    if pa.types.is_null(kind) or not len(values):
        return pa.chunked_array([pa.nulls(len(values), pa.string())]), pa.null()
    if pa.types.is_floating(kind) or pa.types.is_decimal(kind):
        # pandas turns integers into floats for the sake of one null, and DuckDB sums to decimals.
        return column.convert(lambda part: _whole_numbers(part, kind), AN_ID), pa.int64()
    if getattr(kind, "extension_name", None) == "arrow.uuid":
        codes, distinct = column.categories()
        texts = pa.array([str(uuid.UUID(bytes=each)) for each in distinct.to_pylist()], pa.string())
        return pa.chunked_array([texts.take(as_arrow(codes, nulls=codes < 0))]), pa.string()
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
