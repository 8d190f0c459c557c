"""The goals for speed: presets beside hand-written numba, `tune`, `update_one` and the release.

    python benches/goals.py [replays] [tune] [live] [--release PYTHON] [--install REVISION]

Every row checks that both sides give the same result, but for the sweep of `presets.tennis()`,
which each version has fitted for itself.
"""

import argparse
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import histories
import numpy as np
import release
from harness import best_times, race, random_pairs, report
from rivals import presets

import eloforge as ef

YEARS = range(1980, 2020)
PARTS = "replays", "tune", "live"


def contests(rows: int) -> Iterator[tuple[str, ef.Elo, Callable[[], ef.Matches], presets.Rival]]:
    """A title, a preset, a function that makes its matches afresh, and its rival."""
    load = partial(ef.datasets.tennis, histories.tennis_files(YEARS))
    for title, results_only in ("tennis()", False), ("tennis(results_only=True)", True):
        model = ef.presets.tennis(results_only=results_only)
        yield title, model, load, presets.tennis(model, load())
    for sport in "nfl", "football":
        model = getattr(ef.presets, sport)()
        for games in histories.games(sport), histories.synthetic_games(sport, rows):
            rival = getattr(presets, sport)(model, games)
            yield f"{sport}()", model, partial(histories.as_matches, games), rival


def replays(
    title: str, model: ef.Elo, make: Callable[[], ef.Matches], rival: presets.Rival
) -> None:
    (theirs, order), matches = rival, [make()]
    np.testing.assert_allclose(
        model.replay(matches[0]).forecast[order], theirs(), rtol=0, atol=1e-9
    )

    def renew() -> None:
        matches[0] = make()

    for kind, goal, before, rounds in ("again", 2, tuple, 9), ("first", 1, renew, 5):
        race(
            f"{title}, {len(order):,} matches, {kind}",
            lambda: model.replay(matches[0]).forecast,
            {"numba": theirs},
            goal=goal,
            per=len(order),
            rounds=rounds,
            tolerance=None,
            before=before,
        )


def tune() -> None:
    model, matches = ef.presets.tennis(), ef.datasets.tennis(histories.tennis_files(YEARS))
    fit = partial(ef.tune, matches=matches, params=model.bounds, since="2000-01-01")
    from_shipped = fit(model)
    # The preset was not fitted to synthetic matches, so there its refit stands in for it.
    values = (model if histories.found("atp") else from_shipped.model).params
    start = model.with_params({name: 0.8 * values[name] for name in model.bounds})
    tuned = fit(start)
    assert tuned.converged
    np.testing.assert_allclose(tuned.metrics.log_loss, from_shipped.metrics.log_loss, atol=1e-6)
    race(
        f"tune of tennis(), {len(tuned.params)} parameters, {tuned.passes} passes",
        partial(fit, start),
        {"one numba replay": presets.tennis(model, matches)[0]},
        goal=1 / 60,
        tolerance=None,
    )


def live(calls: int = 20_000) -> None:
    """Each kind of `update_one` must give the forecasts of a replay of the same rows."""
    random = np.random.default_rng(0)
    *codes, score = random_pairs(calls, 1_000)
    names = np.array([f"player {index}" for index in range(1_000)], object)
    a, b = (names[side].tolist() for side in codes)
    ten = names[random.integers(100, size=(calls, 10)) + 100 * np.arange(10)]
    columns = {"home": random.integers(2, size=calls), "rest": random.normal(size=calls)}
    values = [dict(zip(columns, row, strict=True)) for row in np.c_[*columns.values()].tolist()]
    score, days = score.tolist(), (np.arange(calls) // 50).tolist()
    with_terms = ef.Elo(terms=[ef.Term("home", weight=60), ef.Term("rest", weight=5)])

    def plain(a: list, b: list) -> list[float]:
        ratings = ef.Elo().start()
        return [ratings.update_one(x, y, s) for x, y, s in zip(a, b, score, strict=True)]

    def with_columns() -> list[float]:
        ratings, rows = with_terms.start(), zip(a, b, score, days, values, strict=True)
        return [ratings.update_one(x, y, s, time=t, values=v) for x, y, s, t, v in rows]

    teams = {"a": ten[:, :5].tolist(), "b": ten[:, 5:].tolist()}
    timed = ef.Matches(
        columns | {"a": a, "b": b}, a="a", b="b", score=np.array(score), time=np.array(days)
    )
    for work, ours, run in (
        ("5 v 5", partial(plain, **teams), ef.Elo().replay(ef.Matches(**teams, score=score))),
        ("with a time and two columns", with_columns, with_terms.replay(timed)),
    ):
        np.testing.assert_allclose(ours(), run.forecast, rtol=0, atol=1e-12)
        rival = {"plain 1 v 1": partial(plain, a, b)}
        race(f"update_one, {work}", ours, rival, goal=1 / 8, per=calls, tolerance=None)


def beside_release(python: str, rows: int) -> None:
    files = tuple(histories.tennis_files(YEARS))
    with release.another_python(python) as ask:
        for work, goal, tolerance, prepare, *arguments in (
            ("Sweep of tennis(), 256 sets", 2, None, release.tennis_sweep, files, 256),
            ("Plain sweep, 4,096 sets", 1, 1e-9, release.plain_sweep, files, 4096),
            (f"Plain replay, {rows:,} matches", 1, 1e-9, release.plain_replay, rows, False),
            ("The same, from integer arrays", 1, 1e-9, release.plain_replay, rows, True),
        ):
            rival = {"the release": partial(ask, prepare, *arguments)}
            race(work, prepare(*arguments), rival, goal=goal, tolerance=tolerance)


def install(revision: str) -> None:
    """Of a fresh clone, without the dependencies, which would time the network."""
    run = partial(subprocess.run, check=True)

    def seconds(commit: str) -> float:
        with tempfile.TemporaryDirectory() as folder:
            run(["git", "clone", "-q", Path(__file__).resolve().parents[1], folder])
            run(["git", "checkout", "-q", commit], cwd=folder)
            pip = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target=site", "."]
            return best_times(partial(run, pip, cwd=folder), rounds=1)[0]

    report("pip install .", seconds("HEAD"), "the release", seconds(revision), goal=2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)}; or none; by default all")
    parser.add_argument("--rows", type=int, default=2_000_000, help="of the synthetic histories")
    parser.add_argument("--release", metavar="PYTHON", help="one that has the release installed")
    parser.add_argument("--install", metavar="REVISION", help="the release's, to build it and HEAD")
    args = parser.parse_args()
    if unknown := set(args.parts) - {*PARTS, "none"}:
        parser.error(f"no such part: {', '.join(unknown)}")
    parts = args.parts or PARTS
    warnings.filterwarnings("ignore", ".*both sides")
    for contest in contests(args.rows) if "replays" in parts else ():
        replays(*contest)
    if "tune" in parts:
        tune()
    if "live" in parts:
        live()
    if args.release:
        beside_release(args.release, args.rows)
    if args.install:
        install(args.install)


if __name__ == "__main__":
    main()
