"""Results and weights, checked and copied, in input order."""

import math
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from eloforge import _core
from eloforge.arrays import Bools, Floats
from eloforge.data.cells import Cells, folded
from eloforge.data.column import Column, label_names
from eloforge.data.labels import Meanings, example
from eloforge.data.names import Naming
from eloforge.data.numbers import parse_numbers, result_of
from eloforge.data.scorelines import parse_pairs, parse_scorelines, scoreline, without_notes
from eloforge.data.sides import member_rows
from eloforge.data.source import matrix_columns, quote
from eloforge.errors import InputError

NOT_PLAYED = "mapped to None if the match was not played"


class Scores(NamedTuple):
    """Side a's result in each row, NaN for a fixture, and the highest of them."""

    values: Floats
    highest: float

    @classmethod
    def of(cls, meanings: list[float | None], codes: NDArray[np.int32]) -> "Scores":
        scores = np.array(meanings, np.float64)
        return cls(scores[codes], float(np.fmax.reduce(scores, initial=0)))


def from_numbers(column: Column, sides: _core.Sides) -> Scores:
    try:
        numbers = parse_numbers(column, results=True)
    except InputError:
        numbers = None
    if numbers is None:
        # Again, to fail with advice that would take too long to work out for every column.
        numbers = parse_numbers(column, f"a number. {_advice(column, sides)}", results=True)
    values, lowest, highest, _ = _owned(numbers)
    if lowest < 0 or highest == math.inf:
        column.refuse(
            (values < 0) | np.isinf(values),
            "a score from 0 to 1, or a count. If -1 is a loss, pass labels={1: 1, 0: 0.5, -1: 0}. "
            "For each side's points, pass points=.",
        )
    return Scores(values, highest)


def _advice(column: Column, sides: _core.Sides) -> str:
    """The option that would read a column which is no score."""
    as_points = f"For both sides' points, pass points={quote(column.name)} in place of score=."
    if not column.holds_text():
        return as_points if column.holds_lists() else "Say what each value means with labels=."
    values = label_names(column.categories()[1][:1000])
    if not set(label_names(sides.ids())).isdisjoint(values):
        return f"For the winner's name, pass winner={quote(column.name)} in place of score=."
    as_labels = f"Say what each text means with {example(values)}, {NOT_PLAYED}."
    lines = (scoreline(text) for text in map(folded, values) if result_of(text) is None)
    if any(line and line[0] + line[1] > 0 for line in lines):
        return f"{as_points} Or say what each text means with labels=."
    return as_labels


def from_labels(column: Column, labels: Meanings) -> Scores:
    codes, distinct = column.categories()
    # The extra entry is for the code of a null, −1.
    meanings = [*labels.of(distinct), labels.of_null]
    if None in meanings:
        unknown = np.array([meaning is None for meaning in meanings])[codes]
        column.refuse(unknown, f"one of {labels}.\nAdd it to labels=, {NOT_PLAYED}.")
    return Scores.of(meanings, codes)


def from_winners(column: Column, sides: _core.Sides, naming: Naming, labels: Meanings) -> Scores:
    """The winner is named as a side is, or by one of its members. Other cells need `labels`."""
    codes, distinct = column.categories()
    known = {name: code for code, name in enumerate(label_names(sides.ids()))}
    teams = [
        [known.get(member, -1) for member in naming.members(name)] for name in label_names(distinct)
    ]
    won = np.ones((2, len(codes)), np.bool_)
    for place in range(max(map(len, teams), default=1)):
        named = np.array([team[place % len(team)] for team in teams] + [-1])[codes]
        won &= [_plays(sides, side, named) for side in (0, 1)]
    meanings = [*labels.of(distinct), labels.of_null]
    unknown = np.array([meaning is None for meaning in meanings])[codes] & ~won[0] & ~won[1]
    if unknown.any():
        cells = label_names(distinct.take(np.unique(codes[unknown])))
        raise column.error(
            int(unknown.argmax()),
            "one of the row's two sides. Give side a's score for each other text with "
            f"{example(cells)}, {NOT_PLAYED}. If it spells a side another way, pass aliases=.",
        )
    others = Scores.of(meanings, codes)
    return Scores(np.where(won[0] | won[1], won[0], others.values), max(1, others.highest))


