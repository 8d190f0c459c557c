"""A metric's exact gradient, from one pass over the matches in dual numbers."""

from collections.abc import Sequence
from contextlib import closing
from typing import NamedTuple

import numpy as np

from eloforge import _core, limits
from eloforge.arrays import Floats
from eloforge.engine.driver import explained
from eloforge.engine.history import History
from eloforge.engine.program import Model, compile_directions
from eloforge.metrics import MetricSums, check_scored

# For each metric: which of `MetricSums.totals` it follows, and by what factor.
_TOTALS = {
    "log_loss": (0, 1),
    "deviance": (0, 2),
    "brier": (1, 1),
    "mse": (1, 1),
    "rps": (3, 1),
    "score_log_loss": (4, 1),
}


class Gradient(NamedTuple):
    """If the model diverged, the first of `sums.totals` is NaN and the rest mean nothing."""

    sums: MetricSums
    gradient: Floats
    # The mean over the scored rows of each row's gradient times its transpose.
    outer: Floats


def gradient_of(
    model: Model, names: Sequence[str], history: History, *, by: str, threads: int
) -> Gradient:
    """The derivatives of the metric `by` in these parameters, which must be set in the model."""
    program, (total, factor) = compile_directions(model, names), _TOTALS[by]
    engine, counts, entities = _core.Gradient(program, total, threads), np.zeros(4), 0
    with closing(history.pieces(program)) as pieces:
        for piece in pieces:
            entities += piece.matches.ordered.sides.entities()
            numbers = entities * len(program.skills) * 2 * max(len(names), 16)
            limits.check_room(numbers, f"the derivatives of {entities:,} entities' ratings")
            with explained(piece.matches):
                engine.score(piece.batch, piece.window.for_engine)
            counts += piece.counted
    check_scored(counts)
    totals, gradient, outer = engine.sums()
    sums = MetricSums.of_engine(program.needs.kind, np.array(totals), counts, program.width)
    outer = outer.reshape(len(names), -1) * (factor**2 / counts[0])
    return Gradient(sums, gradient * (factor / counts[0]), outer)
