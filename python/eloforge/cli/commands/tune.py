"""`eloforge tune`: the parameters that forecast best."""

from argparse import Namespace

import eloforge as ef
from eloforge.cli import inputs, models
from eloforge.cli.arguments import given
from eloforge.cli.commands.destinations import Destinations


def run(args: Namespace, out: Destinations) -> None:
    model = models.single(models.describe(args), "tune")
    matches = models.results_for(args, model)
    options = inputs.window(args, matches) | given(args, "by", "seed", "threads")
    tuned = ef.tune(model, matches, params=dict(args.params) if args.params else None, **options)
    if args.save:
        out.save_model(tuned.model)
    summary, table = tuned.title_and_table()
    out.show(table, summary.splitlines())
