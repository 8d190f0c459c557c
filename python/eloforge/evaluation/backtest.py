"""Tunes on the past, forecasts the next stretch, and rolls on."""

import copy
import warnings
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any, overload

import numpy as np
import pyarrow as pa

from eloforge.arrays import Floats
from eloforge.data.matches import Matches
from eloforge.data.scope import Scope
from eloforge.engine.history import History, history_of
from eloforge.engine.recording import record
from eloforge.errors import DivergedError, InputError, some
from eloforge.evaluation.backtested import Backtest, Fit, FoldResults, Played
from eloforge.evaluation.folds import Cuts, Fold, Timeline
from eloforge.metrics import MetricSums
from eloforge.model.elo import Elo
from eloforge.model.ensemble import Ensemble
from eloforge.model.forecaster import Forecaster
from eloforge.progress import Progress, Silent
from eloforge.ratings.forecast_file import forecast_file
from eloforge.ratings.forecasts import Forecasts
from eloforge.replacing import FilePath
from eloforge.search.scoring import Options
from eloforge.search.tune import Search
from eloforge.search.tune_descent import Stopping
from eloforge.search.tune_history import history_to_fit
from eloforge.search.tune_space import Space, Wanted
from eloforge.search.tune_weights import fit_weights
from eloforge.stream.scan import Scan

__all__ = ["Backtest", "backtest"]


@overload
def backtest(model: Forecaster, matches: Matches, **options: Any) -> Backtest: ...
@overload
def backtest(model: Forecaster, matches: Scan, **options: Any) -> FoldResults: ...
def backtest(  # type: ignore[misc]
    model: Forecaster,
    matches: Matches | Scan,
    *,
    folds: Cuts = 5,
    since: Any = None,
    until: Any = None,
    where: Any = None,
    tune_since: Any = None,
    lookback: Any = None,
    params: Wanted = None,
    by: str | None = None,
    tolerance: float = 1e-7,
    max_passes: int = 1000,
    seed: int = 0,
    threads: int | None = None,
    forecasts_to: FilePath | None = None,
) -> Backtest | FoldResults:
    """Forecasts each fold with parameters that were fitted on earlier matches alone.

    A fold's model is what `tune` gives with `until=` the fold's start; for an ensemble, what
    `blend` gives. It then replays the history from the first match, so ratings go on learning
    inside the fold while the parameters stay fixed.

    Args:
        model: A model, whose parameters are fitted, or an ensemble, whose weights are.
        matches: The history, with `time=`. For a `scan`, which must be one that can be read again,
            the result has `folds`, `models` and `metrics()`, and no forecasts.
        folds: How many equal stretches of time; "year", "quarter", "month" or "week"; or the time
            at which each fold starts.
        since: Where the first fold starts. By default, halfway from the first result to the last.
        until: Where the last fold ends. Later rows are never rated.
        where: Which rows are scored, in tuning and in the folds: a mask, or a column's name.
        tune_since: The first time that is scored in tuning. Earlier rows are only rated.
        lookback: Scores only this many days before each fold in tuning. It may be a timedelta.
            Where times are numbers, a day is one unit of them.
        params: As for `tune`.
        by: As for `tune`.
        tolerance: As for `tune`.
        max_passes: As for `tune`, in each fold.
        seed: As for `tune`.
        threads: As for `tune`.
        forecasts_to: A Parquet file for the folds' rows in playing order, with their forecasts.

    Examples:
        >>> from eloforge.datasets import league
        >>> roles = {"a": "home_team", "b": "away_team", "points": ("home_score", "away_score")}
        >>> matches = Matches(league(), time="date", **roles)
        >>> backtest(Elo(), matches, since="2022-01-01", folds="year").folds["n"].to_pylist()
        [240, 240, 240]
    """
    search = Search(by, Stopping(tolerance, max_passes), seed, Options.of(threads=threads))
    fit = _fitter(model, params, search)
    whole = history_to_fit(matches, Scope(until=until), "backtest")
    timeline = Timeline(whole, model.program)
    planned = timeline.folds(folds, Scope(since, until), tune_since, lookback)
    kept = np.full(
        (len(matches) if isinstance(matches, Matches) else 0, model.program.scored_width), np.nan
    )
    played: list[Played] = []
    source, write = matches.data if isinstance(matches, Matches) else matches, None
    with ExitStack() as stack:
        if forecasts_to is not None:
            write = stack.enter_context(forecast_file(forecasts_to, source))
        progress = stack.enter_context(Progress("backtest", len(planned), " folds"))

        def keep(piece: Matches, rows: slice, recorded: Floats) -> None:
            if piece is matches:
                kept[rows] = recorded[rows]
            if write is not None:
                write(_table(model, piece, rows, recorded, fold=len(played)))

        for fold in planned:
            past = history_to_fit(matches, Scope(fold.tune_since, fold.since, where), "backtest")
            try:
                fitted = fit(past)
                played.append(Played(fold, fitted, _play(fitted.model, matches, fold, where, keep)))
            except (InputError, DivergedError) as error:
                raise type(error)(f"in the fold from {fold.since}: {error}") from None
            progress.finish_stage(1)
    if unsettled := [each.fold.since for each in played if not each.fit.converged]:
        message = f"tuning did not converge for the folds from {some(unsettled)}"
        warnings.warn(message, stacklevel=2)
    if isinstance(matches, Scan):
        return FoldResults(played, timeline.calendar)
    # A mask is copied, so that the result does not change with it.
    return Backtest(model, matches, kept, played, copy.deepcopy(where))


