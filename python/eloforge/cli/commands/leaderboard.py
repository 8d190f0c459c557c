"""`eloforge leaderboard`: order-free ratings with intervals."""

from argparse import Namespace

import eloforge as ef
from eloforge.cli import inputs, models
from eloforge.cli.arguments import given
from eloforge.cli.commands.destinations import Destinations
from eloforge.cli.names import Directory, by_name, display_names
from eloforge.cli.parser import UsageError

_OPTIONS = "resamples", "level", "cluster", "position_bias", "initial", "scale", "seed", "threads"


def run(args: Namespace, out: Destinations) -> None:
    if args.weights and not (args.regressors or args.position_bias):
        raise UsageError("there are no --weights without --regressor or --position-bias")
    options = given(args, *_OPTIONS)
    options["regressors"] = models.regressors(args.regressors)
    matches = inputs.results(args)
    names = display_names(args, matches)
    if args.intervals:
        options["intervals"] = None if args.intervals == "none" else args.intervals
    if args.anchor:
        options["anchor"] = Directory(matches.entities.to_pylist(), names).require(args.anchor)
    board = ef.leaderboard(matches, **options)
    if args.weights:
        return out.show(board.weights_table())
    table, note = board.table(), "{regressor}: {weight:+.4g} points"
    if board.intervals is None:
        table = table.drop_columns(["lower", "upper", "best_rank", "worst_rank"])
    else:
        note += ", from {lower:+.4g} to {upper:+.4g}"
    notes = [note.format_map(row) for row in board.weights_table().to_pylist()]
    return out.show(by_name(table, names), notes)
