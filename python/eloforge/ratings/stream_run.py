"""A replay of a stream, in memory that follows the number of entities."""

from contextlib import ExitStack, closing
from typing import Any, NoReturn

import numpy as np
import pyarrow as pa

from eloforge.data.matches import Matches
from eloforge.data.scope import Scope
from eloforge.data.selection import batch_of
from eloforge.display import Shown
from eloforge.engine import driver
from eloforge.engine.spelling import check_spelling
from eloforge.metrics import Metrics, MetricSums
from eloforge.progress import Progress
from eloforge.ratings.forecast_file import forecast_file
from eloforge.ratings.forecasts import Forecasts
from eloforge.ratings.new_rows import NewRows
from eloforge.ratings.ratings import Ratings
from eloforge.replacing import FilePath
from eloforge.stream.batches import BatchReader, Stream, ahead

_PER_MATCH = "Give forecasts_to= to replay, which writes them to a Parquet file."
_IN_MEMORY = "That needs matches in memory, from eloforge.read or eloforge.Matches."
_NOT_KEPT = {
    **dict.fromkeys(["forecast", "probabilities", "expected_goals", "table"], _PER_MATCH),
    **dict.fromkeys(["history", "weight_history", "peaks", "as_of"], _IN_MEMORY),
    **dict.fromkeys(["matches", "scorelines"], _IN_MEMORY),
}


class NotKeptError(AttributeError, ValueError):
    """A stream is seen once, so its run has only what was asked for up front."""


class StreamRun(Shown):
    """What a replay of a stream ended with: its ratings and its metrics. It never changes.

    Attributes:
        model: The model that was replayed.
        rows: How many rows the stream had, less any that `new_only` skipped.
    """

    def __init__(self, end: Ratings, rows: int, sums: MetricSums, scope: Scope) -> None:
        self.model, self.rows = end.model, rows
        self._end, self._sums, self.scope = end._checkpoint(), sums, scope

    @property
    def ratings(self) -> Ratings:
        """The ratings after the last match. Each use gives a copy, so keep it to update it."""
        return self._end.ratings()

    def metrics(self, *, since: Any = None, until: Any = None, where: Any = None) -> Metrics:
        """The metrics over the window that `replay` was given. There can be no other."""
        for option, asked, used in zip(
            Scope._fields, (since, until, where), self.scope, strict=True
        ):
            if asked is not None and not (type(asked) is type(used) and asked == used):
                raise NotKeptError(f"a stream is scored as it passes: give {option}= to replay")
        return self._sums.metrics()

    def __getattr__(self, name: str) -> NoReturn:
        if name in _NOT_KEPT:
            raise NotKeptError(f"the run of a stream keeps no {name}. {_NOT_KEPT[name]}")
        raise AttributeError(f"the run of a stream has no {name!r}")

    def title_and_table(self) -> tuple[str, pa.Table]:
        metrics = f": {self.metrics()!r}" if self._sums.counts[0] else ""
        _, table = self.ratings.title_and_table()
        return f"Run over a stream of {self.rows:,} rows{metrics}", table


def replay_stream(
    start: Ratings, new_rows: NewRows, scan: Stream, scope: Scope, forecasts_to: FilePath | None
) -> StreamRun:
    """`start` is the run's to keep."""
    model, program, metadata = start.model, start.model.program, start._metadata
    kind, engine = program.needs.kind, driver.Engine(driver.frozen(start))
    width = program.scored_width
    rows, entities, sums = 0, 0, MetricSums.empty(kind)
    reading = BatchReader(scan, program.needs, scope, undated_last=forecasts_to is not None)
    # A batch that may be skipped or compared must hold all of its own ids.
    new = new_rows.of_stream(reading.batches(share_ids=lambda: new_rows.done))
    prepared = ((each, batch_of(each, program.needs), each.window(scope)) for each in new)
    with ExitStack() as stack:
        if forecasts_to is not None:
            write = stack.enter_context(forecast_file(forecasts_to, scan))
        progress = stack.enter_context(Progress("replay", None))
        for matches, batch, window in stack.enter_context(closing(ahead(prepared))):
            if not rows:
                metadata = new_rows.marks(matches, goes_on=True)
            ids = matches.ordered.sides.entities()
            entities = max(entities, ids) if matches.data.encoder is None else entities + ids
            driver.check_room(program, entities)
            check_spelling(program, matches, batch, engine)
            recorded = driver.rate(engine, matches, batch, ("forecasts", width))
            sums += MetricSums.of(kind, recorded, matches.ordered.score, window)
            if forecasts_to is not None:
                write(Forecasts(model, matches, recorded).table())
            rows, metadata = rows + batch.rows, metadata.after(matches)
            progress.finish_stage(batch.rows)
        if forecasts_to is not None and not rows:
            write(Forecasts(model, Matches(a=[], b=[]), np.zeros((0, width))).table())
    reading.finish()
    return StreamRun(Ratings(engine, model, metadata), rows, sums, scope)
