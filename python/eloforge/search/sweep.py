"""Many parameter sets, replayed at once."""

import re
from collections.abc import Mapping
from contextlib import closing
from itertools import pairwise
from numbers import Integral, Real
from typing import Any, Literal, NamedTuple

import numpy as np

from eloforge import _core, limits
from eloforge.arrays import Floats
from eloforge.data import results
from eloforge.data.column import Column
from eloforge.data.matches import Matches
from eloforge.data.selection import explained
from eloforge.data.source import as_source
from eloforge.errors import InputError
from eloforge.files.forking import afresh
from eloforge.metrics import Tally, check_scored
from eloforge.model.elo import Elo
from eloforge.model.program import Program, compile_sets
from eloforge.model.spelling import warn_of_misspelt
from eloforge.progress import Progress, Silent
from eloforge.search.found import Sweep
from eloforge.search.history import History, Streamed, history_of
from eloforge.search.spaces import check_size, length_of
from eloforge.stream.scan import HOW_TO_REREAD, Scan
from eloforge.tables import table_of

MOST_SETS_IN_A_WAVE = 1 << 14
# What a one-shot stream is taken to hold, unless its scan says.
ASSUMED_ENTITIES = 1_000_000


def sweep(
    model: Elo,
    matches: Matches | Scan,
    params: Any,
    *,
    since: Any = None,
    until: Any = None,
    where: Any = None,
    dtype: Literal["float64", "float32"] = "float64",
    threads: int | None = None,
    memory: int | None = None,
    executor: Any = None,
) -> Sweep:
    """Replays the matches under every set of parameters, and scores each over a window.

    Args:
        model: Gives the structure, and the parameters that are not swept.
        matches: The history, in memory or from `scan`. Rows before the window teach, and rows
            after it are never rated.
        params: Any table with a column for each dotted name, as from `sample` or `grid`.
        since: The first time that is scored.
        until: The first time that is not.
        where: A mask in input row order, or the name of a column that holds one.
        dtype: `"float32"` is about twice as fast, and good to about six digits.
        threads: By default, one for each core; on an executor, one for each task.
        memory: The bytes that the sets' ratings may take; by default, 2 GiB. Sets that do not fit
            wait for another pass over the matches. On an executor, it is for each task.
        executor: A Dask `Client` or a `concurrent.futures.Executor` to share the sets among.

    Examples:
        >>> matches = Matches(winner=["A", "A", "A"], loser=["B", "B", "B"])
        >>> sweep(Elo(), matches, {"k_factor": [10, 40]}).best()
        Elo(k_factor=40)
    """
    options = Options.of(dtype, threads, memory)
    sets = checked_sets(model, params)
    history = history_of(matches, since=since, until=until, where=where)
    if isinstance(matches, Matches):
        warn_of_misspelt(model._program.named, matches)
    if executor is not None:
        from eloforge.search.cluster import score_on

        tally = score_on(executor, model, sets, history, options._replace(threads=threads or 1))
        return Sweep(model, table_of(sets), tally)
    with Progress("sweep", history.work(count_of(sets))) as progress:
        return Sweep(model, table_of(sets), score_sets(model, sets, history, options, progress))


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
) -> Tally:
    """A row of totals for each of the checked sets. The loss of one that diverged is NaN."""
    if isinstance(history, Streamed) and history.scan._needs_new_process:
        return afresh(score_sets, model, sets, history, options, Silent())
    model = model.with_params({name: values[0] for name, values in sets.items()})
    budget = options.memory, history.most_blocks(options.threads)
    totals, done, first_count = np.empty((count_of(sets), 4)), 0, None

    def wave_of(size: int) -> tuple[_core.Wave, Program]:
        program = compile_sets(model, slice_of(sets, done, done + size))
        return _core.Wave(program, options.single, options.threads, budget), program

    one_pass = isinstance(history, Streamed) and _gets_one_pass(history.scan, wave_of(1)[0], sets)
    size = len(totals) if one_pass else MOST_SETS_IN_A_WAVE
    while done < len(totals):
        (wave, program), counted = wave_of(size), np.zeros(4)
        with closing(history.pieces(program)) as pieces:
            for matches, batch, window, last, scored, tapes in pieces:
                with explained(matches):
                    wave.score(batch, window.for_engine, last, progress, tapes)
                counted += scored
                # A wave sheds the sets that its memory cannot hold, and the next starts with those.
                size = len(wave.totals()) // 4
                if one_pass and size < len(totals):
                    raise _second_pass(len(totals), size, "the entities and contexts so far")
                progress.finish_stage(batch.rows * size)
        first_count = counted if first_count is None else first_count
        check_same_rows(first_count, counted)
        check_scored(counted)
        totals[done : done + size] = wave.totals().reshape(-1, 4)
        done += size
    return Tally(model.outcome.kind, totals, counted)


