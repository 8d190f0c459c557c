"""From a gap to a forecast, and from a result to what it teaches. Gaps are in points."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln

import eloforge as ef


@dataclass
class Forecast:
    expected: float
    chances: tuple[float, float, float] | None = None  # win, draw, loss
    goals: tuple[float, float] | None = None


@dataclass
class Lesson:
    """The gradient g and the curvature h."""

    g: float
    h: float

    def times(self, factor):
        return Lesson(self.g * factor, self.h * factor)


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
            chances, goals = (win, 1 - win - loss, loss), None
        case ef.Goals(rate=rate, low_score=rho):
            goals = tuple(
                rate * 10 ** ((pace + half) / model.scale) for half in (gap / 2, -gap / 2)
            )
            grid = scorelines(*goals, rho)
            chances = np.tril(grid, -1).sum(), grid.trace(), np.triu(grid, 1).sum()
    return Forecast(chances[0] + chances[1] / 2, chances, goals)


def scorelines(a, b, rho):
    """Dixon and Coles's table, with ρ held where no chance is negative."""
    counts = np.arange(25 + 3 * int(max(a, b)))
    of_a, of_b = (np.exp(counts * math.log(mean) - mean - gammaln(counts + 1)) for mean in (a, b))
    rho = min(max(rho, -1 / a, -1 / b), 1 / (a * b), 1)
    grid = np.outer(of_a, of_b)
    grid[:2, :2] *= [[1 - a * b * rho, 1 + a * rho], [1 + b * rho, 1 - rho]]
    return grid


def lessons(model, gap, pace, row):
    """What a row teaches about the gap, and about the pace."""
    seen = forecast(model, gap, pace)
    if isinstance(model.outcome, ef.Goals):
        a, b = map(_of_count, seen.goals, row.points)
        about_gap, about_pace = (
            Lesson((a.g - b.g) / 2, (a.h + b.h) / 4),
            Lesson(a.g + b.g, a.h + b.h),
        )
        return about_gap.times(row.weight), about_pace.times(row.weight)
    if isinstance(model.outcome, ef.Poisson):
        return _of_count(seen.expected, row.score).times(row.weight), None
    win, _, loss = seen.chances or (seen.expected, 0, 1 - seen.expected)
    lesson = Lesson(row.score - seen.expected, (win * (1 - win) + loss * (1 - loss)) / 2)
    return _with_margins(model, lesson, gap, row).times(row.weight), None


def _of_count(mean, count):
    return Lesson(count - mean, max(mean, (mean + count) / 2))


def _with_margins(model, plain, gap, row):
    g, h, multiplier = plain.g, plain.h, 1
    winner = np.sign(row.score - 0.5)
    for part in model.margin if isinstance(model.margin, tuple) else filter(None, [model.margin]):
        m = row.values[part.column] if part.column else row.points[0] - row.points[1]
        if m is None:
            continue
        if isinstance(part, ef.SoftScore):
            g += 0.5 + winner * part.base + part.slope * m - row.score
        elif isinstance(part, ef.GaussianMargin):
            capped = m if part.cap is None else part.cap * math.tanh(m / part.cap)
            g += part.weight * (capped - part.slope * gap)
            h += part.weight * part.slope * model.scale / math.log(10)
        else:
            divisor = max(part.damping + part.autocorrelation * winner * gap, part.damping / 10)
            multiplier *= math.log(max(abs(m), 1) + 1) * part.damping / (divisor if winner else 1)
    return Lesson(g, h).times(multiplier)
