"""Rows that tie in time and order share a turn, and terms built from earlier rows see only earlier
turns. Ratings keep the turn of their last rated row, because the next batch may carry it on."""

import json

import numpy as np
import pyarrow as pa

from eloforge.data.batch import Batch
from eloforge.data.matches import Matches


def last_turn(matches: Matches, stop: int | None) -> str | None:
    """The turn of the last row before `stop` that teaches, if there is one."""
    teaches = ~np.isnan(matches.ordered.score[:stop])
    if matches.ordered.weight is not None:
        teaches &= matches.ordered.weight[:stop] > 0
    return _turn(matches, len(teaches) - 1 - int(teaches[::-1].argmax())) if teaches.any() else None


def carried_on(batch: Batch, matches: Matches, turn: str | None) -> Batch:
    """The batch, with its first rows marked as tied if they belong to that turn."""
    if turn is None or not (batch.rows and matches.ordered.has_order) or _turn(matches, 0) != turn:
        return batch
    tied = np.zeros(len(matches), np.bool_) if batch.tied is None else batch.tied
    tied[0] = True
    if matches.ordered.ties is not None:
        tied[1:] |= np.logical_and.accumulate(matches.ordered.ties[1:])
    return batch._replace(tied=tied)


def _turn(matches: Matches, row: int) -> str:
    at = matches.ordered.input_row(row)
    order = [values[at : at + 1].cast(pa.string())[0].as_py() for values in matches.ordered.order]
    return json.dumps([None if matches.ordered.time is None else matches.ordered.time[row], *order])