def _plays(sides: _core.Sides, side: int, entities: NDArray[np.int64]) -> Bools:
    """Whether each row's entity is on this side of it."""
    codes, bounds = sides.side(side)
    if bounds is None:
        return np.equal(codes, entities)
    rows, plays = member_rows(bounds), np.zeros(len(entities), np.bool_)
    plays[rows[codes == entities[rows]]] = True
    return plays


def points_given(points: Any) -> list[Any]:
    """Side a's points and side b's, each a name or values; or one column that holds both."""
    shape = getattr(points, "shape", ())
    if shape == (2, 2):
        raise InputError("points= is 2 by 2, so a side may be a row or a column: give a pair")
    if shape[1:] == (2,):
        return matrix_columns(points)
    if isinstance(points, list | tuple | np.ndarray) and len(points) in (1, 2):
        if all(isinstance(each, str) and scoreline(folded(each)) for each in points):
            return [points]
        if len(points) == 2 and isinstance(name := points[0], str) and name == str(points[1]):
            second = f"In a file, the second column of that name is {quote(f'{name}.1')}."
            raise InputError(f"points= names {quote(name)} for both sides. {second}")
        return list(points)
    return [points]


def points_of(columns: list[Column]) -> tuple[Floats, Floats]:
    a, b = (finite(without_notes(column), missing=True) for column in columns)
    for column, own, other in (columns[0], a, b), (columns[1], b, a):
        column.refuse(np.isnan(own) & ~np.isnan(other), "a number, as the other side has points")
    return a, b


def points_in(column: Column, labels: Meanings | None) -> tuple[tuple[Floats, Floats], Scores]:
    """The points in one column, and their scores. A cell in `labels` has a score and no points."""
    if column.holds_lists():
        points = parse_pairs(column)
        return points, from_points(*points)
    kind = column.values.type
    if not column.holds_text() and (pa.types.is_nested(kind) or not column.nulls().all()):
        raise InputError(
            "points= is a pair: side a's points, then side b's; or one column of cells such as "
            f'"3-1". Column {quote(column.name)} holds {kind}.'
        )
    cells = Cells.of(column)
    meanings = [labels.get(text, text) if labels and text else None for text in cells.texts]
    cells.texts = [
        text if m is None else None for text, m in zip(cells.texts, meanings, strict=True)
    ]
    points, labelled = parse_scorelines(cells), Scores.of(meanings, cells.codes)
    return points, Scores(
        np.fmax(from_points(*points).values, labelled.values), max(1, labelled.highest)
    )


def from_points(a: Floats, b: Floats) -> Scores:
    return Scores(0.5 + 0.5 * np.sign(a - b), 1.0)


def weights_of(column: Column) -> Floats:
    values, lowest, highest, has_nan = _owned(parse_numbers(column))
    if has_nan or lowest < 0 or highest == math.inf:
        column.refuse(~np.isfinite(values) | (values < 0), "a finite weight of 0 or more")
    return values


def finite(column: Column, *, missing: bool = False, among: Any = True) -> Floats:
    """A copy of finite numbers, or NaNs if they may be `missing`. Only rows `among` are checked."""
    values, lowest, highest, has_nan = _owned(parse_numbers(column))
    if (has_nan and not missing) or lowest == -math.inf or highest == math.inf:
        bad = np.isinf(values) if missing else ~np.isfinite(values)
        column.refuse(bad & among, "a finite number")
    return values


def _owned(values: Floats) -> tuple[Floats, float, float, bool]:
    """The values, copied unless converting them has done that; the lowest and the highest of them;
    and whether any is NaN."""
    if not values.flags.writeable:
        return _core.copy_with_span(values)
    lowest, highest = values.min(initial=math.inf), values.max(initial=-math.inf)
    if has_nan := math.isnan(lowest):
        lowest, highest = np.fmin.reduce(values), np.fmax.reduce(values)
    return values, float(lowest), float(highest), has_nan
