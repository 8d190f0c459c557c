"""A model's forecasts up to the end of a window, from matches in memory or in a stream."""

from collections.abc import Iterator
from contextlib import closing

import numpy as np

from eloforge import _core
from eloforge.arrays import Bools, Floats
from eloforge.data.batch import Window
from eloforge.data.matches import Matches
from eloforge.data.selection import explained
from eloforge.model.forecaster import Forecaster
from eloforge.search.history import History


def record(model: Forecaster, history: History) -> Iterator[tuple[Matches, Window, Floats]]:
    """Each piece of the history, its window, and its forecasts up to the window's end."""
    program, engine = model._program, _core.Engine(model.start()._frozen())
    width = width_of(model)
    with closing(history.pieces(program)) as pieces:
        for matches, batch, window, *_ in pieces:
            recorded = np.zeros((batch.rows, width))
            with explained(matches):
                engine._rate(batch, ("forecasts", width), recorded.reshape(-1))
            yield matches, window, recorded


def width_of(model: Forecaster) -> int:
    """How many numbers are kept of each forecast. A second has the digits of a tiny 1 − E."""
    return max(model._program.width, 2 if model._program.needs.kind == "binary" else 1)


def is_scored(matches: Matches, window: Window) -> Bools:
    """Which rows, in playing order, are in the window and have a result."""
    scored: Bools = ~np.isnan(matches.ordered.score) & (
        True if window.mask is None else window.mask
    )
    scored[: window.first] = scored[window.stop :] = False
    return scored