def check_same_rows(first: Floats, again: Floats) -> None:
    """Sets can be compared only if every pass over a scan scored the same rows."""
    if first[0] != again[0]:
        raise InputError(
            f"the scan gave {first[0]:,.0f} rows to score, and {again[0]:,.0f} when it was read "
            "again. It must give the same matches each time."
        )


def _gets_one_pass(scan: Scan, wave: _core.Wave, sets: Mapping[str, Floats]) -> bool:
    """Whether the scan can be read only once. It is an error if once will not do."""
    entities = scan._entities or ASSUMED_ENTITIES
    room = wave.capacity(entities, scan._roles.get("period") is not None)
    if count_of(sets) > room:
        if scan._entities is None:
            scan._keep_if_short()
        if not scan.rereadable:
            raise _second_pass(count_of(sets), room, f"{entities:,} entities")
    return not scan.rereadable


def _second_pass(sets: int, room: int, among: str) -> InputError:
    return InputError(
        f"{sets:,} sets need a second pass, as memory holds {room:,} for {among}, and this stream "
        f"can be read only once. Raise memory=, or tell scan the number of entities=. "
        f"Or: {HOW_TO_REREAD}"
    )


def checked_sets(model: Elo, params: Any) -> dict[str, Floats]:
    if not isinstance(model, Elo):
        raise TypeError(f"expected one Elo model to vary, got {type(model).__name__}")
    if isinstance(params, Mapping):
        # Before any conversion: a range can be of any length.
        check_size(max(map(length_of, params.values()), default=0), len(params))
    source, numbers = as_source(params), model._numbers()
    model._check_names(source.names)
    columns = [Column.of(source, name, name) for name in source.names]
    check_size(len(columns[0]) if columns else 0, len(columns))
    sets = {}
    for column in columns:
        number = numbers[column.name][1]
        sets[column.name] = results.finite(column.check_length(len(columns[0])))
        column.refuse(~number.allows(sets[column.name]), number.expected())
    _check_steps_rise({name: value for name, (value, _) in numbers.items()}, sets)
    return sets


def _check_steps_rise(own: Mapping[str, Any], sets: Mapping[str, Floats]) -> None:
    """`Steps.after` is the one limit that ties a parameter to another."""
    for lower, upper in pairwise(own):
        if re.search(r"k_factor\.after\.[1-9]\d*$", upper) and (lower in sets or upper in sets):
            falls = sets.get(upper, own[upper]) < sets.get(lower, own[lower])
            name, limit = (upper, f"least {lower}") if upper in sets else (lower, f"most {upper}")
            column = Column.of(as_source(None), name, sets[name])
            column.refuse(falls, f"at {limit}, as the after of Steps must rise")


def count_of(sets: Mapping[str, Floats]) -> int:
    return len(next(iter(sets.values())))


def slice_of(sets: Mapping[str, Floats], start: int, stop: int) -> dict[str, Floats]:
    return {name: values[start:stop] for name, values in sets.items()}
