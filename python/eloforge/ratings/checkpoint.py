"""The ratings that a run began or ended with."""

import threading
from collections.abc import Callable
from typing import Any, Generic, TypeVar

from eloforge.engine import driver
from eloforge.ratings.metadata import Metadata

State = TypeVar("State", bound=driver.Engine, covariant=True)


class Checkpoint(Generic[State]):
    """Ratings as they were at one update. They are rebuilt only if someone asks for them."""

    # Without one, the ratings are this object's alone, and never change.
    snapshot: driver.Snapshot | None = None

    def __init__(self, ratings: State, model: Any, metadata: Metadata) -> None:
        self.model, self._metadata = model, metadata
        self._class: Callable[..., State] = type(ratings)
        self._ratings, self._opening = ratings, threading.Lock()

    def ratings(self) -> State:
        """A copy for the caller to keep."""
        with self._opening:
            if self.snapshot is not None:
                opened = driver.at_snapshot(self._ratings, self.snapshot)
                self._ratings = self._class(opened, self.model, self._metadata)
                self.snapshot = None
        return self._class(driver.frozen(self._ratings), self.model, self._metadata)

    def __reduce__(self) -> tuple[Any, ...]:
        return Checkpoint, (self.ratings(), self.model, self._metadata)
