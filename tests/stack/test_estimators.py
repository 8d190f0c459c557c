import copy
import datetime as dt
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from matplotlib.figure import Figure

import eloforge as ef
from eloforge import EloEstimator, PoissonEloEstimator, Regressor

GAMES = {
    "t": [1, 2, 2, 3],
    "entity_1": ["A", "B", "C", "A"],
    "entity_2": ["B", "C", "A", "B"],
    "score": [1, 0, 1, 1],
    "count": [2, 0, 3, 1],
    "home": [1, 1, 0, 1],
}
# The estimator, the penalty and the first weight; the forecasts; then A, B, C and the weight.
WORKED_CASES = [
    (
        (EloEstimator, "l1", 0),
        [0.5, 0.486331807, 0.485612816, 0.527678338],
        [1209.1586896, 1170.8269306, 1220.0143798, 0.385989855],
    ),
    (
        (EloEstimator, "l1", 5),
        [0.507195082, 0.493577158, 0.485819738, 0.534483032],
        [1208.8828325, 1170.9620191, 1220.1551484, 5.064744729],
    ),
    (
        (EloEstimator, "l2", 5),
        [0.507195082, 0.492282213, 0.485819738, 0.530869492],
        [1208.9551033, 1170.9156472, 1220.1292495, 2.231851098],
    ),
    (
        (PoissonEloEstimator, "l1", 5),
        [1.029200527, 0.924989973, 0.894252219, 1.121777127],
        [1174.8654913, 1164.5197536, 1260.6147551, 4.524032372],
    ),
    (
        (PoissonEloEstimator, "l2", 5),
        [1.029200527, 0.920210162, 0.894252219, 1.103973733],
        [1175.2215592, 1164.2592820, 1260.5191589, 1.545841885],
    ),
]


def with_home(kind=EloEstimator, penalty="l1", first=0, **options):
    return kind(
        k_factor=20,
        default_init_rating=1200,
        score_col="score" if kind is EloEstimator else "count",
        init_ratings={"home": (None, first)},
        additional_regressors=[Regressor(name="home", k_factor=1, penalty=penalty, lambda_reg=0.1)],
        **options,
    )


def rows(start, stop):
    return {name: values[start:stop] for name, values in GAMES.items()}


def assert_worked_case(estimator, games, forecasts, ratings):
    if isinstance(estimator, EloEstimator):
        chances = estimator.predict_proba(games)
        np.testing.assert_array_equal(chances[:, 0], 1 - chances[:, 1])
        found = chances[:, 1]
    else:
        found = estimator.predict(games)
    assert found == pytest.approx(forecasts, abs=5e-10)
    *players, home = (estimator.model.ratings[name][1] for name in ("A", "B", "C", "home"))
    assert players == pytest.approx(ratings[:3], abs=5e-8)
    assert home == pytest.approx(ratings[3], abs=5e-10)


@pytest.mark.parametrize("table", [dict, pd.DataFrame, pl.DataFrame, pa.table])
@pytest.mark.parametrize(("arguments", "forecasts", "ratings"), WORKED_CASES)
def test_worked_cases(table, arguments, forecasts, ratings):
    assert_worked_case(with_home(*arguments), table(GAMES), forecasts, ratings)


def test_distinct_times_are_rated_row_by_row():
    assert_worked_case(
        with_home(EloEstimator, "l2", 5),
        GAMES | {"t": [1, 2, 3, 4]},
        [0.507195082, 0.492282213, 0.499984955, 0.531674355],
        [1209.2223104, 1170.9317445, 1219.8459452, 2.453581146],
    )


@pytest.mark.parametrize("time_in_index", [False, True])
def test_a_program_written_against_elo_grad(time_in_index):
    names = {"entity_1": "player_1", "entity_2": "player_2", "score": "result"}
    df = pd.DataFrame(GAMES).rename(columns=names)
    df = df.set_index("t") if time_in_index else df

    est = EloEstimator(
        k_factor=20,
        default_init_rating=1200,
        entity_cols=("player_1", "player_2"),
        score_col="result",
        init_ratings={"home": (None, 0)},
        additional_regressors=[Regressor(name="home", k_factor=1, penalty="l1", lambda_reg=0.1)],
    )
    assert est.predict_proba(df).shape == (4, 2)
    assert est.model.ratings["home"] == (3, pytest.approx(0.385989855))


