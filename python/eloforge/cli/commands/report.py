"""`eloforge report`: one web page."""

from argparse import Namespace
from pathlib import Path

from eloforge.cli import inputs, models
from eloforge.cli.arguments import given
from eloforge.cli.commands.destinations import Destinations
from eloforge.cli.names import display_names
from eloforge.report import page


def run(args: Namespace, out: Destinations) -> None:
    replay = models.replay(args)
    options = given(args, "title", "top", "min_matches") | inputs.window(args, replay.matches)
    options |= inputs.times(args, replay.matches.ordered.calendar, "active_since")
    names = display_names(args, replay.matches, replay.ratings)
    out.write(args.output, page(replay, names=names, **options).encode(), _is_report, "a report")
    out.last_words = f"Wrote {args.output}"


def _is_report(path: Path) -> bool:
    return b"<p>Made with eloforge " in path.read_bytes()
