"""Whether things that are given a chance of 70% happen 70% of the time."""

from collections.abc import Sequence
from numbers import Integral
from statistics import NormalDist
from typing import Any, Literal

import numpy as np
import pyarrow as pa

from eloforge import limits
from eloforge.arrays import Floats
from eloforge.data.matches import Matches
from eloforge.data.scope import Scope
from eloforge.errors import InputError
from eloforge.evaluation.aligned import AlignedForecasts, check_level
from eloforge.ratings.forecasts import DRAW, EXPECTED, LOSS, WIN

MOST_BINS = 100_000
# The forecast of each result, and the score that it is.
_RESULTS = {"win": (WIN, 1.0), "draw": (DRAW, 0.5), "loss": (LOSS, 0.0)}


def calibration(
    run: Any,
    *,
    bins: int | Sequence[float] = 10,
    of: Literal["score", "win", "draw", "loss"] = "score",
    side: Literal["a", "favourite"] | None = None,
    since: Any = None,
    until: Any = None,
    where: Any = None,
    level: float = 0.95,
    matches: Matches | None = None,
    outcome: Literal["binary", "count"] | None = None,
) -> pa.Table:
    """The mean forecast beside the mean result, in bins of the forecast.

    The columns are forecast, observed, lower, upper and n, and empty bins are left out. The
    interval is Wilson's, which is cautious where draws count half.

    Args:
        run: A run, a backtest, or outside forecasts as `compare` takes them.
        bins: How many bins of equal width, or their edges. Counts get bins of equal size.
        of: What is forecast: the score or, by a three-way forecast, one result.
        side: Whose result it is. By default side a's, but the favourite's if side a never lost, as
            with `winner=` and `loser=`. A match without a favourite counts half for each side.
        since: The first time that counts.
        until: The first time that no longer counts.
        where: A mask in input row order, or the name of a column that holds one.
        level: The interval's coverage.
        matches: What outside forecasts are about.
        outcome: `"count"` if outside forecasts are the means of Poisson counts.

    Examples:
        >>> won = Matches(winner=["A", "A", "A", "B"], loser=["B", "B", "B", "A"])
        >>> table = calibration([0.75, 0.75, 0.75, 0.25], matches=won)
        >>> table.select(["forecast", "observed", "n"]).to_pylist()
        [{'forecast': 0.75, 'observed': 0.75, 'n': 4}]
    """
    check_level(level)
    aligned = AlignedForecasts.of({"run": run}, matches, Scope(since, until, where), outcome)
    counts, favourite = aligned.kind == "count", _from_favourite(aligned, side)
    forecast, result = _pairs(aligned, of, favourite)
    edges = _edges(bins, forecast, 0.5 if favourite and of == "score" else 0, counts)
    inside = (forecast >= edges[0]) & (forecast <= edges[-1])
    place = edges[1:-1].searchsorted(forecast[inside], "right")
    n = np.bincount(place)
    forecast, observed = (
        np.bincount(place, x[inside])[n > 0] / n[n > 0] for x in (forecast, result)
    )
    lower, upper = _score_interval(observed, n[n > 0], level, counts)
    return pa.table(
        {"forecast": forecast, "observed": observed, "lower": lower, "upper": upper, "n": n[n > 0]}
    )


def _from_favourite(aligned: AlignedForecasts, side: str | None) -> bool:
    if side not in (None, "a", "favourite"):
        raise ValueError(f'side is {side!r}, expected "a" or "favourite"')
    if side == "a" and aligned.matches.ordered.winner_first:
        raise InputError('with winner= and loser=, side a always wins: use side="favourite"')
    if aligned.kind == "count":
        if side == "favourite":
            raise InputError("a forecast of side a's count has no favourite")
        return False
    return side == "favourite" if side else bool(aligned.scores.min() >= 0.5)


def _pairs(aligned: AlignedForecasts, of: str, favourite: bool) -> tuple[Floats, Floats]:
    """Each row's forecast, and what came of it."""
    if of not in ("score", *_RESULTS):
        raise ValueError(f'of is {of!r}, expected "score", "win", "draw" or "loss"')
    if of != "score" and aligned.kind != "three_way":
        raise InputError(f"of={of!r} needs a three-way forecast, such as Draws and Goals make")
    recorded, scores = aligned.forecasts["run"], aligned.scores
    if of == "score":
        for_a = np.array([recorded[:, EXPECTED], scores])
        for_b = 1 - for_a
    else:
        opposite = {"win": "loss", "loss": "win"}.get(of, of)
        for_a, for_b = (
            np.array([recorded[:, column], scores == score])
            for column, score in (_RESULTS[of], _RESULTS[opposite])
        )
    share_of_a = np.heaviside(recorded[:, EXPECTED] - 0.5, 0.5) if favourite else 1
    forecast, result = share_of_a * for_a + (1 - share_of_a) * for_b
    return forecast, result


def _edges(bins: int | Sequence[float], forecast: Floats, least: float, counts: bool) -> Floats:
    if isinstance(bins, Integral) and int(bins) > 0:
        limits.check(int(bins), MOST_BINS, "bins")
        even = np.linspace(least, 1, int(bins) + 1)
        return np.quantile(forecast, even) if counts else even
    edges = np.asarray(bins, np.float64)
    if edges.ndim != 1 or len(edges) < 2 or not (np.diff(edges) > 0).all():
        raise ValueError(f"bins is {bins!r}, expected a count of 1 or more, or rising edges")
    return edges


def _score_interval(mean: Floats, n: Any, level: float, counts: bool) -> tuple[Floats, Floats]:
    """The m with (mean − m)² ≤ z²·var(m) / n, where var(m) is m·(1 − m), or m for a count."""
    spread = NormalDist().inv_cdf((1 + level) / 2) ** 2 / n
    square, linear = 1 if counts else 1 + spread, mean + spread / 2
    reach = np.sqrt(linear**2 - square * mean**2)
    lower, upper = (linear - reach) / square, (linear + reach) / square
    return lower.clip(0, mean), upper.clip(mean, None if counts else 1)
