"""Ratings that can be updated and saved, and the run that an update or a replay gives."""

import copy
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any

from eloforge.data.matches import Matches
from eloforge.data.numbers import parse_mask
from eloforge.data.scope import Scope
from eloforge.engine.prepared import kept_batch
from eloforge.engine.spelling import check_spelling
from eloforge.ratings import saving
from eloforge.ratings.forecast_file import forecast_file
from eloforge.ratings.forecasts import Forecasts
from eloforge.ratings.new_rows import NewRows, record_of
from eloforge.ratings.overwriting import check_nothing_is_lost
from eloforge.ratings.record import marked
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

    def __init__(self, *_: object) -> None:
        # Two threads must not both find the same rows new.
        self._updating = threading.RLock()

    def update(self, matches: Matches, *, new_only: bool = False, all_new: bool = False) -> "Run":
        """Rates more matches in place, and returns their run.

        It is all or nothing. Rows that were rated before are refused, and so are results from
        before the last rated time.

        Args:
            matches: What to rate.
            new_only: Skips the rows that were rated before, and refuses any that has changed.
            all_new: Says that rows which equal rated ones are other matches.
        """
        with self._updating:
            new_rows, before = NewRows(self, new_only=new_only, all_new=all_new), self._metadata
            matches = new_rows.of(matches)
            self._metadata = new_rows.marks(matches)
            try:
                return Run(matches, *self._update_with(matches))
            except BaseException:
                self._metadata = self._metadata._replace(marks=before.marks)
                raise

    def save(
        self, path: FilePath, *, names: Mapping[Any, str] | None = None, force: bool = False
    ) -> None:
        """Writes the model and all its state to one Arrow IPC file, for `eloforge.load`.

        The write is atomic: whatever stops it, `path` holds the old file or the new one, whole.

        Args:
            path: Where to write.
            names: A display name for each id, which comes back as `names`. By default, the names
                that these ratings were loaded with.
            force: Replaces the file whatever it holds.

        Raises:
            InputError: The file holds something else, or matches that these ratings lack.
        """
        with self.draft(path, names=names, force=force) as draft:
            commit(draft)

    @contextmanager
    def draft(
        self, path: FilePath, *, names: Mapping[Any, str] | None = None, force: bool = False
    ) -> Iterator[Draft]:
        """The file of `save`, yet to be committed."""
        with self._updating:
            saved = self.copy()
            # By this mark the next save knows the file, however many matches come between.
            record = record_of(saved)
            marks = marked(record.marks, record.count, record.digest)
            first = self._metadata.first_saved or (record.count, record.digest)
            self._metadata = self._metadata._replace(marks=marks, first_saved=first)
        saved._metadata = saved._metadata._replace(marks=marks)
        with Draft(path, None if force else partial(check_nothing_is_lost, saved)) as draft:
            content = saving.content_of(saved, self.names if names is None else names)
            draft.file.write(content)
            draft.flush()
            with self._updating:
                self._metadata = self._metadata._replace(checksum=saving.checksum_in(content))
            yield draft


class Run(Replayed[Ratings]):
    """A model's forecasts over some matches, and the ratings that it ended with. It never changes.

    A run keeps only its forecasts. It answers questions about earlier ratings by replaying, so
    history costs memory only when it is asked for.
    """


def replay(
    start: Ratings, new_rows: NewRows, matches: Matches, scope: Scope, forecasts_to: FilePath | None
) -> Run:
    """`start` is the run's to keep."""
    source, new = matches.data, new_rows.of(matches)
    if new_rows.kept is not None and not isinstance(scope.where, str | None):
        scope = scope._replace(
            where=parse_mask(matches.column("where", scope.where))[new_rows.kept]
        )
    matches, start._metadata = new, new_rows.marks(new)
    scope.window(matches)
    check_spelling(start.model.program, matches, kept_batch(matches, start.model.program), start)
    recorded, end = replay_from(start, matches, ("forecasts", start.model.program.width))
    run = Run(matches, recorded, start._checkpoint(), end._checkpoint())
    # A mask is copied, so that the run does not change with it.
    run.scope = scope if scope.where is None else scope._replace(where=copy.deepcopy(scope.where))
    if forecasts_to is not None:
        with forecast_file(forecasts_to, source) as write:
            write(Forecasts.table(run))
    return run
