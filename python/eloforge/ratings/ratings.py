"""Ratings that can be updated and saved, and the run that an update or a replay gives."""

import copy
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from eloforge.data.matches import Matches
from eloforge.data.scope import Scope
from eloforge.engine.prepared import kept_batch
from eloforge.engine.spelling import check_spelling
from eloforge.ratings import saving
from eloforge.ratings.forecast_file import forecast_file
from eloforge.ratings.forecasts import Forecasts
from eloforge.ratings.replayed import Replayed, replay_from
from eloforge.ratings.state import RatingState
from eloforge.replacing import Draft, FilePath, commit


class Ratings(RatingState):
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

    def update(self, matches: Matches) -> "Run":
        """Rates more matches in place, and returns their run.

        It is all or nothing: after an error or Ctrl-C the ratings are as they were. Matches from
        before the last rated time are refused.
        """
        return Run(matches, *self._update_with(matches))

    def save(self, path: FilePath, *, names: Mapping[Any, str] | None = None) -> None:
        """Writes the model and all its state to one Arrow IPC file, for `eloforge.load`.

        The write is atomic: whatever stops it, `path` holds the old file or the new one, whole.

        Args:
            path: Where to write.
            names: A display name for each id, which comes back as `names`. By default, the names
                that these ratings were loaded with.
        """
        with self.draft(path, names=names) as draft:
            commit(draft)

    @contextmanager
    def draft(
        self, path: FilePath, *, names: Mapping[Any, str] | None = None, force: bool = False
    ) -> Iterator[Draft]:
        """The file of `save`, yet to be committed."""
        content = saving.content_of(self, self.names if names is None else names)
        with Draft(path, None) as draft:
            draft.file.write(content)
            yield draft


class Run(Replayed[Ratings]):
    """A model's forecasts over some matches, and the ratings that it ended with. It never changes.

    A run keeps only its forecasts. It answers questions about earlier ratings by replaying, so
    history costs memory only when it is asked for.
    """


def replay(start: Ratings, matches: Matches, scope: Scope, forecasts_to: FilePath | None) -> Run:
    """`start` is the run's to keep."""
    scope.window(matches)
    check_spelling(start.model.program, matches, kept_batch(matches, start.model.program), start)
    recorded, end = replay_from(start, matches, ("forecasts", start.model.program.width))
    run = Run(matches, recorded, start._checkpoint(), end._checkpoint())
    # A mask is copied, so that the run does not change with it.
    run.scope = scope._replace(where=copy.deepcopy(scope.where))
    if forecasts_to is not None:
        with forecast_file(forecasts_to, matches.data) as write:
            write(Forecasts.table(run))
    return run
