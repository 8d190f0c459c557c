"""`eloforge report`: one web page."""

from argparse import Namespace

from eloforge.cli import inputs, messages, models, output
from eloforge.cli.arguments import given
from eloforge.cli.names import display_names
from eloforge.report import page


def run(args: Namespace) -> None:
    output.check_destinations(args)
    replay = models.replay(args)
    options = given(args, "title", "top", "min_matches") | inputs.window(args, replay.matches)
    options |= inputs.times(args, replay.matches.ordered.calendar, "active_since")
    names = display_names(args, replay.matches, replay.ratings)
    output.write(page(replay, names=names, **options), args.output)
    messages.say(f"Wrote {args.output}")
