"""A small league, some models for it, and ways to compare what they made."""

import subprocess
import sys
import textwrap

import numpy as np
import pyarrow as pa
import pytest

import eloforge as ef

_league = ef.datasets.league(teams=8, seasons=3)
TABLE = _league.append_column("pitch", [np.where(np.arange(len(_league)) % 3, "grass", "turf")])
ROLES = {"a": "home_team", "b": "away_team", "points": ("home_score", "away_score"), "time": "date"}

PLAIN = ef.Elo()
RICH = ef.Elo(
    k_factor=ef.Kalman(sd=120, drift=3),
    skills=[ef.Skill("pitch", k_factor=8, context="pitch", half_life=200)],
    regressors=[ef.Regressor("home", k_factor=2, penalty="l2", lambda_reg=0.001)],
    terms=[ef.Term(ef.Activity(20), weight=5)],
    season=ef.Season(revert=0.2),
    initial_ratings={"Alderwick Rovers": 1600},
)
GOALS = ef.Elo(outcome=ef.Goals())
ENSEMBLE = ef.Ensemble([RICH, *(ef.Elo(k_factor=ef.Decay(a, 5, 0.4)) for a in range(50, 250, 10))])
MODELS = {"plain": PLAIN, "rich": RICH, "goals": GOALS, "ensemble": ENSEMBLE}
every_model = pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs fork and signals")


def matches(start=0, stop=None, **roles):
    return ef.Matches(TABLE[start:stop], **ROLES | roles)


def duels(rows, entities, seed=0):
    random = np.random.default_rng(seed)
    a = random.integers(entities, size=rows)
    b = (a + random.integers(1, entities, size=rows)) % entities
    return pa.table({"a": a, "b": b, "score": (random.random(rows) < a / (a + b)).astype(float)})


def state(ratings):
    """Every bit of it, also what no table shows."""
    return {
        name: values.tobytes() if isinstance(values, np.ndarray) else values.to_pylist()
        for name, values in ratings._save().items()
    }


def assert_same(found, expected):
    assert found.table().equals(expected.table())
    assert (found.weights, found.time) == (expected.weights, expected.time)


def assert_same_sweep(found, expected):
    assert (found.n, found.table.schema) == (expected.n, expected.table.schema)
    for name in expected.table.column_names:
        np.testing.assert_allclose(found.table[name], expected.table[name], rtol=1e-13)


def python(code, *arguments):
    """Runs a script in a process of its own, and returns what it printed."""
    command = [sys.executable, "-c", textwrap.dedent(code), *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()
