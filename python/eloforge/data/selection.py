"""Picks out of some matches the columns that a model needs, and the rows that are scored."""

import math
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eloforge.arrays import Bools, Floats
from eloforge.data import results
from eloforge.data.batch import Batch, Known, Labels, Needs, Observed, Remembered, Request, Window
from eloforge.data.column import Column, label_names
from eloforge.data.matches import Matches, check_is_matches
from eloforge.data.numbers import parse_mask
from eloforge.data.source import quote
from eloforge.data.tie_groups import order_keys
from eloforge.errors import InputError, suggest


class MissingColumnsError(InputError):
    """The matches lack columns that the model reads."""

    def __init__(self, missing: list[str], present: list[str]) -> None:
        super().__init__(missing, present)
        self.missing, self.present = missing, present

    def __str__(self) -> str:
        named = f"column{'s' * (len(self.missing) > 1)} {', '.join(map(quote, self.missing))}"
        if not self.present:
            return f"the model reads {named}, but Matches was given no data"
        return f"no {named}. {suggest(self.missing[0], self.present)}"


def batch_of(
    matches: Matches, needs: Needs, *, stop: int | None = None, learn: bool = True
) -> Batch:
    """The rows before `stop`, checked against `needs`. Unless they are to `learn` from, they are
    all fixtures, each forecast from the latest ratings."""
    check_is_matches(matches)
    picker = _Picker(matches, len(matches) if stop is None else stop, learn)
    picker.check(needs)
    labels = [picker.labels(name, is_season=name == needs.season) for name in needs.labels]
    # Undated rows come last. Without one dated row, nothing says what kind of time they have.
    time = matches.ordered.time
    dated = time is not None and len(time) and not math.isnan(time[0])
    period = matches.ordered.period if learn else None
    if isinstance(period, tuple):
        labels.append(period)
    return Batch(
        rows=picker.stop,
        sides=matches.ordered.sides,
        score=matches.ordered.score if learn else None,
        weight=matches.ordered.weight,
        time=time if dated else None,
        ticks_per_day=matches.ordered.calendar.ticks_per_day if matches.ordered.calendar else 1.0,
        order=order_keys(matches.ordered, picker.stop) if needs.remembers else None,
        period=len(labels) - 1 if isinstance(period, tuple) else period,
        numbers=[picker.numbers(request) for request in needs.numbers],
        labels=labels,
        input_rows=matches.ordered.input_rows,
    )


def label_names_of(matches: Matches, column: str) -> list[str]:
    """The distinct values of a column, as the engine names them."""
    return _Picker(matches, len(matches), learn=False).labels(column, is_season=False)[1]


def label_codes_of(matches: Matches, column: str) -> NDArray[np.int32]:
    """Each row's index into `label_names_of`, in playing order."""
    return _Picker(matches, len(matches), learn=False).labels(column, is_season=False)[0]


def window_of(matches: Matches, since: Any = None, until: Any = None, where: Any = None) -> Window:
    """The rows with a time in [since, until) that `where`, a mask or a column, lets through."""
    first = 0 if since is None else rows_before(matches, since, "since")
    stop = len(matches) if until is None else rows_before(matches, until, "until")
    if where is None:
        return Window(min(first, stop), stop, None)
    mask = matches.ordered.in_playing_order(parse_mask(matches.column("where", where)))
    inside = mask[first:stop]
    if not inside.any():
        return Window(0, 0, None)
    return Window(first + int(inside.argmax()), stop - int(inside[::-1].argmax()), mask)


def rows_before(matches: Matches, time: Any, option: str, *, inclusive: bool = False) -> int:
    if matches.ordered.time is None or matches.ordered.calendar is None:
        raise InputError(f"{option} needs matches with time=")
    if not len(matches):
        return 0
    ticks = matches.ordered.calendar.ticks(time, option)
    return int(matches.ordered.time.searchsorted(ticks, "right" if inclusive else "left"))


