import tracemalloc

import numpy as np
import pyarrow as pa
import pytest
from sklearn.linear_model import LogisticRegression
from votes import POINTS, by_entity, design, matches_of, newton, results, simulate

import eloforge as ef

LABELS = {"left": 1, "right": 0, "tie": 0.5}


def llm_votes(data_dir, name):
    path = data_dir / "llm_votes" / f"{name}-comparisons.csv"
    return ef.read(path, a="left", b="right", score="winner", labels=LABELS)


def test_the_crowd_votes_give_the_known_ratings(data_dir):
    table = ef.leaderboard(llm_votes(data_dir, "crowd"), intervals=None).table()
    rows = table.take([0, 1, 2, len(table) - 1]).to_pydict()
    assert rows["entity"] == ["GPT 4", "Platypus-2 Instruct (70B)", "command", "Dolly v2 (3B)"]
    assert rows["rating"] == pytest.approx([1672.1326, 1612.4487, 1610.1690, 1345.6589], abs=1e-4)


@pytest.mark.parametrize("intervals", ["bootstrap", "sandwich"])
def test_gpt3_favours_the_left_answer(data_dir, intervals):
    matches = llm_votes(data_dir, "gpt3")
    board = ef.leaderboard(matches, position_bias=True, intervals=intervals)
    (bias,) = board.weights_table().to_pylist()
    _, codes = np.unique([matches.data["left"], matches.data["right"]], return_inverse=True)
    a, b = codes.reshape(2, -1)
    exact = newton(design({"a": a, "b": b}, np.ones(len(a))), matches.score, 1)[0][-1]
    assert bias["weight"] == pytest.approx(POINTS * exact, abs=1e-6)
    assert 0 < bias["lower"] < bias["weight"] < bias["upper"]


@pytest.mark.parametrize("level", ef.simd_levels())
@pytest.mark.parametrize("entities", [2, 8, 40])
def test_ties_weights_and_regressors_agree_with_dense_newton(entities, level, monkeypatch):
    monkeypatch.setenv("ELOFORGE_SIMD", level)
    data, _ = simulate(entities, entities, bias=0.3, draws=0.3)
    matches = matches_of(data, weight="w")
    board = ef.leaderboard(matches, regressors=["x"], position_bias=True, resamples=39)
    exact = POINTS * newton(design(data, np.ones(600), data["x"]), data["y"], data["w"])[0]
    found = [*by_entity(board, "rating") - 1500, *board.weights.values()]
    assert found == pytest.approx(exact, abs=1e-6)


@pytest.mark.parametrize(
    ("penalty", "strength"), [(None, None), ("l2", 1e-4), ("l1", 0.002), ("l1", 0.03), ("l1", 0.05)]
)
def test_regressors_agree_with_scikit_learn(penalty, strength):
    data, _ = simulate(1, 5, bias=0.5)
    parts = [ef.Regressor(name, penalty=penalty, lambda_reg=strength) for name in ("x", "noise")]
    board = ef.leaderboard(matches_of(data, weight="w"), regressors=parts, anchor=0, intervals=None)

    # scikit-learn penalises every column, and these are so large that it barely touches them.
    x, large = (
        design(data, data["x"], data["noise"])[:, 1:],
        {None: 1, "l2": 1e4, "l1": 1e6}[penalty],
    )
    x[:, :4] *= large
    options = {"C": 1e30, "solver": "newton-cholesky"}
    if penalty == "l2":
        options["C"] = 1 / (2 * strength * POINTS * data["w"].sum())
    elif penalty == "l1":
        options = {"C": 1 / (strength * data["w"].sum()), "solver": "liblinear", "random_state": 0}
        options |= {"penalty": "l1"} if LogisticRegression().penalty == "l2" else {"l1_ratio": 1}
    peer = LogisticRegression(fit_intercept=False, tol=1e-12, max_iter=200, **options)
    theirs = POINTS * peer.fit(x, data["y"], sample_weight=data["w"]).coef_[0]
    assert by_entity(board, "rating")[1:] - 1500 == pytest.approx(theirs[:4] * large, abs=1e-3)
    assert list(board.weights.values()) == pytest.approx(theirs[4:], abs=1e-3)
    assert [weight == 0 for weight in board.weights.values()] == list(theirs[4:] == 0)


@pytest.mark.parametrize(("penalty", "strength"), [("l1", 0.04), ("l2", 5e-4)])
def test_it_is_where_a_slow_replay_of_the_same_regression_settles(penalty, strength):
    data, _ = simulate(2, 4, 200, bias=0.6)
    regressors = [ef.Regressor("x", penalty=penalty, lambda_reg=strength)]
    board = ef.leaderboard(matches_of(data), regressors=regressors, intervals=None)
    again = {name: np.tile(values, 300) for name, values in data.items()}
    passes = matches_of(again, period=np.arange(300).repeat(200))
    ratings = ef.Elo(k_factor=2, regressors=regressors).replay(passes).ratings
    assert ratings.weights["x"] == pytest.approx(board.weights["x"], abs=1e-6)
    assert [ratings[each] for each in range(4)] == pytest.approx(by_entity(board, "rating"))


