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
class Participant:
    """A skill in play. It adds share · mean to the gap, or to the pace."""

    skill: ef.Skill
    key: tuple
    belief: Belief
    share: float


@dataclass
class Update:
    """A rated row. `evidence` and `damping` are for the gap, then for the pace."""

    weight: float
    participants: list[Participant]
    inputs: dict
    evidence: tuple
    damping: list[float] = field(default_factory=list)


def weight_k(model, regressor, state):
    return k_after(
        state.rated, model.k_factor if regressor.k_factor is None else regressor.k_factor
    )


def after(model, start, rows):
    """The state at the end of a period, from that at its start."""
    if not rows:
        return start
    participants = {
        participant.key: participant for row in rows for participant in row.participants
    }
    return State(
        start.beliefs
        | {key: _belief(model, participant, rows) for key, participant in participants.items()},
        {each.name: _weight(model, each, start, rows) for each in model.regressors},
        _pool(model, start.pool, rows),
        start.rated + len(rows),
    )


def _belief(model, participant, rows):
    skill, belief = participant.skill, participant.belief
    own = [
        (row, each.share)
        for row in rows
        for each in row.participants
        if each.key == participant.key
    ]
    evidence = [(row.evidence[skill.pace], share) for row, share in own]
    divisor = 1 + sum(row.damping[skill.pace] for row, _ in own)
    belief = replace(belief, played=belief.played + len(own))
    if is_kalman(skill):
        per_point = math.log(10) / model.scale
        g = sum(each.g * share for each, share in evidence) * per_point
        h = sum(each.h * share**2 for each, share in evidence) * per_point**2
        mean, variance = belief.mean, belief.variance
        return replace(
            belief,
            mean=mean + variance * g / divisor,
            variance=variance - variance**2 * h / divisor,
        )
    step = k_after(participant.belief.played, skill.k_factor) * sum(
        each.g * np.sign(share) for each, share in evidence
    )
    return replace(belief, mean=belief.mean + _damped(model, step, divisor))


def _weight(model, regressor, start, rows):
    weight, name, pace = start.weights[regressor.name], regressor.name, regressor.pace
    penalty = (regressor.lambda_reg or 0) * {"l1": np.sign(weight), "l2": 2 * weight, None: 0}[
        regressor.penalty
    ]
    step = weight_k(model, regressor, start) * sum(
        row.evidence[pace].g * row.inputs[name] - row.weight * penalty for row in rows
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
        row.weight * abs(participant.share) / 2 * participant.belief.mean
        for row in rows
        for participant in row.participants
        if participant.skill.name == "overall"
    )
    return ((1 - rate) * pool + rate * levels) / (1 - rate + rate * sum(row.weight for row in rows))
