"""Fits a model's parameters to a window of matches."""

import math
import warnings
from dataclasses import dataclass
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from eloforge.arrays import Floats
from eloforge.data.matches import Matches
from eloforge.data.scope import Scope
from eloforge.display import SIGNIFICANT_DIGITS, Shown
from eloforge.engine.history import History
from eloforge.errors import DivergedError, some
from eloforge.metrics import Metrics
from eloforge.model.elo import Elo
from eloforge.progress import Progress
from eloforge.search.scoring import Options
from eloforge.search.tune_descent import Descent, Stopping
from eloforge.search.tune_history import history_to_fit
from eloforge.search.tune_objective import ModelLoss
from eloforge.search.tune_space import Range, Space, Wanted
from eloforge.stream.scan import Scan

# Among more parameters than this, a few random points say less than the model's own values do.
MOST_PARAMETERS_TO_SCOUT = 4
DRAWS = 63
# A second descent that is not ahead after this many passes is given up.
PASSES_TO_CATCH_UP = 60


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
        passes: How often the matches were replayed, for a gradient or under many parameter sets.
    """

    rows_shown = None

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
        numbers = [pa.field(name, pa.float64()) for name in ("value", "low", "high")]
        shown = [field.with_metadata(SIGNIFICANT_DIGITS) for field in numbers]
        schema = pa.schema([("parameter", pa.string()), *shown, ("note", pa.string())])
        rows = [
            (name, x, *self.bounds[name], notes.get(name, "")) for name, x in self.params.items()
        ]
        return pa.table([*zip(*rows, strict=True)], schema=schema)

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
    by: str | None = None,
    tolerance: float = 1e-7,
    max_passes: int = 1000,
    seed: int = 0,
    threads: int | None = None,
) -> Tuned:
    """The parameters that minimise a metric over a window. It warns if it does not converge.

    The search takes bounded Gauss-Newton steps, each from one pass over the matches that gives the
    exact gradient. It starts from the model's values, and again from the parts' defaults unless
    those are far behind. The same call always gives the same result.

    Args:
        model: Gives the structure, the starting values, and the parameters that are not tuned.
        matches: The history, in memory or from a `scan` that can be read again. Rows before the
            window are rated, and rows after it are never rated.
        params: Dotted names, or a mapping from each to `(low, high)` or to `None` for its own
            range. By default, all of `model.bounds`.
        since: The first time that is scored.
        until: The first time that is not.
        where: A mask in input row order, or the name of a column that holds one.
        by: The metric: any but accuracy, which has no gradient. By default, `log_loss`, or for
            `Goals`, `score_log_loss`.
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

    by: str | None
    stopping: Stopping
    seed: int
    options: Options

    def fit(self, model: Elo, space: Space, history: History, progress: Progress) -> Tuned:
        if not (isinstance(self.seed, Integral) and self.seed >= 0):
            raise ValueError(f"seed is {self.seed!r}, expected a whole number of 0 or more")
        loss = ModelLoss(model, space, history, self.by, self.options, progress)
        descent, names = self._best_descent(loss, space), np.array([*space.bounds])
        if descent.here.loss == math.inf:
            raise DivergedError(
                "the model diverged at every point that was tried. Lower its K, or the range of "
                f"one of: {some(names)}."
            )
        # What has no effect goes back to where it was. There it may give another one a gradient.
        restored = np.where(descent.flat, space.start, descent.here.point)
        if (restored != descent.here.point).any() and loss.passes < self.stopping.max_passes:
            again = self._descend(loss, restored)
            if again.converged and again.here.loss <= descent.here.loss:
                descent = again
        found, flat = space.params(descent.here.point), names[descent.flat].tolist()
        on_bound = [name for name, value in found.items() if value in space.bounds[name]]
        return Tuned(
            model=model.with_params(found),
            metrics=loss.metrics_at(descent.here.point),
            params=found,
            bounds=space.bounds,
            on_bound=[name for name in on_bound if name not in flat],
            no_effect=flat,
            unconverged=[] if descent.converged else names[descent.unsettled()].tolist(),
            converged=descent.converged,
            passes=loss.passes,
        )

    def _best_descent(self, loss: ModelLoss, space: Space) -> Descent:
        (lower, start), *others = self._starts(loss, space)
        first = self._descend(loss, start)
        if not others or loss.passes >= self.stopping.max_passes:
            return first
        higher, start = others[0]
        # A start that was nearer to its end than to the other start knew more than that one does.
        trusted = first.converged and lower - first.here.loss < higher - lower
        if trusted and not first.small:
            return first
        second = self._descend(loss, start, PASSES_TO_CATCH_UP)
        if second.here.loss >= first.here.loss - self.stopping.tolerance:
            return first
        if not second.converged:
            second.run(self.stopping.max_passes)
        return second

    def _starts(self, loss: ModelLoss, space: Space) -> list[tuple[float, Floats]]:
        """The model's own values, and the best start that owes nothing to them: the lower first."""
        if self.stopping.max_passes == 1:
            return [(math.nan, space.start)]
        points = np.array([space.start, space.usual])
        if len(space.bounds) <= MOST_PARAMETERS_TO_SCOUT:
            points = np.vstack([points, space.draws(DRAWS, self.seed)])
        losses = loss.losses(points)
        if losses.min() == math.inf and self.stopping.max_passes > 2:
            points = space.calmer(DRAWS, self.seed)
            losses = loss.losses(points)
        first, second = sorted([0, 1 + int(losses[1:].argmin())], key=lambda at: losses[at])
        alone = losses[second] == math.inf or (space.start == space.usual).all()
        return [(losses[at], points[at]) for at in ([first] if alone else [first, second])]

    def _descend(self, loss: ModelLoss, start: Floats, passes: float = math.inf) -> Descent:
        descent = Descent(loss, start, self.stopping.tolerance)
        descent.run(int(min(loss.passes + passes, self.stopping.max_passes)))
        return descent
