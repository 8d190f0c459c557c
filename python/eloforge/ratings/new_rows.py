"""Keeps a row from being rated twice: it is refused or, with `new_only`, skipped."""

import hashlib
import math
from collections.abc import Iterator
from contextlib import suppress
from typing import NoReturn, TypeVar, cast

import numpy as np

from eloforge.arrays import Bools
from eloforge.data.batch import Batch
from eloforge.data.matches import Matches, check_is_matches
from eloforge.data.selection import batch_of
from eloforge.engine import driver
from eloforge.engine.prepared import kept_batch
from eloforge.errors import InputError
from eloforge.ratings import overlap, unrecorded
from eloforge.ratings.metadata import Metadata
from eloforge.ratings.overlap import HEAD_ROWS, OPENING_ROWS, Difference
from eloforge.ratings.record import Hashes, Record, marked, running_digests
from eloforge.ratings.state import RatingState

AnyMatches = TypeVar("AnyMatches", bound=Matches)

# Up to this size, a file without times is also known by the other columns of its first row.
SMALL_FILE_ROWS = 256
_FROM_THE_START = "To change the past, rate the whole history again from the start."


def record_of(ratings: RatingState) -> Record:
    return Record(*driver.rated_rows(ratings), ratings._metadata.marks)


class NewRows:
    """Follows one batch, or one stream, along the record of some ratings."""

    def __init__(self, ratings: RatingState, *, new_only: bool, all_new: bool) -> None:
        if new_only and all_new:
            raise ValueError(
                "new_only= skips rated rows, and all_new= says there are none: give one"
            )
        self._ratings, self._record, self._new_only = ratings, record_of(ratings), new_only
        self._now = driver.now(ratings)[0]
        # Whether all the rows still to come are new.
        self.done = all_new or not (self._record.count or ratings._metadata.unrecorded)
        # Which input rows are left of a batch that lost some.
        self.kept: Bools | None = None
        self._begun = False
        # While rows are skipped: where they began, how far they have come, and the digest there.
        self._start, self._count, self._digest = 0, 0, 0
        self._skipping = False

    def of(self, matches: Matches) -> Matches:
        check_is_matches(matches)
        if self.done or self._is_later(matches):
            return matches
        if rows := unrecorded.rows_of_whole_history(self._ratings, matches):
            if not self._new_only:
                self._refuse_repeat(matches, int(matches.ordered.rated().argmax()))
            return self._without_first(matches, rows)
        [new] = self._new([matches])
        self._finish(matches)
        return new

    def of_stream(self, batches: Iterator[AnyMatches]) -> Iterator[AnyMatches]:
        """The first batches are held until they show where the stream begins."""
        held: list[AnyMatches] = []
        rated, matches = 0, None
        for matches in batches:
            if not (self.done or held or self._skipping):
                self.done = self._is_later(matches)
            if self.done:
                yield matches
                continue
            held.append(matches)
            rated += int(matches.ordered.rated().sum())
            if rated >= HEAD_ROWS:
                yield from filter(len, self._new(held))
                held = []
        if held:
            yield from filter(len, self._new(held))
        if matches is not None:
            self._finish(matches)

    def marks(self, matches: Matches, *, goes_on: bool = False) -> Metadata:
        """The ratings' metadata, with marks of where these new rows begin."""
        record, rows, metadata = self._record, matches.ordered, self._ratings._metadata
        if not record.count and not metadata.unrecorded and rows.time is not None and len(matches):
            played = ~np.isnan(rows.score[:HEAD_ROWS])
            metadata = metadata._replace(first_time=float(rows.time[played.argmax()]))
        source = _source_of(matches, rows.time is not None)
        marks = marked(metadata.marks, record.count, record.digest, source)
        if goes_on or len(matches) >= HEAD_ROWS:
            # Part of the whole batch, so that its columns are converted only once.
            batch = kept_batch(matches, self._ratings.model.program)
            hashes = driver.row_hashes(batch._replace(rows=min(batch.rows, 16 * OPENING_ROWS)))
            if len(hashes := hashes[hashes != 0][:OPENING_ROWS]):
                digest = int(running_digests(hashes, record.digest)[-1])
                marks = marked(marks, record.count + len(hashes), digest)
        return metadata._replace(marks=marks)

    def _is_later(self, matches: Matches) -> bool:
        """Whether the first result comes after the last rated time. Most updates end here."""
        rows = matches.ordered
        if rows.time is None or not len(matches) or math.isnan(self._now):
            return False
        if rows.time[0] > self._now:
            return True
        rated = rows.rated()
        return bool(rated.any() and rows.time[rated.argmax()] > self._now)

    def _batch(self, matches: Matches, stop: int | None = None) -> Batch:
        return batch_of(matches, self._ratings.model.program.needs, stop=stop)

    def _hashes_to_check(self, matches: Matches) -> Hashes:
        time = matches.ordered.time
        if math.isnan(self._now):
            # The rated rows had no times, so these are compared without theirs.
            return driver.row_hashes(self._batch(matches)._replace(time=None))
        stop = None if self._new_only or time is None else time.searchsorted(self._now, "right")
        return driver.row_hashes(self._batch(matches, None if stop is None else int(stop)))

    def _new(self, batches: list[AnyMatches]) -> list[AnyMatches]:
        record, timed = self._record, batches[0].ordered.time is not None
        each = [self._hashes_to_check(matches) for matches in batches]
        hashes = np.concatenate([part[part != 0] for part in each])
        if not len(hashes):
            return batches

        def place(row: int) -> tuple[AnyMatches, int]:
            """The batch and the row in it of one of `hashes`."""
            for matches, part in zip(batches, each, strict=True):
                if row < len(rated := part.nonzero()[0]):
                    return matches, int(rated[row])
                row -= len(rated)
            raise AssertionError

        first, row = place(0)
        early = (time := first.ordered.time) is not None and bool(time[row] < self._now)
        comparable = timed and not math.isnan(self._now)
        unique = early or (comparable and not record.often_repeats)
        if not self._skipping:
            if self._begun:
                found = overlap.shared_run(record, hashes, unique=unique)
            else:
                self._check_timed(timed)
                source, expected = _source_of(batches[0], comparable), self._new_only
                found = overlap.find_overlap(
                    record, hashes, unique=unique, source=source, expected=expected
                )
            begun, self._begun = self._begun, True
            if found is None:
                for matches in batches:
                    unrecorded.check(self._ratings, matches, new_only=self._new_only)
                if self._new_only and early:
                    self._refuse_early(first, row)
                return batches
            if not self._new_only:
                self._refuse_repeat(*place(found.row))
            digest = None if begun else record.digest_at(found.start)
            if digest is None or found.doubtful:
                self._refuse_unchecked(*place(found.row), doubtful=found.doubtful)
            self._skipping, self._digest = True, digest
            self._start = self._count = found.start

        old = min(len(hashes), record.count - self._count)
        result = overlap.compare(record, self._count, self._digest, hashes[:old])
        if isinstance(result, Difference):
            self._refuse_changed(*place(result.last), result.last - result.first)
        self._count, self._digest = self._count + old, result
        if self._count == record.count:
            self.done = True
            # A match of the last rated time may have moved down the file.
            passed = record.recent[: max(self._start - record.older, 0)]
            if unique and (again := overlap.among(hashes[old:], passed)).any():
                self._refuse_changed(*place(old + int(again.argmax())))
        last, row = place(old - 1)
        at = [matches is last for matches in batches].index(True)
        return [self._without_first(last, row + 1), *batches[at + 1 :]]

    def _without_first(self, matches: AnyMatches, rows: int) -> AnyMatches:
        """Also without rows from before the last rated time that have a result and no weight."""
        kept, ordered = np.arange(len(matches)) >= rows, matches.ordered
        if ordered.time is not None:
            kept &= ~(ordered.time < self._now) | ordered.rated() | np.isnan(ordered.score)
        self.kept = ordered.in_input_order(kept)
        return cast(AnyMatches, matches.filter(self.kept))

    def _finish(self, matches: Matches) -> None:
        if self._skipping and self._record.digest_at(self._count) is None:
            self._refuse_unchecked(matches, len(matches) - 1, doubtful=False)

    def _check_timed(self, timed: bool) -> None:
        if self._new_only and timed == math.isnan(self._now):
            have, lack = ("these matches", "the rated ones")[:: 1 if timed else -1]
            raise InputError(
                f"new_only= cannot compare rows, as {have} have time= and {lack} do not"
            )

    def _refuse_repeat(self, matches: Matches, row: int) -> NoReturn:
        time = matches.ordered.time
        if time is not None and time[row] < self._now:
            otherwise = (
                f"Nothing from before {self._ratings.time}, the last rated time, can be added."
            )
        else:
            otherwise = "If they are other matches with the same results, add all_new=True."
        raise InputError(
            f"{_locate(matches, row)}: this match was rated before. To skip such rows and rate "
            f"the rest, add new_only=True. {otherwise}"
        )

    def _refuse_changed(self, matches: Matches, row: int, before: int = 0) -> NoReturn:
        which = f"this result or one of the {before:,} before it" if before else "this result"
        raise InputError(
            f"{_locate(matches, row)}: {which} is not the one that was rated in its place. A row "
            f"was changed, added, moved or removed among the rated ones. {_FROM_THE_START}"
        )

    def _refuse_early(self, matches: Matches, row: int) -> NoReturn:
        raise InputError(
            f"{_locate(matches, row)}: this result is from before {self._ratings.time}, the last "
            "rated time, and it or one after it was changed or added, or is too far back to check. "
            f"{_FROM_THE_START}"
        )

    def _refuse_unchecked(self, matches: Matches, row: int, *, doubtful: bool) -> NoReturn:
        if doubtful:
            raise InputError(
                f"{_locate(matches, row)}: nothing says whether this is a match "
                "that was rated or another with the same result. Give the whole history or, if "
                "every row is new, all_new=True in place of new_only=True."
            )
        raise InputError(
            f"{_locate(matches, row)}: this match was rated before, but the rows before it were "
            "changed or added, or are too far back to check. Give the whole history, or only the "
            f"new rows. {_FROM_THE_START}"
        )


def _locate(matches: Matches, row: int) -> str:
    return matches.data.locate(matches.ordered.input_row(row))


def _source_of(matches: Matches, timed: bool) -> int:
    """What tells two batches of equal rows apart: a hash of all of the first row of a small file.
    It is 0 if nothing does, and 1 with times, which have told already."""
    source, rows = matches.data, matches.ordered
    if timed:
        return 1
    if not (0 < len(matches) <= SMALL_FILE_ROWS and getattr(source, "files", None)):
        return 0
    cells = []
    for name in source.names:
        with suppress(InputError):
            cells.append(str(source.column(name)[rows.input_row(0)]))
    return int.from_bytes(hashlib.sha256(repr(cells).encode()).digest()[:8])
