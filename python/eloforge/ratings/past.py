"""The ratings that a run began or ended with."""

import threading
from typing import Any

from eloforge import _core
from eloforge.ratings.ratings import Ratings, Types


class Past:
    """Ratings as they were at one update. They are rebuilt only if someone asks for them."""

    # Without one, the ratings are this object's alone, and never change.
    snapshot: _core.Snapshot | None = None

    def __init__(self, ratings: Ratings, types: Types | None = None) -> None:
        self.model, self._types = ratings.model, types or ratings._types
        self._ratings, self._opening = ratings, threading.Lock()

    def ratings(self) -> Ratings:
        """A copy for the caller to keep."""
        with self._opening:
            if self.snapshot is not None:
                opened = Ratings(self._ratings._open(self.snapshot), self.model, self._types)
                self._ratings, self.snapshot = opened, None
        return self._ratings.copy()

    def __reduce__(self) -> tuple[Any, ...]:
        return Past, (self.ratings(),)
