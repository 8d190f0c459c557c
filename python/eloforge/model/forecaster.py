"""What a single model and an ensemble share."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self, overload

from eloforge.data.matches import Matches
from eloforge.data.scope import Scope
from eloforge.engine.program import Program, compile_members
from eloforge.engine.spelling import warn_of_misspelt
from eloforge.errors import InputError
from eloforge.parts import serial
from eloforge.ratings.new_rows import NewRows
from eloforge.ratings.ratings import Ratings, Run, replay
from eloforge.ratings.stream_run import StreamRun, replay_stream
from eloforge.replacing import FilePath
from eloforge.stream.batches import Stream


class Forecaster(ABC):
    """A frozen description with no state: an `Elo` or an `Ensemble`."""

    @abstractmethod
    def weighted_members(self) -> Sequence[tuple[Any, float]]:
        """Each `Elo`, with its weight in the forecast."""

    @cached_property
    def program(self) -> Program:
        return compile_members(self.weighted_members())

    @property
    def columns(self) -> list[str]:
        """The columns that the model reads by name, beside the roles of `Matches`."""
        return self.program.needs.columns

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "program"}

    def to_json(self, *, indent: int | None = None) -> str:
        """The model as JSON, from which `from_json` makes an equal one."""
        return serial.to_json(self, indent)

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        """The model that `to_json` wrote. `Forecaster.from_json` takes an `Elo` or an `Ensemble`.

        Examples:
            >>> Forecaster.from_json('{"kind": "Elo", "k_factor": 32}')
            Elo(k_factor=32)
        """
        try:
            model = serial.from_json(text)
            if not isinstance(model, Forecaster):
                raise ValueError('expected an object whose "kind" is "Elo" or "Ensemble"')
            model.start()
        except (ValueError, TypeError, LookupError, AttributeError, OverflowError) as error:
            raise InputError(f"the JSON does not describe a model: {error}") from None
        except RecursionError:
            raise InputError("the JSON is nested too deeply to describe a model") from None
        if not isinstance(model, cls):
            kind = type(model).__name__
            raise InputError(f"the JSON describes an {kind}: use {kind}.from_json")
        return model

    def start(self) -> Ratings:
        """Ratings that have seen no match yet, ready for `update` and `update_one`."""
        return Ratings.before_any_match(self)

    @overload
    def replay(
        self,
        matches: Matches,
        *,
        start: Ratings | None = None,
        new_only: bool = False,
        all_new: bool = False,
        since: Any = None,
        until: Any = None,
        where: Any = None,
        forecasts_to: FilePath | None = None,
    ) -> Run: ...

    @overload
    def replay(
        self,
        matches: Stream,
        *,
        start: Ratings | None = None,
        new_only: bool = False,
        all_new: bool = False,
        since: Any = None,
        until: Any = None,
        where: str | None = None,
        forecasts_to: FilePath | None = None,
    ) -> StreamRun: ...

    def replay(
        self,
        matches: Matches | Stream,
        *,
        start: Ratings | None = None,
        new_only: bool = False,
        all_new: bool = False,
        since: Any = None,
        until: Any = None,
        where: Any = None,
        forecasts_to: FilePath | None = None,
    ) -> Run | StreamRun:
        """Forecasts each match from the ratings before it, and then learns from it.

        Every row is rated. The window only says which rows `run.metrics()` scores, which for a
        stream must be known up front.

        Args:
            matches: The history, in memory or from `scan`.
            start: Ratings of this model to resume from. They are copied, and stay as they are.
            new_only: As for `Ratings.update`. The run has only the rows that are left.
            all_new: As for `Ratings.update`.
            since: The first time that is scored.
            until: The first time that is not.
            where: The name of a column of true and false or, in memory, a mask.
            forecasts_to: A Parquet file for each row's sides, time, score and forecast.
        """
        ratings, scope = self._resumed(start), Scope(since, until, where)
        new_rows = NewRows(ratings, new_only=new_only, all_new=all_new)
        if isinstance(matches, Matches):
            # A part of a history may well lack a label that the whole has.
            if start is None:
                warn_of_misspelt(self.program.named, matches)
            return replay(ratings, new_rows, matches, scope, forecasts_to)

        if not isinstance(matches, Stream):
            raise TypeError(f"expected eloforge.Matches or a scan, got {type(matches).__name__}")
        return replay_stream(ratings, new_rows, matches, scope, forecasts_to)

    def _resumed(self, start: Ratings | None) -> Ratings:
        if not isinstance(start, Ratings | None):
            raise TypeError(
                f"start= takes Ratings, such as run.ratings, not {type(start).__name__}"
            )
        if start is not None and start.model != self:
            raise ValueError(f"start= holds the ratings of another model: {start.model!r}")
        return self.start() if start is None else start.copy()
