"""`eloforge demo`: a synthetic league, replayed, swept and ranked."""

import datetime as dt
import time
from argparse import Namespace

import pyarrow as pa

import eloforge as ef
from eloforge.cli import output
from eloforge.cli.arguments import given
from eloforge.cli.commands.destinations import Destinations
from eloforge.display import text_table

SETS = 5_000
SWEPT_SINCE, TESTED_SINCE = dt.date(2016, 1, 1), dt.date(2022, 1, 1)
RANGES = {"k_factor": (2, 80), "terms.home.weight": (0, 150)}


def run(args: Namespace, out: Destinations) -> None:
    league = ef.datasets.league(**given(args, "seed"))
    if args.output:
        content = output.encoded(league, "csv")
        # One that has been edited holds someone's work.
        out.write(args.output, content, lambda old: old.read_bytes() == content, "the league")
    points = "home_score", "away_score"
    matches = ef.Matches(league, a="home_team", b="away_team", points=points, time="date")
    out.print(f"A synthetic league: {len(matches):,} matches among {len(matches.entities)} teams.")

    started = time.perf_counter()
    model, sets = ef.Elo(terms=[ef.Term("home")]), ef.sample(RANGES, n=SETS)
    swept = ef.sweep(model, matches, sets, since=SWEPT_SINCE, until=TESTED_SINCE)
    _section(
        out,
        f"Swept {SETS:,} choices of K and home advantage in {time.perf_counter() - started:.2f} s. "
        f"The best on {SWEPT_SINCE.year}-{TESTED_SINCE.year - 1}:",
        swept.ranked().drop_columns("diverged").slice(0, 3),
    )

    best = swept.best().replay(matches)
    runs = {"plain Elo, K = 20": ef.Elo().replay(matches), "best of the sweep": best}
    scores = [{"model": name} | runs[name].metrics(since=TESTED_SINCE).to_dict() for name in runs]
    _section(
        out,
        f"Forecasts from {TESTED_SINCE.year} on, which the sweep never saw:",
        pa.Table.from_pylist(scores),
    )
    _section(out, "The leaderboard:", best.ratings.table())
    out.print("\nTo rate your own results, see: eloforge rate --help")


def _section(out: Destinations, title: str, table: pa.Table) -> None:
    out.print(f"\n{title}\n\n{text_table(table)}")
