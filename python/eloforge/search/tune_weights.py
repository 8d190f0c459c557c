"""Fits the weights of an ensemble to a window of matches."""

import warnings
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from eloforge import limits
from eloforge.arrays import Floats
from eloforge.data.batch import Window
from eloforge.data.matches import Matches
from eloforge.data.scope import Scope
from eloforge.engine.history import History
from eloforge.engine.recording import is_scored, record
from eloforge.metrics import MetricSums, check_scored
from eloforge.model.ensemble import Ensemble
from eloforge.model.forecaster import Forecaster
from eloforge.ratings.forecasts import DRAW
from eloforge.search.tune_descent import Stopping
from eloforge.search.tune_history import history_to_fit
from eloforge.search.tune_objective import check_metric
from eloforge.stream.scan import Scan

# A weight that ends on its bound of 0 is left with a rounding error.
LEAST_WEIGHT = 1e-10
MOST_MODELS = 200
MOST_FORECASTS = 50_000_000


def blend(
    models: Iterable[Forecaster] | Ensemble,
    matches: Matches | Scan,
    *,
    since: Any = None,
    until: Any = None,
    where: Any = None,
    by: str = "log_loss",
) -> Ensemble:
    """The ensemble of these models whose weights minimise a metric over a window.

    The weights are 0 or more and add up to 1. The models themselves are not changed.

    Args:
        models: Models or ensembles, which get a weight each; or an ensemble, whose members do.
        matches: The history, in memory or from a `scan` that can be read again.
        since: The first time that is scored.
        until: The first time that is not. Later rows are never rated.
        where: A mask in input row order, or the name of a column that holds one.
        by: The metric: any but accuracy.

    Examples:
        >>> from eloforge import Elo
        >>> one_sided = Matches(winner=["A"] * 20, loser=["B"] * 20)
        >>> blend([Elo(k_factor=5), Elo(k_factor=50)], one_sided).weights
        (0.0, 1.0)
    """
    if isinstance(models, Forecaster):
        models = [member for member, _ in models.weighted_members()]
    history = history_to_fit(matches, Scope(since, until, where), "blend")
    ensemble, converged = fit_weights(list(models), history, by, Stopping(tolerance=1e-9))
    if not converged:
        warnings.warn("the weights did not converge: blend fewer models", stacklevel=2)
    return ensemble


def fit_weights(
    models: Sequence[Forecaster], history: History, by: str, stopping: Stopping
) -> tuple[Ensemble, bool]:
    """The best ensemble, and whether the search for it converged."""
    from scipy.optimize import Bounds, LinearConstraint, minimize

    limits.check(len(models), MOST_MODELS, "models to blend", "Group some as an Ensemble.")
    kind = Ensemble(models).members[0].outcome.kind
    check_metric(by, kind, DRAW + 1)
    scored = [_scored(model, history, len(models)) for model in models]
    scores, forecasts = scored[0][0], np.stack([each for _, each in scored])
    everything = Window(0, len(scores), None)

    def loss(weights: Floats) -> float:
        mixed = np.einsum("m,mrc->rc", weights / weights.sum(), forecasts)
        return float(MetricSums.of(kind, mixed, scores, everything).means()[by])

    found = minimize(
        loss,
        np.full(len(models), 1 / len(models)),
        method="SLSQP",
        bounds=Bounds(0, 1),
        constraints=LinearConstraint(np.ones(len(models)), 1, 1),
        options={"ftol": stopping.tolerance / 1000, "maxiter": stopping.max_passes},
    )
    weights = np.where(found.x < LEAST_WEIGHT, 0, found.x)
    return Ensemble(models, weights=weights / weights.sum()), bool(found.success)


def _scored(model: Forecaster, history: History, models: int) -> tuple[Floats, Floats]:
    """The results of the scored rows, and the model's forecasts of them."""
    scores, forecasts, rows = [], [], 0
    for matches, window, recorded in record(model.program, history):
        kept = np.flatnonzero(is_scored(matches, window))
        rows += len(kept)
        limits.check(rows * models, MOST_FORECASTS, "forecasts to blend", "Shorten the window.")
        scores.append(matches.ordered.score[kept])
        forecasts.append(recorded[kept, : DRAW + 1])
    check_scored(np.array([rows]))
    return np.concatenate(scores), np.concatenate(forecasts)
