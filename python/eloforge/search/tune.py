"""Fits a model's parameters to a window of matches."""

import math
import warnings
from dataclasses import dataclass
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from eloforge.arrays import Floats
from eloforge.data.batch import Kind
from eloforge.data.matches import Matches
from eloforge.data.scope import Scope
from eloforge.display import Shown
from eloforge.engine.history import History
from eloforge.errors import DivergedError, InputError, some, suggest
from eloforge.metrics import Metrics, MetricSums
from eloforge.model.elo import Elo
from eloforge.progress import Progress, Silent
from eloforge.search.scoring import Options, score_sets
from eloforge.search.tune_descent import Descent, Stopping
from eloforge.search.tune_history import history_to_fit
from eloforge.search.tune_space import Range, Space, Wanted
from eloforge.stream.scan import Scan

# Among more parameters than this, a few random points say less than the model's own values do.
MOST_PARAMETERS_TO_SCOUT = 4
DRAWS = 63
# Up to here, a point for every pair of parameters makes 64 or fewer in a pass.
MOST_PARAMETERS_FOR_NEWTON = 9


@dataclass(frozen=True, repr=False)
class Tuned(Shown):
    """What `tune` found.

    Attributes:
        model: The model with the best parameters.
        metrics: Its metrics over the window. They flatter it, as it was fitted there.
        params: The value of each parameter that was tuned.
        bounds: The range that each was tuned in.
        on_bound: Those that ended on a bound. A wider range may do better.
        no_effect: Those on which the loss does not depend at the end.
        unconverged: Those along which the loss was still falling.
        converged: Whether the search ended by itself, with no parameter unconverged.
        passes: How often the matches were replayed, each time under many parameter sets.
    """

    model: Elo
    metrics: Metrics
    params: dict[str, float]
    bounds: dict[str, Range]
    on_bound: list[str]
    no_effect: list[str]
    unconverged: list[str]
    converged: bool
    passes: int

    @property
    def table(self) -> pa.Table:
        """A row for each tuned parameter: parameter, value, low, high and note."""
        notes = dict.fromkeys(self.on_bound, "on a bound")
        notes |= dict.fromkeys(self.no_effect, "no effect")
        notes |= dict.fromkeys(self.unconverged, "not converged")
        low, high = np.array([*self.bounds.values()], np.float64).T
        columns = {"parameter": [*self.params], "value": [*self.params.values()]}
        note = [notes.get(name, "") for name in self.params]
        return pa.table({**columns, "low": low, "high": high, "note": note})

    def title_and_table(self) -> tuple[str, pa.Table]:
        verdict = "Tuned in" if self.converged else "Not converged after"
        bound = f"; on a bound: {some(self.on_bound)}" if self.on_bound else ""
        return f"{verdict} {self.passes:,} passes: {self.metrics!r}{bound}", self.table


