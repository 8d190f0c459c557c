"""What `Matches` keep between passes must never reach a model, or rows, that it was not for."""

import pickle

import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

import eloforge as ef

LEAGUE = ef.datasets.league()
ROLES = {"a": "home_team", "b": "away_team", "points": ("home_score", "away_score"), "time": "date"}


def test_models_that_take_turns_on_some_matches_get_what_fresh_matches_give():
    models = [
        *(ef.Elo(terms=[ef.Term(ef.Activity(days), weight=9)]) for days in (5, 50)),
        *(
            ef.Elo(k_factor=ef.Kalman(), initial_ratings={team: 1700})
            for team in ("A", "Dunmoor Town")
        ),
        *(ef.Elo(terms=[ef.Term(ef.Equals("season", year), weight=90)]) for year in (2016, 2017)),
        ef.Elo(k_factor=ef.Kalman()),
        ef.Elo(k_factor=ef.Kalman(), newcomers=ef.Newcomers(offset=-90)),
        ef.Elo(k_factor=ef.Kalman(), season=ef.Season()),
    ]
    matches = ef.Matches(LEAGUE, **ROLES)
    for model in [*models, *models[::-1]]:
        ef.sweep(model, matches, {"scale": [300]}, until="2018-01-01")
        found, expected = model.replay(matches), model.replay(ef.Matches(LEAGUE, **ROLES))
        assert_array_equal(found.forecast, expected.forecast)
        assert found.ratings.table() == expected.ratings.table()
    assert len(pickle.loads(pickle.dumps(matches)).ordered.prepared) == 0


def test_a_dictionary_with_a_key_beyond_its_names_is_refused():
    keys, names = pa.array([0, 7], pa.int32()), pa.array(["A", "B"])
    damaged = pa.DictionaryArray.from_arrays(keys, names, safe=False)
    with pytest.raises(ef.InputError):
        ef.Matches(winner=damaged, loser=pa.array(["B", "C"]))
