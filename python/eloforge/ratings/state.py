"""Ratings at one moment: look them up, and forecast from them."""

import math
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from types import MappingProxyType
from typing import Any, Self

import numpy as np
import pyarrow as pa

from eloforge.arrays import Floats, Rows
from eloforge.data.column import label_name
from eloforge.data.matches import Matches
from eloforge.data.selection import MissingColumnsError, batch_of
from eloforge.data.sides import as_given
from eloforge.data.times import Calendar
from eloforge.display import Shown
from eloforge.engine import driver
from eloforge.engine.program import Compiled
from eloforge.engine.spelling import check_spelling
from eloforge.errors import InputError, suggest
from eloforge.parts.scale import to_points
from eloforge.ratings import one_match, standings
from eloforge.ratings.checkpoint import Checkpoint
from eloforge.ratings.forecasts import Forecasts
from eloforge.ratings.metadata import Metadata

MOST_WARNINGS = 5


class HindsightError(InputError):
    """A forecast was asked of ratings that have seen past its match."""


class RatingState(driver.Engine, Shown):
    """An engine's state, in the user's ids, times and points."""

    _model: Compiled
    _metadata: Metadata

    def __new__(cls, frozen: driver.Engine, model: Compiled, metadata: Metadata) -> Self:
        self = super().__new__(cls, frozen)
        self._model, self._metadata = model, metadata
        return self

    @classmethod
    def before_any_match(cls, model: Compiled) -> Self:
        return cls(driver.start(model.program), model, Metadata())

    @classmethod
    def _restored(cls, model: Compiled, state: dict[str, Any], metadata: Metadata) -> Self:
        return cls(driver.start(model.program, state), model, metadata)

    @property
    def model(self) -> Any:
        """The `Elo` or `Ensemble` that made these ratings."""
        return self._model

    @property
    def time(self) -> Any:
        """The last rated time, or `None`."""
        return self.calendar.show(driver.now(self)[0])

    @property
    def names(self) -> Mapping[Any, str]:
        """The display name of each id, if these ratings come from a file saved with `names=`."""
        return MappingProxyType(self._metadata.names or {})

    @property
    def weights(self) -> dict[str, float]:
        """Each regressor's weight, in points."""
        names = self._model.program.regressors
        weights = driver.weights(self, self._model.program, self._context(None))
        return {name: self._points(weight) for name, weight in zip(names, weights, strict=True)}

    def __getitem__(self, entity: Any) -> float:
        *skills, terms = self._skills_of(entity, None)
        means = zip(self._model.program.skills, skills[::2], strict=True)
        offset = sum(mean for column, mean in means if not column.pace) + terms
        return float(self._model.program.initial + self._points(offset))

    def __contains__(self, entity: Any) -> bool:
        try:
            self._skills_of(entity, None)
        except KeyError:
            return False
        return True

    def __bool__(self) -> bool:
        return True

    def __iter__(self) -> Iterator[Any]:
        entities: list[Any] = self.table()["entity"].to_pylist()
        return iter(entities)

    def __len__(self) -> int:
        return len(self.table())

    def skills(self, entity: Any, *, context: Mapping[str, Any] | None = None) -> dict[str, float]:
        """The skills in a rating, in points from the initial rating, by the names of the skills.

        Args:
            entity: An id.
            context: A value for context columns, as in `{"surface": "Clay"}`.
        """
        skills: dict[str, float] = {}
        columns = self._model.program.skills
        for column, value in zip(columns, self._skills_of(entity, context)[:-1:2], strict=True):
            if column.context is None or column.context in (context or {}):
                skills[column.name] = skills.get(column.name, 0) + self._points(value)
        return skills

    def table(
        self,
        *,
        scale: float | None = None,
        initial: float | None = None,
        min_matches: int | None = None,
        active_since: Any = None,
        context: Mapping[str, Any] | None = None,
    ) -> pa.Table:
        """The leaderboard: rank, entity, rating, matches and last_played.

        A rating is all that counts for an entity in a forecast on neutral terms: its skills, and
        the terms that belong to it, such as experience, or age at its last known value.
        With `Kalman` it also has the rating's sd, and with `Goals`, attack and defence.

        Args:
            scale: Converts the ratings to this scale.
            initial: Converts the ratings to this initial rating.
            min_matches: Leaves out those with fewer rated matches. By default, those with none are
                left out unless they have an initial rating.
            active_since: Leaves out those who last played before this time.
            context: Adds the skills and the features for these values, as in `{"surface": "Clay"}`.
        """
        program, calendar = self._model.program, self.calendar
        ids, played, last, skills, now = self._everyone(context)
        kept = played >= (1 if min_matches is None else min_matches)
        if min_matches is None and program.seeded is not None:
            kept[: len(program.seeded)] = True
        if active_since is not None:
            if math.isnan(now) and played.any():
                raise ValueError("active_since needs matches with time=")
            kept &= played.any() and last >= calendar.ticks(active_since, "active_since")
        columns = {
            "entity": as_given(ids, self._metadata.ids),
            **standings.rating_columns(program, skills, scale, initial),
            "matches": played,
            "last_played": calendar.to_arrow(last),
        }
        return standings.ranked(columns, kept, by="rating")

    def predict(self, fixtures: Matches) -> Floats:
        """Side a's expected result in each match. It changes nothing, and newcomers are welcome.

        A match from before the last rated time is refused, as the ratings may hold its result.
        """
        return self.forecasts(fixtures).forecast

    def forecasts(self, fixtures: Matches) -> Forecasts:
        """`predict`, with the chances of a win, a draw and a loss, and goals, if there are any."""
        program = self._model.program
        try:
            batch = batch_of(fixtures, program.needs, learn=False)
            self._refuse_the_past(fixtures)
            check_spelling(program, fixtures, batch, self)
            recorded = driver.rate(self, fixtures, batch, ("forecasts", program.width))
        except (MissingColumnsError, driver.UnknownValueError) as error:
            if not (missing := self._missing(fixtures, error)):
                raise
            raise MissingColumnsError(missing, fixtures.data.names) from None
        return Forecasts(self._model, fixtures, recorded)

    def _refuse_the_past(self, fixtures: Matches) -> None:
        rows, (now, ticks_per_day) = fixtures.ordered, driver.now(self)
        if rows.time is None or rows.calendar is None or not len(rows.time):
            return
        if rows.time[0] < now and rows.calendar.ticks_per_day == ticks_per_day:
            raise HindsightError(
                f"{fixtures.data.locate(rows.input_row(0))}: the ratings run to {self.time}, so "
                f"they have seen past {rows.calendar.show(rows.time[0])}, the time of this match. "
                "If it is still to be played, give it a later time or none. For the forecast of "
                "that day, replay the history."
            )

    def _missing(self, fixtures: Matches, error: InputError) -> list[str]:
        """All the columns that these fixtures still need. One that ratings remember is needed only
        for an entity whose value they do not know."""
        needs, missing = self._model.program.needs, getattr(error, "missing", [])
        left_out = [name for name in needs.remembered if name not in fixtures.data]
        if missing and left_out:
            # Any values will do to find out.
            data = {name: np.zeros(len(fixtures)) for name in needs.columns if name not in left_out}
            sides = fixtures.table().select(["a", "b"]).columns
            with suppress(MissingColumnsError):
                self.forecasts(Matches(data, a=sides[0], b=sides[1]))
                left_out = []
        return [*missing, *left_out]

    def copy(self) -> Self:
        """Ratings that can be updated without changing these."""
        return type(self)(driver.frozen(self), self._model, self._metadata)

    def __reduce__(self) -> tuple[Any, ...]:
        return self._restored, (self._model, driver.state_of(self), self._metadata)

    def _when(self, time: Any, order: Any, period: Any) -> one_match.When | None:
        timed = self._model.program.needs.timed
        return one_match.when(self._metadata.calendar, timed, time, order, period)

    def _one(
        self,
        a: Any,
        b: Any,
        score: Any,
        time: Any,
        values: Any,
        order: Any,
        weight: Any,
        period: Any,
    ) -> float:
        """`update_one` and `predict_one`, for arguments that the engine does not take as given."""
        needs, values = self._model.program.needs, {} if values is None else values
        roles = {"time": time, "order": order, "weight": weight, "period": period}
        match = one_match.as_matches(needs, self._metadata.calendar, a, b, score, values, **roles)
        try:
            if np.isnan(match.ordered.score[0]):
                return float(self.predict(match)[0])
            return float(self._update_with(match)[0][0, 0])
        except MissingColumnsError as error:
            wanted = ", ".join(f"{name!r}: ..." for name in error.missing)
            raise InputError(f"the model needs values={{{wanted}}}") from None

    def _update_with(self, matches: Matches) -> tuple[Floats, Checkpoint[Self], Checkpoint[Self]]:
        """Rates in place. Returns the forecasts, and the ratings before and after."""
        batch = batch_of(matches, self._model.program.needs)
        check_spelling(self._model.program, matches, batch, self)
        recorded = np.zeros((batch.rows, self._model.program.width))
        self._check_room(matches)
        metadata = self._metadata.after(matches)
        before, after = self._checkpoint(), Checkpoint(self, self._model, metadata)
        before.snapshot, after.snapshot = driver.update(self, matches, batch, recorded)
        self._metadata = metadata
        return recorded, before, after

    def _checkpoint(self) -> Checkpoint[Self]:
        return Checkpoint(self, self._model, self._metadata)

    def _check_room(self, matches: Matches) -> None:
        # One model's ratings are smaller than the matches.
        if self._model.program.members > 1:
            driver.check_room(self._model.program, matches.ordered.sides.entities())

    def _points(self, natural: Any) -> Any:
        return to_points(natural, self._model.program.scale)

    @property
    def calendar(self) -> Calendar:
        calendar, (now, ticks_per_day) = self._metadata.calendar, driver.now(self)
        if calendar is None or not (math.isnan(now) or calendar.ticks_per_day == ticks_per_day):
            return Calendar.for_ticks(ticks_per_day)
        return calendar

    def _context(self, context: Mapping[str, Any] | None) -> list[str | None]:
        program, given = self._model.program, context or {}
        for name in given:
            if name not in (known := program.contexts):
                raise ValueError(f"no skill has the context {name!r}. {suggest(name, known)}")
            for new, rated in driver.misspelt_labels(self, [label_name(given[name]) or ""]):
                raise InputError(f"no rated match has the {name} {new!r}. Did you mean {rated!r}?")
            self.warn_of_new(name, [label_name(given[name])])
        return [label_name(given.get(name)) for name in program.needs.labels]

    def warn_of_new(self, column: str, labels: Sequence[str | None]) -> None:
        """A misspelt surface would pass for a new one, on which nobody has any skill."""
        known = driver.known_labels(self).to_pylist()
        for label in sorted({*filter(None, labels)} - {*known})[:MOST_WARNINGS]:
            message = f"no rated match has the {column} {label!r}. {suggest(label, known)}"
            warnings.warn(message, stacklevel=1)

    def _everyone(
        self, context: Mapping[str, Any] | None
    ) -> tuple[pa.Array, Rows, Floats, Floats, float]:
        return driver.standings(self, self._model.program, self._context(context))

    def _skills_of(self, entity: Any, context: Mapping[str, Any] | None) -> list[float]:
        key, program = one_match.plain_id(entity), self._model.program
        skills = None if key is None else driver.skills(self, program, key, self._context(context))
        if skills is None:
            raise KeyError(entity)
        return skills

    def title_and_table(self) -> tuple[str, pa.Table]:
        table = self.table()
        if table["last_played"].null_count == len(table):
            table = table.drop_columns("last_played")
        weights = "".join(f"; {name} {weight:+.4g}" for name, weight in self.weights.items())
        return f"Ratings of {len(table):,} entities{weights}", table
