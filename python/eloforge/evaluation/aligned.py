"""Forecasts from anywhere, cut down to the rows on which all of them can be scored."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from eloforge import limits
from eloforge.arrays import Bools, Floats, Rows, Scalar
from eloforge.data.batch import Kind, Window
from eloforge.data.column import Column
from eloforge.data.matches import Matches, check_is_matches
from eloforge.data.scope import Scope
from eloforge.data.sides import is_list_of_names
from eloforge.engine.recording import is_scored
from eloforge.errors import InputError
from eloforge.metrics import MetricSums, checked_forecasts
from eloforge.model.forecaster import Forecaster
from eloforge.ratings.forecasts import Forecasts

_FORECASTS = {"binary": "a score", "three_way": "win, draw and loss", "count": "a count"}


@dataclass(frozen=True)
class AlignedForecasts:
    """Some rows of `matches`, by their places in playing order, and everyone's forecasts."""

    matches: Matches
    kind: Kind
    rows: Rows
    forecasts: dict[str, Floats]

    @classmethod
    def of(
        cls,
        entries: Mapping[str, Any],
        matches: Matches | None,
        scope: Scope,
        outcome: Literal["binary", "count"] | None,
    ) -> Self:
        """The played rows in scope that every entry forecasts. An option that the scope leaves out
        is as each run was given it."""
        runs = {name: each for name, each in entries.items() if isinstance(each, Forecasts)}
        matches = _shared_matches(runs, matches)
        kinds = {name: run.model.program.needs.kind for name, run in runs.items()}
        outcome = outcome or ("count" if "count" in kinds.values() else "binary")
        kept = is_scored(matches, scope.window(matches))
        for run in runs.values():
            own = run.scope.unless(scope).window(run.matches)
            kept &= _reordered(is_scored(run.matches, own), run.matches, matches)
        forecasts = {}
        for name, entry in entries.items():
            if name in runs:
                forecasts[name] = _reordered(entry.precise, entry.matches, matches)
            else:
                kinds[name], forecasts[name] = _outside(name, entry, matches, kept, outcome)
            kept &= ~np.isnan(forecasts[name][:, 0])
        if len(set(kinds.values())) > 1:
            said = "; ".join(f"{name!r} {_FORECASTS[kind]}" for name, kind in kinds.items())
            raise InputError(
                f"these forecast different things: {said}. "
                "To score a three-way run by its expected score, pass its .forecast."
            )
        if not kept.any():
            raise InputError(
                "no rows to score: no match within since, until and where has a result and "
                "every forecast"
            )
        whole = cls(matches, kinds.popitem()[1], np.arange(len(matches)), forecasts)
        return whole.take(np.flatnonzero(kept))

    @property
    def scores(self) -> Floats:
        return self.matches.ordered.score[self.rows]

    def take(self, rows: Rows | slice) -> Self:
        forecasts = {name: each[rows] for name, each in self.forecasts.items()}
        return type(self)(self.matches, self.kind, self.rows[rows], forecasts)

    def sums(self) -> MetricSums:
        """A row of totals for each forecaster."""
        scores, window = self.scores, Window(0, len(self.rows), None)
        each = [MetricSums.of(self.kind, one, scores, window) for one in self.forecasts.values()]
        return MetricSums(self.kind, np.array([sums.totals for sums in each]), each[0].counts)

    def groups(self, by: Any, most: int) -> tuple[pa.Table, list[Self]]:
        """A column's values in these rows, in order with null last, and each one's rows."""
        column = self.matches.column("group", by, numeric=False)
        codes, distinct = column.categories()
        codes = self.matches.ordered.in_playing_order(codes)[self.rows]
        present, sizes = np.unique(codes, return_counts=True)
        limits.check(len(present), most, f"groups in {column.name!r}", "Bin its values first.")
        members = np.split(codes.argsort(kind="stable"), sizes.cumsum()[:-1])
        values = distinct.take(pa.array(present, mask=present < 0))
        listed = pa.table({"value": values, "place": np.arange(len(present))}).sort_by("value")
        groups = [self.take(members[place]) for place in listed["place"].to_pylist()]
        return pa.table({column.name: listed["value"]}), groups


def _shared_matches(runs: Mapping[str, Forecasts], matches: Matches | None) -> Matches:
    if matches is None:
        if not runs:
            raise InputError("forecasts that are not a run or a backtest need matches=")
        matches = next(iter(runs.values())).matches
    check_is_matches(matches)
    for name, run in runs.items():
        if run.matches is not matches and not run.matches.table().equals(matches.table()):
            raise InputError(
                f"{name!r} is over other matches: {run.matches!r}, not {matches!r}. Sides, times "
                "and results must agree row by row. Otherwise, pass an array that lines up."
            )
    return matches


def _reordered(values: NDArray[Scalar], own: Matches, shared: Matches) -> NDArray[Scalar]:
    """From one playing order to another: equal rows can be played in different orders."""
    if own is shared:
        return values
    return shared.ordered.in_playing_order(own.ordered.in_input_order(values))


def _outside(
    name: str, given: Any, matches: Matches, scored: Bools, outcome: str
) -> tuple[Kind, Floats]:
    """Checks forecasts in the rows that are `scored`. Where one is missing, its row is all NaN."""
    if isinstance(given, Forecaster):
        raise TypeError(f"{name!r} is a model: pass model.replay(matches), or a backtest of it")
    if not hasattr(given, "__len__"):
        raise TypeError(
            f"{name!r} is a {type(given).__name__}, expected a run over Matches, a backtest, "
            "an array or column names"
        )
    three_columns = isinstance(given, list | tuple) and len(given) == 3 != len(matches)
    if is_list_of_names(given) or (three_columns and np.ndim(given[0])):
        parts = list(given)
    else:
        parts = list(np.asarray(given).T) if np.ndim(given) == 2 else [given]
    columns: list[Column] = [matches.column(name, part) for part in parts]
    values = np.column_stack([column.floats() for column in columns])
    missing = np.asarray(np.isnan(values).any(axis=1))
    scores = np.where(matches.ordered.in_input_order(scored) & ~missing, matches.score, math.nan)
    try:
        kind, checked, _ = checked_forecasts(
            values[:, 0] if len(parts) == 1 else values, scores, outcome
        )
    except InputError as error:
        raise InputError(f"{name!r}: {error}") from None
    return kind, matches.ordered.in_playing_order(np.where(missing[:, None], math.nan, checked))


def check_level(level: float) -> None:
    if not 0 < level < 1:
        raise ValueError(f"level is {level!r}, expected a number between 0 and 1, such as 0.95")
