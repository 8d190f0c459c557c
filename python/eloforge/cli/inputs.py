"""The matches and the times that the options describe."""

import datetime as dt
from argparse import Namespace
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, cast

import numpy as np
import pyarrow as pa

import eloforge as ef
from eloforge.cli.arguments import given, plain
from eloforge.cli.messages import flag
from eloforge.cli.parser import UsageError
from eloforge.data.roles import SIDES
from eloforge.data.source import quote
from eloforge.data.times import Calendar
from eloforge.files.reader import Options
from eloforge.files.source import FileSource
from eloforge.files.sql import literal

_READ_OPTIONS = tuple(Options.__annotations__)


def results(args: Namespace, columns: Iterable[str] = ()) -> ef.Matches:
    """The matches to rate. `columns` are others that will be needed, to read in the same pass."""
    if args.dataset:
        if typed := given(args, *_READ_OPTIONS):
            raise UsageError(f"--dataset knows its files: leave out {', '.join(map(flag, typed))}")
        matches = ef.datasets.tennis(args.files)
        for name, value in args.values or ():
            cast(FileSource, matches.data).add(name, pa.repeat(value, len(matches)))
        return matches
    if args.a and not (args.score or args.points or args.winner):
        raise UsageError("name the results' columns with --score, --points or --winner")
    matches = read(args, columns)
    if np.isnan(matches.ordered.score).all():
        raise ef.InputError(f"no match in {', '.join(args.files)} has a result")
    return matches


def read(args: Namespace, columns: Iterable[str] = ()) -> ef.Matches:
    options = given(args, *_READ_OPTIONS)
    for role in *SIDES, "points", "match":
        if len(options.get(role, ())) == 1:
            options[role] = options[role][0]
    for role in {"labels", "aliases", "derive"} & options.keys():
        options[role] = dict(options[role])
    if args.values:
        values = {name: literal(x) if isinstance(x, str) else repr(x) for name, x in args.values}
        options["derive"] = values | options.get("derive", {})
    return ef.read(args.files, columns=list(columns), **options)


def window(args: Namespace, matches: ef.Matches) -> dict[str, Any]:
    return times(args, matches.ordered.calendar, "since", "until") | given(args, "where")


def times(args: Namespace, calendar: Calendar | None, *names: str) -> dict[str, Any]:
    """Options that hold a time. Among dates, 2024 is the first of January."""

    def time(name: str, text: str) -> Any:
        if calendar is None or calendar.ticks_per_day == 1:
            return plain(text)
        if not text[:4].isdigit():
            raise UsageError(f"{flag(name)}: got {quote(text)}, expected a date such as 2024-01-31")
        with suppress(ValueError):
            return dt.date.fromisoformat(f"{text}-01-01" if len(text) == 4 else text)
        return text

    return {name: time(name, text) for name, text in given(args, *names).items()}
