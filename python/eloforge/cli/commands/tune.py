"""`eloforge tune`: the parameters that forecast best."""

from argparse import Namespace

import eloforge as ef
from eloforge.cli import inputs, models, output
from eloforge.cli.arguments import given


def run(args: Namespace) -> None:
    output.check_destinations(args)
    model = models.single(models.describe(args), "tune")
    matches = models.results_for(args, model)
    options = inputs.window(args, matches) | given(args, "by", "seed", "threads")
    tuned = ef.tune(model, matches, params=dict(args.params) if args.params else None, **options)
    if args.save:
        models.save(tuned.model, args.save)
    summary, table = tuned.title_and_table()
    output.show(table, args, summary.splitlines())
