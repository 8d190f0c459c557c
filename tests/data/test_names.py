"""Teams in one cell, and several spellings of one id."""

import uuid

import pyarrow as pa
import pytest

import eloforge as ef

from .tables import table

pytestmark = pytest.mark.filterwarnings("error")

DOUBLES = table("""
    us,them,result
    Ann/Bo,Cy/Di,1
    Bo / Ann,Cy/Di,1
    Ann,Cy,0
""")
ROLES = {"a": "us", "b": "them", "score": "result"}


def test_a_separator_makes_teams(rate, forecasts):
    expected = {"Ann": 1508.311, "Bo": 1519.425, "Cy": 1491.689, "Di": 1480.575}
    assert rate(DOUBLES, **ROLES, team_separator="/") == expected
    teams = forecasts(DOUBLES, **ROLES, team_separator="/")["a"]
    assert teams == [["Ann", "Bo"], ["Bo", "Ann"], ["Ann"]]


def test_names_that_join_known_names_get_one_warning(rate):
    with pytest.warns(UserWarning, match='"Ann/Bo".*team_separator="/"') as caught:
        rate(DOUBLES, **ROLES)
    assert [each.filename.endswith("conftest.py") for each in caught] == [True]


def test_makers_and_their_models_are_not_teams(rate):
    names = ["acme/small", "acme/large", "zed/small", "zed/large"]
    assert len(rate({"w": names[:2], "l": names[2:]}, winner="w", loser="l")) == 4


def test_a_name_twice_is_a_side_of_one(rate):
    data = table("""
        w1,w2,l1,l2
        Ann,Bo,Cy,Di
        Ann,Ann,Cy,Cy
        Di,Di,Bo,Bo
    """)
    expected = {"Ann": 1519.425, "Bo": 1499.425, "Cy": 1480.575, "Di": 1500.575}
    assert rate(data, winner=["w1", "w2"], loser=["l1", "l2"]) == expected
    joined = {"w": ["Ann&Bo", "Ann&Annie", "Di&"], "l": ["Cy&Di", "Cy&Cy", "Bo"]}
    options = {"team_separator": "&", "aliases": {"Annie": "Ann"}}
    assert rate(joined, winner="w", loser="l", **options) == expected


@pytest.mark.parametrize("ids", [("Leek Town", "Bude", "Leek T", "Leek"), (1, 2, 3, 4)])
def test_aliases(rate, ids):
    name, other, short, old = ids
    data = {"us": [name, other], "them": [other, old], "result": [1, 0.5]}
    aliases = {old: short, str(short): str(name), name: name, 99: 98}
    assert rate(data, **ROLES, aliases=aliases) == {name: 1509.425, other: 1490.575}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"aliases": {1: 2, 2: 1}}, "leads back to itself"),
        ({"aliases": {1: "Ann"}}, "must map to integers"),
        ({"aliases": {1: None}}, "expected an id"),
        ({"aliases": [1, 2]}, "maps a spelling to an id"),
        ({"team_separator": ""}, "expected text"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(ef.InputError, match=message):
        ef.Matches(winner=[1], loser=[2], **options)


def test_a_self_match_is_warned_of_alike_by_every_way_in(rate):
    data = {"w": [*"ABAC"], "l": [*"BBCD"]}
    with pytest.warns(
        UserWarning, match="count as fixtures: (row 1, row 3|.*row 2, .*row 4)$"
    ) as caught:
        rate(data, winner="w", loser="l", aliases={"D": "C"})
    assert len(caught) == 1


def test_a_leaderboard_warns_of_names_that_look_alike():
    names = {"winner": ["St Pauli", "Bude"], "loser": ["Bude", "st. pauli"]}
    with pytest.warns(UserWarning, match=r'"st. pauli" and "St Pauli".*aliases='):
        ef.leaderboard(ef.Matches(**names), intervals=None)
    ef.leaderboard(ef.Matches(**names, aliases={"st. pauli": "St Pauli"}), intervals=None)


def test_1_and_1_point_0_are_one_player():
    assert ef.Matches(winner=[1, 2], loser=[2.0, 1.0]).entities.to_pylist() == [1, 2]
    found = ef.Matches(winner=["1", "3.0"], loser=["2", "1.0"]).entities.to_pylist()
    assert found == ["1", "3.0", "2"]


def test_uuids_are_text():
    ids = [uuid.UUID(int=each) for each in (1, 2)]
    a, b = (pa.array([each.bytes], pa.uuid()) for each in ids)
    assert ef.Matches(winner=a, loser=b).entities.to_pylist() == list(map(str, ids))
