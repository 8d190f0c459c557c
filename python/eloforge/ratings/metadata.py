"""What ratings hold outside the engine."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import pyarrow as pa

from eloforge.data.matches import Matches
from eloforge.data.times import Calendar


class Metadata(NamedTuple):
    # The user's types of ids and of times.
    ids: pa.DataType | None = None
    calendar: Calendar | None = None
    # Display names.
    names: Mapping[Any, str] | None = None

    def after(self, matches: Matches) -> "Metadata":
        if not len(matches):
            return self
        rows = matches.ordered
        return self._replace(ids=self.ids or rows.id_type, calendar=rows.calendar or self.calendar)
