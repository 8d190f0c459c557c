"""What ratings hold outside the engine."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import pyarrow as pa

from eloforge.data.matches import Matches
from eloforge.data.times import Calendar
from eloforge.engine import tie_groups


class Metadata(NamedTuple):
    # The user's types of ids and of times.
    ids: pa.DataType | None = None
    calendar: Calendar | None = None
    # Display names.
    names: Mapping[Any, str] | None = None
    # That of the last rated row.
    tie_group: str | None = None

    def after(self, matches: Matches, stop: int | None = None) -> "Metadata":
        if not len(matches):
            return self
        rows = matches.ordered
        group = tie_groups.last_group(matches, stop) if rows.has_order else None
        return self._replace(
            ids=self.ids or rows.id_type,
            calendar=rows.calendar or self.calendar,
            tie_group=group or self.tie_group,
        )
