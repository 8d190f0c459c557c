"""A winner by name, points in one cell, and what a refusal advises."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import eloforge as ef

pytestmark = pytest.mark.filterwarnings("error")

GAMES = {"home": ["Ann", "Bo", "Cy"], "away": ["Bo", "Cy", "Ann"]}
SIDES = {"a": "home", "b": "away"}
# Ann beats Bo, Bo draws with Cy, and Ann beats Cy.
RATINGS = {"Ann": 1519.704, "Bo": 1490.288, "Cy": 1490.008}


def scores(**roles):
    return ef.Matches(GAMES | roles.pop("data"), **SIDES | roles).score


def test_the_winner_by_name(rate):
    won = GAMES | {"won": ["Ann", "Draw", "Ann"]}
    assert rate(won, **SIDES, winner="won", labels={"draw": 0.5}) == RATINGS


@pytest.mark.parametrize("blank", [None, "", "NA"])
def test_a_row_without_a_winner_is_a_fixture(rate, blank):
    found = rate(GAMES | {"won": ["Ann", "Cy", blank]}, **SIDES, winner="won")
    assert found == {"Ann": 1510, "Bo": 1480.288, "Cy": 1509.712}


def test_points_decide_where_no_winner_is_named():
    data = {"won": ["Bo", None, "off"], "ft": ["1-1", "2-2", "1-0"]}
    assert_array_equal(
        scores(data=data, winner="won", points="ft", labels={"off": None}), [0, 0.5, np.nan]
    )


def test_a_winner_of_integers_may_be_a_float():
    data = pd.DataFrame({"a": [1, 2, 3], "b": [2, 3, 1], "won": [1, 3, None]})
    assert_array_equal(ef.Matches(data, a="a", b="b", winner="won").score, [1, 0, np.nan])


def test_a_winning_team_is_named_whole_or_by_a_member(forecasts):
    data = {"a": ["Ann/Bo"] * 3, "b": ["Cy/Di"] * 3, "won": ["Bo / Ann", "Di", "Annie"]}
    roles = {"a": "a", "b": "b", "winner": "won", "team_separator": "/"}
    assert forecasts(data, **roles, aliases={"Annie": "Ann"})["score"] == [1, 0, 1]
    with pytest.raises(ef.InputError, match=r'got "Ann/Di".*aliases='):
        forecasts(data | {"won": ["Ann", "Ann/Di", "Bo"]}, **roles)


def test_a_winner_who_did_not_play_is_refused(rate):
    with pytest.raises(ef.InputError, match=r'column "won": got "Ann".*labels='):
        rate(GAMES | {"won": ["Ann"] * 3}, **SIDES, winner="won")


@pytest.mark.parametrize(
    "cells",
    [
        ["3-1", "2-2", "0-4"],
        ["3–1", "2 : 2", " 0 x 4"],
        ["3-1 (1-0)", "(4) 2–2 (3)", "0-4 a.e.t."],
        ["3:1 n.V.", "2-2 aet (5-4 pens)", "0-4 2OT"],
        ["[3,1]", "[2, 2]", "(0, 4)"],
        [[3, 1], [2, 2], [0, 4]],
    ],
)
def test_points_in_one_column(rate, cells):
    assert rate(GAMES | {"ft": cells}, **SIDES, points="ft") == RATINGS
    goals, pair = ef.Elo(outcome=ef.Goals()), GAMES | {"x": [3, 2, 0], "y": [1, 2, 4]}
    expected = rate(pair, goals, **SIDES, points=("x", "y"))
    assert rate(GAMES | {"ft": cells}, goals, **SIDES, points="ft") == expected


@pytest.mark.parametrize("cell", [None, "", "-", "v", "P-P", "Postponed", "?:?"])
def test_points_of_a_match_not_played(cell):
    data = {"ft": ["2½-1½", "1/2-1/2", cell]}
    assert_array_equal(scores(data=data, points="ft"), [1, 0.5, np.nan])


@pytest.mark.parametrize("cell", ["6-4 3-6 6-2", "L 3-1", "1-0 abandoned", "3", "4-3 pen. 1-1"])
def test_points_are_not_guessed_and_labels_settle_them(cell):
    data = {"ft": ["1-0", cell, "w/o"]}
    with pytest.raises(ef.InputError, match=r'row 1, column "ft".*labels='):
        scores(data=data, points="ft")
    assert_array_equal(
        scores(data=data, points="ft", labels={cell: None, "w/o": 0}), [1, np.nan, 0]
    )


@pytest.mark.parametrize("cell", [[1, 2, 3], [1], [1, None]])
def test_a_list_of_points_has_two(cell):
    assert_array_equal(scores(data={"ft": [[1, 0], [], None]}, points="ft"), [1, np.nan, np.nan])
    with pytest.raises(ef.InputError, match='row 2, column "ft"'):
        scores(data={"ft": [[1, 0], None, cell]}, points="ft")


def test_one_sides_points_may_have_a_note():
    data = {"x": ["1 (4)", "P-P", "2"], "y": ["1 (5)", "", "0"], "ft": ["1-1", "", "2-0"]}
    assert_array_equal(scores(data=data, points=("x", "y")), [0.5, np.nan, 1])
    with pytest.raises(ef.InputError, match=r'row 0, column "ft".*points="ft"'):
        scores(data=data, points=("ft", "y"))


def test_two_scorelines_are_not_taken_for_a_pair_of_names():
    assert_array_equal(ef.Matches(a=[0, 1], b=[1, 0], points=["3-1", "0-1"]).score, [1, 0])


def test_labels_forgive_case_spaces_and_type():
    labels = {"Home win": 1, "-": 0.5, 2: 0}
    assert_array_equal(
        scores(data={"r": [" HOME  WIN", "-", "2"]}, score="r", labels=labels), [1, 0.5, 0]
    )
    assert_array_equal(
        scores(data={"r": [1, 2, None]}, score="r", labels={"1": 1, "2": 0}), [1, 0, np.nan]
    )


@pytest.mark.parametrize(
    ("cells", "wrong", "advice", "right"),
    [
        (["Ann", "Cy", "Ann"], "score", 'winner="r" in place of score=', {"winner": "r"}),
        (["1-0", "1-2", "0-4"], "score", 'points="r" in place of score=', {"points": "r"}),
        ([[1, 0], [1, 2], [0, 4]], "score", 'points="r" in place of score=', {"points": "r"}),
        (
            ["1-0", "away", "0-1"],
            "score",
            'labels={"1-0": 1, "away": ..., "0-1": 0}',
            {"score": "r", "labels": {"1-0": 1, "away": 0, "0-1": 0}},
        ),
        ([*"HAA"], "winner", "labels=", {"winner": "r", "labels": {"H": 1, "A": 0}}),
    ],
)
def test_a_refusal_shows_the_option_that_reads_the_column(cells, wrong, advice, right):
    with pytest.raises(ef.InputError, match='column "r"') as refusal:
        scores(data={"r": cells}, **{wrong: "r"})
    assert advice in str(refusal.value)
    assert_array_equal(scores(data={"r": cells}, **right), [1, 0, 0])
