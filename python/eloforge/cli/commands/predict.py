"""`eloforge predict`: forecasts from saved ratings, for two names or a file of fixtures."""

import itertools
import warnings
from argparse import Namespace
from typing import Any

import numpy as np
import pyarrow as pa

import eloforge as ef
from eloforge.cli import inputs
from eloforge.cli.arguments import given
from eloforge.cli.commands.destinations import Destinations
from eloforge.cli.messages import flag
from eloforge.cli.names import STRANGERS_NAMED, Directory, by_name, renamed
from eloforge.cli.parser import UsageError
from eloforge.data.selection import MissingColumnsError, label_names_of
from eloforge.engine import driver
from eloforge.errors import suggest
from eloforge.ratings.state import HindsightError

_FOR_FILES = "a", "b", "score", "points", "labels", "neutral"


def run(args: Namespace, out: Destinations) -> None:
    if args.files and args.sides:
        raise UsageError("give two names or --fixtures, not both")
    if not args.files and len(args.sides) != 2:
        raise UsageError('give two names, each in quotes as in "Rafael Nadal", or --fixtures FILE')
    ratings = ef.load(args.ratings)
    directory = Directory(ratings.table(min_matches=0)["entity"].to_pylist(), ratings.names)
    table, notes = (_fixtures if args.files else _one_match)(args, ratings, directory)
    out.show(table, notes)


def _one_match(
    args: Namespace, ratings: ef.Ratings, directory: Directory
) -> tuple[pa.Table, list[str]]:
    if typed := given(args, *_FOR_FILES):
        raise UsageError(f"{', '.join(map(flag, typed))} can only be used with --fixtures")
    a, b = map(directory.require, args.sides)
    if a == b:
        raise ef.InputError(f"{directory.names[a]!r} is on both sides")
    typed, model = dict(args.values or ()), ratings.model
    for name in typed.keys() - model.columns:
        raise UsageError(f"the model has no column {name!r}. {suggest(name, model.columns)}")
    # Without a context, the forecast is that of the overall ratings, as in their table.
    data = {name: [each] for name, each in (dict.fromkeys(model.program.contexts) | typed).items()}
    times = inputs.times(args, ratings.calendar, "time")
    time = {name: pa.array([each]) for name, each in times.items()}
    match = ef.Matches(data, a=pa.array([a]), b=pa.array([b]), **time)
    try:
        table = _forecasts(ratings, match, directory.names)
    except MissingColumnsError as error:
        wanted = " ".join(f"{name}=..." for name in error.missing)
        raise UsageError(f"this model needs to know more: add --values {wanted}") from None
    return table, _in_words(table.to_pylist()[0], ratings.model.program.needs.kind)


def _fixtures(
    args: Namespace, ratings: ef.Ratings, directory: Directory
) -> tuple[pa.Table, list[str]]:
    if not (args.a and args.b):
        raise UsageError("name the fixtures' columns with --a and --b")
    as_written = inputs.read(args)
    ids, names = _ids(as_written, directory)
    a, b = (renamed(as_written.table()[side], ids) for side in "ab")
    fixtures = ef.Matches(as_written.data, a=a, b=b, time=as_written.time)
    # The ratings may have seen a match that has a result, so to forecast it would be hindsight.
    unplayed = np.isnan(as_written.score)
    if not unplayed.any():
        raise ef.InputError(f"{', '.join(args.files)} has no match that is still to be played")
    return _forecasts(ratings, fixtures.filter(unplayed), names), []


def _ids(fixtures: ef.Matches, directory: Directory) -> tuple[dict[Any, Any], dict[Any, str]]:
    """The id of each name in the fixtures, and the name of each id. A stranger gets a new id."""
    ids = {name: directory.find(str(name)) for name in fixtures.entities.to_pylist()}
    strangers = [name for name, entity in ids.items() if entity is None]
    numbered = isinstance(next(iter(directory.names), None), int)
    unused = (each for each in itertools.count() if each not in directory.names)
    ids |= {name: next(unused) if numbered else str(name) for name in strangers}
    if strangers:
        lines = [directory.not_rated(str(name)) for name in strangers[:STRANGERS_NAMED]]
        lines += [f"… and {len(strangers) - len(lines):,} more"] * (len(strangers) > len(lines))
        warnings.warn("\n  ".join(["these are forecast as newcomers:", *lines]), stacklevel=1)
    return ids, {entity: directory.names.get(entity, str(name)) for name, entity in ids.items()}


def _forecasts(ratings: ef.Ratings, fixtures: ef.Matches, names: dict[Any, str]) -> pa.Table:
    ticks_per_day, calendar = driver.now(ratings)[1], fixtures.ordered.calendar
    if calendar and ratings.time is not None and calendar.ticks_per_day != ticks_per_day:
        kind = "numbers" if ticks_per_day == 1 else "dates"
        raise ef.InputError(f"--time: expected {kind}, like the last rated: {ratings.time}")
    shown = {entity: names[entity] for entity in fixtures.entities.to_pylist()}
    try:
        table = ratings.forecasts(fixtures).table()
    except HindsightError as error:
        raise ef.InputError(f"{error} Use evaluate --forecasts, or rate --as-of.") from None
    needs = ratings.model.program.needs
    for column in needs.labels:
        if column in fixtures.data and column != needs.season:
            ratings.warn_of_new(column, label_names_of(fixtures, column))
    return by_name(table.drop_columns("score"), shown)


def _in_words(row: dict[str, Any], kind: str) -> list[str]:
    a, b = row["a"], row["b"]
    if kind == "three_way":
        return [f"{a} {row['win']:.1%}, draw {row['draw']:.1%}, {b} {row['loss']:.1%}"]
    return [f"{a} {row['forecast']:.1%}, {b} {1 - row['forecast']:.1%}"] if kind == "binary" else []
