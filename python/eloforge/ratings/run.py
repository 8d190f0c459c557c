"""The record of a replay or of an update."""

import copy
from functools import cached_property
from typing import Any, Self

import numpy as np
import pyarrow as pa

from eloforge import _core
from eloforge.arrays import Floats
from eloforge.data.matches import Matches
from eloforge.data.scope import Scope
from eloforge.data.selection import explained, rows_before
from eloforge.errors import suggest
from eloforge.metrics import Metrics, Tally, census
from eloforge.progress import Progress
from eloforge.ratings.forecast_file import forecast_file
from eloforge.ratings.forecasts import Forecasts
from eloforge.ratings.past import Past
from eloforge.ratings.ratings import Ratings
from eloforge.ratings.replacing import FilePath
from eloforge.ratings.trace import Trace, when


class Run(Forecasts):
    """A model's forecasts over some matches, and the ratings that it ended with. It never changes.

    A run keeps only its forecasts. It answers questions about earlier ratings by replaying, so
    history costs memory only when it is asked for.
    """

    _scope = Scope()

    def __init__(self, matches: Matches, recorded: Floats, before: Past, after: Past) -> None:
        super().__init__(after.model, matches, recorded)
        self._before, self._after = before, after

    @classmethod
    def of_replay(
        cls, start: Ratings, matches: Matches, scope: Scope, forecasts_to: FilePath | None
    ) -> Self:
        """`start` is the run's to keep."""
        scope.window(matches)
        recorded, end = _replay(start, matches, "forecasts", start.model._program.width)
        run = cls(matches, recorded, Past(start), Past(end))
        # A mask is copied, so that the run does not change with it.
        run._scope = scope._replace(where=copy.deepcopy(scope.where))
        if forecasts_to is not None:
            with forecast_file(forecasts_to, matches.data) as write:
                write(Forecasts.table(run))
        return run

    @property
    def ratings(self) -> Ratings:
        """The ratings after the last match. Each use gives a copy, so keep it to update it."""
        return self._after.ratings()

    def metrics(self, *, since: Any = None, until: Any = None, where: Any = None) -> Metrics:
        """How good the forecasts were. An option that is left out is as `replay` was given it.

        Args:
            since: The first time that counts.
            until: The first time that no longer counts.
            where: A mask in input row order, or the name of a column that holds one.
        """
        window = self._scope.unless(Scope(since, until, where)).window(self.matches)
        kind = self.model._program.needs.kind
        return Tally.of(kind, self._precise, self.matches.ordered.score, window).metrics()

    def table(self) -> pa.Table:
        """A row for each match: its sides, time, score and forecast, and both sides' ratings
        before and after it. A team's rating is its members' mean."""
        table = super().table()
        for name, values in self._trace.side_ratings().items():
            table = table.append_column(name, [values])
        return table

    def history(self, entity: Any = None) -> pa.Table:
        """An entity's rating after each of its rated matches, in playing order; or everyone's.

        The columns are entity, row (in the input), time, before and rating, and with `Kalman` sd.
        """
        if entity is not None and entity not in self.ratings:
            raise KeyError(f"{entity!r} is not rated. {suggest(entity, self.ratings)}")
        return self._trace.history(entity)

    def peaks(self, *, min_matches: int = 1) -> pa.Table:
        """Each entity's highest rating after a match of this run, with its time, highest first.

        Args:
            min_matches: A rating counts only from the entity's match of this number on.
        """
        return self._trace.peaks(min_matches)

    def weight_history(self) -> pa.Table:
        """The weights after each row, in playing order: row, time, regressor and weight."""
        start, names = self._before.ratings(), self.model._program.regressors
        weights, _ = _replay(start, self.matches, "weights", len(names))
        rows, regressors = np.indices(weights.shape, np.int32).reshape(2, -1)
        columns = when(self.matches, rows)
        columns["regressor"] = pa.DictionaryArray.from_arrays(regressors, pa.array(names, "string"))
        return pa.table(columns | {"weight": start._points(weights.reshape(-1))})

    def as_of(self, time: Any) -> Ratings:
        """The ratings after every match up to and including this time."""
        start = self._before.ratings()
        stop = rows_before(self.matches, time, "as_of", inclusive=True)
        if start.time is not None and start._calendar().ticks(time, "as_of") < start._now()[0]:
            raise ValueError(f"as_of: this run starts from the ratings of {start.time}")
        return _replay(start, self.matches, "forecasts", 0, stop)[1].copy()

    @cached_property
    def _precise(self) -> Floats:
        """The forecasts, with 1 − E as a column of its own if subtraction would lose its digits."""
        binary = self.model._program.needs.kind == "binary"
        if binary and self._recorded.max(initial=0) > 1 - 1e-6:
            return _replay(self._before.ratings(), self.matches, "forecasts", 2)[0]
        return self._recorded

    @cached_property
    def _trace(self) -> Trace:
        start = self._before.ratings()
        return Trace(
            self.matches, self.model._program, _replay(start, self.matches, "ratings", 3)[0]
        )

    def __getstate__(self) -> dict[str, Any]:
        kept = "model", "matches", "_recorded", "_before", "_after", "_scope"
        return {name: getattr(self, name) for name in kept}

    def _shown(self) -> tuple[str, pa.Table]:
        scored = census("binary", self.matches.ordered.score, self._scope.window(self.matches))[0]
        metrics = f": {self.metrics()!r}" if scored else ""
        return f"Run over {self.matches!r}{metrics}", self.ratings._shown()[1]


def _replay(
    start: Ratings, matches: Matches, what: str, width: int, stop: int | None = None
) -> tuple[Floats, Ratings]:
    """Records `width` numbers for each row, or for `"ratings"` for each member of each row."""
    batch = start._batch(matches, stop)
    rows = matches.ordered.sides.seats() if what == "ratings" else batch.rows
    recorded = np.zeros((rows, width))
    start._check_room(matches)
    engine = _core.Engine(start._frozen())
    with explained(matches), Progress("replay", batch.rows * len(start.model._members())) as bar:
        engine._rate(batch, (what, width), recorded.reshape(-1), bar)
    return recorded, Ratings(engine, start.model, start._types.after(matches, stop))
