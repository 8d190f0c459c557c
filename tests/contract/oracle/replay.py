"""Forecast, then learn."""

import math

import eloforge as ef

from ..schedules import k_after
from . import outcomes, skills
from .inputs import value_of
from .state import Seat, State, Taught, after, weight_k


class Oracle:
    """Replays rows that are in playing order, and keeps their `forecasts`."""

    def __init__(self, model, rows):
        self.model, self.skills = model, skills.skills_of(model)
        self.per_point = math.log(10) / model.scale
        # The state at the start of the open period, and that period's rated rows.
        self.start = State({}, {each.name: each.initial for each in model.regressors})
        self.open = []
        # Rated rows, in groups whose order is unknown.
        self.moments = []
        self.forecasts = [self._play(row) for row in rows]

    @property
    def state(self):
        return after(self.model, self.start, self.open)

    def ratings(self):
        """The rating and the variance, at the last rated row, of everyone who has played."""
        ratings, skill_called = {}, {skill.name: skill for skill in self.skills}
        for (name, entity, context), belief in self.state.beliefs.items():
            skill, last = skill_called[name], self.moments[-1][-1]
            if context is None and not skill.pace:
                now = skills.aged(self.model, skill, belief, last.time, self._season(last))
                rating, variance = ratings.get(entity, (self.model.initial, 0))
                ratings[entity] = rating + now.mean, variance + now.variance
        return ratings

    def _play(self, row):
        last = self.moments[-1][-1] if self.moments else None
        same_period = last and row.period is not None and row.period == last.period
        tied = last and (None, None) != (row.time, row.order) == (last.time, last.order)
        seen = self.moments[:-1] if same_period or tied else self.moments
        start, taught = (self.start, self.open) if same_period else (self.state, [])
        earlier = [each for moment in seen for each in moment]
        forecast, lesson = self._rate(row, start, taught, earlier)
        if lesson:
            self.start, self.open = start, [*taught, lesson]
            self.moments = [*seen, [*(self.moments[-1] if same_period or tied else []), row]]
        return forecast

    def _rate(self, row, start, taught, earlier):
        model = self.model
        seats, carried = self._seats(row, start, taught)
        inputs = {each.name: value_of(each, row, earlier) for each in model.regressors}
        # Each list is for the gap, then for the pace.
        sums, forecast_only, slope = [0, 0], [0, 0], 1
        for seat in seats + carried:
            sums[seat.skill.pace] += seat.share * seat.belief.mean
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
        gap /= math.sqrt(1 + shrinkage * self._variance(seats, pace=False))
        forecast = outcomes.forecast(model, gap, sums[1] + forecast_only[1])
        if row.score is None or row.weight == 0:
            return forecast, None
        lessons = outcomes.lessons(model, slope * sums[0], sums[1], row)
        damping = [
            lesson.h * (self._variance(seats, pace) + self._reach(seats, inputs, start, pace))
            for pace, lesson in enumerate(filter(None, lessons))
        ]
        return forecast, Taught(row.weight, seats, inputs, lessons, damping)

    def _seats(self, row, start, taught):
        """The skills that learn from the row, and those that only carry over to it."""
        seated = {seat.key: seat.belief for each in taught for seat in each.seats}

        def seat(skill, entity, context, share):
            key, when = (skill.name, entity, context), (row.time, self._season(row))
            if key in seated:
                belief = seated[key]
            elif key in start.beliefs:
                belief = skills.aged(self.model, skill, start.beliefs[key], *when)
            else:
                belief = skills.debut(self.model, skill, entity, start.pool, *when)
            return Seat(skill, key, belief, abs(share) if skill.pace else share)

        members = [(each, 1 / len(row.a)) for each in row.a]
        members += [(each, -1 / len(row.b)) for each in row.b]
        seats, carried = [], []
        for skill in self.skills:
            context = row.values[skill.context] if skill.context else None
            if skill.context and context is None:
                continue
            for entity, share in members:
                seats.append(seat(skill, entity, context, share))
                for source, shares in (skill.transfer or {}).items():
                    carried.append(seat(skill, entity, source, share))
                    carried[-1].share *= shares.get(context, 0)
        return seats, carried

    def _season(self, row):
        return self.model.season and row.values[self.model.season.column]

    def _variance(self, seats, pace):
        """v, on the natural scale."""
        in_play = (seat for seat in seats if seat.skill.pace == pace)
        return sum(seat.share**2 * seat.belief.variance for seat in in_play) * self.per_point**2

    def _reach(self, seats, inputs, start, pace):
        """With Goals, how far the fixed Ks move the sum for a g of 1, on the natural scale."""
        if not isinstance(self.model.outcome, ef.Goals):
            return 0
        of_skills = sum(
            abs(seat.share) * k_after(seat.belief.played, seat.skill.k_factor)
            for seat in seats
            if seat.skill.pace == pace and not skills.is_kalman(seat.skill)
        )
        of_weights = sum(
            weight_k(self.model, each, start) * inputs[each.name] ** 2
            for each in self.model.regressors
            if each.pace == pace
        )
        return (of_skills + of_weights) * self.per_point
