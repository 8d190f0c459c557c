"""What time does to a skill."""

import math
from dataclasses import dataclass, replace

import eloforge as ef


@dataclass(frozen=True)
class Belief:
    """One skill of one entity, in points. The overall skill counts from the initial rating."""

    mean: float
    variance: float
    played: int
    time: float | None
    season: object
    # How often the entity had played in another season than its last.
    seasons: int


def skills_of(model):
    own = [ef.Skill("overall", k_factor=model.k_factor, half_life=model.half_life)]
    if isinstance(model.outcome, ef.Goals):
        own.append(ef.Skill("pace", k_factor=model.outcome.pace_k_factor, pace=True))
    return [*own, *model.skills]


def is_kalman(skill):
    return isinstance(skill.k_factor, ef.Kalman)


def debut(model, skill, entity, pool, time, season, seasons):
    mean = 0
    if skill.name == "overall" and entity in (model.initial_ratings or {}):
        mean = model.initial_ratings[entity] - model.initial
    elif skill.name == "overall" and model.newcomers:
        mean = pool + model.newcomers.offset
    return Belief(mean, skill.k_factor.sd**2 if is_kalman(skill) else 0, 0, time, season, seasons)


def aged(model, skill, belief, time, season, seasons):
    """The belief as a match at this time and in this season finds it."""
    days = 0 if time is None else time - belief.time
    kept, drifting_days = 1, days
    if skill.half_life:
        kept = 0.5 ** (days / skill.half_life)
        drifting_days = (1 - kept**2) * skill.half_life / (2 * math.log(2))
    mean, variance = belief.mean * kept, belief.variance * kept**2
    if is_kalman(skill):
        variance += skill.k_factor.drift**2 * drifting_days
    for _ in range(seasons - belief.seasons):
        overall = skill.name == "overall"
        target = model.season.to - model.initial if overall and model.season.to is not None else 0
        mean += model.season.revert * (target - mean)
        variance += (model.season.sd or 0) ** 2 if overall else 0
    return replace(belief, mean=mean, variance=variance, time=time, season=season, seasons=seasons)
