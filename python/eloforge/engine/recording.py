"""A model's forecasts up to the end of a window, from matches in memory or in a stream."""

from collections.abc import Iterator
from contextlib import closing

import numpy as np

from eloforge.arrays import Bools, Floats
from eloforge.data.batch import Window
from eloforge.data.matches import Matches
from eloforge.engine import driver
from eloforge.engine.history import History
from eloforge.engine.program import Program


def record(program: Program, history: History) -> Iterator[tuple[Matches, Window, Floats]]:
    """Each piece of the history, its window, and its forecasts up to the window's end."""
    engine, width = driver.Engine(driver.start(program)), program.scored_width
    with closing(history.pieces(program)) as pieces:
        for matches, batch, window, *_ in pieces:
            yield matches, window, driver.rate(engine, matches, batch, ("forecasts", width))


def is_scored(matches: Matches, window: Window) -> Bools:
    """Which rows, in playing order, are in the window and have a result."""
    scored: Bools = ~np.isnan(matches.ordered.score)
    if window.mask is not None:
        scored &= window.mask
    scored[: window.first] = scored[window.stop :] = False
    return scored
