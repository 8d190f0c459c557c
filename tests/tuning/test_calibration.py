import numpy as np
import pytest
from scipy import stats

import eloforge as ef

ROWS = 20_000
A, B = np.zeros(ROWS, int), np.ones(ROWS, int)


def within_intervals(table):
    forecast = np.asarray(table["forecast"])
    return (np.asarray(table["lower"]) <= forecast) & (forecast <= np.asarray(table["upper"]))


@pytest.mark.parametrize("roles", [{"winner": A, "loser": B}, {"a": A, "b": B, "score": B}])
def test_winner_first_data_gives_what_unsorted_sides_give(roles):
    random = np.random.default_rng(0)
    chance = random.random(ROWS)
    won = random.random(ROWS) < chance
    winner_first, of_winner = ef.Matches(**roles), np.where(won, chance, 1 - chance)
    table = ef.calibration(of_winner, matches=winner_first, level=0.999)
    unsorted = ef.Matches(a=A, b=B, score=won)
    expected = ef.calibration(chance, matches=unsorted, side="favourite", level=0.999)
    assert table.to_pylist() == [pytest.approx(row) for row in expected.to_pylist()]
    assert within_intervals(table).all()
    too_sure = of_winner**2 / (of_winner**2 + (1 - of_winner) ** 2)
    assert not within_intervals(ef.calibration(too_sure, matches=winner_first))[2:].any()


def test_a_match_without_a_favourite_counts_half():
    table = ef.calibration(np.full(ROWS, 0.5), matches=ef.Matches(winner=A, loser=B))
    assert table["observed"].to_pylist() == [0.5]


def test_bins_and_wilson_intervals():
    matches = ef.Matches(a=A[:6], b=B[:6], score=[0, 1, 1, 0, 1, 1])
    low, high = ef.calibration([0, 0.2, 0.5, 0.6, 0.9, 1], matches=matches, bins=2).to_pylist()
    assert (low["forecast"], low["observed"], low["n"]) == (0.1, 0.5, 2)
    wilson = stats.binomtest(3, 4).proportion_ci(method="wilson")
    assert (high["lower"], high["upper"]) == pytest.approx(wilson)


@pytest.mark.parametrize("of", ["win", "draw", "loss"])
@pytest.mark.parametrize("side", ["a", "favourite"])
def test_true_three_way_chances_are_calibrated(of, side):
    random = np.random.default_rng(1)
    chances = random.dirichlet([3, 2, 2], ROWS)
    matches = ef.Matches(a=A, b=B, score=random.multinomial(1, chances) @ [1, 0.5, 0])
    assert within_intervals(
        ef.calibration(chances, matches=matches, of=of, side=side, level=0.999)
    ).all()


def test_true_means_of_counts_are_calibrated():
    random = np.random.default_rng(2)
    means = random.gamma(3, size=ROWS)
    matches = ef.Matches(a=A, b=B, score=random.poisson(means))
    table = ef.calibration(means, matches=matches, outcome="count", level=0.999)
    assert table["n"].to_pylist() == [ROWS // 10] * 10
    assert within_intervals(table).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"side": "a"}, "always wins"),
        ({"side": "b"}, "side is 'b'"),
        ({"of": "draw"}, "three-way"),
        ({"bins": 0}, "bins is 0"),
        ({"bins": [0.5, 0.2]}, "rising"),
        ({"bins": 10**9}, "limit"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        ef.calibration(ef.Elo().replay(ef.Matches(winner=A[:5], loser=B[:5])), **options)
