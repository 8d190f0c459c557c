"""Times eloforge beside a rival in one run, and prints the ratio."""

import multiprocessing
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import numpy as np


def best_times(
    *contenders: Callable[[], object], rounds: int = 5, before: Callable[[], object] = tuple
) -> list[float]:
    """Each one's fastest time in seconds. They take turns, so that noise falls on all alike.

    `before` is called before each round, off the clock.
    """
    best = [np.inf] * len(contenders)
    for _ in range(rounds):
        before()
        for index, contender in enumerate(contenders):
            started = time.perf_counter()
            contender()
            best[index] = min(best[index], seconds := time.perf_counter() - started)
            if len(contenders) > 1 and seconds > 0.02:
                # Threads of OpenBLAS and numba spin for a while, and would slow the next in turn.
                time.sleep(0.2)
    return best


def race(
    work: str,
    ours: Callable[[], object],
    rivals: dict[str, Callable[[], object]],
    *,
    goal: float,
    per: int = 1,
    rounds: int = 5,
    tolerance: float | None = 1e-9,
    numbers: Callable[[Any], object] = np.asarray,
    before: Callable[[], object] = tuple,
) -> None:
    """Checks that all return the same numbers, then prints our speed-up over the fastest rival.

    That first call also compiles what needs it. `per` is the units of work in one call, and
    `numbers` reads a result, off the clock.
    """
    expected = ours()
    for rival in rivals.values():
        found = rival()
        if tolerance is not None:
            np.testing.assert_allclose(numbers(expected), numbers(found), rtol=0, atol=tolerance)
    our_time, *times = best_times(ours, *rivals.values(), rounds=rounds, before=before)
    their_time, name = min(zip(times, rivals, strict=True))
    report(work, our_time / per, name, their_time / per, goal)


def report(work: str, our_time: float, name: str, their_time: float, goal: float) -> None:
    """A goal below 1 is shown as the most times the rival's time that ours may be."""
    ratio = their_time / our_time
    verdict = f"{ratio:7.2f}x   goal {goal:.3g}x"
    if goal < 1:
        verdict = f"{1 / ratio:7.2f} times its time, goal {1 / goal:.3g} at most"
    print(
        f"{work:<52} {duration(our_time):>9}   {name:<20} {duration(their_time):>9}"
        f"   {verdict} {'met' if ratio >= goal else 'MISSED'}",
        flush=True,
    )


def alone(work: Callable, *arguments: Any) -> Any:
    """Calls `work` in a new process, whose memory is then its own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def duration(seconds: float) -> str:
    for unit, size in ("s", 1), ("ms", 1e-3), ("µs", 1e-6):
        if seconds >= 0.9995 * size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds / 1e-9:.3g} ns"


def random_pairs(rows: int, entities: int, seed: int = 0) -> tuple[np.ndarray, ...]:
    """Two different entities in each row, and a result drawn from fixed skills."""
    random = np.random.default_rng(seed)
    a = random.integers(entities, size=rows)
    b = (a + random.integers(1, entities, size=rows)) % entities
    skill = random.normal(size=entities)
    return a, b, (random.logistic(size=rows) < skill[a] - skill[b]).astype(float)
