import datetime as dt
import pickle

import numpy as np
import polars as pl
import pyarrow as pa
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.metrics import d2_tweedie_score, log_loss
from sklearn.model_selection import GridSearchCV, TimeSeriesSplit, cross_val_score

import eloforge as ef
from eloforge.sklearn import EloClassifier, EloRegressor, EloTransformer

SIDES = {"a": "home_team", "b": "away_team", "time": "date"}
LABELS = {"H": 1, "D": 0.5, "A": 0}
LEAGUE = ef.datasets.league().to_pandas()
X = LEAGUE[["home_team", "away_team", "date", "home"]]
NEXT = X.assign(date=X["date"] + dt.timedelta(days=4000))
GOALS = LEAGUE[["home_score", "away_score"]].to_numpy()
SCORE = (np.sign(GOALS[:, 0] - GOALS[:, 1]) + 1) / 2
WON = (SCORE == 1).astype(int)
RESULT = np.array(["A", "D", "H"])[(2 * SCORE).astype(int)]
HOME = ef.Elo(k_factor=ef.Decay(a=100, b=5, c=0.4), regressors=[ef.Regressor("home", k_factor=1)])
POISSON = ef.Elo(k_factor=2, outcome=ef.Poisson())

each_estimator = pytest.mark.parametrize(
    ("estimator", "y", "method"),
    [
        (EloClassifier(HOME, **SIDES), SCORE, "predict_proba"),
        (EloClassifier(ef.Ensemble([ef.Elo(), ef.Elo(k_factor=5)]), **SIDES), WON, "predict_proba"),
        (EloRegressor(POISSON, **SIDES), GOALS[:, 0], "predict"),
        (EloRegressor(**SIDES), GOALS[:, 0], "predict"),
        (EloRegressor(ef.Elo(outcome=ef.Goals()), **SIDES), GOALS, "predict"),
        (EloTransformer(HOME, **SIDES), SCORE, "transform"),
    ],
    ids=["classifier", "ensemble", "poisson", "default", "goals", "transformer"],
)


@each_estimator
def test_fit_starts_afresh_and_partial_fit_continues(estimator, y, method):
    expected = getattr(clone(estimator).fit(X, y), method)(X)
    twice = clone(estimator).fit(X, y).fit(X, y)
    in_parts = clone(estimator).partial_fit(X[:1003], y[:1003]).partial_fit(X[1003:], y[1003:])
    for other in twice, in_parts:
        np.testing.assert_array_equal(getattr(other, method)(X), expected)


@each_estimator
def test_predicting_changes_nothing(estimator, y, method):
    fitted = clone(estimator).fit(X[:1000], y[:1000])
    before, first = fitted.ratings_.table(), getattr(fitted, method)(X[1000:])
    np.testing.assert_array_equal(getattr(fitted, method)(X[1000:]), first)
    assert fitted.ratings_.table().equals(before)


@each_estimator
def test_pickles_keep_the_fit_and_clones_do_not(estimator, y, method):
    fitted = clone(estimator).fit(X, y)
    restored = pickle.loads(pickle.dumps(fitted))
    np.testing.assert_array_equal(getattr(restored, method)(X), getattr(fitted, method)(X))
    with pytest.raises(NotFittedError):
        getattr(clone(fitted), method)(X)


@each_estimator
@pytest.mark.parametrize("table", [pl.from_pandas, pa.table, lambda frame: frame.to_dict("list")])
def test_any_table_will_do(estimator, y, method, table):
    found, expected = (getattr(clone(estimator).fit(it, y), method)(it) for it in (table(X), X))
    np.testing.assert_array_equal(found, expected)


def test_an_array_is_read_by_position():
    sides = X[["home_team", "away_team"]].to_numpy()
    found = EloClassifier().fit(sides, WON).predict_proba(sides)
    np.testing.assert_array_equal(found, EloClassifier(**SIDES).fit(X, WON).predict_proba(NEXT))


def test_an_arrays_time_is_not_taken_for_a_side():
    rows = np.array([[100, 1, 2], [101, 2, 3]])
    ratings = EloClassifier(time=0).fit(rows, [1, 0]).ratings_
    assert sorted(ratings.table()["entity"].to_pylist()) == [1, 2, 3]


