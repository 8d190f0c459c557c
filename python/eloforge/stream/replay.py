"""A replay of a stream, in memory that follows the number of entities."""

from contextlib import ExitStack, closing
from typing import Any, NoReturn

import numpy as np
import pyarrow as pa

from eloforge import _core
from eloforge.data.matches import Matches
from eloforge.data.scope import Scope
from eloforge.data.selection import explained
from eloforge.display import Shown
from eloforge.files.forking import afresh
from eloforge.metrics import Metrics, Tally
from eloforge.progress import Progress
from eloforge.ratings.forecast_file import forecast_file
from eloforge.ratings.forecasts import Forecasts
from eloforge.ratings.past import Past
from eloforge.ratings.ratings import Ratings
from eloforge.ratings.replacing import FilePath
from eloforge.stream.batches import Pass, ahead
from eloforge.stream.scan import Scan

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
        rows: How many rows the stream had.
    """

    def __init__(self, end: Ratings, rows: int, tally: Tally, scope: Scope) -> None:
        self.model, self.rows = end.model, rows
        self._end, self._tally, self._scope = Past(end), tally, scope

    @property
    def ratings(self) -> Ratings:
        """The ratings after the last match. Each use gives a copy, so keep it to update it."""
        return self._end.ratings()

    def metrics(self, *, since: Any = None, until: Any = None, where: Any = None) -> Metrics:
        """The metrics over the window that `replay` was given. There can be no other."""
        for option, asked, used in zip(
            Scope._fields, (since, until, where), self._scope, strict=True
        ):
            if asked is not None and not (type(asked) is type(used) and asked == used):
                raise NotKeptError(f"a stream is scored as it passes: give {option}= to replay")
        return self._tally.metrics()

    def __getattr__(self, name: str) -> NoReturn:
        if name in _NOT_KEPT:
            raise NotKeptError(f"the run of a stream keeps no {name}. {_NOT_KEPT[name]}")
        raise AttributeError(f"the run of a stream has no {name!r}")

    def _shown(self) -> tuple[str, pa.Table]:
        metrics = f": {self.metrics()!r}" if self._tally.census[0] else ""
        return f"Run over a stream of {self.rows:,} rows{metrics}", self.ratings._shown()[1]


def replay(start: Ratings, scan: Scan, scope: Scope, forecasts_to: FilePath | None) -> StreamRun:
    """`start` is the run's to keep."""
    if scan._needs_new_process:
        return afresh(replay, start, scan, scope, forecasts_to)
    model, program, types = start.model, start.model._program, start._types
    kind, engine = program.needs.kind, _core.Engine(start._frozen())
    # A second column keeps the digits of 1 − E for a heavy favourite.
    width = max(program.width, 2 if kind == "binary" else 1)
    rows, entities, tally = 0, 0, Tally(kind, np.zeros(4), np.zeros(4))
    reading = Pass(scan, program.needs, scope, undated_last=forecasts_to is not None)
    prepared = ((each, start._batch(each), each.window(scope)) for each in reading)
    with ExitStack() as stack:
        if forecasts_to is not None:
            write = stack.enter_context(forecast_file(forecasts_to, scan))
        progress = stack.enter_context(Progress("replay", None))
        for matches, batch, window in stack.enter_context(closing(ahead(prepared))):
            entities += len(matches.ordered.sides.ids())
            model._check_room(entities)
            recorded = np.zeros((batch.rows, width))
            with explained(matches):
                engine._rate(batch, ("forecasts", width), recorded.reshape(-1))
            tally += Tally.of(kind, recorded, matches.ordered.score, window)
            if forecasts_to is not None:
                write(Forecasts(model, matches, recorded).table())
            rows, types = rows + batch.rows, types.after(matches)
            progress.finish_stage(batch.rows)
        if forecasts_to is not None and not rows:
            write(Forecasts(model, Matches(a=[], b=[]), np.zeros((0, width))).table())
    reading.finish()
    return StreamRun(Ratings(engine, model, types), rows, tally, scope)
