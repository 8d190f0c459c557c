"""What the estimators share: a model, the roles of X's columns, and fitted ratings."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from numbers import Integral
from typing import Any, Literal, Self, TypeAlias

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d

from eloforge import Elo, Forecaster, Matches, Ratings, Run
from eloforge.arrays import Floats
from eloforge.data.roles import Repeats, columns_of
from eloforge.data.source import Source, as_source
from eloforge.data.times import TimeUnit
from eloforge.errors import InputError, some
from eloforge.sklearn.fitted_rows import FittedRows
from eloforge.sklearn.nested import nested_params, with_nested_params

# A column's name or position, or several.
Columns: TypeAlias = str | int | Sequence[str | int]

ROLES = "a", "b", "time", "order", "period", "points", "weight", "match"
# The options that say how cells are written, and which therefore apply to fixtures too.
NOTATION = "team_separator", "aliases", "time_unit", "day_first", "date_format", "decimal"


@dataclass(eq=False, repr=False)
class RatingEstimator(BaseEstimator):
    """The arguments that all three estimators take, as `EloClassifier` describes them."""

    model: Forecaster | None = None
    _: KW_ONLY
    a: Columns | None = None
    b: Columns | None = None
    time: str | int | None = None
    order: Columns | Mapping[Any, Any] | Sequence[Any] | None = None
    period: str | int | None = None
    points: Columns | None = None
    weight: str | int | None = None
    match: Columns | None = None
    repeats: Repeats | None = None
    team_separator: str | None = None
    aliases: Mapping[Any, Any] | None = None
    time_unit: TimeUnit | None = None
    day_first: bool | None = None
    date_format: str | None = None
    decimal: Literal[".", ","] | None = None

    def fit(self, X: Any, y: Any = None) -> Self:
        """Forgets any earlier fit, and rates the rows of `X`."""
        self._rate(X, y, afresh=True)
        return self

    def partial_fit(
        self, X: Any, y: Any = None, *, new_only: bool = False, all_new: bool = False
    ) -> Self:
        """Rates more rows, after those fitted so far. The options are those of `Ratings.update`."""
        afresh = not self.__sklearn_is_fitted__()
        self._rate(X, y, afresh=afresh, new_only=new_only, all_new=all_new)
        return self

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        nested = nested_params(self._model()) if deep else {}
        own: dict[str, Any] = super().get_params(deep)
        return own | {f"model__{name}": value for name, value in nested.items()}

    def set_params(self, **params: Any) -> Self:
        inside = [name for name in params if name.startswith("model__")]
        nested = {name.removeprefix("model__"): params.pop(name) for name in inside}
        super().set_params(**params)
        if nested and (changed := with_nested_params(self._model(), nested)) != self._model():
            self.model = changed
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "ratings_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.categorical = tags.input_tags.string = tags.input_tags.allow_nan = True
        return tags

    def _model(self) -> Forecaster:
        return Elo() if self.model is None else self.model

    def _start(self, matches: Matches) -> Ratings:
        return self._model().start()

    def _results(self, y: Any) -> dict[str, Any]:
        """The arguments that give `Matches` its results."""
        raise NotImplementedError

    def _rate(self, X: Any, y: Any, *, afresh: bool, **options: bool) -> Run:
        model = self._model()
        if not isinstance(model, Forecaster):
            raise TypeError(f"model is {model!r}, expected an Elo or an Ensemble")
        if afresh:
            # If this fit fails, the estimator must not pass for fitted.
            for name in "ratings_", "feature_names_in_":
                self.__dict__.pop(name, None)
        elif model != self._fitted_model:
            raise ValueError("the model has changed since it was fitted: call fit to start again")
        source = self._source(X, afresh=afresh)
        roles = self._roles | self._notation() | self._results(y)
        matches = Matches(source, repeats=self.repeats, **roles)
        ratings = self._start(matches) if afresh else self.ratings_
        run = ratings.update(matches, **options)
        if afresh:
            timed = self.time is not None
            self._fitted = FittedRows(ratings, self._roles, self._notation()) if timed else None
        if self._fitted:
            self._fitted.add(run.matches)
        self._fitted_model: Forecaster = model
        self.ratings_: Ratings = ratings
        return run

    def _fixtures(self, X: Any) -> Matches:
        check_is_fitted(self)
        source, roles = self._source(X, afresh=False), self._roles
        return Matches(source, a=roles["a"], b=roles["b"], time=roles["time"], **self._notation())

    def _forecasts(self, X: Any, name: str) -> Floats:
        """That array of `Forecasts`. With times, a row sees only the fitted rows before it."""
        fixtures = self._fixtures(X)
        if not self._fitted or not len(rows := self._fitted.past(fixtures, ties=False)):
            return np.array(getattr(self.ratings_.forecasts(fixtures), name))
        past = getattr(self._fitted.replayed_with(fixtures, rows), name)[: len(rows)]
        forecasts, later = np.empty((len(fixtures), *past.shape[1:])), np.ones(len(fixtures), bool)
        forecasts[rows], later[rows] = past, False
        if later.any():
            forecasts[later] = getattr(self.ratings_.forecasts(fixtures.filter(later)), name)
        return forecasts

    def _notation(self) -> dict[str, Any]:
        return {option: getattr(self, option) for option in NOTATION}

    def _source(self, X: Any, *, afresh: bool) -> Source:
        """`X` with named columns. A table is read by name, so it may lack what is not needed."""
        is_table = isinstance(X, Mapping) or hasattr(X, "__arrow_c_stream__") or hasattr(X, "iloc")
        source = as_source(X) if is_table else None
        if source is None or not all(isinstance(name, str) for name in source.names):
            source = as_source(self._array_columns(X, afresh=afresh))
        elif afresh:
            self.feature_names_in_ = np.array(source.names, object)
        if afresh:
            self._names: list[str] = source.names
            self.n_features_in_ = len(source.names)
            self._roles = {role: self._named(role, given) for role, given in self._given().items()}
            if self.a is None and self.b is None:
                self._roles["a"], self._roles["b"] = self._default_sides()
            elif self.a is None or self.b is None:
                raise InputError("give both a= and b=, or neither")
        return source

    def _default_sides(self) -> list[str]:
        """The two columns that nothing else reads, or in an array the first two of them."""
        taken = self._columns_read()
        free = [name for name in self._names if name not in taken]
        if not hasattr(self, "feature_names_in_"):
            free = free[:2]
        if len(free) != 2:
            raise InputError(f"say which columns are the sides, with a= and b=. X has {some(free)}")
        return free

    def _columns_read(self) -> list[str]:
        return [*columns_of(self._roles, *ROLES), *self._model().columns]

    def _given(self) -> dict[str, Any]:
        return {role: getattr(self, role) for role in ROLES}

    def _array_columns(self, X: Any, *, afresh: bool) -> dict[str, Any]:
        # NumPy would turn the numbers in a list of rows into text, to match the ids.
        dtype, least = object if isinstance(X, list) else None, 2 if afresh else 1
        columns = check_array(X, dtype=dtype, ensure_all_finite=False, ensure_min_features=least).T
        names: list[str] = [f"x{at}" for at in range(len(columns))] if afresh else self._names
        if len(columns) != len(names):
            raise ValueError(
                f"X has {len(columns)} features, but {type(self).__name__} is expecting "
                f"{len(names)} features as input."
            )
        return dict(zip(names, columns, strict=True))

    def _named(self, role: str, given: Any) -> Any:
        if isinstance(given, list | tuple):
            return [self._named(role, each) for each in given]
        if isinstance(given, Mapping):
            return {self._named(role, column): values for column, values in given.items()}
        if given is None or isinstance(given, str):
            return given
        if not isinstance(given, Integral) or not 0 <= int(given) < len(self._names):
            raise InputError(
                f"{role} is {given!r}, expected a column's name or a position below "
                f"{len(self._names)}"
            )
        return self._names[int(given)]

    def _target(self, y: Any) -> Any:
        if y is None:
            name = type(self).__name__
            raise ValueError(f"{name} requires y to be passed, but the target y is None")
        return column_or_1d(y, warn=True)
