"""The matches and the times that the options describe."""

import datetime as dt
from argparse import Namespace
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import fields
from typing import Any

import numpy as np
import polars as pl

import eloforge as ef
from eloforge.cli.arguments import given, plain
from eloforge.cli.messages import flag
from eloforge.cli.parser import UsageError
from eloforge.data.source import quote
from eloforge.data.times import Calendar
from eloforge.files import Layout, Roles
from eloforge.files.options import SIDES
from eloforge.files.reader import add_column

_READ_OPTIONS = "neutral", *Roles.__annotations__, *(field.name for field in fields(Layout))


def results(args: Namespace, columns: Iterable[str] = ()) -> ef.Matches:
    """The matches to rate. `columns` are others that will be needed, to read in the same pass."""
    if args.dataset:
        if typed := given(args, *_READ_OPTIONS):
            raise UsageError(f"--dataset knows its files: leave out {', '.join(map(flag, typed))}")
        return with_values(ef.datasets.tennis(args.files), args)
    if not (args.a or args.b or args.winner or args.loser):
        raise UsageError("name the sides' columns with --a and --b, or with --winner and --loser")
    if args.a and not (args.score or args.points):
        raise UsageError("name the results' columns with --score, or with --points")
    matches = read(args, columns)
    if np.isnan(matches.ordered.score).all():
        raise ef.InputError(f"no match in {', '.join(args.files)} has a result")
    return matches


def read(args: Namespace, columns: Iterable[str] = ()) -> ef.Matches:
    options = given(args, *_READ_OPTIONS)
    for side in SIDES:
        if len(options.get(side, ())) == 1:
            options[side] = options[side][0]
    if args.labels:
        options["labels"] = dict(args.labels)
    added = dict(args.values or ()).keys() | ({"home"} if args.neutral else set())
    wanted = [name for name in columns if name not in added]
    return with_values(ef.read(args.files, columns=wanted, **options), args)


def with_values(matches: ef.Matches, args: Namespace) -> ef.Matches:
    for name, value in args.values or ():
        add_column(matches, name, pl.repeat(value, len(matches), eager=True))
    return matches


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
