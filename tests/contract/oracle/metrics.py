"""The metrics of some forecasts."""

import math
from statistics import fmean

from scipy.special import xlogy
from scipy.stats import poisson


def metrics_of(forecasts, scores, points, *, counts=False):
    scored = [(each, y) for each, y in zip(forecasts, scores, strict=True) if y is not None]
    rule = _count if counts else _three_way if scored[0][0].chances else _binary
    rows = [rule(forecast, y) for forecast, y in scored]
    metrics = {"n": len(rows)} | {name: fmean(row[name] for row in rows) for name in rows[0]}
    if not counts:
        hits = [(each.expected - 0.5) * (y - 0.5) > 0 for each, y in scored if y != 0.5]
        metrics["accuracy"] = fmean(hits) if hits else math.nan
    if forecasts[0].goals:
        pairs = zip(forecasts, points, strict=True)
        metrics["score_log_loss"] = fmean(_scoreline(each, goals) for each, goals in pairs if goals)
    return metrics


def _scoreline(forecast, goals):
    """The correction for low scores counts as taking at most 99.9% of a score's chance."""
    independent = math.prod(poisson.pmf(goals, forecast.goals))
    return -math.log(max(forecast.scorelines[goals], independent / 1000))


def _binary(forecast, y):
    e = forecast.expected
    return {"log_loss": -xlogy(y, e) - xlogy(1 - y, 1 - e), "brier": (y - e) ** 2}


def _three_way(forecast, y):
    happened = [y == 1, y == 0.5, y == 0]
    win, draw, loss = (p - o for p, o in zip(forecast.chances, happened, strict=True))
    return {
        "log_loss": -math.log(forecast.chances[happened.index(True)]),
        "brier": win**2 + draw**2 + loss**2,
        "rps": (win**2 + (win + draw) ** 2) / 2,
    }


def _count(forecast, y):
    e = forecast.expected
    return {
        "log_loss": e - y * math.log(e) + math.lgamma(y + 1),
        "deviance": 2 * (xlogy(y, y / e) - y + e),
        "mse": (y - e) ** 2,
    }