def test_the_index_is_the_time_only_as_a_last_resort():
    frame = pd.DataFrame(GAMES, index=[40, 30, 20, 10])
    assert with_home().fit(frame).model.ratings["A"][0] == 3
    for date_col in "t", "day":
        with pytest.raises(ef.InputError, match=f'no column "{date_col}"'):
            with_home(date_col=date_col).fit(frame.drop(columns="t"))
    with pytest.raises(ef.InputError, match='no column "t"'):
        with_home().fit(pl.DataFrame(GAMES).drop("t"))


def test_dates_in_the_index_come_back_as_dates():
    days = pd.to_datetime(["2024-01-01", "2024-01-02", "2024-01-02", "2024-01-03"])
    estimator = with_home().fit(pd.DataFrame(GAMES, index=days).drop(columns="t"))
    assert estimator.model.ratings["C"] == (dt.datetime(2024, 1, 2), pytest.approx(1220.0143798))


@pytest.mark.parametrize("method", ["fit", "predict", "predict_proba"])
@pytest.mark.parametrize("again", [rows(0, 4), rows(2, 4)], ids=["before", "at"])
def test_rated_times_are_refused_and_nothing_changes(method, again):
    estimator = with_home().fit(rows(0, 3))
    before = dict(estimator.model.ratings)
    with pytest.raises(ef.InputError, match=r'row 0, column "t": .* after 2, the last rated'):
        getattr(estimator, method)(again)
    assert dict(estimator.model.ratings) == before


@pytest.mark.parametrize("first", [1_700_000_000_123_456_789, 0.1, "2024-03-31T00:30:00+01:00"])
def test_a_second_pass_is_refused_with_any_kind_of_time(first):
    for times in [first], pd.to_datetime([first]):
        game = rows(0, 1) | {"t": times}
        with pytest.raises(ef.InputError, match="the last rated"):
            with_home().fit(game).predict(game)


def test_predicting_in_parts_equals_predicting_at_once():
    whole, parts = with_home(), with_home()
    chances = [parts.predict_proba(rows(*ends)) for ends in [(0, 1), (1, 1), (1, 3), (3, 4)]]
    np.testing.assert_array_equal(np.vstack(chances), whole.predict_proba(GAMES))
    assert dict(parts.model.ratings) == dict(whole.model.ratings)


def test_predict_says_whether_side_a_is_at_least_level():
    assert with_home().predict(GAMES).tolist() == [True, False, False, True]


def test_fixtures_teach_nothing_and_can_be_asked_again():
    estimator = with_home().fit(rows(0, 3))
    fixture = rows(3, 4) | {"score": [None]}
    np.testing.assert_array_equal(
        estimator.predict_proba(fixture), estimator.predict_proba(rows(3, 4))
    )


def test_unsorted_rows_keep_their_places():
    shuffled = [3, 1, 0, 2]
    found = with_home().predict_proba(pa.table(GAMES).take(shuffled))
    np.testing.assert_array_equal(found, with_home().predict_proba(GAMES)[shuffled])


def test_ratings_by_name():
    estimator = EloEstimator(20, 1200, init_ratings={"Z": (-5, 1300), "A": (0, 1250)})
    ratings = estimator.model.ratings
    assert dict(ratings) == {"Z": (-5, 1300), "A": (0, 1250)}
    estimator.fit(GAMES)
    assert {name: time for name, (time, _) in ratings.items()} == {"A": 3, "B": 3, "C": 2, "Z": -5}
    assert ratings["nobody"] == (None, 1200)
    assert "nobody" not in ratings
    assert ratings.get("nobody") is None


def test_beta_is_half_the_scale():
    estimator = EloEstimator(20, 1200, beta=50, init_ratings={"A": (None, 1300)})
    assert estimator.predict_proba(rows(0, 1))[0, 1] == pytest.approx(10 / 11)


def test_a_weight_starts_at_zero_and_follows_the_models_k():
    estimator = EloEstimator(20, 1200, additional_regressors=[Regressor("home")])
    assert estimator.fit(rows(0, 1)).model.ratings["home"] == (1, pytest.approx(10))


