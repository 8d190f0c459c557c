"""Ratings at one moment: look them up, forecast from them, and keep them up to date."""

import math
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypeVar

import numpy as np
import pyarrow as pa

from eloforge import _core
from eloforge.arrays import Floats, Rows
from eloforge.data.batch import Batch
from eloforge.data.column import label_name
from eloforge.data.matches import Matches
from eloforge.data.selection import batch_of, explained
from eloforge.data.sides import as_given
from eloforge.data.times import Calendar
from eloforge.display import Shown
from eloforge.errors import DivergedError, suggest
from eloforge.model.forecaster import Forecaster
from eloforge.ratings import one_match, standings, turns
from eloforge.ratings.forecasts import Forecasts
from eloforge.ratings.replacing import FilePath

if TYPE_CHECKING:
    from eloforge.ratings.run import Run

Found = TypeVar("Found")

MOST_WARNINGS = 5


class Types(NamedTuple):
    """What ratings hold outside the engine: the user's types of ids and times, any display names,
    and the turn of the last rated row."""

    ids: pa.DataType | None = None
    calendar: Calendar | None = None
    names: Mapping[Any, str] | None = None
    turn: str | None = None

    def after(self, matches: Matches, stop: int | None = None) -> "Types":
        if not len(matches):
            return self
        ids, calendar = (
            self.ids or matches.ordered.id_type,
            matches.ordered.calendar or self.calendar,
        )
        turn = turns.last_turn(matches, stop) if matches.ordered.has_order else None
        return Types(ids, calendar, self.names, turn or self.turn)


