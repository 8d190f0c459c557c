"""Matches that are read a batch at a time."""

import os
from collections.abc import Iterator, Sequence
from copy import deepcopy
from itertools import chain
from numbers import Integral
from typing import Any, Unpack

import pyarrow as pa

from eloforge.data.roles import SIDES, columns_of, wanted_columns
from eloforge.data.source import Source
from eloforge.errors import InputError, some
from eloforge.files.paths import expand
from eloforge.files.reader import NOTATION, Files, Options, split
from eloforge.stream import tables
from eloforge.stream.batches import Stream

BATCH_ROWS = 1 << 18
# A one-shot stream of up to this many rows is kept, if a second pass is needed.
SHORT_ROWS = 1 << 20
HOW_TO_REREAD = (
    "Scan files, a pyarrow dataset, or a function that opens the stream anew, such as "
    "scan(lambda: connection.sql(query), ...)."
)


def scan(
    source: Any,
    *,
    entities: int | None = None,
    batch_rows: int = BATCH_ROWS,
    **options: Unpack[Options],
) -> "Scan":
    """Matches for `replay`, `sweep` and `tune` that need not fit in memory. No row is read yet.

    The rows must come oldest first. `order` may still sort the rows of one time.

    Args:
        source: Paths, globs or folders, as for `read`; a pyarrow dataset; a polars
            `LazyFrame`; any Arrow stream, such as a `RecordBatchReader` or a DuckDB query; an
            iterable of batches or tables; or a function that returns such a stream, which can then
            be read again.
        entities: At most how many ids there are. A sweep of a stream that can be read only once
            uses it to tell, before it starts, whether one pass will do.
        batch_rows: About how many rows are handled at a time. It changes no forecast.
        **options: As for `read`. Those that only files have, such as `derive`, are not for an
            Arrow stream.

    Examples:
        >>> from eloforge import Elo
        >>> days = ({"w": ["Ann"], "l": ["Bo"], "day": [day]} for day in range(3))
        >>> Elo().replay(scan(days, winner="w", loser="l", time="day")).metrics().n
        3
    """
    return Scan(source, options, entities, batch_rows)


class Scan(Stream):
    """A stream of matches, with the role of each column. `eloforge.scan` makes one."""

    def __init__(
        self, source: Any, options: Options, entities: int | None, batch_rows: int
    ) -> None:
        # Absolute, for the sake of workers that have another working folder.
        self._paths = [path.absolute() for path in expand(source)] if _is_paths(source) else []
        roles, self._notation = split(options)
        if self._paths:
            # The files may have a say in the roles.
            if not columns_of(roles, *SIDES) or options.keys() & {"derive", "neutral"}:
                roles = Files(self._paths, options, hold=False).roles
        elif given := options.keys() - {*roles, *NOTATION}:
            raise TypeError(f"{min(given)}= is for files, and not for a stream")
        elif not wanted_columns(roles)[0]:
            raise TypeError("name the columns of the sides: a= and b=, or winner= and loser=")
        for name, count in ("batch_rows", batch_rows), ("entities", entities):
            if count is not None and not (isinstance(count, Integral) and 1 <= count < 2**32):
                raise ValueError(f"{name} is {count!r}, expected a whole number from 1 to 2^32")
        if roles.get("newest_first"):
            raise InputError("a stream cannot be read bottom-up: sort it, or use eloforge.read")
        if roles.get("order") is not None and roles.get("time") is None:
            raise InputError("in a stream, order= sorts the rows of one time: give time= too")
        self.roles = {**roles, "newest_first": False}
        self._options, self.entities, self._batch_rows = options, entities, batch_rows
        self._stream, self._spent = source, False
        if self._paths:
            self._stream = None
        elif not (self.rereadable or tables.is_stream(source)):
            raise TypeError(f"expected paths or an Arrow stream, got {type(source).__name__}")

    @property
    def rereadable(self) -> bool:
        """Whether the matches can be read more than once."""
        stream = self._stream
        parts = stream if isinstance(stream, list | tuple) else [stream]
        return bool(self._paths) or callable(stream) or all(map(tables.is_lasting, parts))

    @property
    def files(self) -> list[str]:
        """The files that are read, where they are known."""
        return list(map(str, self._paths or getattr(self._stream, "files", [])))

    def check_rereadable(self, job: str) -> None:
        """Raises unless the matches can be read more than once, as `job` needs."""
        if not self.rereadable:
            raise InputError(f"{job} needs a source that can be read again. {HOW_TO_REREAD}")

    def __repr__(self) -> str:
        roles = (f"{role}={given!r}" for role, given in self.roles.items() if given)
        source = some(map(repr, self.files), 3) or type(self._stream).__name__
        return f"Scan({source}, {', '.join(roles)})"

    def sources(self, columns: Sequence[str]) -> Iterator[Source]:
        if self._paths:
            files = Files(self._paths, self._options, columns, hold=False)
            yield from files.batches(self._batch_rows)
            return
        (required, optional), notation = wanted_columns(self.roles), deepcopy(self._notation)
        wanted = tables.Wanted([*dict.fromkeys([*required, *columns])], optional)
        for source in tables.sources_of(self._open(), wanted, self._batch_rows):
            source.notation = notation
            yield source

    def _open(self) -> Any:
        if self._spent:
            raise InputError(f"this stream has been read already. {HOW_TO_REREAD}")
        self._spent = not self.rereadable
        return self._stream() if callable(self._stream) else self._stream

    def keep_if_short(self) -> None:
        """Makes a short one-shot stream rereadable. A longer one loses no row by the attempt."""
        if self.rereadable:
            return
        rest, rows = tables.record_batches(self._open()), 0
        head: list[pa.RecordBatch] = []
        for batch in rest:
            head.append(batch)
            if (rows := rows + len(batch)) > SHORT_ROWS:
                break
        self._stream, self._spent = head if rows <= SHORT_ROWS else chain(head, rest), False


def _is_paths(source: Any) -> bool:
    parts = source if isinstance(source, list | tuple) and source else [source]
    return all(isinstance(part, str | os.PathLike) for part in parts)
