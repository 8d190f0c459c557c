"""Rows that tie in time and order are a tie group, and features see only earlier groups.

Ratings keep the group of their last rated row, because the next batch may carry it on.
"""

import json

import numpy as np
import pyarrow as pa

from eloforge.data.batch import Batch
from eloforge.data.matches import Matches


def last_group(matches: Matches, stop: int | None) -> str | None:
    """The group of the last row before `stop` that is rated, if there is one."""
    rated = matches.ordered.rated()[:stop]
    return _group(matches, len(rated) - 1 - int(rated[::-1].argmax())) if rated.any() else None


def carried_on(batch: Batch, matches: Matches, group: str | None) -> Batch:
    """The batch, with its first rows marked as tied if they belong to that group."""
    if (
        group is None
        or not (batch.rows and matches.ordered.has_order)
        or _group(matches, 0) != group
    ):
        return batch
    tied = np.zeros(len(matches), np.bool_) if batch.tied is None else batch.tied
    tied[0] = True
    if matches.ordered.ties is not None:
        tied[1:] |= np.logical_and.accumulate(matches.ordered.ties[1:])
    return batch._replace(tied=tied)


def _group(matches: Matches, row: int) -> str:
    at = matches.ordered.input_row(row)
    order = [values[at : at + 1].cast(pa.string())[0].as_py() for values in matches.ordered.order]
    return json.dumps([None if matches.ordered.time is None else matches.ordered.time[row], *order])
