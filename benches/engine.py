"""Sweeps and replays beside the fastest things that a user could write: numba and JAX.

python benches/engine.py [sweeps] [replays] [--rows 10000000]
"""

import argparse
import math

import numpy as np
import pyarrow as pa
from harness import race, random_pairs
from histories import tennis_files
from rivals import plain

import eloforge as ef

K = 0.1
MODEL = ef.Elo(k_factor=K, scale=math.log(10), initial=0)


def sweeps() -> None:
    """ATP 1990-2013 under 5,000 sets of K(n) = a / (b + n)^c, scored from 2010."""
    read = ef.datasets.tennis(tennis_files(range(1990, 2014)), ids="name", order="file")
    names = [np.asarray(read.table()[side]) for side in "ab"]
    # The rivals would learn from the few rows that have one name on both sides.
    kept = names[0] != names[1]
    winner, loser = np.unique(names, return_inverse=True)[1].reshape(2, -1)[:, kept]
    scored = np.asarray(read.data["season"])[kept] >= 2010
    first, matches = int(scored.argmax()), ef.Matches(winner=winner, loser=loser)
    random = np.random.RandomState(5222020)
    sets = random.random_sample((3, 5000)).T * [2, 3, 1] + [0, 2, 0]
    params = {f"k_factor.{name}": sets[:, index] for index, name in enumerate("abc")}

    def ours(dtype: str) -> np.ndarray:
        table = ef.sweep(ef.presets.tennis_538(), matches, params, where=scored, dtype=dtype).table
        return np.column_stack([table["log_loss"], table["brier"]])

    jax64, jax32 = (plain.jax_sweep(winner, loser, first, f"float{bits}") for bits in (64, 32))
    wide, units = ef.simd_level() == "avx512", len(matches) * len(sets)
    doubles = {
        "numba": lambda: plain.sweep(winner, loser, first, sets)[:, ::2],
        "JAX": lambda: jax64(sets)[:, ::2],
    }
    singles = {"JAX, float32": lambda: jax32(sets)[:, ::2]}
    work = "ATP sweep, 5,000 sets, "
    for dtype, against, goal, tolerance in (
        ("float64", doubles, 8, 1e-9),
        ("float32", singles, 6, 1e-3),
    ):
        race(
            work + dtype,
            lambda dtype=dtype: ours(dtype),
            against,
            goal=goal if wide else 4,
            per=units,
            rounds=3,
            tolerance=tolerance,
        )


def replays(rows: int) -> None:
    a, b, score = random_pairs(rows, 10_000)
    prepared = ef.Matches(a=a, b=b, score=score)
    dense = {"numba": lambda: plain.replay(a, b, score, 10_000, K)}
    race(
        "Prepared matches, 10,000 entities",
        lambda: MODEL.replay(prepared).forecast,
        dense,
        goal=1.5,
        per=rows,
        rounds=9,
    )
    race(
        "Integer arrays, 10,000 entities",
        lambda: replay(a, b, score),
        dense,
        goal=1,
        per=rows,
        rounds=9,
    )
    for entities, goal in (10_000, 2.5), (1_000_000, 3):
        from_strings(rows, entities, goal)


def from_strings(rows: int, entities: int, goal: float) -> None:
    *codes, score = random_pairs(rows, entities)
    names = pa.array([f"player_{index}" for index in range(entities)])
    a, b = (names.take(side) for side in codes)
    race(
        f"Arrow strings, {entities:,} entities",
        lambda: replay(a, b, score),
        {"pyarrow and numba": lambda: plain.replay_strings(a, b, score, K)},
        goal=goal,
        per=rows,
    )


def replay(a: object, b: object, score: np.ndarray) -> np.ndarray:
    return MODEL.replay(ef.Matches(a=a, b=b, score=score)).forecast


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("only", nargs="?", choices=["sweeps", "replays"])
    parser.add_argument("--rows", type=int, default=10_000_000)
    args = parser.parse_args()
    if args.only != "replays":
        sweeps()
    if args.only != "sweeps":
        replays(args.rows)
