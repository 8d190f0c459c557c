"""Results and weights, checked and copied, in input order."""

import math
from collections.abc import Mapping
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from eloforge import _core
from eloforge.arrays import Floats
from eloforge.data.column import Column
from eloforge.data.numbers import parse_numbers
from eloforge.data.source import matrix_columns, quote
from eloforge.errors import InputError, some


class Scores(NamedTuple):
    """Side a's result in each row, NaN for a fixture, and the highest of them."""

    values: Floats
    highest: float


def from_numbers(column: Column) -> Scores:
    numbers = parse_numbers(column, "a number. Say what each text means with labels=", results=True)
    values, lowest, highest, _ = _owned(numbers)
    if lowest < 0 or highest == math.inf:
        column.refuse((values < 0) | np.isinf(values), "a score from 0 to 1, or a count")
    return Scores(values, highest)


def from_labels(column: Column, labels: Mapping[Any, float | None]) -> Scores:
    for label, score in labels.items():
        if score is not None and not (isinstance(score, Real) and 0 <= score < math.inf):
            raise InputError(f"labels: {quote(label)} means {score!r}, expected a score or None")
    codes, distinct = column.categories()
    found = distinct.to_pylist()
    # The extra entry is for the code of a null, −1.
    unknown = np.array([label not in labels for label in found] + [False])
    column.refuse(
        unknown[codes],
        f"one of {some(map(quote, labels), most=12)}.\n"
        "Add it to labels=, mapped to None if the match was not played.",
    )
    meanings = np.array([labels.get(label) for label in [*found, None]], np.float64)
    return Scores(meanings[codes], float(np.fmax.reduce(meanings, initial=0)))


def pair_of(points: Any) -> list[Any]:
    """Side a's points and side b's, each a name or values."""
    shape = getattr(points, "shape", ())
    if shape == (2, 2):
        raise InputError("points= is 2 by 2, so a side may be a row or a column: give a pair")
    if shape[1:] == (2,):
        return matrix_columns(points)
    if not (isinstance(points, list | tuple | np.ndarray) and len(points) == 2):
        raise InputError("points= is a pair: side a's points, then side b's")
    return list(points)


def points_of(columns: list[Column]) -> tuple[Floats, Floats]:
    a, b = (finite(column, missing=True) for column in columns)
    for column, own, other in (columns[0], a, b), (columns[1], b, a):
        column.refuse(np.isnan(own) & ~np.isnan(other), "a number, as the other side has points")
    return a, b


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
