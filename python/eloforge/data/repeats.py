"""Rows that are one match, and a row that is several: `match=`, `repeats=` and `count=`."""

from collections.abc import Iterator
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from eloforge import limits
from eloforge.arrays import Bools, Floats, Rows
from eloforge.data.column import Column
from eloforge.data.numbers import parse_numbers
from eloforge.data.ordered import OrderedRows
from eloforge.data.sides import team_keys
from eloforge.data.sorting import stable_sort, starts_of_runs
from eloforge.data.source import quote

MOST_ADDED_BY_COUNT = 50_000_000


class Facts(NamedTuple):
    """What two rows of one match have in common, with a key for each side's team."""

    a: NDArray[Any]
    b: NDArray[Any]
    score: Floats
    time: Floats | None
    points_a: Floats | None
    points_b: Floats | None
    copies: Rows | None

    @classmethod
    def of(cls, rows: OrderedRows, count: Rows | None, at: Rows | None = None) -> Self:
        """Those at some places in the playing order, or all. `count` is in playing order."""
        sides = rows.sides if at is None else rows.sides.take(at)
        columns = [rows.score, rows.time, *(rows.points or (None, None)), count]
        taken = [each if each is None or at is None else each[at] for each in columns]
        return cls._make([*team_keys(sides), *taken])

    def take(self, rows: Rows | Bools) -> "Facts":
        return Facts._make(None if each is None else each[rows] for each in self)

    def results(self, swapped: Any) -> list[Floats]:
        """Numbers that are equal where the results are, from side b's view in `swapped` rows."""
        # Rounding makes 0.3 and 0.7 mirror each other.
        results = [np.where(swapped, 0.5 - self.score, self.score - 0.5).clip(-1e9, 1e9).round(9)]
        if self.points_a is not None and self.points_b is not None:
            results.append(np.where(swapped, self.points_b, self.points_a))
            results.append(np.where(swapped, self.points_a, self.points_b))
        return [np.where(np.isnan(each), np.inf, each) for each in results]


class Mirrors(NamedTuple):
    """Rows that say what another of their time says, with the sides swapped."""

    # The later row of each such pair, and an earlier one that it mirrors.
    later: Rows
    earlier: Rows
    # The share of the rows that are in a pair.
    share: float
    # How often two sides meet both ways round at one time, and how often all those rows pair up.
    # Draws without points are left out, as they mirror each other anyway.
    meetings: int
    mirrored: int
    has_points: bool

    @classmethod
    def of(cls, facts: Facts) -> Self:
        played = ~np.isnan(facts.score)
        dated = False if facts.time is None else ~np.isnan(facts.time)
        # Without a time or a result, the return match looks the same.
        usable = np.flatnonzero((played | dated) & (facts.a != facts.b))
        has_points = facts.points_a is not None
        if not len(usable):
            return cls(usable, usable, 0, 0, 0, has_points)
        facts = facts.take(usable)
        swapped = facts.a > facts.b
        meeting = [np.minimum(facts.a, facts.b), np.maximum(facts.a, facts.b)]
        meeting += [] if facts.time is None else [facts.time]
        result = facts.results(swapped) + ([] if facts.copies is None else [facts.copies])
        order = stable_sort(meeting + result)
        new_meeting = starts_of_runs([key[order] for key in meeting], len(order))
        new_result = new_meeting | starts_of_runs([key[order] for key in result], len(order))

        first = np.maximum.accumulate(np.arange(len(order)) * new_result)
        swapped, run = swapped[order], new_result.cumsum() - 1
        opposed = swapped != swapped[first]
        place = (so_far := opposed.cumsum()) - so_far[first]
        later = opposed & (place <= np.bincount(run, ~opposed)[run])

        telling = played[usable] & (has_points | (facts.score != 0.5))
        of_meeting = new_meeting.cumsum() - 1
        size, swaps, pairs, told = (
            np.bincount(of_meeting, each) for each in (None, swapped, later, telling[order])
        )
        both_ways = (swaps > 0) & (swaps < size) & (told > 0)
        return cls(
            later=usable[order[later]],
            earlier=usable[order[first[later]]],
            share=2 * int(later.sum()) / len(usable),
            meetings=int(both_ways.sum()),
            mirrored=int((both_ways & (2 * pairs == size)).sum()),
            has_points=has_points,
        )

    @property
    def beyond_chance(self) -> bool:
        """Of two real games in a day with sides swapped, about half have one winner twice. Far
        fewer have the same points."""
        return self.mirrored >= (0.75 if self.has_points else 0.9) * self.meetings

    @property
    def many(self) -> bool:
        enough = 3 if self.has_points or self.share > 0.9 else 10
        return self.beyond_chance and self.share >= 0.1 and self.mirrored >= enough


def misspelt_mirrors(facts: Facts, mirrors: Mirrors) -> Iterator[tuple[int, int]]:
    """Pairs of rows that would be mirrors, if the first's side b were the second's side a."""
    left = ~np.isnan(facts.score)
    left[mirrors.later] = left[mirrors.earlier] = False
    rows = np.flatnonzero(left)[:10_000]
    if facts.time is None or not len(rows):
        return
    times, facts = facts.time[rows].tolist(), facts.take(rows)
    as_a = zip(facts.a.tolist(), times, *facts.results(False), strict=True)
    as_b = zip(facts.b.tolist(), times, *facts.results(True), strict=True)
    known = dict(zip(as_a, rows.tolist(), strict=True))
    for key, row in zip(as_b, rows.tolist(), strict=True):
        if key in known:
            yield known[key], row


def first_of_each_match(ids: Column, facts: Facts, others: dict[str, NDArray[Any]]) -> Bools:
    """Which rows are the first with their id. The rest must agree with it, from either side, and
    in the `others`. All are in input order."""
    codes, distinct = ids.categories()
    ids.refuse((codes < 0) & ~np.isnan(facts.score), "the id of the match")
    rows, firsts = np.arange(len(codes)), np.full(len(distinct) + 1, len(codes))
    np.minimum.at(firsts, codes, rows)
    first = np.where(codes < 0, rows, firsts[codes])
    model, swapped = facts.take(first), facts.a != facts.a[first]
    a, b = np.where(swapped, facts.b, facts.a), np.where(swapped, facts.a, facts.b)
    differences = {
        "other sides": (a != model.a) | (b != model.b),
        "another result": np.not_equal(facts.results(swapped), model.results(False)).any(axis=0),
    }
    for role, values in others.items():
        same = (values == values[first]) | (np.isnan(values) & np.isnan(values[first]))
        differences[f"another {role}"] = ~same
    for fault, differs in differences.items():
        if differs.any():
            row = int(differs.argmax())
            raise ids.error(
                row,
                f"one match for each id, but {ids.source.locate(int(first[row]))} has this one "
                f"with {fault}. Correct the row or, if {quote(ids.name)} does not tell matches "
                "apart, give match= the columns that together do.",
            )
    return np.equal(first, rows)


def counts_of(column: Column, played: Bools) -> Rows:
    """A fixture without a count is one match."""
    counts = parse_numbers(column, "a whole number of matches")
    counts = np.where(np.isnan(counts) & ~played, 1, counts)
    whole = np.isfinite(counts) & (counts >= 0) & (counts == np.floor(counts))
    column.refuse(~whole, "a whole number of matches. For a fraction of a step, use weight=.")
    added = int(counts.clip(max=2.0**63).sum()) - len(counts)
    advice = "Each is held in memory: stream the rows with eloforge.scan and a small batch_rows."
    limits.check(added, MOST_ADDED_BY_COUNT, "matches that count= adds to the rows", advice)
    return counts.astype(np.int64)
