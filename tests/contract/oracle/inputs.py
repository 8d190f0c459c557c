"""The x of a regressor, a term or a slope. Features are worked out afresh from earlier rows."""

import math
from statistics import fmean

import eloforge as ef


def value_of(part, row, earlier):
    """`earlier` holds the rated rows that this one may see."""
    match part.column or part.name:
        case str(column):
            return row.values[column]
        case (ours, theirs):
            return row.values[ours] - row.values[theirs]
        case ef.Equals(column=column, value=value):
            return float(row.values[column] == value)
        case feature:
            a, b = (
                fmean(_feature(feature, entity, row, earlier) for entity in side)
                for side in (row.a, row.b)
            )
            return a - b


def own_value(part, entity, rated):
    """What belongs to the entity in every context, after the last of the `rated` rows."""
    values = part.column or part.name
    if isinstance(values, tuple) and part.default is None:
        last = [row for row in rated if entity in row.a + row.b][-1]
        return last.values[values[entity in last.b]]
    is_own = not isinstance(values, str | tuple | ef.Equals) and not values.context
    return _feature(values, entity, rated[-1], rated) if is_own else 0


def _feature(feature, entity, row, earlier):
    own = [each for each in earlier if entity in each.a + each.b]
    if feature.context:
        here = row.values[feature.context]
        own = [each for each in own if here is not None and each.values[feature.context] == here]
    if not own:
        return 0

    def amount(match):
        return (match.values[feature.columns[entity in match.b]] or 0) if feature.columns else 1

    match feature:
        case ef.Experience():
            return math.log(1 + len(own))
        case ef.Activity(half_life=days):
            return sum(amount(each) * 0.5 ** ((row.time - each.time) / days) for each in own)
        case ef.TimeOff(unit=unit):
            return math.log(1 + (row.time - own[-1].time) / unit)
        case ef.Previous():
            return amount(own[-1])
