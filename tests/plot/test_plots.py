import io
import sys

import matplotlib as mpl
import numpy as np
import pytest
from matplotlib.figure import Figure

import eloforge as ef
from eloforge.plot.ratings import MOST_POINTS

mpl.use("agg")


@pytest.fixture(scope="module")
def matches():
    table, points = ef.datasets.league(teams=6, seasons=6), ("home_score", "away_score")
    return ef.Matches(table, a="home_team", b="away_team", points=points, time="date")


@pytest.fixture(scope="module")
def run(matches):
    home = ef.Regressor("home", k_factor=1)
    return ef.Elo(k_factor=ef.Kalman(), regressors=[home]).replay(matches)


@pytest.fixture(scope="module")
def found(matches):
    sets = ef.sample({"k_factor.a": (10, 400), "k_factor.c": (0, 1)}, n=60)
    return ef.sweep(ef.Elo(k_factor=ef.Decay(250, 5, 0.4)), matches, sets)


@pytest.fixture
def ax():
    return Figure().add_subplot()


def legend_of(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


@pytest.mark.parametrize("name", ef.plot.__all__)
def test_each_plot_draws_on_the_axes_given_or_on_new_ones(name, run, found, ax):
    from matplotlib import pyplot

    pyplot.close("all")
    source = {"sweep": found, "pairs": found, "k_curves": found.top(3)}.get(name, run)
    draw = getattr(ef.plot, name)
    assert draw(source, ax=ax) is ax
    assert ax.has_data()
    assert not pyplot.get_fignums()
    assert draw(source).figure is pyplot.gcf()
    pyplot.savefig(io.BytesIO(), dpi=20)
    pyplot.close()


@pytest.mark.parametrize("name", ef.plot.__all__)
def test_each_plot_says_what_it_expected(name, matches, ax):
    with pytest.raises(TypeError, match="expected"):
        getattr(ef.plot, name)(matches, ax=ax)


@pytest.mark.parametrize("as_table", [False, True])
def test_history_draws_the_leaders_in_their_bands(run, ax, as_table):
    ef.plot.history(run.history() if as_table else run, top=2, ax=ax)
    leaders = run.ratings.table()["entity"][:2].to_pylist()
    assert legend_of(ax) == leaders
    history = run.history(leaders[0])
    rating, sd = np.asarray(history["rating"]), np.asarray(history["sd"])
    np.testing.assert_array_equal(ax.lines[0].get_xdata(), history["time"])
    np.testing.assert_array_equal(ax.lines[0].get_ydata(), rating)
    band = ax.collections[0].get_paths()[0].vertices[:, 1]
    assert band.max() == pytest.approx((rating + 1.96 * sd).max())


def test_a_long_history_keeps_its_extremes_and_its_end(ax):
    score = np.random.default_rng(0).integers(2, size=50_001)
    run = ef.Elo().replay(ef.Matches(a=0 * score, b=0 * score + 1, score=score))
    drawn = ef.plot.history(run, 0, ax=ax).lines[0].get_ydata()
    whole = np.asarray(run.history(0)["rating"])
    assert len(drawn) <= MOST_POINTS + 2
    assert (drawn.min(), drawn.max(), drawn[-1]) == (whole.min(), whole.max(), whole[-1])
    assert not ax.collections


def test_names_are_neither_typeset_nor_dropped(ax):
    run = ef.Elo().replay(ef.Matches(winner=["$\\oops$"], loser=["_hidden"]))
    ef.plot.history(run, ax=ax).figure.savefig(io.BytesIO(), dpi=20)
    assert legend_of(ax) == ["\\$\\oops\\$", "_hidden"]
    with pytest.raises(KeyError, match="Did you mean '_hidden'"):
        ef.plot.history(run, "hidden", ax=ax)


def test_leaderboard_draws_the_intervals_best_on_top(matches, ax):
    board = ef.leaderboard(matches, intervals="sandwich", level=0.9)
    ef.plot.leaderboard(board, top=3, ax=ax)
    rows = board.table().to_pylist()[:3]
    assert [tick.get_text() for tick in ax.get_yticklabels()] == [row["entity"] for row in rows]
    bars = [tuple(bar[:, 0]) for bar in ax.collections[0].get_segments()]
    assert bars == [(row["lower"], row["upper"]) for row in rows]
    assert ax.yaxis_inverted()
    assert "90%" in ax.get_xlabel()


def test_leaderboard_marks_groups_that_never_met(ax):
    with pytest.warns(UserWarning, match="group"):
        board = ef.leaderboard(ef.Matches(winner=[*"ABC"], loser=[*"BAD"]), intervals=None)
    labels = [tick.get_text() for tick in ef.plot.leaderboard(board, ax=ax).get_yticklabels()]
    assert "D (group 2, winless)" in labels


def test_calibration_draws_the_table(run, ax):
    table = ef.calibration(run, bins=4, since="2017-01-01")
    ef.plot.calibration(run, bins=4, since="2017-01-01", ax=ax)
    dots = ax.collections[1].get_offsets()
    np.testing.assert_array_equal(dots.T, [table["forecast"], table["observed"]])


def test_weights_end_at_the_final_weight(run, ax):
    drawn = ef.plot.weights(run, ax=ax).lines[0].get_ydata()
    assert drawn[-1] == pytest.approx(run.ratings.weights["home"])


def test_sweep_marks_the_reference_and_counts_what_it_leaves_out(matches, ax):
    found = ef.sweep(ef.Elo(), matches, {"k_factor": [*range(10, 30), 900, 1e9]})
    reference = ef.Elo(k_factor=5).replay(matches).metrics()
    ef.plot.sweep(found, reference={"K = 5": reference}, ax=ax)
    assert ax.lines[1].get_xdata()[0] == reference.log_loss
    assert sum(bar.get_height() for bar in ax.patches) == 20
    assert "2 worse sets" in ax.get_xlabel()


def test_pairs_pick_out_the_best_sets(found, ax):
    rest, leaders, _ = ef.plot.pairs(found, top=5, by="brier", ax=ax).collections
    best = found.ranked("brier")[:5]
    np.testing.assert_array_equal(leaders.get_offsets().T, [best[name] for name in found.params])
    assert len(rest.get_offsets()) == 55


def test_k_curves_follow_the_rules(ax):
    rules = {"decay": ef.Decay(250, 5, 0.4), "steps": ef.Steps([40, 20], after=[30])}
    ef.plot.k_curves({name: ef.Elo(k_factor=k) for name, k in rules.items()}, matches=50, ax=ax)
    n = np.arange(50)
    np.testing.assert_allclose(ax.lines[0].get_ydata(), 250 / (5 + n) ** 0.4)
    np.testing.assert_allclose(ax.lines[1].get_ydata(), np.where(n < 30, 40, 20))


def test_without_matplotlib_the_error_names_the_extra(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.pyplot", None)
    with pytest.raises(ImportError, match="plot extra: pip install matplotlib"):
        ef.plot.history(run)


def test_a_few_matches_get_whole_ticks_and_a_diagonal():
    short = ef.Elo().replay(ef.Matches(a=["A", "C"], b=["B", "D"], score=[1, 1]))
    assert not np.any(ef.plot.history(short, ax=Figure().add_subplot()).get_xticks() % 1)
    assert ef.plot.calibration(short, ax=Figure().add_subplot()).lines[0].get_slope() == 1


def test_a_newcomers_wide_band_does_not_set_the_axis():
    roles = {"a": "home_team", "b": "away_team", "points": ("home_score", "away_score")}
    matches = ef.Matches(ef.datasets.league(), **roles, time="date")
    ax = ef.plot.history(ef.Elo(k_factor=ef.Kalman()).replay(matches))
    drawn = np.concatenate([line.get_ydata() for line in ax.lines])
    low, high = ax.get_ylim()
    assert drawn.min() - 200 < low < drawn.min()
    assert drawn.max() < high < drawn.max() + 200