class _Picker:
    """Checks look only at the rows before `stop`, so nothing after a window can affect it."""

    def __init__(self, matches: Matches, stop: int, learn: bool) -> None:
        self.matches, self.stop, self.learn = matches, stop, learn

    @cached_property
    def has_results(self) -> bool:
        score = self.matches.ordered.score[: self.stop]
        return self.learn and not (np.isnan(score[:1]).all() and np.isnan(score).all())

    def refuse(self, bad: Bools, name: str, values: Floats | None, expected: str) -> None:
        """Raises for the first played row that is bad. The arrays are in playing order."""
        bad, score = bad[: self.stop], self.matches.ordered.score[: self.stop]
        if self.learn and bad.any() and (bad := bad & ~np.isnan(score)).any():
            row = int(bad.argmax())
            value = None if values is None or math.isnan(values[row]) else values[row]
            raise self.matches.data.error(
                self.matches.ordered.input_row(row), name, value, expected
            )

    def check(self, needs: Needs) -> None:
        matches, score = self.matches, self.matches.ordered.score
        name = matches.ordered.names.get("score", "score")
        if needs.kind == "count":
            if "score" not in matches.ordered.names and self.has_results:
                raise InputError(
                    "Poisson takes side a's count as score=. For both sides', use Goals."
                )
        elif matches.ordered.highest_score > 1:
            advice = "For both sides' goals or points, use points=. To replay counts, use Poisson."
            self.refuse(score > 1, name, score, f"a score from 0 to 1. {advice}")
        if needs.kind == "three_way" and "score" in matches.ordered.names:
            self.refuse(score * (score - 0.5) * (score - 1) != 0, name, score, "1, 0.5 or 0")
        if needs.timed and matches.ordered.time is None and self.has_results:
            raise InputError(f"{needs.timed} needs matches with time=")
        if needs.timed:
            matches.ordered.check_days(needs.timed)
        if needs.numbers or needs.labels:
            matches.check_known_before(needs.known_before)
            self.check_columns(needs)
        if needs.unsigned and matches.ordered.winner_first:
            raise InputError(
                f"{needs.unsigned} would learn that side a always wins, as it does with winner= "
                "and loser=. Give it a (winner's column, loser's column) pair or, if its column "
                "changes sign with the sides, signed=True. To scale the gap by it, use a Slope."
            )

    def check_columns(self, needs: Needs) -> None:
        needed = needs.columns if self.has_results else needs.needed_to_forecast
        if missing := [name for name in needed if name not in self.matches.data]:
            raise MissingColumnsError(missing, self.matches.data.names)

    def numbers(self, request: Request) -> Floats:
        if isinstance(request, Known):
            values = self.known(request.column, request)
            return values if request.less is None else values - self.known(request.less, request)
        if isinstance(request, Remembered):
            if request.column not in self.matches.data:
                return np.full(len(self.matches), math.nan)
            values = self.column(request.column, missing=True)
            if math.isnan(values.sum()):
                self.refuse(np.isnan(values), request.column, None, "a finite number")
            return values
        if not self.has_results:
            return np.empty(0)
        if isinstance(request, Observed):
            return self.column(request.column, missing=True)
        points = self.matches.ordered.points
        if points is None:
            raise InputError(f"{request.part} needs matches with points=")
        if request.side is None:
            return points[0] - points[1]
        goals, name = (
            points[request.side],
            self.matches.ordered.names[f"points of {'ab'[request.side]}"],
        )
        self.refuse(~(goals >= 0), name, goals, "a count of 0 or more")
        return goals

    def known(self, name: str, request: Known) -> Floats:
        if request.default is not None and name not in self.matches.data:
            return np.full(len(self.matches), float(request.default))
        if request.equals is None:
            return self.column(name, missing=False)
        codes, names = self.labels(name, is_season=False)
        # The extra entry is for the code of a null, −1.
        return np.array([each == request.equals for each in names] + [False], float).take(codes)

    def column(self, name: str, missing: bool) -> Floats:
        matches = self.matches
        known = matches.ordered.converted.get((name, missing))
        if known is None or known[0] < self.stop:
            whole = self.stop == len(matches)
            among = whole or matches.ordered.in_input_order(np.arange(len(matches)) < self.stop)
            values = results.finite(matches.column(name, name), missing=missing, among=among)
            known = matches.ordered.converted[name, missing] = (
                self.stop,
                matches.ordered.in_playing_order(values),
            )
        values = known[1]
        return values

    def labels(self, name: str, *, is_season: bool) -> Labels:
        matches = self.matches
        if is_season and name not in matches.data and not self.has_results:
            return np.full(len(matches), -1, np.int32), []
        if name not in matches.ordered.converted:
            column = Column.of_labels(matches.data, name, name).check_length(len(matches))
            codes, distinct = column.categories()
            matches.ordered.converted[name] = (
                matches.ordered.in_playing_order(codes),
                label_names(distinct),
            )
        labels: Labels = matches.ordered.converted[name]
        if is_season:
            self.refuse(labels[0] < 0, name, None, "a season")
        return labels
