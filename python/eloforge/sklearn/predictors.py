"""A classifier of results and a regressor of counts."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.metrics import d2_tweedie_score
from sklearn.utils import check_consistent_length
from sklearn.utils.validation import check_is_fitted

from eloforge import Forecaster, Goals, Matches, Ratings
from eloforge.arrays import Floats
from eloforge.data.roles import columns_of
from eloforge.data.source import Source
from eloforge.errors import InputError
from eloforge.sklearn import base_rate
from eloforge.sklearn.base import RatingEstimator


@dataclass(eq=False, repr=False, kw_only=True)
class EloClassifier(ClassifierMixin, RatingEstimator):
    """Forecasts side a's result. `y` is 1, 0.5 or 0, or has `labels`; a null is a fixture.

    The columns' roles mean what they do in `Matches`.

    Args:
        model: An `Elo` or an `Ensemble`. Its numbers are nested parameters: `model__k_factor__a`.
        a: Side a's column, by name or by position, or a team's several columns.
        b: Side b's. By default, the sides are the two columns that nothing else reads, or in an
            array the first two of them.
        time: The column of times. A row is forecast from the fitted rows before its time. Without
            it, rows are rated as they stand, and every row to forecast comes after them.
        order: One or several columns that order the rows of one time.
        period: The column of periods.
        points: The columns of both sides' points. Only fitting reads them.
        weight: The column that multiplies a row's step. Only fitting reads it.
        match: As for `Matches`.
        repeats: As for `Matches`.
        team_separator: As for `Matches`.
        aliases: As for `Matches`.
        time_unit: As for `Matches`.
        day_first: As for `Matches`.
        date_format: As for `Matches`.
        decimal: As for `Matches`.
        labels: The score that each value of `y` means, as in `{"H": 1, "D": 0.5, "A": 0}`.

    Attributes:
        ratings_: The `Ratings` after the fitted rows.
        classes_: The sorted labels of a loss and a win, and with `Draws` or `Goals` of a draw.

    Examples:
        >>> games = {"home": ["Ann", "Ann", "Bo"], "away": ["Bo", "Cy", "Cy"]}
        >>> classifier = EloClassifier(a="home", b="away").fit(games, [1, 1, 0])
        >>> classifier.predict_proba({"home": ["Ann"], "away": ["Newcomer"]}).round(3)
        array([[0.472, 0.528]])
    """

    labels: Mapping[Any, float | None] | None = None

    def partial_fit(self, X: Any, y: Any = None, classes: Any = None, **options: bool) -> Self:
        """Rates more rows, after those fitted so far. The classes are known without `classes`."""
        return super().partial_fit(X, y, **options)

    def predict_proba(self, X: Any) -> Floats:
        """The chance of each of `classes_`. With two, a draw counts half to each."""
        check_is_fitted(self)
        if len(self.classes_) == 3:
            chances = self._forecasts(X, "probabilities").T[::-1]
        else:
            forecast = self._forecasts(X, "forecast")
            chances = np.stack([1 - forecast, forecast])
        return np.column_stack(list(chances[self._ranks]))

    def predict(self, X: Any) -> NDArray[Any]:
        """The likeliest of `classes_`."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[likeliest])

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The log-loss of `predict_proba`, negated so that higher is better."""
        chances = self.predict_proba(X)
        scores = _scores(len(chances), score=self._target(y), labels=self.labels)
        # How far each result belongs to each class: without a class of its own, a draw is split.
        shares = 1 - np.abs(scores[:, None] * (len(self.classes_) - 1) - self._ranks).clip(max=1)
        likelihoods = (shares * np.log(chances.clip(np.finfo(float).eps))).sum(axis=1)
        played = ~np.isnan(scores)
        return float(np.average(likelihoods[played], weights=_among(played, sample_weight)))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = _kind(self._model()) == "three_way"
        return tags

    def _results(self, y: Any) -> dict[str, Any]:
        kind = _kind(self._model())
        if kind == "count":
            raise ValueError("a Poisson model forecasts counts: use EloRegressor")
        scores = [0, 0.5, 1] if kind == "three_way" else [0, 1]
        classes = np.array([self._label(score) for score in scores])
        # Each class's place among loss, draw and win.
        self._ranks = classes.argsort()
        self.classes_: NDArray[Any] = classes[self._ranks]
        return {"score": self._target(y), "labels": self.labels}

    def _label(self, score: float) -> Any:
        if self.labels is None:
            return score
        found = [label for label, meaning in self.labels.items() if meaning == score]
        if len(found) != 1:
            raise ValueError(f"labels has {len(found)} values that mean {score}, expected one")
        return found[0]


class EloRegressor(RegressorMixin, RatingEstimator):
    """Forecasts counts. With `Poisson`, `y` is side a's; with `Goals`, both sides'.

    It takes the arguments of `EloClassifier`, but for `labels`. The default model is `Poisson` with
    a learnt base rate, and a K that suits the size of the first counts.

    Examples:
        >>> games = {"attack": ["Ann", "Ann"], "defence": ["Bo", "Cy"]}
        >>> EloRegressor().fit(games, [3, 2]).predict(games).round(2)
        array([2.07, 2.04])
    """

    def predict(self, X: Any) -> Floats:
        """The expected count, or with `Goals` two columns of them."""
        check_is_fitted(self)
        one_count = _kind(self.ratings_.model) == "count"
        return self._forecasts(X, "forecast" if one_count else "expected_goals")

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """D², the share of the Poisson deviance that `predict` explains. Higher is better."""
        expected = self.predict(X)
        check_consistent_length(expected, y)
        counts = np.asarray(y, np.float64).reshape(expected.shape)
        played = ~np.isnan(counts)
        if sample_weight is not None:
            sample_weight = np.broadcast_to(sample_weight, counts.T.shape).T
        weights = _among(played, sample_weight)
        return float(
            d2_tweedie_score(counts[played], expected[played], sample_weight=weights, power=1)
        )

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = True
        # scikit-learn's own data for judging a score has no entities in it.
        tags.regressor_tags.poor_score = True
        return tags

    def _model(self) -> Forecaster:
        return base_rate.DEFAULT if self.model is None else self.model

    def _start(self, matches: Matches) -> Ratings:
        if self.model is None:
            return base_rate.sized_for(matches.ordered.score).start()
        return super()._start(matches)

    def _source(self, X: Any, *, afresh: bool) -> Source:
        source = super()._source(X, afresh=afresh)
        if base_rate.BASE_RATE not in self._model().columns or base_rate.BASE_RATE in source:
            return source
        return base_rate.WithOnes(source, columns_of(self._roles, "a")[0])

    def _results(self, y: Any) -> dict[str, Any]:
        model = self._model()
        if _kind(model) == "count":
            return {"score": self._target(y)}
        if not all(isinstance(member.outcome, Goals) for member, _ in model.weighted_members()):
            raise ValueError("EloRegressor needs a model with outcome=Poisson() or Goals()")
        if self.points is not None:
            raise ValueError("with Goals, y holds both sides' goals: leave out points=")
        if np.shape(y)[1:] != (2,):
            raise InputError("with Goals, y has two columns: side a's goals, then side b's")
        return {"points": list(np.asarray(y, np.float64).T)}


def _kind(model: Forecaster) -> str:
    return model.program.needs.kind


def _scores(rows: int, **results: Any) -> Floats:
    """`y` read and checked as fitting reads it."""
    scores = Matches(a=np.zeros(rows, int), b=np.ones(rows, int), **results).score
    if (scores > 1).any():
        row = int((scores > 1).argmax())
        raise InputError(f"row {row} of y: got {scores[row]}, expected a score from 0 to 1")
    return scores


def _among(played: Any, sample_weight: Any) -> Any:
    if not played.any():
        raise InputError("no row has a result to score")
    return None if sample_weight is None else np.asarray(sample_weight)[played]
