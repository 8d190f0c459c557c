"""Several rows for one match, and one row for several."""

import itertools

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

import eloforge as ef
from eloforge.estimators import EloEstimator
from eloforge.sklearn import EloClassifier, EloTransformer

from .tables import table

pytestmark = pytest.mark.filterwarnings("error")

BOTH_SIDES = table("""
    day,club,opponent,scored,conceded,result
    1,Leek,Bude,2,0,W
    1,Bude,Leek,0,2,L
    2,Leek,Wick,1,1,D
    2,Wick,Leek,1,1,D
    3,Bude,Wick,3,1,W
    3,Wick,Bude,1,3,L
""")
ROLES = {"a": "club", "b": "opponent", "points": ("scored", "conceded"), "time": "day"}
ONCE = {"Leek": 1509.712, "Bude": 1500.296, "Wick": 1489.992}


def league(days=300):
    """Each day, twenty clubs play ten matches."""
    rng = np.random.default_rng(0)
    clubs = np.concatenate([rng.permutation(20) for _ in range(days)]).reshape(-1, 2).T
    goals = rng.poisson(1.4, clubs.shape)
    once = pd.DataFrame(
        dict(zip(["club", "opponent", "scored", "conceded"], [*clubs, *goals], strict=True))
    )
    once = once.assign(day=once.index // 10, result=0.5 + np.sign(goals[0] - goals[1]) / 2)
    mirror = once.assign(club=clubs[1], opponent=clubs[0], scored=goals[1], conceded=goals[0])
    return once, pd.concat([once, mirror.assign(result=1 - once.result)], ignore_index=True)


def test_matches_from_both_sides_are_refused(rate):
    with pytest.raises(
        ef.InputError,
        match=r'(row 1 is row 0|row 2 is .*row 1) from the other side.*repeats="drop"',
    ):
        rate(BOTH_SIDES, **ROLES)
    assert rate(BOTH_SIDES, **ROLES, repeats="drop") == ONCE
    assert rate(BOTH_SIDES, **ROLES, repeats="keep")["Leek"] > 1515


@pytest.mark.parametrize("result", [{}, {"points": None, "score": "result"}])
@pytest.mark.parametrize("by", [None, "club", "day"])
def test_a_long_table_in_any_arrangement(by, result):
    once, both = league()
    both = both.sort_values(by, kind="stable") if by else both
    with pytest.raises(ef.InputError, match="100% of the rows"):
        ef.Matches(both, **ROLES | result)
    kept = ef.Matches(both, **ROLES | result, repeats="drop")
    assert len(kept) == len(kept.data["day"]) == len(once)
    found, expected = (ef.Elo().replay(each).ratings for each in (kept, ef.Matches(once, **ROLES)))
    assert [found[club] for club in range(20)] == pytest.approx(
        [expected[club] for club in range(20)]
    )


def test_half_of_the_rows_pair_up_where_names_are_spelt_two_ways():
    once, both = league()
    aliases = {100 + club: club for club in range(6)}
    both = both.assign(opponent=both.opponent + 100 * (both.opponent < 6))
    with pytest.raises(ef.InputError, match=r"4\d% of the rows.*aliases="):
        ef.Matches(both, **ROLES)
    with pytest.warns(UserWarning, match=r"rated as two matches.*aliases=\{10(\d): \1\}"):
        ef.Matches(both, **ROLES, repeats="drop")
    assert len(ef.Matches(both, **ROLES, repeats="drop", aliases=aliases)) == len(once)


def test_a_double_header_and_a_fixture_are_each_kept_once():
    more = table("""
        day,club,opponent,scored,conceded,result
        4,Leek,Bude,1,0,W
        4,Leek,Bude,1,0,W
        4,Bude,Leek,0,1,L
        4,Bude,Leek,0,1,L
        5,Wick,Leek,,,
        5,Leek,Wick,,,
    """)
    data = {name: BOTH_SIDES[name] + more[name] for name in more}
    assert ef.Matches(data, **ROLES, repeats="drop").time.to_pylist() == [1, 2, 3, 4, 4, 5]


@pytest.mark.parametrize("results", [[0, 0.5, 1], [0.5] * 48 + [0, 1]])
def test_real_return_games_on_one_day_are_all_rated(results):
    once, both = league(30)
    both["result"] = np.random.default_rng(1).choice(results, len(both))
    roles = ROLES | {"points": None, "score": "result"}
    assert len(ef.Matches(both, **roles)) == 2 * len(once)
    with pytest.warns(UserWarning, match="taken for real return matches"):
        assert len(ef.Matches(both, **roles, repeats="drop")) == 2 * len(once)


def test_without_times_points_tell_and_bare_results_only_suggest():
    with pytest.raises(ef.InputError, match="from the other side"):
        ef.Matches(BOTH_SIDES, **ROLES | {"time": None})
    with pytest.raises(ef.InputError, match="from the other side"):
        ef.Matches(league(3000)[1].sort_values("club"), **ROLES | {"time": None})
    a, b = np.array(list(itertools.permutations(range(6), 2))).T
    with pytest.warns(UserWarning, match='repeats="drop"'):
        ef.Matches(a=a, b=b, score=a > b)
    assert len(ef.Matches(a=a, b=b, score=a > b, repeats="drop")) == 15


def test_teams_mirror_in_any_order():
    data = {
        "a": ["A/B", "D/C"] * 3,
        "b": ["C/D", "B/A"] * 3,
        "y": [1, 0] * 3,
        "t": [1, 1, 2, 2, 3, 3],
    }
    with pytest.raises(ef.InputError, match="from the other side"):
        ef.Matches(data, a="a", b="b", score="y", time="t", team_separator="/")


def test_estimators_forecast_every_row_and_learn_each_match_once():
    once, both = league(20)
    roles = {"a": "club", "b": "opponent", "time": "day"}
    with pytest.raises(ef.InputError, match="repeats="):
        EloClassifier(**roles).fit(both, both.result)
    features = EloTransformer(**roles, repeats="drop").fit_transform(both, both.result)
    assert_array_equal(features[:200], EloTransformer(**roles).fit_transform(once, once.result))
    assert_array_equal(features[200:, 2], -features[:200, 2])
    names = {"entity_cols": ("club", "opponent"), "score_col": "result", "date_col": "day"}
    chances = EloEstimator(20, 1500, **names, repeats="drop").predict_proba(both)
    assert_array_equal(chances[:200], EloEstimator(20, 1500, **names).predict_proba(once))


PAIRS = {"game_id": ["g1"] * 4 + ["g2"] * 4, "day": [1] * 4 + [2] * 4, "won": [True] * 8}
PAIRS |= {"blue": ["Owls"] * 4 + ["Foxes"] * 4, "red": ["Foxes"] * 4 + ["Owls"] * 4}
PAIR_ROLES = {"a": "blue", "b": "red", "score": "won", "time": "day"}


def test_rows_with_one_id_are_one_match(rate):
    assert rate(PAIRS, **PAIR_ROLES, match="game_id") == {"Foxes": 1500.575, "Owls": 1499.425}
    assert rate(BOTH_SIDES, **ROLES, match="day") == ONCE
    with pytest.warns(UserWarning, match='most rows repeat the one above.*match="game_id"'):
        ef.Matches(PAIRS, **PAIR_ROLES)
    # A stream holds only the columns in use, so it has no id to name.
    with pytest.warns(UserWarning, match="most rows repeat the one above.*match="):
        rate(PAIRS, **PAIR_ROLES)
    rate(PAIRS, **PAIR_ROLES, repeats="keep")


def test_rows_of_a_match_need_not_be_adjacent():
    data = pa.table(PAIRS).take([4, 0, 5, 1, 6])
    matches = ef.Matches(data, **PAIR_ROLES, match=["day", "game_id"])
    assert matches.data["game_id"].to_pylist() == ["g2", "g1"]
    assert ef.Elo().replay(matches).forecast[1] == 0.5


@pytest.mark.parametrize(
    ("column", "value", "fault"),
    [
        ("won", False, "row 0 has this one with another result"),
        ("won", None, "row 0 has this one with another result"),
        ("red", "Hares", "row 0 has this one with other sides"),
        ("day", 0, "row 0 has this one with another time"),
        ("game_id", None, "expected the id of the match"),
    ],
)
def test_rows_of_a_match_must_agree(column, value, fault):
    data = PAIRS | {column: [*PAIRS[column][:2], value, *PAIRS[column][3:]]}
    with pytest.raises(ef.InputError, match=f'row 2, column "game_id".*{fault}'):
        ef.Matches(data, **PAIR_ROLES, match="game_id")


@pytest.mark.parametrize("option", [{"match": "game_id"}, {"repeats": "drop"}])
def test_a_stream_needs_times_to_compare_rows(option):
    with pytest.raises(ef.InputError, match=f"in a stream, {next(iter(option))}=.*time="):
        ef.Elo().replay(ef.scan(PAIRS, **PAIR_ROLES | {"time": None}, **option))


VOTES = {"x": [*"AABBCE"], "y": [*"BBCCAA"], "s": [1, 0, 1, 0.5, 1, 1], "n": [30, 9, 4, 1, 12, 0]}
VOTES |= {"day": [1, 1, 2, 2, 3, 3], "round": [2, 1, 1, 1, 1, 1]}
REPEATED = pa.table(VOTES).take(np.arange(6).repeat(VOTES["n"]))


@pytest.mark.parametrize("roles", [{}, {"time": "day", "order": "round"}, {"period": "day"}])
def test_a_count_repeats_its_row(way_in, forecasts, roles):
    roles = roles | {"a": "x", "b": "y", "score": "s"}
    model = ef.Elo(k_factor=ef.Kalman(drift=0), terms=[ef.Term(ef.Experience(), weight=9)])
    expected = model.replay(ef.Matches(REPEATED, **roles, repeats="keep"))
    run = model.replay(way_in(VOTES, **roles, count="n"))
    assert run.ratings.table().to_pydict() == expected.ratings.table().to_pydict()
    assert run.metrics().to_dict() == pytest.approx(expected.metrics().to_dict())
    assert forecasts(VOTES, model, **roles, count="n")["forecast"] == expected.forecast.tolist()


@pytest.mark.parametrize("intervals", ["bootstrap", "sandwich"])
def test_a_leaderboard_of_counts_has_the_intervals_of_the_votes(intervals):
    tallied = ef.Matches(VOTES, a="x", b="y", score="s", count="n")
    votes = ef.Matches(REPEATED, a="x", b="y", score="s")
    found, expected = (ef.leaderboard(each, intervals=intervals) for each in (tallied, votes))
    assert found.table() == expected.table()


@pytest.mark.parametrize(
    ("count", "message"),
    [
        *((each, "row 1.*a whole number") for each in (-1, 0.5, None)),
        (1e300, "limit of 50,000,000"),
    ],
)
def test_bad_counts(count, message):
    with pytest.raises(ef.InputError, match=message):
        ef.Matches(winner=[0, 1], loser=[1, 0], count=[1, count])