def tune(
    model: Elo,
    matches: Matches | Scan,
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
    """The parameters that minimise a metric over a window. It warns if it does not converge.

    The search is bounded L-BFGS-B, after Newton steps if the parameters are few. Each gradient is
    one pass over the matches, in which the point and its neighbours share SIMD lanes. The same
    call always gives the same result.

    Args:
        model: Gives the structure, the starting values, and the parameters that are not tuned.
        matches: The history, in memory or from a `scan` that can be read again. Rows before the
            window teach, and rows after it are never rated.
        params: Dotted names, or a mapping from each to `(low, high)` or to `None` for its own
            range. By default, all of `model.bounds`.
        since: The first time that is scored.
        until: The first time that is not.
        where: A mask in input row order, or the name of a column that holds one.
        by: The metric: any but accuracy, which has no gradient.
        tolerance: A gain in the metric too small to go on for. Above a metric of 1 it is relative.
        max_passes: The most passes that the search may take.
        seed: For the Sobol points among which a start is sought.
        threads: By default, one for each core.

    Examples:
        >>> streaks = Matches(a=["A"] * 80, b=["B"] * 80, score=([1] * 10 + [0] * 10) * 4)
        >>> tune(Elo(), streaks, params={"k_factor": (10, 60)}).on_bound
        ['k_factor']
    """
    search = Search(by, Stopping(tolerance, max_passes), seed, Options.of(threads=threads))
    space = Space(model, params)
    history = history_to_fit(matches, Scope(since, until, where), "tune")
    with Progress("tune", None, " passes") as progress:
        tuned = search.fit(model, space, history, progress)
    if not tuned.converged:
        moving = f" Still moving: {some(tuned.unconverged)}." if tuned.unconverged else ""
        rough = "The metric is rough there, as with an L1 penalty or near divergence: try a sweep"
        advice = "Raise max_passes" if tuned.passes >= max_passes else rough
        message = f"tune did not converge in {tuned.passes:,} passes.{moving} {advice}."
        warnings.warn(message, stacklevel=2)
    return tuned


class Search(NamedTuple):
    """How to search, whatever the model and the window."""

    by: str
    stopping: Stopping
    seed: int
    options: Options

    def fit(self, model: Elo, space: Space, history: History, progress: Progress) -> Tuned:
        check_metric(self.by, model.outcome.kind)
        if not (isinstance(self.seed, Integral) and self.seed >= 0):
            raise ValueError(f"seed is {self.seed!r}, expected a whole number of 0 or more")
        trials = _Trials(model, space, history, self, progress)
        descent = Descent(trials, space.start, self.stopping)
        if len(space.bounds) <= MOST_PARAMETERS_TO_SCOUT:
            descent.consider(np.vstack([space.start, space.draws(DRAWS, self.seed)]))
        if len(space.bounds) <= MOST_PARAMETERS_FOR_NEWTON:
            descent.approach()
        ended = descent.run()
        if descent.best.loss == math.inf:
            descent.consider(space.calmer(DRAWS, self.seed))
            ended = descent.run()
        if descent.restore(space.start):
            # A parameter with no effect of its own can still give another one a gradient.
            ended = descent.run()
        best, names = descent.best, np.array([*space.bounds])
        if best.loss == math.inf:
            raise DivergedError(
                "the model diverged at every point that was tried. Lower its K, or the range of "
                f"one of: {some(names)}."
            )
        found, unconverged = space.params(best.point), names[descent.unsettled()].tolist()
        flat = names[best.flat()].tolist()
        on_bound = [name for name, value in found.items() if value in space.bounds[name]]
        return Tuned(
            model=model.with_params(found),
            metrics=trials.metrics_at(best.point),
            params=found,
            bounds=space.bounds,
            on_bound=[name for name in on_bound if name not in flat],
            no_effect=flat,
            unconverged=unconverged,
            converged=ended and not unconverged,
            passes=descent.passes,
        )


class _Trials:
    """Gives the loss at each of some points, from one pass."""

    def __init__(
        self, model: Elo, space: Space, history: History, search: Search, progress: Progress
    ) -> None:
        self._model, self._space, self._history = model, space, history
        self._search, self._progress = search, progress
        self._passes: list[tuple[Floats, MetricSums]] = []

    def __call__(self, points: Floats) -> Floats:
        sets, options = self._space.sets(points), self._search.options
        sums = score_sets(self._model, sets, self._history, options, Silent())
        if self._passes and not np.allclose(sums.counts, self._passes[0][1].counts, 1e-12, 0):
            raise InputError("the matches changed between two passes: tune on a fixed copy")
        losses = np.where(np.isnan(sums.totals[:, 0]), np.inf, sums.means()[self._search.by])
        # A descent can end only on the first point of a pass, or on its lowest.
        kept = [0, int(losses.argmin())]
        self._passes.append((points[kept], MetricSums(sums.kind, sums.totals[kept], sums.counts)))
        self._progress.finish_stage(1)
        return losses

    def metrics_at(self, point: Floats) -> Metrics:
        return next(
            MetricSums(sums.kind, totals, sums.counts).metrics()
            for points, sums in self._passes
            for totals in sums.totals[(points == point).all(axis=1)]
        )


def check_metric(by: str, kind: Kind) -> None:
    smooth = [
        name for name in MetricSums(kind, np.ones(5), np.ones(4)).means() if name != "accuracy"
    ]
    if by == "accuracy":
        raise ValueError('accuracy has no gradient to follow: use sweep(...).best(by="accuracy")')
    if by not in smooth:
        raise ValueError(f"this model has no metric {by!r}. {suggest(by, smooth)}")