def test_a_player_may_share_a_regressors_name():
    estimator = with_home().fit(GAMES | {"entity_1": ["home", "B", "C", "home"]})
    other = with_home().fit(GAMES | {"entity_1": ["D", "B", "C", "D"]})
    assert estimator.model.ratings["home"] == other.model.ratings["home"]
    assert estimator.ratings["home"] == other.ratings["D"]


def test_a_draw():
    estimator = EloEstimator(20, 1500, init_ratings={"A": (None, 1600), "B": (None, 1400)})
    estimator.fit(rows(0, 1) | {"score": [0.5]})
    assert estimator.model.ratings["A"][1] == pytest.approx(1594.805, abs=5e-4)


def test_a_poisson_model_that_diverges_says_so():
    with pytest.raises(ef.DivergedError, match="k_factor"):
        PoissonEloEstimator(20, 1200).fit(
            {"t": [1, 2], "entity_1": ["A", "A"], "entity_2": ["B", "B"], "score": [110, 95]}
        )


def test_malformed_arguments_are_named():
    with pytest.raises(ValueError, match="entity_cols is 'ab', expected two"):
        EloEstimator(20, 1200, entity_cols="ab")
    with pytest.raises(ValueError, match=r"'A' has 1300, expected \(time, rating\)"):
        EloEstimator(20, 1200, init_ratings={"A": 1300})


def test_history_has_the_rating_after_each_period_played():
    estimator, expected = with_home(track_rating_history=True), {}
    for time, ends in enumerate([(0, 1), (1, 3), (3, 4)], 1):
        for name, stamped in estimator.fit(rows(*ends)).model.ratings.items():
            if stamped[0] == time:
                expected.setdefault(name, []).append((time, pytest.approx(stamped[1])))
        assert dict(estimator.rating_history) == expected
    assert [len(expected[name]) for name in ("A", "C", "home")] == [3, 1, 3]
    assert dict(with_home(track_rating_history=True).fit(GAMES).rating_history) == expected
    assert not with_home().fit(GAMES).rating_history


def test_reinitialize_forgets():
    estimator = with_home(track_rating_history=True)
    first = estimator.predict_proba(GAMES)
    estimator.reinitialize()
    assert not estimator.rating_history
    np.testing.assert_array_equal(estimator.predict_proba(GAMES), first)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda it: pickle.loads(pickle.dumps(it))])
def test_a_copy_goes_on_by_itself(duplicate):
    frame = pd.DataFrame(GAMES).set_index("t")
    original = with_home(track_rating_history=True).fit(frame.iloc[:3])
    twin = duplicate(original).fit(frame.iloc[3:])
    assert twin.model.ratings["A"] == (3, pytest.approx(1209.1586896))
    assert len(twin.rating_history["A"]) == 3
    assert original.model.ratings["A"][0] == 2


def test_plot_draws_the_history():
    games = GAMES | {"entity_1": [7, 8, 9, 7], "entity_2": [8, 9, 7, 8]}
    estimator = with_home(track_rating_history=True).fit(games)
    ax = estimator.plot([7, "home"], Figure().add_subplot(), ["Seven", "Home"], linewidth=5)
    for line, name in zip(ax.lines, [7, "home"], strict=True):
        assert list(map(tuple, line.get_xydata())) == estimator.rating_history[name]
        assert line.get_linewidth() == 5
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["Seven", "Home"]


def test_plot_shows_unix_times_as_dates():
    games = GAMES | {"t": [1_704_067_200 + day * 86_400 for day in GAMES["t"]]}
    ax = with_home(track_rating_history=True).fit(games).plot(["C"], Figure().add_subplot())
    assert ax.lines[0].get_xdata()[0] == np.datetime64("2024-01-03")


def test_plot_says_what_it_lacks():
    with pytest.raises(ValueError, match="track_rating_history=True"):
        with_home().fit(GAMES).plot(["A"])
    estimator = with_home(track_rating_history=True).fit(GAMES)
    with pytest.raises(KeyError, match="Did you mean 'home'"):
        estimator.plot(["hom"])
    with pytest.raises(ValueError, match="as many labels"):
        estimator.plot(["A", "B"], labels=["Ann"])
