"""Order-free ratings beside evalica, and on a field too large for any square matrix."""

import argparse
import math
import resource
import sys
import time

import evalica
import numpy as np
import pandas as pd
from harness import duration, race, random_pairs
from histories import DATA, found

import eloforge as ef

WINNERS = {1.0: evalica.Winner.X, 0.0: evalica.Winner.Y, 0.5: evalica.Winner.Draw}


def in_points(strengths: pd.Series) -> np.ndarray:
    points = 400 / math.log(10) * np.log(strengths.sort_index().to_numpy())
    return 1500 + points - points.mean()


def ours(a, b, score, **options) -> np.ndarray:
    board = ef.leaderboard(ef.Matches(a=a, b=b, score=score), **options)
    return np.asarray(board.table().sort_by("entity")["rating"])


def one_fit(rows: int) -> None:
    """Both start from strings. evalica always gets lists, with its results ready as `Winner`s."""
    a, b, score = random_pairs(rows, 200)
    names = np.array([f"model-{index}" for index in range(200)], object)
    lists, winners = (names[a].tolist(), names[b].tolist()), [WINNERS[each] for each in score]
    rival = {"evalica": lambda: in_points(evalica.bradley_terry(*lists, winners).scores)}
    for form, sides in ("a data frame", [pd.Series(each) for each in lists]), ("lists", lists):
        race(
            f"One fit, {rows:,} votes, strings in {form}",
            lambda sides=sides: ours(*sides, score, intervals=None),
            rival,
            goal=10,
            tolerance=0.05,  # evalica stops at its own default tolerance.
        )


def crowd_votes() -> pd.DataFrame:
    if found("llm_votes"):
        return pd.read_csv(DATA / "llm_votes" / "crowd-comparisons.csv")
    a, b, won = random_pairs(9_000, 60)
    sides = {"left": a.astype(str), "right": b.astype(str)}
    return pd.DataFrame(sides | {"winner": np.where(won, "left", "right")})


def bootstrap(resamples: int) -> None:
    votes = crowd_votes()
    score = votes["winner"].map({"left": 1, "right": 0, "tie": 0.5}).to_numpy()
    given = votes["left"].tolist(), votes["right"].tolist(), [WINNERS[each] for each in score]
    options = {"n_resamples": resamples, "bootstrap_method": "percentile", "random_state": 0}

    def theirs() -> np.ndarray:
        return in_points(evalica.bootstrap(evalica.bradley_terry, *given, **options).result.scores)

    race(
        f"Bootstrap of the crowd votes, {resamples} resamples",
        lambda: ours(votes["left"], votes["right"], score, resamples=resamples),
        {"evalica": theirs},
        goal=10,
        rounds=3,
        tolerance=0.05,
    )


def large_field(rows: int, entities: int) -> None:
    a, b, score = random_pairs(rows, entities)
    started = time.perf_counter()
    ratings = ours(a, b, score, intervals=None) * math.log(10) / 400
    seconds = time.perf_counter() - started
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    peak *= 1 if sys.platform == "darwin" else 1024
    # At the maximum, everyone scores as expected. Virtual draws account for anything left.
    surprise = score - 1 / (1 + np.exp(ratings[b] - ratings[a]))
    left = np.median(np.abs(np.bincount(a, surprise) - np.bincount(b, surprise)))
    assert left < 1e-6
    print(
        f"One fit, {rows:,} matches among {entities:,} entities: {duration(seconds)}, "
        f"with {peak / 1e9:.2f} GB at the peak, the input included"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shrink", type=int, default=1, help="divides every size")
    shrink = parser.parse_args().shrink
    one_fit(1_000_000 // shrink)
    bootstrap(max(200 // shrink, 40))
    large_field(10_000_000 // shrink, 100_000 // shrink)
