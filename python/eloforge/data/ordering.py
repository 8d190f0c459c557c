"""The order in which rows were played."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from eloforge.arrays import Bools, Rows
from eloforge.data.arrow import as_numpy
from eloforge.data.column import Column
from eloforge.data.times import Times


def playing_order(
    times: Times | None, order: list[Column], played: Bools, newest_first: bool | None
) -> tuple[Rows | None, Bools | None]:
    """The input rows in playing order, or `None` if they stand in it; undated fixtures go last.
    Then which of them `order` fails to tell from the row before, or `None` if there are none."""
    undated = np.isnan(times.ticks) if times else np.zeros(0, np.bool_)
    keys = [undated] if undated.any() else []
    keys += [times.exact] if times else []
    keys += [_ranks(column, played) for column in order]
    in_order = _is_sorted(keys)
    if newest_first is None and not in_order and times is not None and not order:
        newest_first = _only_falls(times.exact[played])
    if newest_first:
        rows = _bottom_up(keys, len(played))
    else:
        rows = None if in_order else _stable_sort(keys)
    return rows, _ties(keys, rows) if order else None


def _bottom_up(keys: list[NDArray[Any]], rows: int) -> Rows | None:
    keys = [key[::-1] for key in keys]
    return rows - 1 - (np.arange(rows) if _is_sorted(keys) else _stable_sort(keys))


def _ties(keys: list[NDArray[Any]], rows: Rows | None) -> Bools | None:
    ties = np.arange(len(keys[0])) > 0
    # The last key tells most rows apart, so the others seldom need a look.
    for key in reversed(keys):
        ordered = key if rows is None else key[rows]
        ties[1:] &= ordered[1:] == ordered[:-1]
        if not ties.any():
            return None
    return ties


def _ranks(column: Column, played: Bools) -> NDArray[Any]:
    """Numbers that sort as the column does. An ordered categorical keeps its own order."""
    values = column.values
    if pa.types.is_integer(values.type) and not values.null_count:
        return as_numpy(values)
    codes, distinct = column.categories()
    column.refuse((codes < 0) & played, "a value to order the match by")
    ranks = np.arange(len(distinct) + 1)
    if not getattr(values.type, "ordered", False):
        import pyarrow.compute as pc

        ranks[as_numpy(pc.sort_indices(distinct))] = np.arange(len(distinct))
    return ranks[codes]


def _only_falls(times: NDArray[Any]) -> bool:
    return len(times) > 1 and times[-1] < times[0] and bool((times[1:] <= times[:-1]).all())


def _is_sorted(keys: list[NDArray[Any]]) -> bool:
    tied: Any = True
    for key in keys:
        if ((key[1:] < key[:-1]) & tied).any():
            return False
        if key is not keys[-1]:
            tied = tied & (key[1:] == key[:-1])
    return True


def _stable_sort(keys: list[NDArray[Any]]) -> Rows:
    """Sorts by the last key first. Each pass packs part of a key with the row's place into one
    integer, because NumPy sorts plain integers with SIMD, many times faster than it argsorts."""
    rows = len(keys[0])
    places = np.arange(rows, dtype=np.uint64)
    place_bits = np.uint64(rows.bit_length())
    order: Rows | None = None
    for key in map(_unsigned, reversed(keys)):
        for shift in range(0, int(key.max()).bit_length(), 64 - int(place_bits)):
            packed = (key if order is None else key[order]) >> np.uint64(shift)
            packed <<= place_bits
            packed |= places
            packed.sort()
            packed &= (np.uint64(1) << place_bits) - np.uint64(1)
            order = packed.view(np.int64) if order is None else order[packed.view(np.int64)]
    return np.arange(rows) if order is None else order


def _unsigned(key: NDArray[Any]) -> NDArray[np.uint64]:
    """Integers from 0 up that sort as the key does."""
    if key.dtype.kind == "f":
        bits = (key + 0.0).view(np.int64)
        key = np.where(bits < 0, bits ^ np.int64(2**63 - 1), bits)
    unsigned = key.astype(np.uint64)
    unsigned -= key.min(keepdims=True).astype(np.uint64)
    return unsigned
