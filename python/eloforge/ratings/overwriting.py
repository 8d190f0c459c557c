"""Whether ratings may take the place of a file: only if none of its rated matches is lost."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from eloforge.engine import driver
from eloforge.errors import InputError
from eloforge.parts import serial
from eloforge.ratings import saving
from eloforge.ratings.new_rows import record_of
from eloforge.ratings.overlap import OPENING_ROWS
from eloforge.ratings.state import RatingState
from eloforge.replacing import head_of

_FORCE = "To replace it all the same, add force=True."


def check_nothing_is_lost(ratings: RatingState, path: Path) -> None:
    if (
        ratings._metadata.checksum
        and saving.checksum_in(head_of(path)) == ratings._metadata.checksum
    ):
        return
    model_of: Callable[[str], Any] = serial.from_json
    try:
        old = saving.load(path, RatingState, model_of)
    except InputError as error:
        raise InputError(f"{error}. {_FORCE}") from None
    ours, theirs = ratings._metadata, old._metadata
    record = record_of(old)
    if not (record.count or theirs.unrecorded):
        return
    same_origin = ours.unrecorded is theirs.unrecorded or (
        ours.unrecorded and theirs.unrecorded and ours.unrecorded[0] == theirs.unrecorded[0]
    )
    if same_origin and record_of(ratings).digest_at(record.count) == record.digest:
        return
    branched = ours.first_saved and record.digest_at(ours.first_saved[0]) == ours.first_saved[1]
    if (ours.loaded or branched) and (same_origin or not theirs.unrecorded):
        raise InputError(
            f"{path} holds matches that these ratings lack, so another program may have saved it "
            f"since they were loaded or saved. Load it, and rate the new matches again. {_FORCE}"
        )
    if not (_begins_no_later(ratings, old) and _covers(ratings, old)):
        raise InputError(
            f"{path} holds matches that these ratings lack. To add to them, give it to start= or "
            f"rate the whole history. {_FORCE}"
        )


def _begins_no_later(ratings: RatingState, old: RatingState) -> bool:
    """Counts alone would take one season of a league for another."""
    ours, theirs = ratings._metadata, old._metadata
    if ours.unrecorded:
        return True
    if ours.first_time is not None and not math.isnan(last := driver.now(old)[0]):
        return ours.first_time <= (last if theirs.first_time is None else theirs.first_time)
    if theirs.unrecorded:
        return True
    new, record = record_of(ratings), record_of(old)
    counts, here, there = np.intersect1d(new.known[0], record.known[0], return_indices=True)
    agreed = counts[new.known[1][here] == record.known[1][there]]
    return bool(agreed.max() >= min(OPENING_ROWS, record.count))


def _covers(ratings: RatingState, old: RatingState) -> bool:
    """Whether everyone has played as often and as lately. It holds for a history that is rated
    again with a late or a corrected result, or by another model."""
    import pyarrow.compute as pc

    (ids, played, last, *_), (old_ids, old_played, old_last, *_) = (
        each._everyone(None) for each in (ratings, old)
    )
    if not len(ids):
        return False
    kept = old_played > 0
    places = pc.index_in(old_ids.filter(kept).cast("large_string"), ids.cast("large_string"))
    if places.null_count:
        return False
    at = np.asarray(places)
    return not ((played[at] < old_played[kept]) | (last[at] < old_last[kept])).any()
