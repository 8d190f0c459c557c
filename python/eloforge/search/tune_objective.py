"""A model's metric over a window, as a function on the unit cube of its tuned parameters."""

import math

import numpy as np

from eloforge.arrays import Floats
from eloforge.data.batch import Kind
from eloforge.engine.gradient import gradient_of
from eloforge.engine.history import History
from eloforge.errors import InputError, suggest
from eloforge.metrics import Metrics, MetricSums
from eloforge.model.elo import Elo
from eloforge.parts.outcome import Goals
from eloforge.progress import Progress, Silent
from eloforge.search.scoring import Options, score_sets
from eloforge.search.tune_local import Local
from eloforge.search.tune_space import Space


class ModelLoss:
    """Each call is one pass over the matches.

    Attributes:
        passes: How many there have been.
        rows: How many rows each one scores.
    """

    def __init__(
        self,
        model: Elo,
        space: Space,
        history: History,
        by: str | None,
        options: Options,
        progress: Progress,
    ) -> None:
        self._by = by or ("score_log_loss" if isinstance(model.outcome, Goals) else "log_loss")
        check_metric(self._by, model.outcome.kind, model.outcome.width)
        self._model, self._space, self._history = model, space, history
        self._options, self._progress = options, progress
        self._measured: dict[bytes, MetricSums] = {}
        self._counts: Floats | None = None
        self.passes = self.rows = 0

    def losses(self, points: Floats) -> Floats:
        sets = self._space.sets(points)
        return self._losses(score_sets(self._model, sets, self._history, self._options, Silent()))

    def measure(self, point: Floats) -> Local:
        params, stretch = self._space.params(point), self._space.stretch(point)
        model = self._model.with_params(params)
        sums, gradient, outer = gradient_of(
            model, [*params], self._history, by=self._by, threads=self._options.threads
        )
        self._measured[point.tobytes()] = sums
        loss = float(self._losses(sums))
        if not (loss < math.inf and np.isfinite(outer).all()):
            return Local(point, math.inf, np.zeros_like(gradient), np.zeros_like(outer))
        curvature = outer * np.outer(stretch, stretch) / _dispersion(self._by, loss)
        return Local(point, loss, gradient * stretch, curvature)

    def metrics_at(self, point: Floats) -> Metrics:
        """Of a point that has been measured."""
        return self._measured[point.tobytes()].metrics()

    def _losses(self, sums: MetricSums) -> Floats:
        if self._counts is not None and not np.allclose(sums.counts, self._counts, 1e-12, 0):
            raise InputError("the matches changed between two passes: tune on a fixed copy")
        self._counts, self.rows, self.passes = sums.counts, int(sums.counts[0]), self.passes + 1
        self._progress.finish_stage(1)
        return np.where(np.isnan(sums.totals[..., 0]), np.inf, sums.means().get(self._by, np.inf))


def _dispersion(by: str, loss: float) -> float:
    """How many times the metric's curvature the mean outer product of the rows' gradients is."""
    if by.endswith("log_loss"):
        return 1
    # The deviance is twice a log-loss, and the rest are squared errors.
    return 2 if by == "deviance" else 2 * loss or 1


def check_metric(by: str, kind: Kind, width: int) -> None:
    """Refuses a metric that forecasts of this kind and width lack, or that has no gradient."""
    names = MetricSums.of_engine(kind, np.ones(5), np.ones(4), width).means()
    smooth = [name for name in names if name != "accuracy"]
    if by == "accuracy":
        raise ValueError('accuracy has no gradient to follow: use sweep(...).best(by="accuracy")')
    if by not in smooth:
        raise ValueError(f"this model has no metric {by!r}. {suggest(by, smooth)}")
