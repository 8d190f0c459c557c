"""Sweeps of two richer models, each beside a threaded numba loop written for that model alone.

    python benches/sweeps.py [--rows 200000] [--sets 1024]

The rivals are in the style of `sweep` in rivals/plain.py: blocks of sets side by side, a thread
for each block, and fastmath. They get dense codes and idle times ready made. All is on the natural
scale, and every row is scored.
"""

import argparse
import math

import numba
import numpy as np
from harness import race
from parts import PLAYERS, columns

import eloforge as ef

BLOCK, SURFACES = 8, 3
NATURAL = {"scale": math.log(10), "initial": 0}
compiled = numba.njit(parallel=True, fastmath=True, error_model="numpy")


@compiled
def numba_regressors(a, b, won, home, rest, sets):
    losses = np.zeros(sets.shape[1])
    for block in numba.prange(len(losses) // BLOCK):
        p = sets[:, block * BLOCK : (block + 1) * BLOCK].copy()
        rating, weight, loss = np.zeros((PLAYERS, BLOCK)), np.zeros((2, BLOCK)), np.zeros(BLOCK)
        for row in range(len(a)):
            one, two, y, x0, x1 = a[row], b[row], won[row], home[row], rest[row]
            for j in range(BLOCK):
                gap = rating[one, j] - rating[two, j] + weight[0, j] * x0 + weight[1, j] * x1
                expected = 1 / (1 + np.exp(-gap))
                loss[j] -= np.log(expected if y else 1 - expected)
                surprise = y - expected
                rating[one, j] += p[0, j] * surprise
                rating[two, j] -= p[0, j] * surprise
                weight[0, j] += p[1, j] * (surprise * x0 - p[2, j] * np.sign(weight[0, j]))
                weight[1, j] += p[3, j] * (surprise * x1 - 2 * p[4, j] * weight[1, j])
        losses[block * BLOCK : (block + 1) * BLOCK] = loss / len(a)
    return losses


@compiled
def numba_kalman(slots, idle, won, sets):
    """A row's four slots are a's and b's overall skills, and then theirs on its surface."""
    losses = np.zeros(sets.shape[1])
    for block in numba.prange(len(losses) // BLOCK):
        p = sets[:, block * BLOCK : (block + 1) * BLOCK] ** 2
        mean = np.zeros(((1 + SURFACES) * PLAYERS, BLOCK))
        variance, loss = np.empty_like(mean), np.zeros(BLOCK)
        variance[:PLAYERS], variance[PLAYERS:] = p[0], p[2]
        for row in range(len(won)):
            a, b, c, d = slots[row, 0], slots[row, 1], slots[row, 2], slots[row, 3]
            y = won[row]
            for j in range(BLOCK):
                va = variance[a, j] + p[1, j] * idle[row, 0]
                vb = variance[b, j] + p[1, j] * idle[row, 1]
                vc = variance[c, j] + p[3, j] * idle[row, 2]
                vd = variance[d, j] + p[3, j] * idle[row, 3]
                gap = mean[a, j] - mean[b, j] + mean[c, j] - mean[d, j]
                v = va + vb + vc + vd
                k = 1 / np.sqrt(1 + math.pi / 8 * v)
                expected = 1 / (1 + np.exp(-k * gap))
                loss[j] -= np.log(expected if y else 1 - expected)
                step, shrink = k * (y - expected), k * k * expected * (1 - expected)
                mean[a, j] += va * step
                mean[b, j] -= vb * step
                mean[c, j] += vc * step
                mean[d, j] -= vd * step
                variance[a, j], variance[b, j] = va - va * va * shrink, vb - vb * vb * shrink
                variance[c, j], variance[d, j] = vc - vc * vc * shrink, vd - vd * vd * shrink
        losses[block * BLOCK : (block + 1) * BLOCK] = loss / len(won)
    return losses


def idle_days(slots: np.ndarray, day: np.ndarray) -> np.ndarray:
    last, idle = np.full((1 + SURFACES) * PLAYERS, np.nan), np.empty(slots.shape)
    for row, today in enumerate(day):
        idle[row] = today - last[slots[row]]
        last[slots[row]] = today
    return np.nan_to_num(idle)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=200_000)
    parser.add_argument("--sets", type=int, default=1024, help=f"a multiple of {BLOCK}")
    args, random = parser.parse_args(), np.random.default_rng(0)
    data = columns(args.rows) | {"rest": random.normal(size=args.rows)}
    a, b, won = data["a"], data["b"], data["won"]
    matches = ef.Matches(data, a="a", b="b", score="won", time="day")

    def beside(work: str, model: ef.Elo, highest: dict[str, float], rival) -> None:
        sets = random.uniform(0.1, 1, (len(highest), args.sets)) * np.c_[[*highest.values()]]
        params = dict(zip(highest, sets, strict=True))
        race(
            f"{work}, {args.sets:,} sets",
            lambda: np.asarray(ef.sweep(model, matches, params).table["log_loss"]),
            {"numba": lambda: rival(sets)},
            goal=5,
            per=args.rows * args.sets,
            rounds=3,
        )

    penalties = {"home": "l1", "rest": "l2"}
    penalised = [ef.Regressor(x, penalty=kind, lambda_reg=0.01) for x, kind in penalties.items()]
    highest = {"k_factor": 0.2}
    for name in penalties:
        highest |= {f"regressors.{name}.k_factor": 0.01, f"regressors.{name}.lambda_reg": 0.01}
    beside(
        "Two penalised regressors",
        ef.Elo(regressors=penalised, **NATURAL),
        highest,
        lambda sets: numba_regressors(a, b, won, data["home"].astype(float), data["rest"], sets),
    )

    on_surface = PLAYERS * (1 + data["surface"])
    slots = np.column_stack([a, b, a + on_surface, b + on_surface]).astype(np.uint32)
    idle = idle_days(slots, data["day"])
    surface = ef.Skill("surface", k_factor=ef.Kalman(), context="surface")
    beside(
        "Kalman with surfaces",
        ef.Elo(k_factor=ef.Kalman(), skills=[surface], **NATURAL),
        {
            f"{skill}k_factor.{name}": most
            for skill in ("", "skills.surface.")
            for name, most in (("sd", 1), ("drift", 0.02))
        },
        lambda sets: numba_kalman(slots, idle, won, sets),
    )


if __name__ == "__main__":
    main()
