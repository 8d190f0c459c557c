"""From a gap to a forecast, and from a result to what it teaches. Gaps are in points."""

import math
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
from scipy.special import gammaln

import eloforge as ef


@dataclass
class Forecast:
    expected: float
    chances: tuple[float, float, float] | None = None  # win, draw, loss
    goals: tuple[float, float] | None = None
    scorelines: np.ndarray | None = None


@dataclass
class Evidence:
    """The gradient g and the curvature h."""

    g: float
    h: float

    def times(self, factor):
        return Evidence(self.g * factor, self.h * factor)


def forecast(model, gap, pace):
    def curve(points):
        return 1 / (1 + 10 ** (-points / model.scale))

    match model.outcome:
        case ef.Logistic():
            return Forecast(curve(gap))
        case ef.Probit():
            return Forecast(math.erfc(-gap / model.scale) / 2)
        case ef.Poisson():
            return Forecast(10 ** (gap / model.scale))
        case ef.Draws(threshold=threshold):
            win, loss = curve(gap - threshold), curve(-gap - threshold)
            chances, goals, grid = (win, 1 - win - loss, loss), None, None
        case ef.Goals(rate=rate, low_score=rho):
            goals = tuple(
                rate * 10 ** ((pace + half) / model.scale) for half in (gap / 2, -gap / 2)
            )
            grid = scorelines(*goals, rho)
            chances = np.tril(grid, -1).sum(), grid.trace(), np.triu(grid, 1).sum()
    return Forecast(chances[0] + chances[1] / 2, chances, goals, grid)


def scorelines(a, b, rho):
    """Dixon and Coles's table, with ρ held where no chance is negative."""
    counts = np.arange(25 + 3 * int(max(a, b)))
    of_a, of_b = (np.exp(counts * math.log(mean) - mean - gammaln(counts + 1)) for mean in (a, b))
    rho = min(max(rho, -1 / a, -1 / b), 1 / (a * b), 1)
    grid = np.outer(of_a, of_b)
    grid[:2, :2] *= [[1 - a * b * rho, 1 + a * rho], [1 + b * rho, 1 - rho]]
    return grid


def evidence(model, gap, pace, row, slope, variance):
    """What a row teaches about the sum behind the gap, and about the pace.

    `variance` is that sum's, on the natural scale, or `None` if the gap has no Kalman skill.
    """
    seen, about_pace = forecast(model, gap, pace), None
    if isinstance(model.outcome, ef.Goals):
        a, b = map(_of_count, seen.goals, row.points)
        about_gap = Evidence((a.g - b.g) / 2, (a.h + b.h) / 4)
        about_pace = Evidence(a.g + b.g, a.h + b.h).times(row.weight)
    elif isinstance(model.outcome, ef.Poisson):
        about_gap = _of_count(seen.expected, row.score)
    elif variance is None:
        win, _, loss = seen.chances or (seen.expected, 0, 1 - seen.expected)
        plain = Evidence(row.score - seen.expected, (win * (1 - win) + loss * (1 - loss)) / 2)
        about_gap = _with_margins(model, plain, 1, gap, row)
    else:
        matched = _moment_matched(model, gap, row.score, slope**2 * variance)
        about_gap = _with_margins(model, *matched, gap, row)
    if variance is not None:
        about_gap = Evidence(about_gap.g * slope, about_gap.h * slope**2)
    return about_gap.times(row.weight), about_pace


def _moment_matched(model, gap, score, u):
    """What a result teaches when the gap has the variance u, and how g moves with the score."""
    spread = 2 / math.log(10) ** 2 if isinstance(model.outcome, ef.Probit) else math.pi / 8
    k = 1 / math.sqrt(1 + spread * u)
    # Shrinking the gap and the threshold by k is widening the scale.
    seen = forecast(SimpleNamespace(outcome=model.outcome, scale=model.scale / k), gap, 0)
    if seen.chances:
        win, _, loss = seen.chances
        surprise = {1: 1 - win, 0.5: loss - win, 0: loss - 1}[score]
        information = (1 - win) * (1 - loss) * (win + loss)
    else:
        surprise, information = score - seen.expected, seen.expected * (1 - seen.expected)
    divisor = 1 - k**2 * information * u
    return Evidence(k * surprise / divisor, k**2 * information / divisor), k / divisor


def _of_count(mean, count):
    return Evidence(count - mean, max(mean, (mean + count) / 2))


def _with_margins(model, plain, per_score, gap, row):
    g, h, multiplier = plain.g, plain.h, 1
    winner = np.sign(row.score - 0.5)
    for part in model.margin if isinstance(model.margin, tuple) else filter(None, [model.margin]):
        m = row.values[part.column] if part.column else row.points[0] - row.points[1]
        if m is None:
            continue
        if isinstance(part, ef.SoftScore):
            g += per_score * (0.5 + winner * part.base + part.slope * m - row.score)
        elif isinstance(part, ef.GaussianMargin):
            capped = m if part.cap is None else part.cap * math.tanh(m / part.cap)
            g += part.weight * (capped - part.slope * gap)
            h += part.weight * part.slope * model.scale / math.log(10)
        else:
            divisor = max(part.damping + part.autocorrelation * winner * gap, part.damping / 10)
            multiplier *= math.log(max(abs(m), 1) + 1) * part.damping / (divisor if winner else 1)
    return Evidence(g, h).times(multiplier)