def _fitter(model: Forecaster, params: Wanted, search: Search) -> Callable[[History], Fit]:
    def weigh(past: History) -> Fit:
        members = [member for member, _ in model.weighted_members()]
        ensemble, converged = fit_weights(members, past, search.by or "log_loss", search.stopping)
        weights = {f"weights.{at}": weight for at, weight in enumerate(ensemble.weights)}
        return Fit(ensemble, weights, converged)

    if isinstance(model, Ensemble):
        if params is not None:
            raise ValueError("the backtest of an ensemble fits only its weights: leave params out")
        return weigh
    if not isinstance(model, Elo):
        raise TypeError(f"expected an Elo model or an Ensemble, got {type(model).__name__}")
    space = Space(model, params)

    def tune(past: History) -> Fit:
        tuned = search.fit(model, space, past, Silent())
        return Fit(tuned.model, tuned.params, tuned.converged)

    return tune


def _play(
    model: Forecaster,
    matches: Matches | Scan,
    fold: Fold,
    where: Any,
    keep: Callable[[Matches, slice, Floats], None],
) -> MetricSums:
    """Forecasts every row of a fold, and scores those that `where` lets through."""
    # A stream must be told to read the column. In memory, `where` would cut the fold short.
    column = where if isinstance(matches, Scan) else None
    history = history_of(matches, since=fold.since, until=fold.until, where=column)
    sums = MetricSums.empty(model.program.needs.kind)
    for piece, _, recorded in record(model.program, history):
        first, stop, _ = Scope(fold.since, fold.until).window(piece)
        if first < stop:
            keep(piece, slice(first, stop), recorded)
            scored = Scope(fold.since, fold.until, where).window(piece)
            sums += MetricSums.of(sums.kind, recorded, piece.ordered.score, scored)
    return sums


def _table(
    model: Forecaster, matches: Matches, rows: slice, recorded: Floats, fold: int
) -> pa.Table:
    padded = np.pad(recorded, [(0, len(matches) - len(recorded)), (0, 0)])
    taken = matches.ordered.in_playing_order(np.arange(len(matches)))[rows]
    table = Forecasts(model, matches, padded).table().take(taken)
    return table.append_column("fold", [np.full(len(table), fold)])
