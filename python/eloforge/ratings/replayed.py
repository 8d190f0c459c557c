"""What can be asked of a replay or of an update."""

from functools import cached_property
from typing import Any, Generic, TypeVar

import numpy as np
import pyarrow as pa

from eloforge.arrays import Floats
from eloforge.data.matches import Matches
from eloforge.data.scope import Scope
from eloforge.data.selection import batch_of, rows_before
from eloforge.engine import driver
from eloforge.engine.prepared import kept_batch
from eloforge.errors import suggest
from eloforge.metrics import Metrics, MetricSums, result_counts
from eloforge.progress import Progress
from eloforge.ratings.checkpoint import Checkpoint
from eloforge.ratings.forecasts import Forecasts
from eloforge.ratings.rating_history import RatingHistory, row_and_time
from eloforge.ratings.state import RatingState

State = TypeVar("State", bound=RatingState)


class Replayed(Forecasts, Generic[State]):
    """Forecasts, with the ratings before and after them."""

    def __init__(
        self,
        matches: Matches,
        recorded: Floats,
        before: Checkpoint[State],
        after: Checkpoint[State],
    ) -> None:
        super().__init__(after.model, matches, recorded)
        self._before, self._after = before, after

    @property
    def ratings(self) -> State:
        """The ratings after the last match. Each use gives a copy, so keep it to update it."""
        return self._after.ratings()

    @property
    def start(self) -> State:
        """The ratings before the first match, as a copy."""
        return self._before.ratings()

    def metrics(self, *, since: Any = None, until: Any = None, where: Any = None) -> Metrics:
        """How good the forecasts were. An option that is left out is as `replay` was given it.

        Args:
            since: The first time that counts.
            until: The first time that no longer counts.
            where: A mask in input row order, or the name of a column that holds one.
        """
        window = self.scope.unless(Scope(since, until, where)).window(self.matches)
        kind = self.model.program.needs.kind
        return MetricSums.of(kind, self.precise, self.matches.ordered.score, window).metrics()

    def table(self) -> pa.Table:
        """A row for each match: its sides, time, score and forecast, and both sides' ratings
        before and after it. A team's rating is its members' mean."""
        table = super().table()
        for name, values in self.rating_history.side_ratings().items():
            table = table.append_column(name, [values])
        return table

    def history(self, entity: Any = None) -> pa.Table:
        """An entity's rating after each of its rated matches, in playing order; or everyone's.

        The columns are entity, row (in the input), time, before and rating, and with `Kalman` sd.
        """
        if entity is not None and entity not in self.ratings:
            raise KeyError(f"{entity!r} is not rated. {suggest(entity, self.ratings)}")
        return self.rating_history.history(entity)

    def peaks(self, *, min_matches: int = 1) -> pa.Table:
        """Each entity's highest rating after a match of this run, with its time, highest first.

        Args:
            min_matches: A rating counts only from the entity's match of this number on.
        """
        return self.rating_history.peaks(min_matches)

    def weight_history(self) -> pa.Table:
        """The weights after each row, in playing order: row, time, regressor and weight."""
        start, names = self.start, self.model.program.regressors
        weights, _ = replay_from(start, self.matches, ("weights", len(names)))
        rows, regressors = np.indices(weights.shape, np.int32).reshape(2, -1)
        columns = row_and_time(self.matches, rows)
        columns["regressor"] = pa.DictionaryArray.from_arrays(regressors, pa.array(names, "string"))
        return pa.table(columns | {"weight": start._points(weights.reshape(-1))})

    def as_of(self, time: Any) -> State:
        """The ratings as they stand at this time, after every match up to and including it."""
        start = self.start
        stop = rows_before(self.matches, time, "as_of", inclusive=True)
        if start.time is not None and start.calendar.ticks(time, "as_of") < driver.now(start)[0]:
            raise ValueError(f"as_of: this run starts from the ratings of {start.time}")
        ratings = replay_from(start, self.matches, ("forecasts", 0), stop)[1].copy()
        if ratings.time is not None or len(self.matches):
            calendar = self.matches.ordered.calendar if len(self.matches) else ratings.calendar
            assert calendar is not None
            driver.advance_to(ratings, calendar.ticks(time, "as_of"))
        return ratings

    @cached_property
    def precise(self) -> Floats:
        """The forecasts, with 1 − E as a column of its own if subtraction would lose its digits."""
        binary = self.model.program.needs.kind == "binary"
        if binary and self.recorded.max(initial=0) > 1 - 1e-6:
            return replay_from(self.start, self.matches, ("forecasts", 2))[0]
        return self.recorded

    @cached_property
    def rating_history(self) -> RatingHistory:
        start = self.start
        return RatingHistory(
            self.matches, self.model.program, replay_from(start, self.matches, ("ratings", 3))[0]
        )

    def __getstate__(self) -> dict[str, Any]:
        kept = "model", "matches", "recorded", "_before", "_after", "scope"
        return {name: getattr(self, name) for name in kept}

    def title_and_table(self) -> tuple[str, pa.Table]:
        scored = result_counts(
            "binary", self.matches.ordered.score, self.scope.window(self.matches)
        )[0]
        metrics = f": {self.metrics()!r}" if scored else ""
        return f"Run over {self.matches!r}{metrics}", self.ratings.title_and_table()[1]


def replay_from(
    start: State, matches: Matches, output: driver.Output, stop: int | None = None
) -> tuple[Floats, State]:
    """The output for the rows before `stop`, and the ratings after them. `start` is unchanged."""
    program = start.model.program
    batch = (
        kept_batch(matches, program)
        if stop is None
        else batch_of(matches, program.needs, stop=stop)
    )
    start._check_room(matches)
    engine = driver.Engine(driver.frozen(start))
    with Progress("replay", batch.rows * program.members) as progress:
        recorded = driver.rate(engine, matches, batch, output, progress)
    return recorded, type(start)(engine, start.model, start._metadata.after(matches))