def test_the_sides_of_a_table_are_the_columns_that_nothing_else_reads():
    found = EloClassifier(HOME, time="date").fit(X[["date", "home", *X.columns[:2]]], WON)
    assert found.ratings_.table() == EloClassifier(HOME, **SIDES).fit(X, WON).ratings_.table()


def test_the_classifier_forecasts_as_its_models_ratings_do():
    matches = ef.Matches(X, **SIDES, score=SCORE)
    expected = HOME.replay(matches).ratings.predict(ef.Matches(NEXT, **SIDES))
    classifier = EloClassifier(HOME, **SIDES).fit(X, SCORE)
    assert classifier.classes_.tolist() == [0, 1]
    np.testing.assert_array_equal(classifier.predict_proba(NEXT), np.c_[1 - expected, expected])
    np.testing.assert_array_equal(classifier.predict(NEXT), expected > 0.5)


def test_newcomers_are_level():
    fixture = {"home_team": ["New"], "away_team": ["Newer"]}
    assert EloClassifier().fit(X[list(fixture)], WON).predict_proba(fixture).tolist() == [
        [0.5, 0.5]
    ]


def test_classes_are_sorted_and_the_columns_follow_them():
    model = ef.Elo(outcome=ef.Draws())
    names = {"a win": 1, "tie": 0.5, "loss": 0}
    y = np.array(["loss", "tie", "a win"])[(2 * SCORE).astype(int)]
    classifier = EloClassifier(model, **SIDES, labels=names).fit(X, y)
    win, draw, loss = classifier.ratings_.forecasts(ef.Matches(NEXT, **SIDES)).probabilities.T
    assert classifier.classes_.tolist() == ["a win", "loss", "tie"]
    np.testing.assert_array_equal(classifier.predict_proba(NEXT), np.c_[win, loss, draw])


@pytest.mark.parametrize(
    ("classifier", "y"),
    [
        (EloClassifier(**SIDES), WON),
        (EloClassifier(**SIDES), WON == 1),
        (EloClassifier(ef.Elo(outcome=ef.Draws()), **SIDES, labels=LABELS), RESULT),
    ],
)
def test_the_classifiers_score_is_scikit_learns_negated_log_loss(classifier, y):
    own, theirs = (
        cross_val_score(classifier, X, y, cv=TimeSeriesSplit(3), scoring=scoring)
        for scoring in (None, "neg_log_loss")
    )
    assert own == pytest.approx(theirs)
    weights, fitted = np.arange(len(y)), clone(classifier).fit(X, y)
    expected = -log_loss(y, fitted.predict_proba(X), sample_weight=weights)
    assert fitted.score(X, y, weights) == pytest.approx(expected)


def test_a_score_splits_draws_and_leaves_out_fixtures():
    classifier = EloClassifier(**SIDES).fit(X, SCORE)
    chances = classifier.predict_proba(X[:2])[0]
    assert classifier.score(X[:2], [0.5, np.nan]) == pytest.approx(np.log(chances).mean())


def test_the_regressors_score_is_explained_deviance():
    regressor = EloRegressor(POISSON, **SIDES).fit(X, GOALS[:, 0])
    expected = d2_tweedie_score(GOALS[:, 0], regressor.predict(X), power=1)
    assert regressor.score(X, GOALS[:, 0]) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("estimator", "y", "good"),
    [(EloClassifier(**SIDES), SCORE, 10), (EloRegressor(**SIDES), GOALS[:, 0], 1)],
)
def test_a_grid_search_picks_a_good_k_by_default(estimator, y, good):
    grid = {"model__k_factor": [good / 1000, good, good * 30]}
    search = GridSearchCV(estimator, grid, cv=TimeSeriesSplit(20), error_score="raise").fit(X, y)
    assert search.best_params_ == {"model__k_factor": good}
    assert search.best_estimator_.ratings_.model.k_factor == good


@pytest.mark.parametrize("mean", [0.2, 1.5, 100, 5000])
def test_the_default_regressor_beats_a_constant_at_any_size_of_count(mean):
    random = np.random.default_rng(1)
    a = random.integers(20, size=6000)
    sides = np.column_stack([a, (a + random.integers(1, 20, size=6000)) % 20])
    skills = random.normal(0, 0.25, 20)
    counts = random.poisson(mean * np.exp(skills[sides] @ [1, -1]))
    regressor = EloRegressor().fit(sides[:5000], counts[:5000])
    assert regressor.score(sides[5000:], counts[5000:]) > 0
    assert regressor.predict(sides).mean() == pytest.approx(counts.mean(), rel=0.15)


