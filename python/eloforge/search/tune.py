"""Fits a model's parameters to a window of matches."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from eloforge.arrays import Floats
from eloforge.data.matches import Matches
from eloforge.data.selection import window_of
from eloforge.display import Shown
from eloforge.errors import DivergedError, some
from eloforge.metrics import Metrics, Tally
from eloforge.model.elo import Elo
from eloforge.progress import Progress
from eloforge.search.sweep import InMemory, Options, score_sets
from eloforge.search.tune_descent import Descent
from eloforge.search.tune_space import Space, Wanted


@dataclass(frozen=True, repr=False)
class Tuned(Shown):
    """What `tune` found."""

    model: Elo
    metrics: Metrics
    params: dict[str, float]
    on_bound: list[str]
    converged: bool
    passes: int

    def _shown(self) -> tuple[str, pa.Table]:
        table = pa.table({"parameter": [*self.params], "value": [*self.params.values()]})
        return f"Tuned in {self.passes} passes: {self.metrics!r}", table


def tune(
    model: Elo,
    matches: Matches,
    *,
    params: Wanted = None,
    since: Any = None,
    until: Any = None,
    where: Any = None,
    by: str = "log_loss",
    tolerance: float = 1e-7,
    max_passes: int = 1000,
    seed: int = 0,
    threads: int | None = None,
) -> Tuned:
    """The parameters that minimise a metric over a window."""
    space, options = Space(model, params), Options.of(threads=threads)
    history = InMemory(matches, window_of(matches, since, until, where))
    with Progress("tune", None) as progress:

        def losses(points: Floats) -> Floats:
            tally = score_sets(model, space.sets(points), history, options, progress)
            return np.where(np.isnan(tally.totals[:, 0]), np.inf, tally.means()[by])

        descent = Descent(losses, space.start, tolerance, max_passes)
        converged = descent.run(63, seed)
        if descent.loss == np.inf:
            raise DivergedError(f"every set diverged. Lower one of: {some(space.bounds)}.")
        tally = score_sets(model, space.sets(descent.point[None]), history, options, progress)
    found = space.params(descent.point)
    return Tuned(
        model.with_params(found),
        Tally(tally.kind, tally.totals[0], tally.census).metrics(),
        found,
        [name for name, value in found.items() if value in space.bounds[name]],
        converged,
        descent.passes,
    )
