"""Pre-match ratings as a step of a pipeline."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted

from eloforge import Matches, Run
from eloforge.arrays import Floats, Rows
from eloforge.data.column import label_names
from eloforge.data.ordering import order_given
from eloforge.data.roles import columns_of, wanted_columns
from eloforge.data.selection import rows_before
from eloforge.data.taken import TakenRows
from eloforge.data.times import Calendar
from eloforge.sklearn.base import RatingEstimator
from eloforge.sklearn.features import feature_names, pre_match_features

# The names of the fitted rows' own columns, beside the user's.
TIME, SCORE, WEIGHT = "eloforge time", "eloforge score", "eloforge weight"
_ONLY_FOR_FITTING = "points", "weight", "match"


@dataclass(eq=False, repr=False, kw_only=True)
class EloTransformer(TransformerMixin, RatingEstimator):
    """Each match's ratings, counts of matches and forecast, from before it was played.

    The columns are rating_a, rating_b, rating_gap, matches_a, matches_b and forecast; with `Draws`
    also win, draw and loss; and with `Goals`, those and goals_a and goals_b.

    It needs `time`, which may be a row number, so that no row is ever given its own result. With
    no `order` or `period`, the rows of one time are one period: many files list the final first.

    It takes the arguments of `EloClassifier`, and `result`.

    Args:
        result: The column of side a's result. Without it, `points` decide, or else `y` is it.
        labels: The score that each value of the result means.

    Examples:
        >>> games = {"home": ["Ann", "Ann"], "away": ["Bo", "Cy"], "day": [1, 2]}
        >>> EloTransformer(time="day").fit_transform(games, [1, 0])[1].round(2).tolist()
        [1510.0, 1500.0, 10.0, 1.0, 0.0, 0.51]
    """

    result: str | int | None = None
    labels: Mapping[Any, float | None] | None = None

    def fit_transform(self, X: Any, y: Any = None) -> Floats:
        """Fits, and gives each row the features that the rows before it made."""
        run = self._rate(X, y, afresh=True)
        # Rows that repeat a match are not in the run, but they need features too.
        return self.transform(X) if isinstance(run.matches.data, TakenRows) else _stacked(run)

    def transform(self, X: Any) -> Floats:
        """Features from the fitted rows that are earlier than each row. It changes nothing."""
        fixtures, last = self._fixtures(X), self.ratings_.time
        features = _stacked(self.ratings_.model.replay(fixtures, start=self.ratings_))
        if last is None or np.isnan(_ticks(fixtures)).all():
            return features
        if past := rows_before(fixtures, last, "the last fitted time", inclusive=True):
            rows = fixtures.ordered.in_playing_order(np.arange(len(fixtures)))[:past]
            features[rows] = self._as_they_were(fixtures, rows)
        return features

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """The names of the columns that `transform` gives."""
        check_is_fitted(self)
        return np.array(feature_names(self.ratings_.model), object)

    def _given(self) -> dict[str, Any]:
        unordered = self.order is None and self.period is None
        return super()._given() | ({"period": self.time} if unordered else {})

    def _columns_read(self) -> list[str]:
        return [*super()._columns_read(), self._named("result", self.result)]

    def _results(self, y: Any) -> dict[str, Any]:
        if self.time is None:
            raise ValueError(
                "EloTransformer needs time=, so that it can keep a row's result out of its "
                "features. A column of row numbers will do."
            )
        if self.result is not None:
            return {"score": self._named("result", self.result), "labels": self.labels}
        if self.points is None:
            return {"score": self._target(y), "labels": self.labels}
        if self.labels is not None:
            raise ValueError("with points=, y is not read, so labels= needs result=")
        return {}

    def _rate(self, X: Any, y: Any, *, afresh: bool, **options: bool) -> Run:
        run = super()._rate(X, y, afresh=afresh, **options)
        matches = run.matches
        weight = np.ones(len(matches)) if matches.ordered.weight is None else matches.ordered.weight
        rows = matches.ordered.in_playing_order(np.arange(len(matches)))
        fitted = self._columns(matches, rows, columns_of(self._roles, "points"))
        if afresh:
            self._fitted: list[pa.Table] = []
            self._categories: dict[str, list[str]] = {}
        self._categories = self._with_categories(matches)
        self._fitted.append(pa.table(fitted | {SCORE: matches.ordered.score, WEIGHT: weight}))
        return run

    def _as_they_were(self, fixtures: Matches, rows: Rows) -> Floats:
        """Replays the fitted rows with these fixtures among them, each ahead of any it ties."""
        is_asked = np.isin(np.arange(len(fixtures)), rows)
        for name in columns_of(self._roles, "order"):
            # Without one it would come last, after its own result.
            column = fixtures.column(name, name, numeric=False)
            column.refuse(column.nulls() & is_asked, "a value to order the match by")
        asked = pa.table(self._columns(fixtures, rows, []) | {WEIGHT: np.ones(len(rows))})
        both = pa.concat_tables([asked, *self._fitted], promote_options="permissive")
        options = self._replayed_roles() | self._notation()
        options |= {"score": SCORE, "weight": WEIGHT, "match": None}
        options |= {"date_format": None, "time_unit": "day"}
        if self.order is not None:
            known = self._with_categories(fixtures)
            given = order_given(fixtures.data, self._roles["order"])
            options["order"] = [{name: listed or known.get(name)} for name, listed in given]
        matches = Matches(both, **options, newest_first=False, repeats="keep")
        return _stacked(self.ratings_.model.replay(matches))[: len(rows)]

    def _with_categories(self, matches: Matches) -> dict[str, list[str]]:
        """The values of each ordered category in `order`, which the fitted rows hold as text."""
        known = dict(self._categories)
        for name in columns_of(self._roles, "order"):
            if (column := matches.column(name, name, numeric=False)).has_own_order():
                values = label_names(column.categories()[1])
                known[name] = max(known.get(name, []), values, key=len)
        return known

    def _replayed_roles(self) -> dict[str, Any]:
        """Times are kept in one type, as the fitted rows and later ones may not have the same."""
        by_time = self._roles["period"] == self._roles["time"]
        return self._roles | {"time": TIME} | ({"period": TIME} if by_time else {})

    def _columns(self, matches: Matches, rows: Rows, more: list[str]) -> dict[str, Any]:
        """Some rows of the columns that a replay reads. Fixtures may lack a model's results."""
        names, optional = wanted_columns(self._replayed_roles() | dict.fromkeys(_ONLY_FOR_FITTING))
        read = [name for name in [*optional, *self.ratings_.model.columns] if name in matches.data]
        calendar = self.ratings_.calendar
        numeric, zone = calendar.ticks_per_day == 1, getattr(calendar.type, "tz", None)
        calendar = Calendar(pa.float64() if numeric else pa.timestamp("us", zone))
        return {TIME: calendar.to_arrow(_ticks(matches)[rows])} | {
            name: matches.column(name, name, numeric=False).plain().take(rows)
            for name in [*names, *read, *more]
            if name != TIME
        }


def _ticks(matches: Matches) -> Floats:
    assert matches.ordered.time is not None
    return matches.ordered.in_input_order(matches.ordered.time)


def _stacked(run: Run) -> Floats:
    return np.column_stack(list(pre_match_features(run).values()))
