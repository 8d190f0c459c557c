import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, TimeSeriesSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import eloforge as ef
from eloforge.sklearn import EloTransformer, match_features, training_set

SIDES = {"a": "home_team", "b": "away_team"}
POINTS = ["home_score", "away_score"]
NAMES = ["rating_a", "rating_b", "rating_gap", "matches_a", "matches_b", "forecast"]
LEAGUE = ef.datasets.league(teams=8, seasons=4).to_pandas()
LEAGUE["number"] = np.arange(len(LEAGUE))
LEAGUE["month"] = pd.to_datetime(LEAGUE["date"]).dt.strftime("%Y%m").astype(int)
WON = (LEAGUE["home_score"] > LEAGUE["away_score"]).to_numpy(int)

each_model = pytest.mark.parametrize(
    "model",
    [
        ef.Elo(regressors=[ef.Regressor("home", k_factor=1)], season=ef.Season("season")),
        ef.Elo(k_factor=ef.Kalman(), outcome=ef.Goals()),
        ef.Elo(half_life=200, terms=[ef.Term(ef.Activity(), weight=5)]),
        ef.Ensemble([ef.Elo(), ef.Elo(k_factor=5)]),
    ],
    ids=["seasons", "goals", "activity", "ensemble"],
)
each_order = pytest.mark.parametrize(
    "roles",
    [
        {"time": "number"},
        {"time": "date"},
        {"time": "month"},
        {"time": "month", "order": "number"},
        {"time": "date", "period": "month"},
    ],
    ids=lambda roles: "-".join(roles.values()),
)


@each_model
@each_order
def test_no_row_sees_its_own_result_or_a_later_one(model, roles):
    transformer = EloTransformer(model, **SIDES, **roles, points=POINTS)
    row, changed = 101, LEAGUE.copy()
    changed.loc[row:, POINTS] = [0, 7]
    features, other = transformer.fit_transform(LEAGUE), transformer.fit_transform(changed)
    np.testing.assert_array_equal(features[: row + 1], other[: row + 1])
    assert (features[-1] != other[-1]).any()


@each_model
@each_order
def test_transform_gives_fitted_rows_what_fit_transform_did(model, roles):
    shuffled = LEAGUE.sample(frac=1, random_state=0)
    transformer = EloTransformer(model, **SIDES, **roles, points=POINTS)
    expected = transformer.fit_transform(shuffled)
    found = transformer.transform(shuffled.drop(columns=POINTS)[::3])
    np.testing.assert_allclose(found, expected[::3], rtol=0, atol=1e-9)
    assert len(transformer.get_feature_names_out()) == found.shape[1]


def test_a_final_that_is_listed_first_tells_its_semi_final_nothing():
    cup = {"a": ["Ann", "Ann", "Bo"], "b": ["Bo", "Cy", "Di"], "day": [1, 1, 1]}
    features = EloTransformer(time="day").fit_transform(cup, [1, 1, 1])
    assert features.tolist() == [[1500, 1500, 0, 0, 0, 0.5]] * 3


def test_the_features_are_the_replays():
    transformer = EloTransformer(**SIDES, time="number").set_output(transform="pandas")
    features = transformer.fit_transform(LEAGUE[10:], WON[10:])
    table = ef.Elo().replay(ef.Matches(LEAGUE[10:], **SIDES, score=WON[10:])).table()
    assert list(features) == NAMES
    assert features.index.equals(LEAGUE.index[10:])
    for ours, theirs in [("rating_a", "rating_a_before"), ("forecast", "forecast")]:
        np.testing.assert_array_equal(features[ours], table[theirs])
    sides = LEAGUE[10:][["home_team", "away_team"]].stack()
    counts = sides.groupby(sides).cumcount().to_numpy().reshape(-1, 2)
    np.testing.assert_array_equal(features[["matches_a", "matches_b"]], counts)


def test_later_rows_get_the_last_ratings_and_teach_nothing():
    transformer = EloTransformer(**SIDES, time="number", result="won")
    transformer.fit(LEAGUE.assign(won=WON)[:112])
    features = transformer.transform(LEAGUE.assign(won=WON)[112:])
    expected = [transformer.ratings_[team] for team in LEAGUE["home_team"][112:]]
    assert features[:, 0] == pytest.approx(expected)
    assert (features[:, 3:5] == 28).all()


@pytest.mark.parametrize(
    ("day", "rating"),
    [(pd.Timestamp("2024-01-01"), 1500), (pd.Timestamp("2024-01-02"), 1510), (None, 1519.7123)],
)
def test_a_fixture_may_have_another_type_of_time_or_none(day, rating):
    rows = [["Ann", "Bo", "2024-01-01"], ["Ann", "Cy", "2024-01-02"]]
    features = EloTransformer(time=2).fit(rows, [1, 1]).transform([["Ann", "Bo", day]])
    assert features[0, 0] == pytest.approx(rating)


def test_a_list_of_rows_keeps_its_numbers():
    features = EloTransformer(time=2).fit_transform([["A", "B", 10], ["A", "C", 9]], [1, 1])
    assert features[:, 0].tolist() == [1510, 1500]


def test_teams_and_walkovers_are_counted():
    games = {"a": [["A", "B"], ["A", "B"], ["A", "C"]], "b": [["D"]] * 3}
    games |= {"day": [1, 2, 3], "weight": [1, 0, 1]}
    features = EloTransformer(time="day", weight="weight").fit_transform(games, [1, 1, 1])
    assert features[:, 3:5].tolist() == [[0, 0], [1, 1], [0.5, 1]]


