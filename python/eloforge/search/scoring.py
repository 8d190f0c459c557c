"""The metrics of many parameter sets, in as many waves as memory asks for."""

from collections.abc import Mapping
from contextlib import closing
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from eloforge import _core, limits
from eloforge.arrays import Floats
from eloforge.engine.history import History, Streamed
from eloforge.engine.program import compile_sets
from eloforge.engine.wave import Wave
from eloforge.errors import InputError
from eloforge.metrics import MetricSums, check_scored
from eloforge.model.elo import Elo
from eloforge.progress import Progress
from eloforge.stream.scan import HOW_TO_REREAD, Scan

MOST_SETS_IN_A_WAVE = 1 << 14
# What a one-shot stream is taken to hold, unless its scan says.
ASSUMED_ENTITIES = 1_000_000


class Options(NamedTuple):
    single: bool
    threads: int
    memory: int

    @classmethod
    def of(
        cls, dtype: Any = "float64", threads: int | None = None, memory: int | None = None
    ) -> "Options":
        if dtype not in ("float64", "float32", np.float64, np.float32):
            raise ValueError(f'dtype is {dtype!r}, expected "float64" or "float32"')
        if threads is not None and not (
            isinstance(threads, Integral) and 1 <= threads <= limits.THREADS
        ):
            raise ValueError(f"threads is {threads!r}, expected 1 to {limits.THREADS:,}")
        if memory is not None and not (isinstance(memory, Real) and 1 <= memory < 2**63):
            raise ValueError(f"memory is {memory!r}, expected a number of bytes")
        single = np.dtype(dtype) == np.float32
        return cls(single, threads or _core.threads(), int(memory or limits.sweep_memory()))


def score_sets(
    model: Elo, sets: Mapping[str, Floats], history: History, options: Options, progress: Progress
) -> MetricSums:
    """A row of totals for each of the checked sets. The loss of one that diverged is NaN."""
    model = model.with_params({name: values[0] for name, values in sets.items()})
    budget = options.memory, history.most_blocks(options.threads)
    totals, done, first_count = np.empty((count_of(sets), 5)), 0, None

    def wave_of(size: int) -> Wave:
        program = compile_sets(model, slice_of(sets, done, done + size))
        return Wave(program, options.single, options.threads, budget)

    one_pass = isinstance(history, Streamed) and _gets_one_pass(history.scan, wave_of(1), sets)
    size = len(totals) if one_pass else MOST_SETS_IN_A_WAVE
    while done < len(totals):
        wave, counted = wave_of(size), np.zeros(4)
        with closing(history.pieces(wave.program)) as pieces:
            for piece in pieces:
                wave.score(piece, progress)
                counted += piece.counted
                # A wave sheds the sets that its memory cannot hold, and the next starts with those.
                size = len(wave.totals())
                if one_pass and size < len(totals):
                    raise _second_pass(len(totals), size, "the entities and contexts so far")
                progress.finish_stage(piece.batch.rows * size)
        first_count = counted if first_count is None else first_count
        check_same_rows(first_count, counted)
        check_scored(counted)
        totals[done : done + size] = wave.totals()
        done += size
    return MetricSums.of_engine(model.outcome.kind, totals, counted, model.outcome.width)


def check_same_rows(first: Floats, again: Floats) -> None:
    """Sets can be compared only if every pass over a scan scored the same rows."""
    if first[0] != again[0]:
        raise InputError(
            f"the scan gave {first[0]:,.0f} rows to score, and {again[0]:,.0f} when it was read "
            "again. It must give the same matches each time."
        )


def _gets_one_pass(scan: Scan, wave: Wave, sets: Mapping[str, Floats]) -> bool:
    """Whether the scan can be read only once. It is an error if once will not do."""
    entities = scan.entities or ASSUMED_ENTITIES
    room = wave.capacity(entities, periods=scan.roles.get("period") is not None)
    if count_of(sets) > room:
        if scan.entities is None:
            scan.keep_if_short()
        if not scan.rereadable:
            raise _second_pass(count_of(sets), room, f"{entities:,} entities")
    return not scan.rereadable


def _second_pass(sets: int, room: int, among: str) -> InputError:
    return InputError(
        f"{sets:,} sets need a second pass, as memory holds {room:,} for {among}, and this stream "
        f"can be read only once. Raise memory=, or tell scan the number of entities=. "
        f"Or: {HOW_TO_REREAD}"
    )


def count_of(sets: Mapping[str, Floats]) -> int:
    return len(next(iter(sets.values())))


def slice_of(sets: Mapping[str, Floats], start: int, stop: int) -> dict[str, Floats]:
    return {name: values[start:stop] for name, values in sets.items()}
