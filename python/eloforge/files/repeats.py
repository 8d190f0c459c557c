"""A match that is in two files."""

from collections import Counter, deque
from collections.abc import Mapping
from copy import copy
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa

from eloforge.arrays import Floats, Rows
from eloforge.data.column import Column, label_names
from eloforge.data.roles import SIDES, columns_of
from eloforge.data.times import Times
from eloforge.errors import InputError
from eloforge.files.source import FileSource

# Without times a rematch looks like a repeat, unless this many rows in a row are the same.
SAME_RUN = 10
ROWS_REMEMBERED = 1 << 20
_ADVICE = 'Pass repeats="drop" to count such a match once, or repeats="keep" if they are two.'


class Repeats:
    """Refuses or drops them. Of a stream, it remembers the last batches."""

    def __init__(self, roles: Mapping[str, Any], advice: str = _ADVICE) -> None:
        self._roles, self._advice, self._recent = roles, advice, deque[Any](maxlen=256)

    def settle(self, source: FileSource, file: int | Rows) -> None:
        """`file` is the number of the file, of all the rows or of each."""
        roles, recent, ticks = self._roles, self._recent, np.full(1, np.nan)
        # Rows with one id are one match anyway.
        if roles.get("repeats") == "keep" or roles.get("match") or not len(source):
            return
        if time := roles.get("time"):
            ticks = Times.of(Column.of(source, "time", time), roles.get("time_unit")).ticks
        first, last, whole = np.fmin.reduce(ticks), np.fmax.reduce(ticks), copy(source)
        while sum(len(each[1]) for each in recent) > ROWS_REMEMBERED:
            recent.popleft()
        own = np.broadcast_to(file, len(source))
        recent.append((last, own, whole, cache(lambda: _fingerprints(whole, roles, ticks))))
        _, files, sources, keys = zip(*(x for x in recent if not x[0] < first), strict=True)
        if files[0][0] == own[-1]:
            return
        find = _same_rows if time else _same_runs
        found = find(np.concatenate([each() for each in keys]), np.concatenate(files))[-len(own) :]
        if len(rows := np.flatnonzero(found >= 0)) and roles.get("repeats") is None:
            ends = np.cumsum([len(each) for each in files])
            at = ends.searchsorted(found[rows[0]], "right")
            earlier = sources[at].locate(found[rows[0]] - ends[at] + len(files[at]))
            raise InputError(f"{source.locate(rows[0])} repeats {earlier}. {self._advice}")
        source.keep(found < 0)


def _fingerprints(source: FileSource, roles: Mapping[str, Any], ticks: Floats) -> Rows:
    """A number for each row, equal where the time, the sides, the result and the order are."""
    keys, aliases = ticks.view(np.int64), roles.get("aliases") or {}
    for name in columns_of(roles, *SIDES, "score", "points", "order"):
        column = Column.of_labels(source, "", name)
        if pa.types.is_nested(column.values.type):
            column.values = pa.chunked_array([map(str, column.values.to_pylist())])
        codes, distinct = column.categories()
        hashes = np.array([*(hash(aliases.get(x, x)) for x in label_names(distinct)), 0])
        keys = (keys ^ (keys >> 32) ^ hashes[codes]) * 0x2545F4914F6CDD1D
    return keys


def _same_rows(keys: Rows, files: Rows) -> Rows:
    """The row of an earlier file that each repeats, or −1. Two like games in one file are two."""
    found, ordered = np.full(len(keys), -1), np.sort(keys)
    firsts, counts = dict[Any, Any](), Counter[Any]()
    for row in np.flatnonzero(np.isin(keys, ordered[1:][ordered[1:] == ordered[:-1]])):
        counts[seen := (keys[row], files[row])] += 1
        if (first := firsts.setdefault((keys[row], counts[seen]), row)) != row:
            found[row] = first
    return found


def _same_runs(keys: Rows, files: Rows) -> Rows:
    """The same, for a copy of a file, one that has grown, or one that overlaps another's end."""
    found, whole = np.full(len(keys), -1), keys.tobytes()
    for start in np.flatnonzero(np.diff(files)) + 1:
        if (first := whole.find(keys[start:][:SAME_RUN].tobytes(), 0, 8 * start) // 8) >= 0:
            size = min(files.searchsorted(files[at], "right") - at for at in (first, start))
            if size >= SAME_RUN and (keys[first:][:size] == keys[start:][:size]).all():
                found[start:][:size] = range(first, first + size)
    return found