def test_a_boosted_model_learns_nothing_from_coin_tosses():
    random = np.random.default_rng(0)
    a = random.integers(300, size=4000)
    games = pd.DataFrame({"a": a, "b": (a + random.integers(1, 300, 4000)) % 300, "t": range(4000)})
    y, transformer = random.integers(2, size=4000), EloTransformer(time="t")

    def auc(features):
        trees = HistGradientBoostingClassifier(max_iter=10).fit(features[::2], y[::2])
        return roc_auc_score(y[1::2], trees.predict_proba(features[1::2])[:, 1])

    assert auc(transformer.fit_transform(games, y)) < 0.54
    assert auc(transformer.transform(games)) < 0.54
    # The same rows, asked for after the end, show what a leak would score.
    assert auc(transformer.transform(games.assign(t=9999))) > 0.6


def test_a_pipeline_is_searched_over_nested_parameters():
    league = ef.datasets.league().to_pandas()
    ratings = ("elo", EloTransformer(**SIDES, time="date"), [*SIDES.values(), "date"])
    columns = ColumnTransformer([ratings, ("rest", "passthrough", ["home"])])
    pipeline = make_pipeline(columns, StandardScaler(), LogisticRegression())
    name = "columntransformer__elo__model__k_factor"
    search = GridSearchCV(
        clone(pipeline).set_output(transform="pandas"),
        {name: [20, 2000]},
        cv=TimeSeriesSplit(10),
        scoring="neg_log_loss",
        error_score="raise",
    ).fit(league, league["home_score"] > league["away_score"])
    assert search.best_params_ == {name: 20}
    names = search.best_estimator_[-1].feature_names_in_
    assert list(names) == [*(f"elo__{each}" for each in NAMES), "rest__home"]


def test_a_training_set_hides_who_won_and_keeps_each_players_features():
    decided = LEAGUE[LEAGUE["home_score"] != LEAGUE["away_score"]]
    home_won = (decided["home_score"] > decided["away_score"]).to_numpy()
    home, away = decided["home_team"].to_numpy(), decided["away_team"].to_numpy()
    data = {"won": np.ones(len(home)), "lost": np.zeros(len(home)), "t": decided["number"]}
    winner, loser = np.where(home_won, home, away), np.where(home_won, away, home)
    run = ef.Elo().replay(ef.Matches(data, winner=winner, loser=loser, time="t"))

    X, y = training_set(run, pairs={"won": ("won", "lost")})
    assert 0.4 < y.mean() < 0.6
    np.testing.assert_array_equal(X["won_a"], y)
    winners = np.where(y, X["rating_a"], X["rating_b"])
    np.testing.assert_array_equal(winners, run.table()["rating_a_before"])
    assert np.asarray(X["forecast"]) == pytest.approx(
        1 / (1 + 10 ** (-np.asarray(X["rating_gap"]) / 400))
    )
    early, late = (
        training_set(run, pairs={"won": ("won", "lost")}, **{end: 100})[0]
        for end in ("until", "since")
    )
    assert len(early) == (decided["number"] < 100).sum()
    assert early.to_pylist() + late.to_pylist() == X.to_pylist()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("order", [None, "event"])
def test_a_final_that_is_listed_first_reaches_no_feature_of_its_semi_finals(order):
    cup = {"w": [*"AABA"], "l": [*"BCDD"], "day": [1, 1, 1, 2], "event": [1, 1, 1, 2]}

    def run(**roles):
        return ef.Elo().replay(ef.Matches(cup, winner="w", loser="l", time="day", **roles))

    X, _ = training_set(run(order=order))
    assert X["rating_gap"].to_pylist()[:3] == X["matches_a"].to_pylist()[:3] == [0, 0, 0]
    assert training_set(run(period="day"))[0] == X
    transformer = EloTransformer(a="w", b="l", time="day", order=order)
    fitted = transformer.fit_transform(cup, [1] * 4)
    assert fitted[:, 2].tolist() == transformer.transform(cup)[:, 2].tolist() == [0, 0, 0, 30]


@each_model
def test_a_fixture_has_the_features_that_it_will_be_trained_on(model):
    roles, pairs = SIDES | {"time": "number"}, {"host": ("home", "month")}
    whole = model.replay(ef.Matches(LEAGUE, points=POINTS, **roles))
    ratings = model.replay(ef.Matches(LEAGUE[:-1], points=POINTS, **roles)).ratings
    upcoming = model.replay(ef.Matches(LEAGUE[-1:], **roles), start=ratings)
    [found] = match_features(upcoming, pairs=pairs).to_pylist()
    expected = training_set(whole, pairs=pairs)[0].to_pylist()[-1]
    assert list(found) == list(expected)
    assert found == pytest.approx(expected)


def test_a_training_sets_mistakes_are_named():
    run = ef.Elo().replay(ef.Matches(LEAGUE, points=POINTS, **SIDES))
    with pytest.raises(TypeError, match=r"model\.replay\(matches\), got Matches"):
        training_set(run.matches)
    with pytest.raises(TypeError, match="expected a dict"):
        training_set(run, pairs=[POINTS])
    with pytest.raises(ValueError, match="side a's column and side b's"):
        training_set(run, pairs={"host": "home"})
