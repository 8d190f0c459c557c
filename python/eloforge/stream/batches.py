"""One pass over a scan: each batch as `Matches`, made while the one before it is rated."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from typing import Any, TypeVar

import pyarrow as pa

from eloforge import _core
from eloforge.data.batch import Needs, Window
from eloforge.data.matches import Matches
from eloforge.data.reading import read_rows, read_sides
from eloforge.data.scope import Scope
from eloforge.data.screening import Screening
from eloforge.data.selection import rows_before
from eloforge.data.sides import side_ids
from eloforge.data.source import Source
from eloforge.errors import InputError
from eloforge.stream.chronology import forwards, whole_times

Item = TypeVar("Item")
# A few rows cannot tell matches that are listed twice from real return matches.
LEAST_ROWS_TO_DROP = 1 << 14


class Stream(ABC):
    """What a replay needs of a `Scan`, so that a model can be imported without the file readers."""

    roles: Mapping[str, Any]

    @abstractmethod
    def sources(self, columns: Sequence[str]) -> Iterator[Source]:
        """One pass, with the roles' columns and these."""


class StreamedMatches(Matches):
    """One batch. Its ids are numbered with the whole stream's, and it holds only the new ones."""

    def __init__(self, source: Source, roles: dict[str, Any], screening: Screening) -> None:
        self._roles = roles
        self._data, self.ordered = read_rows(source, screening, **roles)

    def window(self, scope: Scope) -> Window:
        """Unlike a window in memory, it runs on to `until`: later batches learn from those rows."""
        first, stop, mask = scope.window(self)
        end = len(self) if scope.until is None else rows_before(self, scope.until, "until")
        return Window(first, end, mask) if first < stop else Window(end, end, None)

    def _side(self, side: int) -> pa.Array:
        sides, id_type, _ = read_sides(self._data, self._roles)
        return side_ids(sides, side, id_type)


class BatchReader:
    """Reads a scan once. `finish` gives the warnings for all of it."""

    def __init__(self, scan: Stream, needs: Needs, scope: Scope, *, undated_last: bool = False):
        if not isinstance(scope.where, str | None):
            raise TypeError("for a stream, where= is the name of a column of true and false")
        roles = {role: given for role, given in scan.roles.items() if given is not None}
        self._roles, self._screening = roles, Screening(streamed=True)
        drops = roles.get("repeats") == "drop"
        sources = scan.sources([*needs.columns, *filter(None, [scope.where])])
        if "time" in roles:
            batches = forwards(
                sources, roles["time"], roles.get("time_unit"), undated_last=undated_last
            )
            if drops or "order" in roles or "match" in roles:
                sources = whole_times(batches, LEAST_ROWS_TO_DROP if drops else 1)
            else:
                sources = (source for source, _ in batches)
        elif drops or "match" in roles:
            option = "match=" if "match" in roles else 'repeats="drop"'
            raise InputError(f"in a stream, {option} compares the rows of one time: give time= too")
        self.sources = sources

    def __iter__(self) -> Iterator[StreamedMatches]:
        return self.batches(share_ids=lambda: True)

    def batches(self, *, share_ids: Callable[[], bool]) -> Iterator[StreamedMatches]:
        """Until `share_ids` says otherwise, each batch holds all of its own ids."""
        encoder = _core.Encoder()
        for source in self.sources:
            source.encoder = encoder if share_ids() else None
            yield StreamedMatches(source, self._roles, self._screening)
        self._screening.judge_samples()

    def finish(self) -> None:
        self._screening.warn()


def ahead(items: Iterator[Item]) -> Generator[Item, None, None]:
    """The same items, each made on another thread while the caller works on the one before."""
    from concurrent.futures import ThreadPoolExecutor, wait

    reader = ThreadPoolExecutor(1, thread_name_prefix="eloforge-scan")
    coming = reader.submit(next, items, None)
    try:
        while (item := coming.result()) is not None:
            coming = reader.submit(next, items, None)
            yield item
    finally:
        # A source that has stalled must not hold up Ctrl-C.
        reader.shutdown(wait=bool(wait([coming], timeout=0.5).done))
