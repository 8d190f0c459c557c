"""Tunes a seven-parameter tennis model with ef.tune, and with SciPy over a numba loop.

    python benches/tune.py [--first 1980] [--rounds 3]

The model is on the natural scale, with a surface offset s and the pool's mean G:

    debut:  r = G + offset          after each match, G += 0.002·((r_a + r_b) / 2 − G)
    E = σ((1 + five_sets·best_of_5)·(Δr + Δs + experience·Δln(1 + n)))
    S = 0.5 + base + slope·(difference in games / total games), or 1 after a retirement
    r ±= k·(S − E)                  s ±= k_surface·(S − E)

Both sides get the same start and bounds, and score ATP seasons 2000-2013. The rival's ids, match
counts and logarithms are made before its clock starts. It stops by SciPy's default rule, and both
must reach the same loss and the same parameters.
"""

import argparse
import math

import numba
import numpy as np
import pyarrow as pa
from harness import race
from histories import tennis_files
from scipy.optimize import minimize

import eloforge as ef

POOL_RATE = 0.002
MODEL = ef.Elo(
    scale=math.log(10),
    initial=0,
    k_factor=0.12,
    skills=[ef.Skill("surface", k_factor=0.06, context="surface")],
    terms=[ef.Term(ef.Experience()), ef.Slope("best_of_5")],
    margin=ef.SoftScore("games_margin"),
    newcomers=ef.Newcomers(rate=POOL_RATE),
)
NAMES = [
    "k_factor",
    "skills.surface.k_factor",
    "terms.experience.weight",
    "terms.best_of_5.weight",
    "margin.base",
    "margin.slope",
    "newcomers.offset",
]


@numba.njit(fastmath=True)
def log_loss(params, winner, loser, surface, experience, five, margin, teaches, scored, sizes):
    k, k_surface, per_experience, five_sets, base, slope, offset = params
    rating, skill = np.zeros(sizes[0]), np.zeros(sizes)
    seen = np.zeros(sizes[0], np.bool_)
    pool, total, count = 0.0, 0.0, 0
    for row in range(len(winner)):
        a, b, on = winner[row], loser[row], surface[row]
        rating_a = rating[a] if seen[a] else pool + offset
        rating_b = rating[b] if seen[b] else pool + offset
        gap = rating_a - rating_b + per_experience * experience[row]
        if on >= 0:
            gap += skill[a, on] - skill[b, on]
        odds_against = math.exp(-(1 + five_sets * five[row]) * gap)
        if scored[row]:
            total += math.log(1 + odds_against)
            count += 1
        if teaches[row]:
            result = 0.5 + base + slope * margin[row] if margin[row] > -2 else 1.0
            surprise = result - 1 / (1 + odds_against)
            rating[a], rating[b] = rating_a + k * surprise, rating_b - k * surprise
            if on >= 0:
                skill[a, on] += k_surface * surprise
                skill[b, on] -= k_surface * surprise
            seen[a] = seen[b] = True
            pool += POOL_RATE * ((rating_a + rating_b) / 2 - pool)
    return total / count


def in_playing_order(matches: ef.Matches) -> pa.Table:
    keys = ["tourney_date", "tourney_id", "round_order", "match_num"]
    used = ["winner_id", "loser_id", "surface", "best_of_5", "games_margin", "weight", "season"]
    table = pa.table({name: matches.data[name] for name in keys + used})
    table = table.set_column(3, "match_num", matches.data.numbers("match_num"))
    table = table.sort_by([(key, "ascending") for key in keys])
    return table.filter(np.asarray(table["winner_id"]) != np.asarray(table["loser_id"]))


def rival_columns(table: pa.Table, scored: np.ndarray) -> tuple:
    """All that does not depend on the parameters."""
    players, codes = np.unique([table["winner_id"], table["loser_id"]], return_inverse=True)
    winner, loser = codes.reshape(2, -1).astype(np.uint32)
    surfaces = table["surface"].combine_chunks().dictionary_encode()
    teaches = np.asarray(table["weight"]) > 0
    played, experience = np.zeros(len(players)), np.empty(len(table))
    for row, (a, b) in enumerate(zip(winner, loser, strict=True)):
        experience[row] = math.log1p(played[a]) - math.log1p(played[b])
        played[[a, b]] += teaches[row]
    return (
        winner,
        loser,
        np.array(surfaces.indices.fill_null(-1)),
        experience,
        np.asarray(table["best_of_5"]).astype(float),
        # fastmath cannot test for NaN.
        np.array(table["games_margin"].fill_null(-2.0)),
        teaches,
        scored,
        (len(players), len(surfaces.dictionary)),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--first", type=int, default=1980, help="the first season of history")
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    table = in_playing_order(ef.datasets.tennis(tennis_files(range(args.first, 2014))))
    matches = ef.Matches(
        table, winner="winner_id", loser="loser_id", weight="weight", order=np.arange(len(table))
    )
    scored = np.asarray(table["season"]) >= 2000
    columns, found = rival_columns(table, scored), {}
    start, bounds = ([each[name] for name in NAMES] for each in (MODEL.params, MODEL.bounds))

    def ours() -> float:
        tuned = ef.tune(MODEL, matches, params=NAMES, where=scored)
        found["ef.tune"] = [*tuned.params.values()], tuned.metrics.log_loss, tuned.passes
        return tuned.metrics.log_loss

    def scipy_over_numba() -> float:
        best = minimize(log_loss, start, args=columns, method="L-BFGS-B", bounds=bounds)
        found["SciPy + numba"] = best.x, best.fun, best.nfev
        return best.fun

    work, rivals = f"tune 7 parameters, {len(table):,} matches", {"SciPy + numba": scipy_over_numba}
    race(work, ours, rivals, goal=5, rounds=args.rounds, tolerance=1e-6)
    for name, (params, loss, passes) in found.items():
        print(f"  {name:<14} log_loss {loss:.8f} in {passes:>3} passes at {np.round(params, 4)}")
    np.testing.assert_allclose(*(params for params, _, _ in found.values()), rtol=0, atol=0.01)


if __name__ == "__main__":
    main()
