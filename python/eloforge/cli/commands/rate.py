"""`eloforge rate`: the leaderboard after a replay."""

from argparse import Namespace

from eloforge.cli import inputs, models
from eloforge.cli.arguments import given
from eloforge.cli.commands.destinations import Destinations
from eloforge.cli.names import by_name, display_names


def run(args: Namespace, out: Destinations) -> None:
    replay = models.replay(args, converts=True)
    times = inputs.times(args, replay.matches.ordered.calendar, "as_of", "active_since")
    ratings = replay.as_of(times.pop("as_of")) if "as_of" in times else replay.ratings
    names = display_names(args, replay.matches, ratings)
    options = given(args, "scale", "initial", "min_matches") | times
    table = ratings.table(context=dict(args.context or ()), **options)
    if ratings.time is None:
        table = table.drop_columns("last_played")
    per_point = (args.scale or ratings.model.program.scale) / ratings.model.program.scale
    notes = [f"{name}: {each * per_point:+.4g} points" for name, each in ratings.weights.items()]
    table = by_name(table.slice(0, args.top), names)
    if args.save:
        out.save_ratings(ratings, names)
    out.show(table, notes)
