"""Simulated votes, and a dense, naive solution to check against."""

import math

import numpy as np

import eloforge as ef

POINTS = 400 / math.log(10)


def simulate(seed, entities=8, rows=600, *, bias=0.0, draws=0.0, prompts=0, spread=0.6):
    """Columns, and each entity's true rating. With prompts, skills vary from one to the next."""
    random = np.random.default_rng(seed)
    skill = np.linspace(-spread, spread, entities)
    a = random.integers(entities, size=rows)
    b = (a + random.integers(1, entities, size=rows)) % entities
    data = {"a": a, "b": b, "x": random.normal(size=rows), "noise": random.normal(size=rows)}
    chance = 1 / (1 + np.exp(-(skill[a] - skill[b] + bias * (1 + data["x"]))))
    if prompts:
        # Linear in the chance, so that the mean over prompts is still the true model.
        data["prompt"] = prompt = random.integers(prompts, size=rows)
        taste = random.uniform(-1, 1, (prompts, entities))
        chance += (taste[prompt, a] - taste[prompt, b]) / 2 * np.minimum(chance, 1 - chance)
    drawn, luck = 2 * draws * np.minimum(chance, 1 - chance), random.random(rows)
    data["y"] = 0.5 * (luck < chance - drawn / 2) + 0.5 * (luck < chance + drawn / 2)
    data["w"] = random.uniform(0.2, 3, rows)
    return data, 1500 + POINTS * skill


def matches_of(data, **roles):
    return ef.Matches(data, a="a", b="b", score="y", **roles)


def results(text):
    """From words such as "A>B" for a win and "A=B" for a draw."""
    words = text.split()
    sides = {"a": [word[0] for word in words], "b": [word[2] for word in words]}
    return matches_of(sides | {"y": [1 if word[1] == ">" else 0.5 for word in words]})


def by_entity(board, *columns):
    table = board.table().sort_by("entity")
    return np.squeeze([np.asarray(table[name]) for name in columns])


def design(data, *regressors):
    sides = np.eye(max(data["a"].max(), data["b"].max()) + 1)
    return np.column_stack([sides[data["a"]] - sides[data["b"]], *regressors])


def newton(x, y, weights):
    """The solution of least norm, which is the centred one; its residuals; its inverse Hessian."""
    found = np.zeros(x.shape[1])
    for _ in range(8):
        chance = 1 / (1 + np.exp(-x @ found))
        inverse = np.linalg.pinv(x.T * (weights * chance * (1 - chance)) @ x, 1e-10)
        found += inverse @ x.T @ (weights * (y - chance))
    return found, weights * (y - chance), inverse
