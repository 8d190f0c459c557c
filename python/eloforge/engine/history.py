"""Matches a piece at a time, whether they are in memory or in a stream."""

import sys
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np

from eloforge.arrays import Floats
from eloforge.data.batch import Batch, Window
from eloforge.data.matches import Matches
from eloforge.data.scope import Scope
from eloforge.data.selection import batch_of
from eloforge.engine.prepared import kept_batch
from eloforge.engine.program import Program
from eloforge.engine.spelling import check_spelling
from eloforge.metrics import check_scored, result_counts
from eloforge.stream.batches import BatchReader, ahead
from eloforge.stream.scan import Scan


class Piece(NamedTuple):
    matches: Matches
    batch: Batch
    window: Window
    last: bool
    # `result_counts` of the rows in the window.
    counted: Floats

    @classmethod
    def of(cls, matches: Matches, program: Program, window: Window, *, last: bool) -> "Piece":
        """Only matches in memory are known to be the `last`, and only they come again."""
        if last:
            batch = kept_batch(matches, program, window.stop)
        else:
            batch = batch_of(matches, program.needs, stop=window.stop)
        check_spelling(program, matches, batch)
        counted = result_counts(program.needs.kind, matches.ordered.score, window)
        return cls(matches, batch, window, last, counted)


class History(Protocol):
    """Matches that a sweep can go through, once for each wave."""

    def pieces(self, program: Program) -> Generator[Piece, None, None]: ...

    def most_blocks(self, threads: int) -> int:
        """How many blocks of lanes one pass should serve, if memory allows."""

    def work(self, sets: int) -> int | None:
        """The rows times the sets, if that is known."""


def history_of(
    matches: Matches | Scan, *, since: Any = None, until: Any = None, where: Any = None
) -> History:
    scope = Scope(since, until, where)
    if isinstance(matches, Scan):
        return Streamed(matches, scope)
    if not isinstance(matches, Matches):
        raise TypeError(f"expected eloforge.Matches or a scan, got {type(matches).__name__}")
    return InMemory(matches, scope.window(matches))


@dataclass(frozen=True)
class InMemory:
    matches: Matches
    window: Window

    def pieces(self, program: Program) -> Generator[Piece, None, None]:
        piece = Piece.of(self.matches, program, self.window, last=True)
        check_scored(piece.counted)
        yield piece

    def most_blocks(self, threads: int) -> int:
        # Another pass costs little here, so memory need not grow with the number of sets.
        return 16 * threads

    def work(self, sets: int) -> int:
        return sets * self.window.stop


@dataclass
class Streamed:
    scan: Scan
    scope: Scope
    seen_whole: bool = False

    def pieces(self, program: Program) -> Generator[Piece, None, None]:
        reading = BatchReader(self.scan, program.needs, self.scope)
        with closing(ahead(self._pieces(reading, program))) as pieces:
            yield from (each for each in pieces if isinstance(each, Piece))
        if not self.seen_whole:
            reading.finish()
        self.seen_whole = True

    def most_blocks(self, threads: int) -> int:
        return sys.maxsize // 1024

    def work(self, sets: int) -> None:
        return None

    def _pieces(self, reading: BatchReader, program: Program) -> Iterator[Piece | bool]:
        for matches in reading:
            window = matches.window(self.scope)
            yield Piece.of(matches, program, window, last=False)
            if (
                matches.ordered.time is not None
                and not np.isnan(matches.ordered.time[window.stop :]).all()
            ):
                break
        if not self.seen_whole:
            # Only the rest of the stream can show that none of the window's rows lie astray in it.
            yield from (False for _ in reading.sources)
