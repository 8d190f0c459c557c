"""What a model has learnt, and how a period's rows change it. A row alone is a period of one."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

import eloforge as ef

from ..schedules import k_after
from .skills import Belief, is_kalman


@dataclass(frozen=True)
class State:
    beliefs: dict  # by (skill's name, entity, context)
    weights: dict
    pool: float = 0
    rated: int = 0


@dataclass
class Seat:
    """A skill in play. It adds share · mean to the gap, or to the pace."""

    skill: ef.Skill
    key: tuple
    belief: Belief
    share: float


@dataclass
class Taught:
    """A rated row. `lessons` and `damping` are for the gap, then for the pace."""

    weight: float
    seats: list[Seat]
    inputs: dict
    lessons: tuple
    damping: list[float] = field(default_factory=list)


def weight_k(model, regressor, state):
    return k_after(
        state.rated, model.k_factor if regressor.k_factor is None else regressor.k_factor
    )


def after(model, start, rows):
    """The state at the end of a period, from that at its start."""
    if not rows:
        return start
    seats = {seat.key: seat for row in rows for seat in row.seats}
    return State(
        start.beliefs | {key: _belief(model, seat, rows) for key, seat in seats.items()},
        {each.name: _weight(model, each, start, rows) for each in model.regressors},
        _pool(model, start.pool, rows),
        start.rated + len(rows),
    )


def _belief(model, seat, rows):
    skill, belief = seat.skill, seat.belief
    own = [(row, each.share) for row in rows for each in row.seats if each.key == seat.key]
    lessons = [(row.lessons[skill.pace], share) for row, share in own]
    divisor = 1 + sum(row.damping[skill.pace] for row, _ in own)
    belief = replace(belief, played=belief.played + len(own))
    if is_kalman(skill):
        per_point = math.log(10) / model.scale
        g = sum(lesson.g * share for lesson, share in lessons) * per_point
        h = sum(lesson.h * share**2 for lesson, share in lessons) * per_point**2
        mean, variance = belief.mean, belief.variance
        return replace(
            belief,
            mean=mean + variance * g / divisor,
            variance=variance - variance**2 * h / divisor,
        )
    step = k_after(seat.belief.played, skill.k_factor) * sum(
        lesson.g * np.sign(share) for lesson, share in lessons
    )
    return replace(belief, mean=belief.mean + _damped(model, step, divisor))


def _weight(model, regressor, start, rows):
    weight, name, pace = start.weights[regressor.name], regressor.name, regressor.pace
    pull = (regressor.lambda_reg or 0) * {"l1": np.sign(weight), "l2": 2 * weight, None: 0}[
        regressor.penalty
    ]
    step = weight_k(model, regressor, start) * sum(
        row.lessons[pace].g * row.inputs[name] - row.weight * pull for row in rows
    )
    return weight + _damped(model, step, 1 + sum(row.damping[pace] for row in rows))


def _damped(model, step, divisor):
    return step / divisor if isinstance(model.outcome, ef.Goals) else step


def _pool(model, pool, rows):
    """A weighted mean, in which the old pool counts as (1 − rate) / rate rows."""
    if not model.newcomers:
        return pool
    rate = model.newcomers.rate
    levels = sum(
        row.weight * abs(seat.share) / 2 * seat.belief.mean
        for row in rows
        for seat in row.seats
        if seat.skill.name == "overall"
    )
    return ((1 - rate) * pool + rate * levels) / (1 - rate + rate * sum(row.weight for row in rows))
