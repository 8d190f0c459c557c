"""Runs elo-grad itself: where we agree with it, and each difference that the manual lists."""

import numpy as np
import pandas as pd
import pytest

import eloforge as ef

elo_grad = pytest.importorskip("elo_grad")
pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")


@pytest.fixture(scope="module")
def games():
    league = ef.datasets.league(teams=8, seasons=4).to_pandas()
    # Two rounds to a period, so that a team plays twice in one.
    period = league["date"].rank(method="dense").astype(int) // 2
    won = (league["home_score"] > league["away_score"]).astype(int)
    names = {"home_team": "entity_1", "away_team": "entity_2"}
    return league.rename(columns=names).assign(t=period, score=won)


def both(kind="EloEstimator", regressor=None, **options):
    return [
        getattr(library, kind)(
            k_factor=10,
            default_init_rating=1200,
            additional_regressors=regressor and [library.Regressor(name="home", **regressor)],
            **options,
        )
        for library in (ef, elo_grad)
    ]


@pytest.mark.parametrize("penalty", [None, "l1", "l2"])
@pytest.mark.parametrize(
    ("kind", "score_col", "method"),
    [("EloEstimator", "score", "predict_proba"), ("PoissonEloEstimator", "home_score", "predict")],
)
def test_forecasts_ratings_and_history_agree(games, kind, score_col, method, penalty):
    ours, theirs = both(
        kind,
        {"k_factor": 1, "penalty": penalty, "lambda_reg": penalty and 0.01},
        beta=150,
        score_col=score_col,
        init_ratings={"home": (None, 5), games["entity_1"][0]: (None, 1250)},
        track_rating_history=True,
    )
    for part in games[games["t"] < 10], games[games["t"] >= 10]:
        expected = getattr(theirs, method)(part).to_numpy()
        np.testing.assert_allclose(getattr(ours, method)(part), expected, rtol=1e-7, atol=1e-7)
    assert set(ours.model.ratings) == set(theirs.model.ratings)
    for name, (_, rating) in theirs.model.ratings.items():
        assert ours.model.ratings[name][1] == pytest.approx(rating, abs=1e-9)
        history = [[each for _, each in it.rating_history[name]] for it in (ours, theirs)]
        assert history[0] == pytest.approx(history[1], abs=1e-9)


def test_l1_leaves_a_weight_of_zero_alone(games):
    regressor = {"k_factor": 1, "penalty": "l1", "lambda_reg": 0.1}
    pair = both(regressor=regressor, init_ratings={"home": (None, 0)})
    weights = [it.fit(games[:1].assign(home=0)).model.ratings["home"][1] for it in pair]
    assert weights == [0, -0.1]


def test_a_weight_starts_at_zero():
    assert [it.model.ratings["home"][1] for it in both(regressor={"k_factor": 1})] == [0, 1200]


def test_a_rating_has_the_time_of_its_own_match():
    games = pd.DataFrame(
        {"t": [1, 2], "entity_1": ["A", "C"], "entity_2": ["B", "D"], "score": [1, 1]}
    )
    assert [it.fit(games).model.ratings["A"] for it in both()] == [(1, 1205), (2, 1205)]


@pytest.mark.parametrize(
    ("regressor", "change", "error"),
    [
        ({"k_factor": None}, lambda games: games, TypeError),
        (None, lambda games: games.assign(score=0.5), ValueError),
        (None, lambda games: games.assign(score=np.nan), ValueError),
        (None, lambda games: games.sample(frac=1, random_state=0), ValueError),
    ],
    ids=["regressor without K", "draws", "fixtures", "unsorted"],
)
def test_we_take_what_it_refuses(games, regressor, change, error):
    ours, theirs = both(regressor=regressor)
    assert np.isfinite(ours.predict_proba(change(games))).all()
    with pytest.raises(error):
        theirs.predict_proba(change(games))


def test_we_refuse_a_second_pass(games):
    ours, theirs = (it.fit(games) for it in both())
    before = dict(theirs.model.ratings)
    theirs.predict(games)
    assert dict(theirs.model.ratings) != before
    with pytest.raises(ef.InputError, match="the last rated"):
        ours.predict(games)


def test_we_refuse_to_diverge():
    games = pd.DataFrame({"t": [1, 2], "entity_1": "A", "entity_2": "B", "score": [110, 95]})
    ours, theirs = both("PoissonEloEstimator")
    assert abs(theirs.fit(games).model.ratings["A"][1]) > 1e6
    with pytest.raises(ef.DivergedError):
        ours.fit(games)
