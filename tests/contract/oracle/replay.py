"""Forecast, then learn."""

import math

import eloforge as ef

from ..schedules import k_after
from . import outcomes, skills
from .inputs import own_value, value_of
from .state import Participant, State, Update, after, weight_k


class Oracle:
    """Replays rows that are in playing order, and keeps their `forecasts`."""

    def __init__(self, model, rows):
        self.model, self.skills = model, skills.skills_of(model)
        self.per_point = math.log(10) / model.scale
        # The state at the start of the open period, and that period's rated rows.
        self.start = State({}, {each.name: each.initial for each in model.regressors})
        self.open = []
        # Rated rows, in groups whose order is unknown.
        self.tie_groups = []
        self.forecasts = [self._play(row) for row in rows]

    @property
    def state(self):
        return after(self.model, self.start, self.open)

    def ratings(self):
        """The rating and the variance, at the last rated row, of everyone who has played."""
        ratings, skill_called = {}, {skill.name: skill for skill in self.skills}
        for (name, entity, context), belief in self.state.beliefs.items():
            skill, last = skill_called[name], self.tie_groups[-1][-1]
            if context is None and not skill.pace:
                seasons = self._seasons(self.state, entity, last)
                now = skills.aged(self.model, skill, belief, last.time, self._season(last), seasons)
                rating, variance = ratings.get(entity) or (
                    self.model.initial + self._own_terms(entity),
                    0,
                )
                ratings[entity] = rating + now.mean, variance + now.variance
        return ratings

    def _play(self, row):
        last = self.tie_groups[-1][-1] if self.tie_groups else None
        same_period = last and row.period is not None and row.period == last.period
        tied = last and (None, None) != (row.time, row.order) == (last.time, last.order)
        seen = self.tie_groups[:-1] if same_period or tied else self.tie_groups
        start, updates = (self.start, self.open) if same_period else (self.state, [])
        earlier = [each for group in seen for each in group]
        forecast, update = self._rate(row, start, updates, earlier)
        if update:
            self.start, self.open = start, [*updates, update]
            self.tie_groups = [*seen, [*(self.tie_groups[-1] if same_period or tied else []), row]]
        return forecast

    def _rate(self, row, start, updates, earlier):
        model = self.model
        participants, carried = self._participants(row, start, updates)
        inputs = {each.name: value_of(each, row, earlier) for each in model.regressors}
        # Each list is for the gap, then for the pace.
        sums, forecast_only, slope = [0, 0], [0, 0], 1
        for participant in participants + carried:
            sums[participant.skill.pace] += participant.share * participant.belief.mean
        for regressor in model.regressors:
            sums[regressor.pace] += start.weights[regressor.name] * inputs[regressor.name]
        for term in model.terms:
            amount = term.weight * value_of(term, row, earlier)
            if isinstance(term, ef.Slope):
                slope += amount
            else:
                (forecast_only if term.forecast_only else sums)[term.pace] += amount

        shrinkage = math.pi / 8 if model.shrinkage is None else model.shrinkage
        gap = slope * (sums[0] / (model.temperature or 1) + forecast_only[0])
        gap /= math.sqrt(1 + shrinkage * self._variance(participants, pace=False))
        forecast = outcomes.forecast(model, gap, sums[1] + forecast_only[1])
        if row.score is None or row.weight == 0:
            return forecast, None
        uncertain = any(skills.is_kalman(skill) and not skill.pace for skill in self.skills)
        variance = self._variance(participants, pace=False) if uncertain else None
        evidence = outcomes.evidence(model, slope * sums[0], sums[1], row, slope, variance)
        damping = [
            update.h
            * (self._variance(participants, pace) + self._reach(participants, inputs, start, pace))
            for pace, update in enumerate(filter(None, evidence))
        ]
        return forecast, Update(row.weight, participants, inputs, evidence, damping)

    def _participants(self, row, start, updates):
        """The skills that learn from the row, and those that only carry over to it."""
        in_period = {
            participant.key: participant.belief
            for each in updates
            for participant in each.participants
        }

        def participant(skill, entity, context, share):
            overall = in_period.get(("overall", entity, None))
            seasons = overall.seasons if overall else self._seasons(start, entity, row)
            key, when = (skill.name, entity, context), (row.time, self._season(row), seasons)
            if key in in_period:
                belief = in_period[key]
            elif key in start.beliefs:
                belief = skills.aged(self.model, skill, start.beliefs[key], *when)
            else:
                belief = skills.debut(self.model, skill, entity, start.pool, *when)
            return Participant(skill, key, belief, abs(share) if skill.pace else share)

        members = [(each, 1 / len(row.a)) for each in row.a]
        members += [(each, -1 / len(row.b)) for each in row.b]
        participants, carried = [], []
        for skill in self.skills:
            context = row.values[skill.context] if skill.context else None
            if skill.context and context is None:
                continue
            for entity, share in members:
                participants.append(participant(skill, entity, context, share))
                for source, shares in (skill.transfer or {}).items():
                    carried.append(participant(skill, entity, source, share))
                    carried[-1].share *= shares.get(context, 0)
        return participants, carried

    def _season(self, row):
        return self.model.season and row.values[self.model.season.column]

    def _seasons(self, state, entity, row):
        last = state.beliefs.get(("overall", entity, None))
        return last.seasons + (last.season != self._season(row)) if last else 0

    def _own_terms(self, entity):
        """What the features and the pairs of columns add to an entity's rating."""
        model, rated, total = self.model, [row for group in self.tie_groups for row in group], 0
        for part in (*model.terms, *model.regressors):
            learnt = isinstance(part, ef.Regressor)
            weight = self.state.weights[part.name] if learnt else part.weight
            if getattr(part, "forecast_only", False):
                weight *= model.temperature or 1
            total += weight * own_value(part, entity, rated)
        return total

    def _variance(self, participants, pace):
        """v, on the natural scale."""
        in_play = (participant for participant in participants if participant.skill.pace == pace)
        return (
            sum(participant.share**2 * participant.belief.variance for participant in in_play)
            * self.per_point**2
        )

    def _reach(self, participants, inputs, start, pace):
        """With Goals, how far the fixed Ks move the sum for a g of 1, on the natural scale."""
        if not isinstance(self.model.outcome, ef.Goals):
            return 0
        of_skills = sum(
            abs(participant.share) * k_after(participant.belief.played, participant.skill.k_factor)
            for participant in participants
            if participant.skill.pace == pace and not skills.is_kalman(participant.skill)
        )
        of_weights = sum(
            weight_k(self.model, each, start) * inputs[each.name] ** 2
            for each in self.model.regressors
            if each.pace == pace
        )
        return (of_skills + of_weights) * self.per_point