@pytest.mark.parametrize("seed", range(6))
def test_row_order_names_and_sides_change_nothing(seed):
    # Few enough rows that some entities are unbeaten or winless.
    data, _ = simulate(seed, 12, 50, draws=0.1, spread=2)
    random = np.random.default_rng(seed)
    order, swap, names = random.permutation(50), random.random(50) < 0.5, random.permutation(12)
    other = {
        "a": names[np.where(swap, data["b"], data["a"])],
        "b": names[np.where(swap, data["a"], data["b"])],
        "y": np.where(swap, 1 - data["y"], data["y"]),
        "w": data["w"] * 1e300,
    }
    other = {name: values[order] for name, values in other.items()}
    columns = "rank", "rating", "lower", "upper", "best_rank", "worst_rank", "matches"
    first, second = (
        by_entity(ef.leaderboard(matches_of(each, weight="w"), intervals="sandwich"), *columns)
        for each in (data, other)
    )
    np.testing.assert_allclose(second[:, names], first, atol=1e-5)


def test_anchor_initial_and_scale_move_only_the_axis():
    matches = matches_of(simulate(3)[0])
    plain = ef.leaderboard(matches)
    moved = ef.leaderboard(matches, anchor=2, initial=0, scale=1)
    assert by_entity(plain, "rating").mean() == pytest.approx(1500)
    assert list(by_entity(moved, "rating", "lower", "upper")[:, 2]) == [0, 0, 0]
    assert by_entity(moved, "rating") * 400 == pytest.approx(by_entity(plain, "rating") - plain[2])
    ranks = ["rank", "entity", "best_rank", "worst_rank"]
    assert moved.table().select(ranks) == plain.table().select(ranks)
    np.testing.assert_allclose(moved.win_probabilities(), plain.win_probabilities())


def test_the_table_and_the_matrix():
    board = ef.leaderboard(results("A>C A>C A>C C>A B>C B>C B>C C>B"), intervals=None)
    table = board.table().to_pydict()
    assert " ".join(table) == "rank entity rating lower upper best_rank worst_rank matches"
    assert (table["rank"], table["entity"], table["matches"]) == ([1, 1, 3], [*"ABC"], [4, 4, 8])
    assert table["lower"] == table["worst_rank"] == [None] * 3
    assert board.win_probabilities()[0] == pytest.approx([0.5, 0.5, 0.75])
    np.testing.assert_allclose(board.win_probabilities(["C", "A"]), [[0.5, 0.25], [0.75, 0.5]])
    assert list(board) == [*"ABC"]
    assert "D" not in board
    with pytest.raises(KeyError, match="Did you mean 'A'"):
        board["a"]


def test_names_stay_text_when_shown():
    board = ef.leaderboard(ef.Matches(a=["<b>\x1b"], b=["B"], score=[0.5]))
    assert "95% bootstrap" in repr(board)
    assert "\x1b" not in repr(board)
    assert "&lt;b&gt;" in board._repr_html_()


@pytest.mark.parametrize("intervals", ["bootstrap", "sandwich", None])
def test_fixtures_and_weightless_rows_count_for_nothing(intervals):
    data = {"a": [*"XAABY"], "b": [*"ABBAB"], "y": [None, 1, 1, 1, 1], "w": [9, 1, 1, 1, 0]}
    found = ef.leaderboard(matches_of(data, weight="w"), intervals=intervals).table()
    plain = ef.leaderboard(results("A>B A>B B>A"), intervals=intervals).table()
    assert found.to_pylist() == [pytest.approx(row) for row in plain.to_pylist()]
    for rows in 0, 1:
        nothing = matches_of(pa.table(data).slice(0, rows))
        board = ef.leaderboard(nothing, intervals=intervals, position_bias=True)
        assert len(board) == 0
        assert board.weights == {}
        assert "0 entities" in repr(board)


def test_a_hundred_thousand_entities_need_no_square():
    entities = 100_000
    a = np.arange(entities).repeat(4)
    random = np.random.default_rng(0)
    b, y = (a + random.integers(1, entities, len(a))) % entities, random.uniform(0.1, 0.9, len(a))
    matches = ef.Matches(a=a, b=b, score=y)
    tracemalloc.start()
    board = ef.leaderboard(matches, intervals=None)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 200 * len(a)
    ratings = by_entity(board, "rating") / POINTS
    surprise = y - 1 / (1 + np.exp(ratings[b] - ratings[a]))
    assert np.abs(np.bincount(a, surprise) - np.bincount(b, surprise, entities)).max() < 1e-8

    with pytest.raises(ef.InputError, match=r"100,000 entities in a matrix .* limit of 10,000"):
        board.win_probabilities()
    assert board.win_probabilities([5, 7]).shape == (2, 2)
    with pytest.raises(ef.InputError, match=r"in a sandwich .* limit of 5,000"):
        ef.leaderboard(matches, intervals="sandwich")
    with pytest.raises(ef.InputError, match="Lower resamples"):
        ef.leaderboard(matches, resamples=10_000)


def test_a_long_ladder_is_solved_exactly():
    scores = np.random.default_rng(0).uniform(0.2, 0.8, 20_000)
    rungs = np.arange(20_000)
    board = ef.leaderboard(ef.Matches(a=rungs + 1, b=rungs, score=scores), intervals=None, anchor=0)
    exact = 1500 + POINTS * np.cumsum(np.log(scores / (1 - scores)))
    np.testing.assert_allclose(by_entity(board, "rating")[1:], exact, atol=1e-4, rtol=0)
