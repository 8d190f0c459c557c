"""What a backtest found."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from eloforge.arrays import Floats, Rows, read_only
from eloforge.data.matches import Matches
from eloforge.data.scope import Scope
from eloforge.data.times import Calendar
from eloforge.display import Shown
from eloforge.evaluation.folds import Fold
from eloforge.metrics import Metrics, MetricSums
from eloforge.model.forecaster import Forecaster
from eloforge.ratings.forecasts import Forecasts, forecast_columns


class Fit(NamedTuple):
    model: Forecaster
    params: dict[str, float]
    converged: bool


class Played(NamedTuple):
    fold: Fold
    fit: Fit
    sums: MetricSums


class FoldResults(Shown):
    """The parameters and the metrics of a backtest's folds: all that one of a stream keeps.

    Attributes:
        folds: A row for each fold: since, until, n, every out-of-sample metric, converged, and
            each parameter as it was fitted before the fold.
        models: The model that forecast each fold.
    """

    def __init__(self, played: Sequence[Played], calendar: Calendar) -> None:
        self.models = tuple(each.fit.model for each in played)
        self._sums = sum((each.sums for each in played[1:]), played[0].sums)
        unscored = dict.fromkeys(self._sums.metrics().to_dict()) | {"n": 0}
        rows = [
            (sums.metrics().to_dict() if sums.counts[0] else unscored)
            | {"converged": fit.converged, **fit.params}
            for _, fit, sums in played
        ]
        table = pa.Table.from_pylist(rows)
        for end in "until", "since":
            times = [getattr(each.fold, end) for each in played]
            ticks = [np.nan if time is None else calendar.ticks(time, end) for time in times]
            table = table.add_column(0, end, calendar.to_arrow(np.array(ticks)))
        self.folds: pa.Table = table

    def metrics(self) -> Metrics:
        """The out-of-sample metrics over all folds."""
        return self._sums.metrics()

    def title_and_table(self) -> tuple[str, pa.Table]:
        return f"Backtest of {len(self.folds):,} folds: {self.metrics()!r}", self.folds


class Backtest(FoldResults, Forecasts):
    """Forecasts whose ratings and parameters both come from earlier matches alone.

    `forecast` and the other arrays are in input row order, with NaN in rows that are in no fold.
    `compare`, `metrics_by` and `calibration` take a backtest as they take a run.
    """

    def __init__(
        self,
        model: Forecaster,
        matches: Matches,
        recorded: Floats,
        played: Sequence[Played],
        where: Any,
    ) -> None:
        assert matches.ordered.calendar is not None
        FoldResults.__init__(self, played, matches.ordered.calendar)
        Forecasts.__init__(self, model, matches, recorded)
        self.scope = Scope(played[0].fold.since, played[-1].fold.until, where)
        self._windows = [Scope(fold.since, fold.until).window(matches) for fold, _, _ in played]

    @cached_property
    def fold(self) -> Rows:
        """Each row's place in `folds` and `models`, or −1."""
        fold = np.full(len(self.matches), -1)
        for index, (first, stop, _) in enumerate(self._windows):
            fold[first:stop] = index
        return read_only(self.matches.ordered.in_input_order(fold))

    def metrics(self, *, since: Any = None, until: Any = None, where: Any = None) -> Metrics:
        """The out-of-sample metrics: over all folds, or over what a window holds of them."""
        window = self.scope.unless(Scope(since, until, where)).window(self.matches)
        stop = min(window.stop, self._windows[-1].stop)
        first = min(max(window.first, self._windows[0].first), stop)
        window = window._replace(first=first, stop=stop)
        return MetricSums.of(
            self._sums.kind, self.recorded, self.matches.ordered.score, window
        ).metrics()

    def table(self) -> pa.Table:
        """A row for each match: its sides, time and score, and its forecast and fold or nulls."""
        table = self.matches.table()
        columns = forecast_columns(self.matches.ordered.in_input_order(self.recorded))
        for name, values in (columns | {"fold": self.fold}).items():
            table = table.append_column(name, pa.array(values, mask=self.fold < 0))
        return table

    def scorelines(self, most: int = 10) -> Floats:
        """The chance of each score up to `most`, by the model of the row's own fold."""
        chances = super().scorelines(most)
        for index, model in enumerate(self.models):
            rows, outcome = self.fold == index, getattr(model, "outcome")  # noqa: B009
            chances[rows] = outcome.scorelines(self.expected_goals[rows], most)
        return chances
