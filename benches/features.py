"""What the survey times. A feature sets itself up from a table, and returns the work to time."""

import contextlib
import io
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
from parts import PARTS, matches_for
from shapes import REGRESSORS, WAYS

import eloforge as ef

ROLES = {"a": "a", "b": "b", "score": "won", "time": "day"}
PLAIN = ef.Elo()
USUAL = ef.Elo(k_factor=ef.Kalman(), terms=[ef.Term("home", weight=50)])


class Case(NamedTuple):
    feature: str
    way: str
    prepare: Callable[[], Callable[[], object]]
    # How often the work must go through the rows: once for each set, member or regressor.
    times: int = 1


def cases(shape: str, table: pa.Table, folder: Path) -> Iterator[Case]:
    narrow = table.select([*ROLES.values(), "home"])
    if shape == "50 regressors":
        yield from regressors(table)
        return
    if shape in ("usual", "sparse 64-bit ids", "36-character ids"):
        yield from ways_in(narrow)
        yield from files(narrow, folder)
    else:
        yield Case("Matches", "pyarrow", lambda: partial(ef.Matches, narrow, **ROLES))
    matches = ef.Matches(narrow, **ROLES)
    yield from ratings(narrow, matches, folder)
    if shape == "usual":
        yield from parts(table)
        yield from searches(matches)
        yield from plots(matches)


def ways_in(table: pa.Table) -> Iterator[Case]:
    from eloforge.sklearn import EloClassifier, EloTransformer

    won, sides = np.asarray(table["won"]), {"a": "a", "b": "b", "time": "day"}
    columns = {"entity_cols": ("a", "b"), "score_col": "won", "date_col": "day"}
    works = {
        "Matches": lambda data: ef.Matches(data, **ROLES),
        "EloEstimator": lambda data: ef.EloEstimator(20, 1200, **columns).predict_proba(data),
        "EloClassifier": lambda data: EloClassifier(USUAL, **sides).fit(data, won),
        "EloTransformer": lambda data: EloTransformer(USUAL, **sides).fit_transform(data, won),
    }
    for way, convert in WAYS.items():
        data = convert(table)
        for feature, work in works.items():
            yield Case(feature, way, lambda work=work, data=data: partial(work, data))


def files(table: pa.Table, folder: Path) -> Iterator[Case]:
    from eloforge.cli import main

    def command(*arguments: object) -> None:
        roles = [word for role, name in ROLES.items() for word in (f"--{role}", name)]
        with contextlib.redirect_stdout(io.StringIO()):
            assert not main([*map(str, arguments), *roles])

    for way, write in ("csv", pyarrow.csv.write_csv), ("parquet", pyarrow.parquet.write_table):
        write(table, path := folder / f"matches.{way}")
        works = {
            "read": lambda path: ef.read(path, **ROLES),
            "scan and replay": lambda path: PLAIN.replay(ef.scan(path, **ROLES)),
            "eloforge rate": lambda path: command("rate", path),
            "eloforge evaluate": lambda path: command("evaluate", path),
        }
        for feature, work in works.items():
            yield Case(feature, way, lambda work=work, path=path: partial(work, path))


def ratings(table: pa.Table, matches: ef.Matches, folder: Path) -> Iterator[Case]:
    """A run keeps what it has worked out, so those that read one include its replay."""
    run, path = PLAIN.replay(matches), folder / "ratings.elo"
    ensemble = ef.Ensemble([ef.Elo(k_factor=k) for k in range(1, 51)])
    three_sets = {"k_factor": [10, 20, 40]}
    works = {
        "replay": lambda: PLAIN.replay(matches),
        "replay, Kalman and a term": lambda: USUAL.replay(matches),
        "metrics": lambda: ef.evaluate(run.forecast, np.asarray(table["won"])),
        "replay and metrics": lambda: PLAIN.replay(matches).metrics(),
        "replay and table": lambda: PLAIN.replay(matches).table(),
        "replay and history": lambda: PLAIN.replay(matches).history(),
        "replay and peaks": lambda: PLAIN.replay(matches).peaks(min_matches=10),
        "ratings.table": lambda: run.ratings.table(),
        "update": lambda: PLAIN.start().update(matches),
        "save and load": lambda: (run.ratings.save(path), ef.load(path)),
        "leaderboard": lambda: ef.leaderboard(matches, intervals=None),
    }
    yield from (Case(feature, "", lambda work=work: work) for feature, work in works.items())
    yield Case("predict", "", lambda: partial(run.ratings.predict, ef.Matches(table, a="a", b="b")))
    by_day = partial(ef.Matches, table, **ROLES, period="day")
    yield Case("replay by period", "", lambda: partial(USUAL.replay, by_day()))
    yield Case("sweep of 3", "", lambda: partial(ef.sweep, PLAIN, matches, three_sets), 3)
    yield Case("ensemble of 50", "", lambda: partial(ensemble.replay, matches), 50)


def parts(table: pa.Table) -> Iterator[Case]:
    def prepare(part: str) -> Callable[[], object]:
        return partial(PARTS[part][0].replay, matches_for(part, table))

    return (Case(f"replay, {part}", "", partial(prepare, part)) for part in PARTS)


def regressors(table: pa.Table) -> Iterator[Case]:
    each = [ef.Regressor(f"x{index}", k_factor=0.1) for index in range(REGRESSORS)]
    model, sets = ef.Elo(regressors=each), {"k_factor": np.arange(1, 65)}
    for way in "NumPy", "pyarrow", "polars":
        data = WAYS[way](table.drop_columns(["partner_a", "partner_b"]))
        matches = partial(ef.Matches, data, **ROLES)
        yield Case("replay", way, lambda m=matches: partial(model.replay, m()), REGRESSORS)
    yield Case(
        "sweep of 64", "", lambda: partial(ef.sweep, model, matches(), sets), 64 * REGRESSORS
    )


def searches(matches: ef.Matches) -> Iterator[Case]:
    # 100,000 sets over 10 million rows would take minutes.
    count = min(100_000, 10**10 // len(matches))
    sets = ef.sample({"k_factor": (1, 100)}, n=count)
    yield Case("large sweep", "", lambda: partial(ef.sweep, PLAIN, matches, sets), count)
    passes = ef.tune(USUAL, matches).passes
    yield Case("tune", "", lambda: partial(ef.tune, USUAL, matches), passes)
    yield Case("backtest", "", lambda: partial(ef.backtest, USUAL, matches, folds=3), 3 * passes)
    runs = {"plain": PLAIN.replay(matches), "usual": USUAL.replay(matches)}
    yield Case("compare", "", lambda: partial(ef.compare, runs), 2)
    yield Case("calibration", "", lambda: partial(ef.calibration, runs["plain"]))


def plots(matches: ef.Matches) -> Iterator[Case]:
    from matplotlib.figure import Figure

    def draw(plot: Callable) -> None:
        figure = Figure()
        plot(USUAL.replay(matches), ax=figure.add_subplot())
        figure.savefig(io.BytesIO())

    for plot in ef.plot.history, ef.plot.leaderboard, ef.plot.calibration:
        yield Case(f"replay and plot.{plot.__name__}", "", lambda plot=plot: partial(draw, plot))
