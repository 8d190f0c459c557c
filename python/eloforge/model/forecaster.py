"""What a single model and an ensemble share."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self, overload

from eloforge import limits
from eloforge.data.matches import Matches
from eloforge.data.scope import Scope
from eloforge.errors import InputError
from eloforge.model.spelling import warn_of_misspelt

if TYPE_CHECKING:
    from eloforge.model.elo import Elo
    from eloforge.model.program import Program
    from eloforge.ratings.ratings import Ratings
    from eloforge.ratings.replacing import FilePath
    from eloforge.ratings.run import Run
    from eloforge.stream.replay import StreamRun
    from eloforge.stream.scan import Scan


class Forecaster(ABC):
    """A frozen description with no state: an `Elo` or an `Ensemble`."""

    @abstractmethod
    def _members(self) -> list[tuple["Elo", float]]:
        """Each model, with its weight in the forecast."""

    @cached_property
    def _program(self) -> "Program":
        from eloforge.model.program import compile_members

        return compile_members(self._members())

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_program"}

    def to_json(self, *, indent: int | None = None) -> str:
        """The model as JSON, from which `from_json` makes an equal one."""
        from eloforge.model.serial import to_json

        return to_json(self, indent)

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        """The model that `to_json` wrote. `Forecaster.from_json` takes an `Elo` or an `Ensemble`.

        Examples:
            >>> Forecaster.from_json('{"kind": "Elo", "k_factor": 32}')
            Elo(k_factor=32)
        """
        from eloforge.model.serial import from_json

        if not isinstance(model := from_json(text), cls):
            found = type(model).__name__
            raise InputError(f"the JSON describes an {found}: use {found}.from_json")
        return model

    def start(self) -> "Ratings":
        """Ratings that have seen no match yet, ready for `update` and `update_one`."""
        from eloforge.ratings.ratings import Ratings

        return Ratings.before_any_match(self)

    @overload
    def replay(
        self,
        matches: Matches,
        *,
        start: "Ratings | None" = None,
        since: Any = None,
        until: Any = None,
        where: Any = None,
        forecasts_to: "FilePath | None" = None,
    ) -> "Run": ...

    @overload
    def replay(
        self,
        matches: "Scan",
        *,
        start: "Ratings | None" = None,
        since: Any = None,
        until: Any = None,
        where: str | None = None,
        forecasts_to: "FilePath | None" = None,
    ) -> "StreamRun": ...

    def replay(
        self,
        matches: "Matches | Scan",
        *,
        start: "Ratings | None" = None,
        since: Any = None,
        until: Any = None,
        where: Any = None,
        forecasts_to: "FilePath | None" = None,
    ) -> "Run | StreamRun":
        """Forecasts each match from the ratings before it, and then learns from it.

        Every row is rated. The window only says which rows `run.metrics()` scores, which for a
        stream must be known up front.

        Args:
            matches: The history, in memory or from `scan`.
            start: Ratings of this model to resume from. They are copied, and stay as they are.
            since: The first time that is scored.
            until: The first time that is not.
            where: The name of a column of true and false or, in memory, a mask.
            forecasts_to: A Parquet file for each row's sides, time, score and forecast.
        """
        from eloforge.ratings.run import Run

        ratings, scope = self._resumed(start), Scope(since, until, where)
        if isinstance(matches, Matches):
            # A part of a history may well lack a label that the whole has.
            if start is None:
                warn_of_misspelt(self._program.named, matches)
            return Run.of_replay(ratings, matches, scope, forecasts_to)

        from eloforge.stream.replay import replay
        from eloforge.stream.scan import Scan

        if not isinstance(matches, Scan):
            raise TypeError(f"expected eloforge.Matches or a scan, got {type(matches).__name__}")
        return replay(ratings, matches, scope, forecasts_to)

    def _check_room(self, entities: int) -> None:
        members = sum(map(len, self._program.shares))
        what = f"the ratings of {entities:,} entities by {members:,} models"
        limits.check_room(entities * members, what)

    def _resumed(self, start: "Ratings | None") -> "Ratings":
        from eloforge.ratings.ratings import Ratings

        if not isinstance(start, Ratings | None):
            raise TypeError(
                f"start= takes Ratings, such as run.ratings, not {type(start).__name__}"
            )
        if start is not None and start.model != self:
            raise ValueError(f"start= holds the ratings of another model: {start.model!r}")
        return self.start() if start is None else start.copy()
