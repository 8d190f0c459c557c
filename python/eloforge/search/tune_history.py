"""Matches as a search goes through them: again and again, and never past the last scored row."""

from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property

from eloforge.data.batch import Needs, Window
from eloforge.data.matches import Matches
from eloforge.data.scope import Scope
from eloforge.engine.history import History, Piece, Streamed, history_of
from eloforge.engine.program import Program
from eloforge.stream.batches import BatchReader, ahead
from eloforge.stream.scan import Scan


def history_to_fit(matches: Matches | Scan, scope: Scope, job: str) -> History:
    if isinstance(matches, Scan):
        matches.check_rereadable(job)
        if scope.where is not None:
            return _UpToLastScored(matches, scope)
    return history_of(matches, **scope._asdict())


@dataclass
class _UpToLastScored(Streamed):
    """One pass cannot tell that `where` has let its last row through, so a first pass looks."""

    def pieces(self, program: Program) -> Generator[Piece, None, None]:
        left, needs = self._rows, program.needs
        with closing(ahead(iter(BatchReader(self.scan, needs, self.scope)))) as batches:
            while left and (matches := next(batches, None)) is not None:
                first, stop, mask = matches.window(self.scope)
                stop = min(stop, left)
                window = Window(min(first, stop), stop, mask)
                yield Piece.of(matches, program, window, last=False)
                left -= min(left, len(matches))

    @cached_property
    def _rows(self) -> int:
        """How many rows there are up to the last that is scored."""
        reading, seen, rows = BatchReader(self.scan, Needs("binary"), self.scope), 0, 0
        for matches in reading:
            first, stop, _ = self.scope.window(matches)
            rows, seen = seen + stop if first < stop else rows, seen + len(matches)
        reading.finish()
        return rows
