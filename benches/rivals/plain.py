"""Plain Elo: a replay, one live update, and sweeps of K(n) = a / (b + n)^c.

A sweep takes winner-first rows and a row (a, b, c) for each set. It scores the rows from `first`
on, and returns each set's log-loss, accuracy and Brier score.
"""

import math

import numba
import numpy as np
import pyarrow as pa

BLOCK = 8


@numba.njit(fastmath=True, error_model="numpy")
def replay(a, b, score, entities, k):
    rating, forecast = np.zeros(entities), np.empty(len(score))
    for row, y in enumerate(score):
        one, two = a[row], b[row]
        forecast[row] = expected = 1 / (1 + math.exp(rating[two] - rating[one]))
        rating[one] += k * (y - expected)
        rating[two] -= k * (y - expected)
    return forecast


def replay_strings(a: pa.Array, b: pa.Array, score: np.ndarray, k: float) -> np.ndarray:
    sides = pa.chunked_array([a, b]).dictionary_encode().chunks
    return replay(*(side.indices.to_numpy() for side in sides), score, len(sides[1].dictionary), k)


def update(ratings: dict[str, float], a: str, b: str, score: float) -> float:
    """In plain Python, with the defaults of `Elo()`."""
    one, two = ratings.get(a, 1500.0), ratings.get(b, 1500.0)
    expected = 1 / (1 + 10 ** ((two - one) / 400))
    step = 20 * (score - expected)
    ratings[a], ratings[b] = one + step, two - step
    return expected


@numba.njit
def _counted(winner, loser):
    """Each row's winner and loser, and then the matches that each had played before it."""
    rows = np.empty((len(winner), 4), np.uint32)
    played = np.zeros(1 + max(winner.max(), loser.max()), np.uint32)
    for row in range(len(rows)):
        for side, entity in enumerate((winner[row], loser[row])):
            rows[row, side], rows[row, 2 + side] = entity, played[entity]
            played[entity] += 1
    return rows, len(played), int(played.max())


@numba.njit(parallel=True, fastmath=True, error_model="numpy")
def sweep(winner, loser, first, sets):
    """Blocks of sets side by side, shared among the cores."""
    assert len(sets) % BLOCK == 0
    rows, entities, most = _counted(winner, loser)
    means = np.empty((len(sets), 3))
    for block in numba.prange(len(sets) // BLOCK):
        start = block * BLOCK
        k, rating, sums = np.empty((most, BLOCK)), np.zeros((entities, BLOCK)), np.zeros((BLOCK, 3))
        for n in range(most):
            for j in range(BLOCK):
                k[n, j] = sets[start + j, 0] * (sets[start + j, 1] + n) ** -sets[start + j, 2]
        for row in range(len(rows)):
            won, lost, n_won, n_lost = rows[row, 0], rows[row, 1], rows[row, 2], rows[row, 3]
            for j in range(BLOCK):
                surprise = 1 / (1 + math.exp(rating[won, j] - rating[lost, j]))
                rating[won, j] += k[n_won, j] * surprise
                rating[lost, j] -= k[n_lost, j] * surprise
                if row >= first:
                    sums[j, 0] -= math.log(1 - surprise)
                    sums[j, 1] += surprise < 0.5
                    sums[j, 2] += surprise**2
        means[start : start + BLOCK] = sums / (len(rows) - first)
    return means


def jax_sweep(winner: np.ndarray, loser: np.ndarray, first: int, dtype: str):
    """A function of the sets, which is compiled for these rows."""
    import jax
    import jax.numpy as jnp

    jax.config.update("jax_enable_x64", True)
    rows, entities, most = _counted(winner, loser)
    rows = rows.astype(np.int32)

    @jax.jit
    def means(a, b, c):
        k = a * (b + jnp.arange(most, dtype=dtype)[:, None]) ** -c

        def learn(rating, row):
            won, lost = rating[row[0]], rating[row[1]]
            surprise = jax.nn.sigmoid(lost - won)
            moved = jnp.stack([won + k[row[2]] * surprise, lost - k[row[3]] * surprise])
            return rating.at[row[:2]].set(moved), surprise

        def score(state, row):
            rating, surprise = learn(state[0], row)
            terms = -jnp.log1p(-surprise), (surprise < 0.5).astype(dtype), surprise**2
            return (rating, state[1] + jnp.stack(terms)), None

        rating, sums = jnp.zeros((entities, len(a)), dtype), jnp.zeros((3, len(a)), dtype)
        rating, _ = jax.lax.scan(lambda old, row: (learn(old, row)[0], None), rating, rows[:first])
        (_, sums), _ = jax.lax.scan(score, (rating, sums), rows[first:])
        return sums.T / (len(rows) - first)

    return lambda sets: np.asarray(means(*jnp.asarray(sets.T, dtype)))
