"""`eloforge evaluate`: how good a model's forecasts were."""

from argparse import Namespace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

import eloforge as ef
from eloforge.cli import inputs, models
from eloforge.cli.commands.destinations import Destinations
from eloforge.cli.names import by_name, display_names
from eloforge.cli.parser import UsageError
from eloforge.data.selection import window_of
from eloforge.errors import suggest


def run(args: Namespace, out: Destinations) -> None:
    if args.by and (args.calibration or args.forecasts):
        raise UsageError("--by splits the metrics: leave out --calibration and --forecasts")
    replay = models.replay(args)
    window = inputs.window(args, replay.matches)
    notes = []
    if args.against:
        rivals = {name: _rival(name, args, replay.matches) for name in args.against}
        own = "this model" if "model" in rivals else "model"
        summary, table = ef.compare({own: replay} | rivals, by=args.by, **window).title_and_table()
        notes = summary.splitlines()
    elif args.by:
        table = ef.metrics_by(replay, args.by, **window)
    elif args.calibration:
        table = ef.calibration(replay, **window)
    elif args.forecasts:
        table = replay.table().filter(_within(replay.matches, window))
        table = by_name(table, display_names(args, replay.matches, replay.ratings))
    else:
        table = pa.Table.from_pylist([replay.metrics(**window).to_dict()])
    out.show(table, notes)


def _rival(name: str, args: Namespace, matches: ef.Matches) -> Any:
    """The run of a model file or a preset, or else the names of one or three columns."""
    for columns in [name], name.split(","):
        if all(column in matches.data for column in columns):
            return columns if len(columns) > 1 else name
    if name in models.preset_names():
        model = models.preset(name)
    elif Path(name).expanduser().is_file():
        model = models.load(name)
    else:
        near = suggest(name, [*models.preset_names(), *matches.data.names])
        raise UsageError(f"--against: {name!r} is not a column, a preset or a file. {near}")
    if args.start:
        raise UsageError(f"--against {name} would lack the history of --start: give all the files")
    return model.replay(matches)


def _within(matches: ef.Matches, window: dict[str, Any]) -> Any:
    first, stop, mask = window_of(matches, **window)
    kept = np.zeros(len(matches), np.bool_)
    kept[first:stop] = True if mask is None else mask[first:stop]
    return matches.ordered.in_input_order(kept)
