import numpy as np
import pytest
from scipy import stats
from votes import POINTS, by_entity, design, matches_of, newton, results, simulate

import eloforge as ef

both_kinds = pytest.mark.parametrize("intervals", ["bootstrap", "sandwich"])


def coverage(simulation, *, runs=250, roles=None, **options):
    """The share of intervals that hold the true rating, the true rank, and the true weight."""
    ratings, ranks, weights = [], [], []
    for seed in range(runs):
        data, truth = simulate(seed, **simulation)
        board = ef.leaderboard(matches_of(data, **roles or {}), seed=seed, resamples=200, **options)
        lower, upper, best, worst = by_entity(board, "lower", "upper", "best_rank", "worst_rank")
        rank, weight = np.arange(len(truth), 0, -1), POINTS * simulation.get("bias", 0)
        ratings += [(lower < truth) & (truth < upper)]
        ranks += [(best <= rank) & (rank <= worst)]
        weights += [r["lower"] < weight < r["upper"] for r in board.weights_table().to_pylist()]
    return np.mean(ratings), np.mean(ranks), np.mean(weights or np.nan)


@both_kinds
@pytest.mark.parametrize(
    "simulation", [{}, {"draws": 0.4}, {"entities": 30, "rows": 900, "spread": 1, "draws": 0.1}]
)
def test_95_percent_intervals_cover_the_truth(intervals, simulation):
    ratings, ranks, _ = coverage(simulation, intervals=intervals)
    assert 0.93 <= ratings <= 0.97
    assert ranks >= 0.95


@both_kinds
def test_coverage_with_twenty_votes_an_entity(intervals):
    assert 0.93 <= coverage({"entities": 10, "rows": 100}, intervals=intervals)[0] <= 0.97


@both_kinds
def test_coverage_with_row_weights_and_regressors(intervals):
    options = {"regressors": ["x"], "position_bias": True, "roles": {"weight": "w"}}
    ratings, _, weights = coverage({"bias": 0.3}, runs=400, intervals=intervals, **options)
    assert 0.93 <= ratings <= 0.97
    assert 0.93 <= weights <= 0.97


@both_kinds
def test_clusters_restore_the_coverage_that_related_rows_lose(intervals):
    simulation = {"prompts": 15, "rows": 3000}
    assert coverage(simulation, runs=30, intervals=intervals)[0] < 0.8
    assert 0.93 <= coverage(simulation, intervals=intervals, cluster="prompt")[0] <= 0.97


@both_kinds
def test_another_level(intervals):
    assert 0.46 <= coverage({}, intervals=intervals, level=0.5)[0] <= 0.54


@pytest.mark.parametrize(
    ("entities", "cluster", "anchor"),
    [(8, None, None), (8, None, 3), (8, "prompt", 3), (101, "prompt", None)],
)
def test_the_sandwich_is_the_textbook_one(entities, cluster, anchor):
    rows = 40 * entities
    data, _ = simulate(0, entities, rows, bias=0.3, draws=0.2, prompts=40)
    # Times reorder the rows, and the clusters must follow.
    matches = matches_of(data, weight="w", time="noise")
    board = ef.leaderboard(
        matches, intervals="sandwich", regressors=["x"], cluster=cluster, anchor=anchor
    )
    x = design(data, data["x"])
    _, residuals, bread = newton(x, data["y"], data["w"])
    pulls, factor = x * residuals[:, None], stats.norm.ppf(0.975) ** 2 * rows / (rows - entities)
    if cluster:
        pulls = np.eye(40)[data["prompt"]].T @ pulls
        factor = stats.t.ppf(0.975, 39) ** 2 * 40 / 39 * (rows - 1) / (rows - entities)
    if anchor:
        bread[:entities] -= bread[anchor].copy()
    reach = POINTS * np.sqrt(factor * ((pulls @ bread.T) ** 2).sum(axis=0))
    (weight,) = board.weights_table().to_pylist()
    found = np.diff(by_entity(board, "rating", "upper"), axis=0)[0]
    assert [*found, weight["upper"] - weight["weight"]] == pytest.approx(reach, abs=1e-6)


@pytest.mark.parametrize("anchor", [None, 0])
@pytest.mark.parametrize(("penalty", "strength"), [("l1", 0.05), ("l2", 1e-3)])
def test_the_two_kinds_agree_on_plenty_of_votes(anchor, penalty, strength):
    matches = matches_of(simulate(0, rows=1500, bias=0.8)[0])
    options = {"anchor": anchor, "resamples": 2000}
    options["regressors"] = [ef.Regressor("x", penalty=penalty, lambda_reg=strength)]
    widths = []
    for intervals in "bootstrap", "sandwich":
        board = ef.leaderboard(matches, intervals=intervals, **options)
        (weight,) = board.weights_table().to_pylist()
        lower, upper = by_entity(board, "lower", "upper")
        widths.append([*upper - lower, weight["upper"] - weight["lower"]])
    np.testing.assert_allclose(*widths, rtol=0.08)


def test_the_seed_decides_the_bootstrap_and_the_threads_do_not():
    matches = matches_of(simulate(0, 30, 3000)[0])
    first = ef.leaderboard(matches, threads=1, resamples=99).table()
    assert first == ef.leaderboard(matches, threads=3, resamples=99).table()
    assert first["lower"] != ef.leaderboard(matches, seed=1, resamples=99).table()["lower"]


@both_kinds
def test_one_draw_is_not_certainty(intervals):
    board = ef.leaderboard(results("A>B B>A " * 200 + "C=A"), intervals=intervals, anchor="A")
    lower, upper, best, worst = by_entity(board, "lower", "upper", "best_rank", "worst_rank")[:, 2]
    assert upper - lower > 1000
    assert (best, worst) == (1, 3)


@both_kinds
def test_one_cluster_is_not_certainty(intervals):
    matches = results("A>B B>A " * 100 + "C>A A>C " * 8)
    clusters = [*np.arange(200) % 50, *[50] * 16]
    board = ef.leaderboard(matches, intervals=intervals, cluster=clusters, anchor="A")
    lower, upper = by_entity(board, "lower", "upper")[:, 2]
    assert upper - lower > 0.9 * 2 * 1.96 * POINTS * (4 / 16) ** 0.5


@both_kinds
def test_plausible_ranks_part_only_where_the_intervals_do(intervals):
    board = ef.leaderboard(
        results("A>B B>A " * 50 + "A>C B>C " * 90 + "C>A C>B " * 10), intervals=intervals
    )
    assert by_entity(board, "best_rank", "worst_rank").tolist() == [[1, 1, 3], [2, 2, 3]]
