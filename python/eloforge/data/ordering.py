"""The order in which rows were played."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from eloforge.arrays import Bools, Floats, Rows
from eloforge.data.arrow import as_numpy
from eloforge.data.column import Column, label_name, label_names
from eloforge.data.ordered import OrderedRows
from eloforge.data.sides import is_list_of_names, members
from eloforge.data.sorting import is_sorted, stable_sort, starts_of_runs
from eloforge.data.source import Source, quote
from eloforge.data.text_order import as_typed, counting_order
from eloforge.data.times import Times
from eloforge.errors import InputError, some


class Key(NamedTuple):
    """One column of `order`, as numbers that sort as it does."""

    column: Column
    ranks: NDArray[Any]
    # For text of several patterns, each row's. Rows that differ in it have no known order.
    patterns: Rows | None = None


def order_given(source: Source, order: Any) -> list[tuple[Any, Sequence[Any] | None]]:
    """Each column of `order`, as a name or values, with any list of its values in order."""
    if is_list_of_names(order):
        several = bool(source.names)
    else:
        several = (
            isinstance(order, list | tuple) and len(order) > 0 and hasattr(order[0], "__len__")
        )
    parts = (
        each.items() if isinstance(each, Mapping) else [(each, None)]
        for each in (order if several else [order])
    )
    return [pair for part in parts for pair in part]


def key_of(column: Column, listed: Sequence[Any] | None, score: Floats) -> Key:
    values = column.values
    if listed is None and pa.types.is_integer(values.type) and not values.null_count:
        return Key(column, as_numpy(values))
    codes, distinct = column.categories()
    if codes.min(initial=0) < 0:
        column.refuse((codes < 0) & ~np.isnan(score), "a value to order the match by")
    ranks, patterns = np.arange(len(distinct)), None
    if listed is not None:
        ranks = _listed_ranks(column, listed, distinct)
        expected = f"one of {some(map(quote, listed), most=12)}. Add it to the list in order=."
        column.refuse(np.append(ranks < 0, False)[codes], expected)
    elif column.has_own_order():
        pass
    elif column.holds_text():
        if (typed := as_typed(column, distinct)) is not None:
            return key_of(typed, None, score)
        ranks, patterns = counting_order(distinct)
    else:
        import pyarrow.compute as pc

        ranks[as_numpy(pc.sort_indices(distinct))] = np.arange(len(distinct))
    # The extra entry is for the code of a null, −1. A fixture that has one comes last.
    patterns = np.append(patterns, -1)[codes] if patterns is not None and patterns.any() else None
    return Key(column, np.append(ranks, len(listed or distinct))[codes], patterns)


def _listed_ranks(column: Column, listed: Sequence[Any], distinct: pa.Array) -> Rows:
    is_list = isinstance(listed, list | tuple | range)
    rank = {label_name(value): at for at, value in enumerate(listed)} if is_list else {}
    if not rank or len(rank) < len(listed):
        raise InputError(
            f"order: {quote(column.name)} has {listed!r}, expected a list of its values, each "
            "once, from the first played to the last"
        )
    return np.array([rank.get(name, -1) for name in label_names(distinct)], np.int64)


def playing_order(
    times: Times | None, order: list[Key], score: Floats, newest_first: bool | None
) -> tuple[Rows | None, Bools | None]:
    """The input rows in playing order, or `None` if they stand in it; undated fixtures go last.
    Then which of them `order` fails to tell from the row before, or `None` if there are none."""
    keys = _time_keys(times) + [key.ranks for key in order]
    in_order = is_sorted(keys)
    if newest_first is None and not in_order and times is not None and not order:
        newest_first = _only_falls(times.exact[~np.isnan(score)])
    rows = None
    if newest_first or not in_order:
        rows = _bottom_up(keys, len(score)) if newest_first else stable_sort(keys)
    return rows, _ties(keys, rows) if order else None


def check_decided(rows: OrderedRows, times: Times | None, order: list[Key]) -> None:
    """Refuses text that has no order where it would decide that of one entity's matches."""
    for at, key in enumerate(order):
        if key.patterns is None or np.isnan(rows.score).all():
            continue
        patterns = rows.in_playing_order(key.patterns)
        earlier = _time_keys(times) + [each.ranks for each in order[:at]]
        starts = starts_of_runs([*map(rows.in_playing_order, earlier)], len(patterns))
        if not ((patterns[1:] != patterns[:-1]) & ~starts[1:]).any():
            continue
        first, second = _meetings(rows, starts, patterns)
        if (period := rows.period_values()) is not None:
            periods = starts_of_runs([period], len(period)).cumsum()
            first, second = (each[periods[first] != periods[second]] for each in (first, second))
        if len(first):
            raise _undecided(key.column, rows.input_row(first[0]), rows.input_row(second[0]))


def _meetings(rows: OrderedRows, starts: Bools, patterns: Rows) -> tuple[Rows, Rows]:
    """Pairs of rows in one run that share an entity but not a pattern."""
    entities, of_rows = members(rows.sides)
    keys = starts.cumsum()[of_rows] * (int(entities.max()) + 1) + entities
    by_entity = stable_sort([keys])
    keys, of_rows = keys[by_entity], of_rows[by_entity]
    kinds = patterns[of_rows]
    found = np.flatnonzero((keys[1:] == keys[:-1]) & (kinds[1:] != kinds[:-1]))
    found = found[(kinds[found] >= 0) & (kinds[found + 1] >= 0)]
    return of_rows[found], of_rows[found + 1]


def _undecided(column: Column, row: int, other: int) -> InputError:
    row, other = sorted((row, other))
    values = label_names(column.categories()[1])
    return InputError(
        f"{column.source.locate(other)}, column {quote(column.name)}: nothing says whether "
        f"{quote(column.values[other].as_py())} comes before or after "
        f"{quote(column.values[row].as_py())} in {column.source.locate(row)}, and one entity plays "
        f"in both. Pass order={{{quote(column.name)}: [...]}}, with its values from the first "
        f"played to the last. They are {some(map(quote, values), most=12)}."
    )


def _time_keys(times: Times | None) -> list[NDArray[Any]]:
    if times is None:
        return []
    if times.undated is None:
        return [times.exact]
    return [times.undated, np.where(times.undated, 0, times.exact)]


def _bottom_up(keys: list[NDArray[Any]], rows: int) -> Rows | None:
    keys = [key[::-1] for key in keys]
    return rows - 1 - (np.arange(rows) if is_sorted(keys) else stable_sort(keys))


def _ties(keys: list[NDArray[Any]], rows: Rows | None) -> Bools | None:
    ties = np.ones(len(keys[0]), np.bool_)
    ties[:1] = False
    # The last key tells most rows apart, so the others seldom need a look.
    for key in reversed(keys):
        ordered = key if rows is None else key[rows]
        ties[1:] &= ordered[1:] == ordered[:-1]
        if not ties.any():
            return None
    return ties


def _only_falls(times: NDArray[Any]) -> bool:
    return len(times) > 1 and times[-1] < times[0] and bool((times[1:] <= times[:-1]).all())
