"""Small random histories, as rows for the oracle and as `Matches`."""

import datetime as dt
import os
import random
from dataclasses import dataclass, replace

import pyarrow as pa
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import eloforge as ef

TRAITS = ("fixtures", "weights", "draws", "periods", "time", "ties", "order", "teams", "dates")
VALUES = {
    "home": pa.float64(),  # Changes sign with the sides, as does the margin.
    "margin": pa.float64(),
    "rank_a": pa.float64(),
    "rank_b": pa.float64(),
    "games_a": pa.int64(),
    "games_b": pa.int64(),
    "long": pa.int64(),
    "surface": pa.string(),
    "season": pa.int64(),
}


@dataclass(frozen=True)
class Row:
    a: tuple
    b: tuple
    score: float | None
    points: tuple[int, int] | None
    weight: float
    time: int | None
    order: int | None
    period: int | None
    values: dict

    def swapped(self):
        v = self.values
        values = v | {"home": -v["home"], "margin": v["margin"] and -v["margin"]}
        for name in "rank", "games":
            values |= {f"{name}_a": v[f"{name}_b"], f"{name}_b": v[f"{name}_a"]}
        score = None if self.score is None else 1 - self.score
        points = self.points and self.points[::-1]
        return replace(self, a=self.b, b=self.a, score=score, points=points, values=values)


@dataclass(frozen=True)
class History:
    """Rows in playing order. A trait that it lacks is not passed to `Matches` at all."""

    traits: frozenset
    rows: list[Row]

    def __getitem__(self, rows):
        return self.of(self.rows[rows])

    def __len__(self):
        return len(self.rows)

    def of(self, rows):
        return History(self.traits, list(rows))

    def when(self, time):
        if time is None or "dates" not in self.traits:
            return time
        return dt.date(1969, 12, 1) + dt.timedelta(time)

    def matches(self):
        rows, traits = self.rows, self.traits
        data = {
            name: pa.array([r.values[name] for r in rows], kind) for name, kind in VALUES.items()
        }
        roles = {name: [getattr(row, name) for row in rows] for name in ("a", "b", "score")}
        if "teams" not in traits:
            roles |= {side: [team[0] for team in roles[side]] for side in "ab"}
        for trait, role in ("weights", "weight"), ("order", "order"), ("periods", "period"):
            if trait in traits:
                roles[role] = [getattr(row, role) for row in rows]
        if "time" in traits:
            roles["time"] = [self.when(row.time) for row in rows]
        points = [[row.points and row.points[side] for row in rows] for side in (0, 1)]
        return ef.Matches(data | roles, points=points, **{role: role for role in roles})


def history(model, seed, size=30, traits=TRAITS):
    """The first row is always rated."""
    rng, traits, program = random.Random(seed), set(traits), model.program
    if program.needs.timed:
        traits.add("time")
    players = [f"p{index}" for index in range(rng.randint(5, 8))]

    def sometimes(trait, chance):
        return trait in traits and rng.random() < chance

    rows, time, order, period, season = [], 0, 0, 0, 2000
    for _ in range(size):
        rng.shuffle(players)
        ours, theirs = (rng.randint(1, most) if "teams" in traits else 1 for most in (3, 2))
        points = rng.randint(0, 4), rng.randint(0, 3)
        if points[0] == points[1] and "draws" not in traits:
            points = points[0], points[1] + 1
        score = 0.5 if points[0] == points[1] else float(points[0] > points[1])
        if program.needs.kind == "count":
            score = points[0] // 2
        elif program.needs.kind == "binary" and sometimes("draws", 0.15):
            score = 0.25 + score / 2
        if rows and sometimes("fixtures", 0.15):
            score = points = None
        time += 0 if sometimes("ties", 0.4) else rng.choice([1, 1, 3, 30])
        order += not sometimes("ties", 0.4)
        if not sometimes("periods", 0.65):
            period, season = period + 1, season + (rng.random() < 0.2)
        rows.append(
            Row(
                a=tuple(players[:ours]),
                b=tuple(players[-theirs:]),
                score=score,
                points=points,
                weight=rng.choice([0, 0.5, 2]) if rows and sometimes("weights", 0.4) else 1,
                time=time if "time" in traits else None,
                order=order if "order" in traits else None,
                period=period if "periods" in traits else None,
                values=_values(rng) | {"season": season},
            )
        )
    return History(frozenset(traits), rows)


def _values(rng):
    return {
        "home": rng.choice([1, 0, -1]),
        "margin": rng.choice([None, *(rng.uniform(-0.5, 0.5) for _ in range(3))]),
        "rank_a": rng.uniform(0, 2),
        "rank_b": rng.uniform(0, 2),
        "games_a": rng.choice([None, 6, 12, 19]),
        "games_b": rng.choice([None, 6, 12, 19]),
        "long": rng.choice([0, 1]),
        "surface": rng.choice(["Hard", "Hard", "Clay", "Grass", None]),
    }


def for_histories(test):
    """Gives a test the `shape` of a history: `history(model, *shape)`.

    Set ELOFORGE_EXAMPLES for a longer search.
    """
    traits = st.tuples(*(st.sampled_from([trait, None]) for trait in TRAITS))
    shapes = st.tuples(st.integers(0, 2**32), st.sampled_from([30, 24, 18, 12, 6, 2]), traits)
    seeded = settings(
        max_examples=int(os.environ.get("ELOFORGE_EXAMPLES", 5)),
        derandomize=True,
        deadline=None,
        suppress_health_check=[HealthCheck.too_slow, HealthCheck.differing_executors],
    )
    return seeded(given(shape=shapes)(test))
