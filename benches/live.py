"""Live updates beside a Python function on a dict, and their cost as the entities grow.

python benches/live.py [calls]
"""

import sys
from functools import partial

import numpy as np
from harness import best_times, duration, race, random_pairs
from rivals.plain import update

import eloforge as ef

CALLS = int(float(sys.argv[1])) if len(sys.argv) > 1 else 200_000


def one_at_a_time(entities: int) -> None:
    a, b, score = (each.tolist() for each in random_pairs(CALLS, entities))
    names = [f"player {index}" for index in range(entities)]
    rows = [(names[i], names[j], y) for i, j, y in zip(a, b, score, strict=True)]

    def ours() -> list[float]:
        ratings = ef.Elo().start()
        return [ratings.update_one(a, b, y) for a, b, y in rows]

    def theirs() -> list[float]:
        ratings: dict[str, float] = {}
        return [update(ratings, a, b, y) for a, b, y in rows]

    race(f"update_one, {entities:,} entities", ours, {"Python": theirs}, goal=1.5, per=CALLS)


def small_batches(sizes: tuple[int, ...], rows: int = 100) -> None:
    """The time of an update should follow the batch, and not the number of entities."""
    count = max(CALLS // rows, 1)

    def prepared(entities: int) -> tuple[ef.Ratings, list[ef.Matches]]:
        ratings, everyone = ef.Elo().start(), np.arange(entities)
        ratings.update(ef.Matches(winner=everyone, loser=np.roll(everyone, 1)))
        columns = (each.reshape(count, rows) for each in random_pairs(count * rows, entities))
        return ratings, [ef.Matches(a=a, b=b, score=y) for a, b, y in zip(*columns, strict=True)]

    def feed(ratings: ef.Ratings, batches: list[ef.Matches]) -> None:
        for batch in batches:
            ratings.update(batch)

    times = best_times(*(partial(feed, *prepared(entities)) for entities in sizes))
    for entities, seconds in zip(sizes, times, strict=True):
        work = f"update of {rows} rows, {entities:,} entities"
        print(f"{work:<52} {duration(seconds / count):>9}   {seconds / times[0]:.2f}x the first")


if __name__ == "__main__":
    for entities in 1_000, 100_000:
        one_at_a_time(entities)
    small_batches((1_000, 1_000_000))
