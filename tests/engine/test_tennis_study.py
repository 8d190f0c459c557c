"""Hong Suh's "A Generalized Elo System for Tennis Players" (2020), and a model that beats it.

The expected values come from scripts that share no code with eloforge. They are true means, where
the article divides each sum by the row count of the season before.
"""

import math
from functools import cache

import numpy as np
import pytest

import eloforge as ef

pytestmark = pytest.mark.filterwarnings("ignore:the same entity")

DIGITS = 5.1e-10


@pytest.fixture(scope="module")
def atp(data_dir):
    @cache
    def seasons(first, last, ids="name", order="file"):
        files = [data_dir / "atp" / f"atp_matches_{year}.csv" for year in range(first, last + 1)]
        return ef.datasets.tennis(files, ids=ids, order=order)

    return seasons


@pytest.fixture(scope="module")
def search(atp):
    draws, matches = np.random.RandomState(5222020).random_sample((3, 5000)), atp(1990, 2013)
    sets = {"k_factor.a": 2 * draws[0], "k_factor.b": 3 * draws[1] + 2, "k_factor.c": draws[2]}
    return ef.sweep(ef.presets.tennis_538(), matches, sets, where=within(matches, 2010, 2013))


def within(matches, first, last):
    season = np.asarray(matches.data["season"])
    return (first <= season) & (season <= last)


def assert_figures(found, n, log_loss, accuracy, brier):
    assert found["log_loss"] == pytest.approx(log_loss, abs=DIGITS)
    assert found["brier"] == pytest.approx(brier, abs=DIGITS)
    assert found["accuracy"] == pytest.approx(accuracy, abs=1 / n + DIGITS)


@pytest.mark.parametrize(
    ("history", "scored", "rows", "figures"),
    [
        ((2013, 2014), (2014, 2014), 2_901, (0.610373215, 0.659427784, 0.212050344)),
        ((1980, 2014), (2014, 2014), 2_901, (0.593488215, 0.679076181, 0.203768759)),
        ((1980, 2019), (2015, 2019), 14_498, (0.616643549, 0.667471375, 0.212406190)),
    ],
)
def test_fivethirtyeights_k(atp, history, scored, rows, figures):
    matches = atp(*history)
    metrics = ef.presets.tennis_538().replay(matches).metrics(where=within(matches, *scored))
    assert metrics.n == rows
    assert_figures(metrics.to_dict(), rows, *figures)


@pytest.mark.parametrize(
    ("index", "abc", "figures"),
    [
        (0, (0.656833803, 4.349007640, 0.715897970), (0.621948257, 0.656609435, 0.216381345)),
        (721, (0.478916353, 4.021362299, 0.252322729), (0.586053592, 0.683280547, 0.201268359)),
    ],
)
def test_sets_of_the_search(search, index, abc, figures):
    (row,) = search.table.slice(index, 1).to_pylist()
    assert [row[name] for name in search.params] == pytest.approx(abc, abs=DIGITS)
    assert_figures(row, search.n, *figures)


def test_the_best_set(search):
    assert search.best().k_factor == ef.Decay(
        *(search.table[n][721].as_py() for n in search.params)
    )


@pytest.mark.parametrize(
    ("by", "in_2014", "later"),
    [
        (
            "log_loss",
            (0.590398769, 0.680110307, 0.202874157),
            (0.611933592, 0.664022624, 0.211590347),
        ),
        (
            "accuracy",
            (0.603798417, 0.677007928, 0.207215262),
            (0.627548511, 0.663746724, 0.215572731),
        ),
        ("brier", (0.590341971, 0.679420889, 0.202829227), (0.612207193, 0.664022624, 0.211551591)),
    ],
)
def test_ensembles_of_the_best_fifty(atp, search, by, in_2014, later):
    matches = atp(1980, 2019)
    run = search.top(50, by=by).replay(matches)
    for seasons, figures in ((2014, 2014), in_2014), ((2015, 2019), later):
        metrics = run.metrics(where=within(matches, *seasons))
        assert_figures(metrics.to_dict(), metrics.n, *figures)


def test_seven_parameters_from_the_parts(atp):
    model = ef.Elo(
        scale=math.log(10),
        initial=0,
        k_factor=0.103,
        skills=[ef.Skill("surface", context="surface", k_factor=0.093)],
        newcomers=ef.Newcomers(offset=0.142, rate=0.002),
        terms=[ef.Slope("best_of_5", weight=0.410), ef.Term(ef.Experience(), weight=0.326)],
        margin=ef.SoftScore("games_margin", base=0.122, slope=1.064),
    )
    matches = atp(1980, 2019, "id", "played")
    scored = within(matches, 2015, 2019)
    metrics = model.replay(matches).metrics(where=scored)
    assert metrics.n == 14_498
    assert metrics.log_loss == pytest.approx(0.5942, abs=0.0003)
    rival = ef.presets.tennis_538().replay(matches).metrics(where=scored)
    assert rival.log_loss - metrics.log_loss > 0.02
