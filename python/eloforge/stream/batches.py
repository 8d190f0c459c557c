"""One pass over a scan: each batch as `Matches`, made while the one before it is rated."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Generator, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa

from eloforge import _core
from eloforge.arrays import Rows
from eloforge.data.batch import Needs, Window
from eloforge.data.column import Column
from eloforge.data.matches import Matches
from eloforge.data.scope import Scope
from eloforge.data.selection import rows_before
from eloforge.data.sides import Side, repeating_rows
from eloforge.data.source import Source
from eloforge.stream.chronology import forwards, whole_times

Item = TypeVar("Item")
SELF_MATCHES_NAMED = 10


class Stream(ABC):
    """What a replay needs of a `Scan`, so that a model can be imported without the file readers."""

    roles: Mapping[str, Any]

    @property
    def needs_new_process(self) -> bool:
        return False

    @abstractmethod
    def sources(self, columns: Sequence[str]) -> Iterator[Source]:
        """One pass, with the roles' columns and these."""


class StreamedMatches(Matches):
    """One batch. Its ids are numbered with the whole stream's, and it holds only the new ones."""

    def __init__(self, source: Source, roles: Mapping[str, Any]) -> None:
        self.roles: dict[str, Any] = dict(roles)
        self.self_matches: Rows = np.zeros(0, np.int64)
        super().__init__(source, **roles)

    def window(self, scope: Scope) -> Window:
        """Unlike a window in memory, it runs on to `until`: later batches learn from those rows."""
        first, stop, mask = scope.window(self)
        end = len(self) if scope.until is None else rows_before(self, scope.until, "until")
        return Window(first, end, mask) if first < stop else Window(end, end, None)

    def _drop_self_matches(self, sides: tuple[Side, Side]) -> None:
        """Without the warning, which `BatchReader` gives once for the whole stream."""
        self.self_matches = repeating_rows(self.ordered.sides)
        if len(self.self_matches):
            self.ordered.score[self.self_matches] = np.nan

    def _side(self, side: int) -> pa.Array:
        role = (("winner", "loser") if self.ordered.winner_first else ("a", "b"))[side]
        column, members, bounds, _ = Side.of(self._data, role, self.roles[role])
        ids = (
            Column(column.name, members, self._data)
            .plain()
            .cast(self.ordered.id_type)
            .combine_chunks()
        )
        return ids if bounds is None else pa.LargeListArray.from_arrays(bounds.astype(int), ids)


class BatchReader:
    """Reads a scan once. `finish` gives the one warning for all of its self-matches."""

    def __init__(self, scan: Stream, needs: Needs, scope: Scope, *, undated_last: bool = False):
        if not isinstance(scope.where, str | None):
            raise TypeError("for a stream, where= is the name of a column of true and false")
        self._roles, self._encoder = scan.roles, _core.Encoder()
        self._self_matches, self._named = 0, list[str]()
        self.sources = scan.sources([*needs.columns, *filter(None, [scope.where])])
        if (time := self._roles.get("time")) is not None:
            batches = forwards(self.sources, time, undated_last=undated_last)
            sorts = self._roles.get("order") is not None
            self.sources = whole_times(batches) if sorts else (source for source, _ in batches)

    def __iter__(self) -> Iterator[StreamedMatches]:
        for source in self.sources:
            source.encoder = self._encoder
            matches = StreamedMatches(source, self._roles)
            self._self_matches += len(matches.self_matches)
            rows = matches.self_matches[: SELF_MATCHES_NAMED - len(self._named)]
            self._named += map(source.locate, rows.tolist())
            yield matches

    def finish(self) -> None:
        if self._self_matches:
            rest = self._self_matches - len(self._named)
            rows = ", ".join(self._named) + (f" and {rest:,} more" if rest else "")
            message = f"the same entity is named twice, so these count as fixtures: {rows}"
            warnings.warn(message, stacklevel=4)


def ahead(items: Iterator[Item]) -> Generator[Item, None, None]:
    """The same items, each made on another thread while the caller works on the one before."""
    reader = ThreadPoolExecutor(1, thread_name_prefix="eloforge-scan")
    coming = reader.submit(next, items, None)
    try:
        while (item := coming.result()) is not None:
            coming = reader.submit(next, items, None)
            yield item
    finally:
        # A source that has stalled must not hold up Ctrl-C.
        reader.shutdown(wait=bool(wait([coming], timeout=0.5).done))
