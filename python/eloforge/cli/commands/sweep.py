"""`eloforge sweep`: many parameter sets, best first."""

from argparse import Namespace

import eloforge as ef
from eloforge.cli import inputs, models
from eloforge.cli.arguments import given
from eloforge.cli.commands.destinations import Destinations
from eloforge.cli.parser import UsageError

SETS = 1_000


def run(args: Namespace, out: Destinations) -> None:
    sampling = given(args, "n", "seed", "method")
    if args.grid and sampling:
        raise UsageError("--grid lists its own sets: leave out --n, --seed and --method")
    if args.ensemble and not args.save:
        raise UsageError("--ensemble says what --save writes: add --save FILE")
    model = models.single(models.describe(args), "sweep")
    if args.grid:
        sets = ef.grid(dict(args.grid))
    else:
        sets = ef.sample(dict(args.sample or model.bounds), n=sampling.pop("n", SETS), **sampling)
    matches = models.results_for(args, model)
    options = inputs.window(args, matches) | given(args, "dtype", "threads")
    swept, by = ef.sweep(model, matches, sets, **options), given(args, "by")
    table = swept.ranked(**by)
    if args.save:
        out.save_model(swept.top(args.ensemble, **by) if args.ensemble else swept.best(**by))
    out.show(table, [f"{len(table):,} sets, each scored on {swept.n:,} matches"])
