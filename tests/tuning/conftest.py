import pytest

import eloforge as ef


@pytest.fixture(scope="session")
def roles():
    sides = {"a": "home_team", "b": "away_team"}
    return sides | {"points": ("home_score", "away_score"), "time": "date"}


@pytest.fixture(scope="session")
def league():
    """Seasons 2015 to 2020, of 132 matches each."""
    return ef.datasets.league(teams=12, seasons=6)


@pytest.fixture(scope="session")
def matches(league, roles):
    return ef.Matches(league, **roles)


@pytest.fixture(scope="session")
def model():
    return ef.Elo(terms=[ef.Term("home")])
