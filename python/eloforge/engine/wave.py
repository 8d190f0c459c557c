"""Parameter sets that go through the matches together, in SIMD lanes."""

from collections.abc import Callable

from eloforge import _core
from eloforge.arrays import Floats
from eloforge.engine.driver import explained
from eloforge.engine.history import Piece
from eloforge.engine.program import Program


class Wave:
    """It sheds its last sets when `budget`, in bytes and in blocks of lanes, cannot hold them."""

    def __init__(
        self, program: Program, single: bool, threads: int, budget: tuple[int, int]
    ) -> None:
        self.program = program
        self._wave = _core.Wave(program, single, threads, budget)

    def score(self, piece: Piece, progress: Callable[[int], object]) -> None:
        with explained(piece.matches):
            window = piece.window.for_engine
            self._wave.score(piece.batch, window, piece.last, progress)

    def totals(self) -> Floats:
        """A row of `MetricSums.totals` for each set that is left."""
        return self._wave.totals().reshape(-1, 5)

    def capacity(self, entities: int, *, periods: bool) -> int:
        """How many sets the budget holds."""
        return self._wave.capacity(entities, periods)
