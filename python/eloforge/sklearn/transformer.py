"""Pre-match ratings as a step of a pipeline."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted

from eloforge import Run
from eloforge.arrays import Floats
from eloforge.data.taken import TakenRows
from eloforge.sklearn.base import RatingEstimator
from eloforge.sklearn.features import feature_names, pre_match_features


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
        fixtures = self._fixtures(X)
        features = _stacked(self.ratings_.model.replay(fixtures, start=self.ratings_))
        if self._fitted and len(rows := self._fitted.past(fixtures, ties=True)):
            features[rows] = _stacked(self._fitted.replayed_with(fixtures, rows))[: len(rows)]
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


def _stacked(run: Run) -> Floats:
    return np.column_stack(list(pre_match_features(run).values()))
