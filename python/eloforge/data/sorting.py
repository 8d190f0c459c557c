"""A stable sort of rows by several keys."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from eloforge.arrays import Bools, Rows


def is_sorted(keys: list[NDArray[Any]]) -> bool:
    tied: Any = True
    for key in keys:
        if ((key[1:] < key[:-1]) & tied).any():
            return False
        if key is not keys[-1]:
            tied = tied & (key[1:] == key[:-1])
    return True


def stable_sort(keys: list[NDArray[Any]]) -> Rows:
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


def starts_of_runs(keys: list[NDArray[Any]], rows: int) -> Bools:
    """Which rows differ in some key from the row before. The first does."""
    starts = np.zeros(rows, np.bool_)
    starts[:1] = True
    for key in keys:
        starts[1:] |= key[1:] != key[:-1]
    return starts


def dense_ranks(keys: list[NDArray[Any]]) -> Rows:
    """Numbers from 0 up that sort as the keys do, and are equal where all of those are."""
    order = stable_sort(keys)
    ranks = np.empty(len(order), np.int64)
    ranks[order] = starts_of_runs([key[order] for key in keys], len(order)).cumsum() - 1
    return ranks