class Ratings(_core.Engine, Shown):
    """Each entity's rating after some matches. Threads may share one.

    `ratings["Brazil"]` is a rating in points, as a match at the last rated time would find it.

    Examples:
        >>> from eloforge import Elo
        >>> ratings = Elo().start()
        >>> ratings.update_one("Ann", "Bo", 1)
        0.5
        >>> ratings["Ann"]
        1510.0
    """

    _model: Forecaster
    _types: Types

    def __new__(cls, frozen: _core.Engine, model: Forecaster, types: Types) -> Self:
        self = super().__new__(cls, frozen)
        self._model, self._types = model, types
        return self

    @classmethod
    def before_any_match(cls, model: Forecaster) -> Self:
        return cls(_core.Engine._start(model._program), model, Types())

    @property
    def model(self) -> Forecaster:
        """The model that made these ratings."""
        return self._model

    @property
    def time(self) -> Any:
        """The last rated time, or `None`."""
        return self._calendar().show(self._now()[0])

    @property
    def names(self) -> Mapping[Any, str]:
        """The display name of each id, if these ratings come from a file saved with `names=`."""
        return MappingProxyType(self._types.names or {})

    @property
    def weights(self) -> dict[str, float]:
        """Each regressor's weight, in points."""
        names = self._model._program.regressors
        weights = _worded(self._inspect, None, self._context(None), ("weights", len(names))) or []
        return {name: self._points(weight) for name, weight in zip(names, weights, strict=True)}

    def __getitem__(self, entity: Any) -> float:
        columns = self._model._program.skills
        skills = zip(columns, self._skills_of(entity, None), strict=True)
        offset = sum(value for column, value in skills if not column.pace)
        return float(self._model._program.initial + self._points(offset))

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
        """The parts of a rating, in points from the initial rating, by the names of the skills.

        Args:
            entity: An id.
            context: A value for context columns, as in `{"surface": "Clay"}`.
        """
        skills: dict[str, float] = {}
        columns = self._model._program.skills
        for column, value in zip(columns, self._skills_of(entity, context), strict=True):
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

        With `Kalman` it also has the rating's sd, and with `Goals`, attack and defence.

        Args:
            scale: Converts the ratings to this scale.
            initial: Converts the ratings to this initial rating.
            min_matches: Leaves out those with fewer rated matches. By default, those with none are
                left out unless they have an initial rating.
            active_since: Leaves out those who last played before this time.
            context: Adds the skills for these values, as in `{"surface": "Clay"}`.
        """
        program, calendar = self._model._program, self._calendar()
        ids, played, last, skills, now = self._everyone(context)
        kept = played >= (1 if min_matches is None else min_matches)
        if min_matches is None and program.seeded is not None:
            kept[: len(program.seeded)] = True
        if active_since is not None:
            if math.isnan(now) and played.any():
                raise ValueError("active_since needs matches with time=")
            kept &= played.any() and last >= calendar.ticks(active_since, "active_since")
        columns = {
            "entity": as_given(ids, self._types.ids),
            **standings.rating_columns(program, skills, scale, initial),
            "matches": played,
            "last_played": calendar.to_arrow(last),
        }
        return standings.ranked(columns, kept, by="rating")

    def predict(self, fixtures: Matches) -> Floats:
        """Side a's expected result in each match. It changes nothing, and newcomers are welcome."""
        return self.forecasts(fixtures).forecast

    def forecasts(self, fixtures: Matches) -> Forecasts:
        """`predict`, with the chances of a win, a draw and a loss, and goals, if there are any."""
        program = self._model._program
        batch = batch_of(fixtures, program.needs, learn=False)
        batch = turns.carried_on(batch, fixtures, self._types.turn)
        recorded = np.zeros((batch.rows, program.width))
        with explained(fixtures):
            self._rate(batch, ("forecasts", program.width), recorded.reshape(-1))
        return Forecasts(self._model, fixtures, recorded)

    def update(self, matches: Matches) -> "Run":
        """Rates more matches in place, and returns their run.

        It is all or nothing: after an error or Ctrl-C the ratings are as they were. Matches from
        before the last rated time are refused.
        """
        from eloforge.ratings.past import Past
        from eloforge.ratings.run import Run

        program = self._model._program
        batch = self._batch(matches)
        recorded = np.zeros((batch.rows, program.width))
        table, want = recorded.reshape(-1), ("forecasts", program.width)
        self._check_room(matches)
        types = self._types.after(matches)
        before, after = Past(self), Past(self, types)
        run = Run(matches, recorded, before, after)
        # The engine's call is the last, so that no work is left for Ctrl-C to cut short.
        try:
            before.snapshot, after.snapshot = self._update(batch, want, table)
        except (_core.Late, _core.Diverged):
            with explained(matches):
                raise
        self._types = types
        return run

    def copy(self) -> "Ratings":
        """Ratings that can be updated without changing these."""
        return Ratings(self._frozen(), self._model, self._types)

    def save(self, path: FilePath, *, names: Mapping[Any, str] | None = None) -> None:
        """Writes the model and all its state to one Arrow IPC file, for `eloforge.load`.

        The write is atomic: whatever stops it, `path` holds the old file or the new one, whole.

        Args:
            path: Where to write.
            names: A display name for each id, which comes back as `names`. By default, the names
                that these ratings were loaded with.
        """
        from eloforge.ratings.saving import save

        save(self, path, self.names if names is None else names)

    def __reduce__(self) -> tuple[Any, ...]:
        return restore, (self._model, self._save(), self._types)

    def _one(self, a: Any, b: Any, score: Any, time: Any, values: Any) -> float:
        """`update_one` and `predict_one`, for all that the engine does not take straight."""
        return one_match.rate(self, a, b, score, time, {} if values is None else values)

    def _batch(self, matches: Matches, stop: int | None = None) -> Batch:
        """The rows before `stop`, to be rated next."""
        batch = batch_of(matches, self._model._program.needs, stop=stop)
        return turns.carried_on(batch, matches, self._types.turn)

    def _check_room(self, matches: Matches) -> None:
        # One model's ratings are smaller than the matches, and counting ids takes a copy of them.
        if len(self._model._members()) > 1:
            self._model._check_room(len(matches.ordered.sides.ids()))

    def _points(self, natural: Any) -> Any:
        return natural / (math.log(10) / self._model._program.scale)

    def _calendar(self) -> Calendar:
        calendar, (now, ticks_per_day) = self._types.calendar, self._now()
        if calendar is None or not (math.isnan(now) or calendar.ticks_per_day == ticks_per_day):
            return Calendar.for_ticks(ticks_per_day)
        return calendar

    def _context(self, context: Mapping[str, Any] | None) -> list[str | None]:
        program, given = self._model._program, context or {}
        for name in given:
            if name not in (known := {skill.context for skill in program.skills} - {None}):
                raise ValueError(f"no skill has the context {name!r}. {suggest(name, known)}")
            self._warn_of_new(name, [label_name(given[name])])
        return [label_name(given.get(name)) for name in program.needs.labels]

    def _warn_of_new(self, column: str, labels: Sequence[str | None]) -> None:
        """A misspelt surface would pass for a new one, on which nobody has any skill."""
        known = self._labels().to_pylist()
        for label in sorted({*filter(None, labels)} - {*known})[:MOST_WARNINGS]:
            message = f"no rated match has the {column} {label!r}. {suggest(label, known)}"
            warnings.warn(message, stacklevel=1)

    def _everyone(
        self, context: Mapping[str, Any] | None
    ) -> tuple[pa.Array, Rows, Floats, Floats, float]:
        want = "skills", len(self._model._program.skills)
        return _worded(self._standings, self._context(context), want)

    def _skills_of(self, entity: Any, context: Mapping[str, Any] | None) -> list[float]:
        key = one_match.plain_id(entity)
        want = "skills", len(self._model._program.skills)
        skills = None if key is None else _worded(self._inspect, key, self._context(context), want)
        if skills is None:
            raise KeyError(entity)
        return skills[::2]

    def _shown(self) -> tuple[str, pa.Table]:
        table = self.table()
        if table["last_played"].null_count == len(table):
            table = table.drop_columns("last_played")
        weights = "".join(f"; {name} {weight:+.4g}" for name, weight in self.weights.items())
        return f"Ratings of {len(table):,} entities{weights}", table


def _worded(look_up: Callable[..., Found], *arguments: Any) -> Found:
    try:
        return look_up(*arguments)
    except _core.Diverged as error:
        raise DivergedError(f"these ratings have diverged. Lower {error.args[1]}.") from None


def restore(model: Forecaster, state: dict[str, Any], types: Types) -> Ratings:
    """Ratings from the columns that the engine saved."""
    return Ratings(_core.Engine._start(model._program, state), model, types)
