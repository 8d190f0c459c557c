"""Many parameter sets, replayed at once."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Protocol

import numpy as np
import pyarrow as pa

from eloforge import _core, limits
from eloforge.arrays import Floats
from eloforge.data import results
from eloforge.data.batch import Batch, Needs, Window
from eloforge.data.column import Column
from eloforge.data.matches import Matches
from eloforge.data.selection import batch_of, explained, window_of
from eloforge.data.source import as_source
from eloforge.metrics import Tally, census, check_scored
from eloforge.model.elo import Elo
from eloforge.model.program import compile_sets
from eloforge.progress import Progress
from eloforge.search.found import Sweep
from eloforge.search.spaces import check_size

MOST_SETS_IN_A_WAVE = 1 << 14
DEFAULT_MEMORY = 2 << 30


def sweep(
    model: Elo,
    matches: Matches,
    params: Any,
    *,
    since: Any = None,
    until: Any = None,
    where: Any = None,
    dtype: Literal["float64", "float32"] = "float64",
    threads: int | None = None,
) -> Sweep:
    """Replays the matches under every set of parameters, and scores each over a window.

    Args:
        model: Gives the structure, and the parameters that are not swept.
        matches: The history. Rows before the window teach, and rows after it are never read.
        params: Any table with a column for each dotted name, as from `sample` or `grid`.
        since: The first time that is scored.
        until: The first time that is not.
        where: A mask in input row order, or the name of a column that holds one.
        dtype: `"float32"` is about twice as fast, and good to about six digits.
        threads: By default, one for each core.

    Examples:
        >>> matches = Matches(winner=["A", "A", "A"], loser=["B", "B", "B"])
        >>> sweep(Elo(), matches, {"k_factor": [10, 40]}).best()
        Elo(k_factor=40)
    """
    options = Options.of(dtype, threads)
    sets = checked_sets(model, params)
    history = InMemory(matches, window_of(matches, since, until, where))
    with Progress("sweep", history.work(count_of(sets))) as progress:
        return Sweep(model, pa.table(sets), score_sets(model, sets, history, options, progress))


class Options(NamedTuple):
    single: bool
    threads: int
    memory: int

    @classmethod
    def of(cls, dtype: Any = "float64", threads: int | None = None) -> "Options":
        if dtype not in ("float64", "float32", np.float64, np.float32):
            raise ValueError(f'dtype is {dtype!r}, expected "float64" or "float32"')
        if threads is not None and not 1 <= threads <= limits.THREADS:
            raise ValueError(f"threads is {threads!r}, expected 1 to {limits.THREADS:,}")
        return cls(np.dtype(dtype) == np.float32, threads or _core.threads(), DEFAULT_MEMORY)


class Piece(NamedTuple):
    matches: Matches
    batch: Batch
    window: Window
    last: bool


class History(Protocol):
    """Matches that a sweep can go through, once for each wave."""

    def pieces(self, needs: Needs) -> Iterable[Piece]: ...

    def most_blocks(self, threads: int) -> int:
        """How many blocks of lanes one pass should serve, if memory allows."""


@dataclass(frozen=True)
class InMemory:
    matches: Matches
    window: Window

    def pieces(self, needs: Needs) -> Iterator[Piece]:
        check_scored(census("binary", self.matches._score, self.window))
        batch = batch_of(self.matches, needs, stop=self.window.stop)
        yield Piece(self.matches, batch, self.window, last=True)

    def most_blocks(self, threads: int) -> int:
        # Another pass costs little here, so memory need not grow with the number of sets.
        return 8 * threads

    def work(self, sets: int) -> int:
        return sets * self.window.stop


def score_sets(
    model: Elo, sets: Mapping[str, Floats], history: History, options: Options, progress: Progress
) -> Tally:
    """A row of totals for each of the checked sets. The loss of one that diverged is NaN."""
    model = model.with_params({name: values[0] for name, values in sets.items()})
    budget = options.memory, history.most_blocks(options.threads)
    totals, done, size = np.empty((count_of(sets), 4)), 0, MOST_SETS_IN_A_WAVE
    while done < len(totals):
        program = compile_sets(
            model, {name: each[done : done + size] for name, each in sets.items()}
        )
        wave, counted = _core.Wave(program, options.single, options.threads, budget), np.zeros(4)
        for matches, batch, window, last in history.pieces(program.needs):
            with explained(matches):
                wave.score(batch, window.for_engine, last, progress)
            counted += census(program.needs.kind, matches._score, window)
            progress.finish_stage(batch.rows * len(wave.totals()) // 4)
        # A wave sheds the sets that its memory cannot hold, and the next starts with those.
        scored = wave.totals().reshape(-1, 4)
        totals[done : done + len(scored)] = scored
        done, size = done + len(scored), min(2 * len(scored), MOST_SETS_IN_A_WAVE)
    return Tally(model.outcome.kind, totals, counted)


def checked_sets(model: Elo, params: Any) -> dict[str, Floats]:
    if not isinstance(model, Elo):
        raise TypeError(f"expected one Elo model to vary, got {type(model).__name__}")
    source, numbers = as_source(params), model._numbers()
    model._check_names(source.names)
    columns = [Column.of(source, name, name) for name in source.names]
    check_size(len(columns[0]) if columns else 0, len(columns))
    sets = {}
    for column in columns:
        number = numbers[column.name][1]
        sets[column.name] = results.finite(column.check_length(len(columns[0])))
        column.refuse(~number.allows(sets[column.name]), number.expected())
    return sets


def count_of(sets: Mapping[str, Floats]) -> int:
    return len(next(iter(sets.values())))
