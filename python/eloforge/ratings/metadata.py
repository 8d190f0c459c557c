"""What ratings hold outside the engine."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import pyarrow as pa

from eloforge.data.matches import Matches
from eloforge.data.times import Calendar
from eloforge.ratings.record import NO_MARKS, Hashes


class Unrecorded(NamedTuple):
    """Matches that were rated into a file of format 1, which kept no record of rows."""

    # The file's checksum, the sum of everyone's matches, and the last time.
    checksum: str
    played: int
    time: float


class Metadata(NamedTuple):
    # The user's types of ids and of times.
    ids: pa.DataType | None = None
    calendar: Calendar | None = None
    # Display names.
    names: Mapping[Any, str] | None = None
    # Where batches began, and the time at which the first did.
    marks: Hashes = NO_MARKS
    first_time: float | None = None
    unrecorded: Unrecorded | None = None
    # Whether the ratings carry on from a file, which another writer may have loaded too.
    loaded: bool = False
    # The count and the digest of the rows when they were first saved, for the same reason.
    first_saved: tuple[int, int] | None = None
    # That of the last file that they were loaded from or saved to.
    checksum: str | None = None

    def after(self, matches: Matches) -> "Metadata":
        if not len(matches):
            return self
        rows = matches.ordered
        return self._replace(ids=self.ids or rows.id_type, calendar=rows.calendar or self.calendar)
