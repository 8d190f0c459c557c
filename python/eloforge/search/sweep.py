"""Many parameter sets, replayed at once."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any, Literal

from eloforge.arrays import Floats
from eloforge.data import results
from eloforge.data.column import Column
from eloforge.data.matches import Matches
from eloforge.data.source import as_source
from eloforge.engine.history import history_of
from eloforge.engine.spelling import warn_of_misspelt
from eloforge.model.elo import Elo
from eloforge.parts.part import Number
from eloforge.progress import Progress
from eloforge.search.cluster import score_on
from eloforge.search.scoring import Options, count_of, score_sets
from eloforge.search.spaces import check_size, length_of
from eloforge.search.sweep_result import Sweep
from eloforge.stream.scan import Scan
from eloforge.tables import table_of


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
        matches: The history, in memory or from `scan`. Rows before the window are rated, and
            rows after it are never rated.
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
        warn_of_misspelt(model.program.named, matches)
    if executor is not None:
        sums = score_on(executor, model, sets, history, options._replace(threads=threads or 1))
        return Sweep(model, table_of(sets), sums)
    with Progress("sweep", history.work(count_of(sets))) as progress:
        return Sweep(model, table_of(sets), score_sets(model, sets, history, options, progress))


def checked_sets(model: Elo, params: Any) -> dict[str, Floats]:
    if not isinstance(model, Elo):
        raise TypeError(f"expected one Elo model to vary, got {type(model).__name__}")
    if isinstance(params, Mapping):
        # Before any conversion: a range can be of any length.
        check_size(max(map(length_of, params.values()), default=0), len(params))
    source, numbers = as_source(params), model.numbers()
    model.check_names(source.names)
    columns = [Column.of(source, name, name) for name in source.names]
    check_size(len(columns[0]) if columns else 0, len(columns))
    sets = {}
    for column in columns:
        number = numbers[column.name][1]
        sets[column.name] = results.finite(column.check_length(len(columns[0])))
        column.refuse(~number.allows(sets[column.name]), number.expected())
    _check_rising(numbers, sets)
    return sets


def _check_rising(numbers: Mapping[str, tuple[Any, Number]], sets: Mapping[str, Floats]) -> None:
    for (lower, (low, before)), (upper, (high, number)) in pairwise(numbers.items()):
        if number.rising and before is number and (lower in sets or upper in sets):
            falls = sets.get(upper, high) < sets.get(lower, low)
            name, limit = (upper, f"least {lower}") if upper in sets else (lower, f"most {upper}")
            column = Column.of(as_source(None), name, sets[name])
            column.refuse(falls, f"at {limit}, as they must rise")