def test_nested_parameters():
    classifier = EloClassifier(HOME)
    assert classifier.get_params()["model__k_factor__a"] == 100
    classifier.set_params(model__k_factor__a=50, model__regressors__home__k_factor=2)
    assert classifier.model == HOME.with_params({"k_factor.a": 50, "regressors.home.k_factor": 2})
    whole = EloClassifier().set_params(model__k_factor__c=0.1, model__k_factor=HOME.k_factor)
    assert whole.model.k_factor == ef.Decay(a=100, b=5, c=0.1)
    with pytest.raises(ValueError, match=r"Did you mean 'k_factor\."):
        classifier.set_params(model__k_factor__z=1)


def test_partial_fit_refuses_the_past_and_another_model():
    classifier = EloClassifier(**SIDES).fit(X, WON)
    with pytest.raises(ef.InputError, match="the last rated time"):
        classifier.partial_fit(X, WON)
    with pytest.raises(ValueError, match="the model has changed"):
        classifier.set_params(model__k_factor=5).partial_fit(X, WON)


def test_a_failed_fit_leaves_no_old_ratings_behind():
    classifier = EloClassifier(**SIDES).fit(X, WON)
    with pytest.raises(ef.InputError, match="labels="):
        classifier.fit(X, RESULT)
    with pytest.raises(NotFittedError):
        classifier.predict(X)


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (EloClassifier(POISSON, **SIDES), "use EloRegressor"),
        (EloRegressor(ef.Elo(), **SIDES), r"outcome=Poisson\(\) or Goals\(\)"),
        (EloRegressor(ef.Elo(outcome=ef.Goals()), **SIDES), "y has two columns"),
        (EloClassifier(labels={1: 1}, **SIDES), "0 values that mean 0"),
        (EloClassifier(a=9), "a is 9, expected a column's name or a position below 4"),
        (EloClassifier(a="hometeam", b="away_team"), "Did you mean 'home_team'"),
        (EloTransformer(a=0, b=1), "needs time="),
        (EloTransformer(points=[3, 3], labels=LABELS, **SIDES), "labels= needs result="),
        (EloRegressor(ef.Elo(outcome=ef.Goals()), points=[3, 3], **SIDES), "leave out points="),
        (EloClassifier(a="home_team"), "both a= and b=, or neither"),
        (EloClassifier(), "with a= and b=. X has home_team, away_team, date, home"),
    ],
)
def test_mistakes_are_named(estimator, message):
    with pytest.raises(ValueError, match=message):
        estimator.fit(X, WON)


def test_partial_fit_rates_a_row_once():
    X = {"a": ["Ann", "Bo", "Cy"], "b": ["Bo", "Cy", "Ann"], "day": [1, 1, 1]}
    classifier = EloClassifier(time="day").fit({name: X[name][:2] for name in X}, [1, 0])
    with pytest.raises(ef.InputError, match="rated before"):
        classifier.partial_fit(X, [1, 0, 1])
    classifier.partial_fit(X, [1, 0, 1], new_only=True)
    assert (
        classifier.ratings_.table() == EloClassifier(time="day").fit(X, [1, 0, 1]).ratings_.table()
    )


@each_estimator
@pytest.mark.parametrize("row", [500, 999])
def test_a_fitted_row_is_forecast_from_earlier_rows_alone(estimator, y, method, row):
    earlier = (X["date"] < X["date"][row]).to_numpy()
    expected = getattr(clone(estimator).fit(X[earlier], y[earlier]), method)(X[row : row + 1])
    fitted = clone(estimator).fit(X[:1000], y[:1000])
    found = getattr(fitted, method)(X.iloc[[1500, row, 3]])
    np.testing.assert_allclose(found[1], expected[0], rtol=1e-12)
    np.testing.assert_array_equal(found[0], getattr(fitted, method)(X[1500:1501])[0])


def test_the_next_round_of_the_last_fitted_day_sees_that_day():
    fitted = EloClassifier(time="day").fit(
        {"a": ["A", "C"], "b": ["B", "D"], "day": [1, 1]}, [1, 0]
    )
    chances = fitted.predict_proba({"a": ["A", "B"], "b": ["C", "A"], "day": [1, 1]})[:, 1]
    assert chances == pytest.approx([0.528751, 0.5], abs=5e-7)
