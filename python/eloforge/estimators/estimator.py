"""elo-grad's arguments and methods, over a model and its ratings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from eloforge import Elo, Logistic, Matches, Poisson, Ratings, Regressor, Run
from eloforge.arrays import Bools, Floats
from eloforge.data.roles import Repeats
from eloforge.data.selection import rows_before
from eloforge.data.source import as_source
from eloforge.data.taken import TakenRows
from eloforge.estimators.views import History, Latest, Stamped
from eloforge.parts.outcome import Outcome
from eloforge.plot import canvas, history

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class _Default(str):
    """A column name that the caller did not choose."""


@dataclass(eq=False)
class Estimator:
    """What the two estimators share."""

    _outcome: ClassVar[Outcome]

    k_factor: float
    default_init_rating: float
    beta: float = 200
    init_ratings: Mapping[Any, Stamped] | None = None
    entity_cols: tuple[str, str] = ("entity_1", "entity_2")
    score_col: str = "score"
    date_col: str = _Default("t")
    additional_regressors: Sequence[Regressor] | None = None
    track_rating_history: bool = False
    repeats: Repeats | None = None

    def __post_init__(self) -> None:
        self.reinitialize()

    def reinitialize(self) -> None:
        """Forgets every match, and takes up any change to the arguments."""
        if isinstance(self.entity_cols, str) or len(self.entity_cols) != 2:
            raise ValueError(f"entity_cols is {self.entity_cols!r}, expected two columns' names")
        given = dict(self.init_ratings or {})
        for name, stamped in given.items():
            if not isinstance(stamped, tuple | list) or len(stamped) != 2:
                raise ValueError(f"init_ratings: {name!r} has {stamped!r}, expected (time, rating)")
        initial = {name: rating for name, (_, rating) in given.items()}
        regressors = [
            replace(regressor, initial=initial.pop(regressor.name, regressor.initial))
            for regressor in self.additional_regressors or ()
        ]
        self._ratings = Elo(
            k_factor=self.k_factor,
            initial=self.default_init_rating,
            scale=2 * self.beta,
            initial_ratings=initial or None,
            outcome=self._outcome,
            regressors=regressors,
        ).start()
        self.model = SimpleNamespace(ratings=Latest(self._ratings, given, self.default_init_rating))
        self._runs: list[Run] = []
        self._history = History([])

    def fit(self, X: Any, y: Any = None) -> Self:
        """Rates the rows of `X`, after those that came before. Results are in `X`, not `y`."""
        self._rate(X)
        return self

    @property
    def ratings(self) -> Ratings:
        """A copy of the state, which ranks, saves, and forecasts without learning."""
        return self._ratings.copy()

    @property
    def rating_history(self) -> "History":
        """For each name, a list of `(time, rating)` after each period in which it took part."""
        if len(self._history.runs) != len(self._runs):
            self._history = History(self._runs.copy())
        return self._history

    def plot(
        self,
        entities: Sequence[Any],
        ax: "Axes | None" = None,
        labels: Sequence[str] | None = None,
        **kwargs: Any,
    ) -> "Axes":
        """Draws some entities' ratings, or regressors' weights, over time.

        Args:
            entities: The names to draw.
            ax: Where to draw.
            labels: What to call each of them.
            **kwargs: Properties of matplotlib's lines, such as `linewidth`.
        """
        if not self.track_rating_history:
            raise ValueError("plot needs an estimator made with track_rating_history=True")
        entities = [entities] if isinstance(entities, str) else list(entities)
        names = entities if labels is None else list(labels)
        if not entities or len(names) != len(entities):
            raise ValueError("plot needs one or more entities, and as many labels if any")
        table, before = self.rating_history.table(entities), len(ax.lines) if ax else 0
        ax = history(table, range(len(names)), names=dict(enumerate(names)), ax=ax)
        for line in ax.lines[before:]:
            line.set(**kwargs)
        canvas.legend(ax, list(ax.lines), "beside")
        return ax

    def _rate(self, X: Any) -> Run:
        source = as_source(X)
        from_index = isinstance(self.date_col, _Default) and hasattr(X, "iloc")
        time = X.index if from_index and self.date_col not in source else str(self.date_col)
        a, b = self.entity_cols
        read = partial(Matches, source, a=a, b=b, score=self.score_col, time=time, period=time)
        matches = read(repeats=self.repeats)
        if isinstance(kept := matches.data, TakenRows) and kept is not source:
            # A row that repeats a match still needs a forecast.
            matches = read(repeats="keep", weight=np.isin(range(len(source[a])), kept.rows))
        self._refuse_the_past(matches)
        run = self._ratings.update(matches)
        if self.track_rating_history and len(matches):
            self._runs.append(run)
        return run

    def _refuse_the_past(self, matches: Matches) -> None:
        """The ratings know the results up to their time, so forecasts of those would leak."""
        last = self._ratings.time
        if last is not None and rows_before(matches, last, "the last rated time", inclusive=True):
            row, times = matches.ordered.input_row(0), matches.time
            assert times is not None
            raise matches.data.error(
                row,
                matches.ordered.names["time"],
                times[row].as_py(),
                f"a time after {last}, the last rated one. fit and predict both learn, so give "
                "each row to only one of them, once. To start again, call reinitialize().",
            )


class EloEstimator(Estimator):
    """Logistic Elo with elo-grad's arguments.

    Predicting also learns, and rows with one time are one period.

    Args:
        k_factor: The entities' K, in points.
        default_init_rating: A newcomer's rating.
        beta: Half of `Elo`'s scale.
        init_ratings: `(time, rating)` to start from, for entities and regressors by name.
        entity_cols: The columns of side a and side b.
        score_col: The column of side a's result. A null is a fixture.
        date_col: The column of times. If it is not given and there is no `"t"`, a pandas index.
        additional_regressors: Columns whose weights are learnt.
        track_rating_history: Whether to keep what `rating_history` and `plot` need.
        repeats: Whether to "drop" or "keep" rows that list a match again from its other side.

    Attributes:
        model: `model.ratings[name]` is `(time, rating)`, for an entity or a regressor.

    Examples:
        >>> games = {"t": [1, 2], "entity_1": ["A", "A"], "entity_2": ["B", "B"], "score": [1, 1]}
        >>> estimator = EloEstimator(k_factor=20, default_init_rating=1200)
        >>> estimator.predict_proba(games).round(3)
        array([[0.5  , 0.5  ],
               [0.471, 0.529]])
        >>> time, rating = estimator.model.ratings["A"]
        >>> time, round(rating, 1)
        (2, 1219.4)
    """

    _outcome = Logistic()

    def predict_proba(self, X: Any) -> Floats:
        """Two columns, 1 − E and E, from the ratings before each row. It then learns the rows."""
        expected = self._rate(X).forecast
        return np.column_stack([1 - expected, expected])

    def predict(self, X: Any) -> Bools:
        """Whether E is at least 0.5 before each row. It then learns the rows."""
        return self._rate(X).forecast >= 0.5


class PoissonEloEstimator(Estimator):
    """Poisson Elo, with the arguments of `EloEstimator`. The score is side a's count."""

    _outcome = Poisson()

    def predict(self, X: Any) -> Floats:
        """Side a's expected count before each row. It then learns the rows."""
        return self._rate(X).forecast.copy()
