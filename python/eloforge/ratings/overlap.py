"""Where a batch overlaps the rows that were rated before, worked out from hashes alone.

Where times make rows `unique`, equal rows are one match. Otherwise two real matches can have equal
rows, so it takes a run that is too long for a coincidence, or one that was a batch of its own.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from eloforge.arrays import Bools, Rows
from eloforge.ratings.record import (
    BASE,
    COUNT,
    DIGEST,
    SOURCE,
    Hashes,
    Record,
    powers,
    running_digests,
)

# How many of a batch's first rows say where it begins.
HEAD_ROWS = 1 << 14
# A longer batch gets a second mark after so many rows, by which its beginning is known again.
OPENING_ROWS = 64
# The chances of a coincidence that are accepted: anywhere in the record, at its end, and at its end
# where an overlap is expected.
_ANYWHERE, _AT_THE_END, _EXPECTED = 1e-13, 1e-7, 1e-4
# A short batch must have so many different rows to be known again: if it was the last, or earlier.
_IN_LAST_BATCH, _IN_EARLIER_BATCH = 2, 4
# How many rows may have been added to a short history, or removed, for it to be known again.
_SHIFT = 2


class Overlap(NamedTuple):
    # How many rated rows would precede the batch's first. A changed batch can make it negative.
    start: int
    # A row of the batch that was rated before.
    row: int = 0
    # Whether it may be a coincidence.
    doubtful: bool = False


class Difference(NamedTuple):
    """A row from `first` to `last` is not the one that was rated in its place."""

    first: int
    last: int


def find_overlap(
    record: Record, hashes: Hashes, *, unique: bool, source: int = 0, expected: bool = False
) -> Overlap | None:
    """If an overlap is `expected`, a short or an inexact one is looked for too."""
    if not len(hashes) or not record.count:
        return None
    if not (unique or expected or source or _may_overlap(record, hashes)):
        return None
    starts, head = _possible_starts(record, hashes[0]), running_digests(hashes[:HEAD_ROWS])
    counts, telling = record.known[0], _telling(record, unique)

    ends = counts.searchsorted(counts[starts] + len(head) - 1, "right") - 1
    doubtful = None
    for start, length in _agreeing(record, starts, ends, head):
        if length >= telling:
            return Overlap(start)
        verdict = _is_repeat(record, start, hashes[:length], source, expected)
        if verdict:
            return Overlap(start)
        if verdict is None and expected and start + length == record.count:
            doubtful = doubtful or Overlap(start, doubtful=True)

    # It begins as rated rows did, and then differs.
    ends = counts.searchsorted(counts[starts] + telling).clip(max=len(counts) - 1)
    for start, length in _agreeing(record, starts, ends, head):
        if length >= telling:
            return Overlap(start)
    if overlap := shared_run(record, hashes, unique=unique):
        # A row that was added or removed among the first few has shifted the rest.
        near = counts[starts][np.abs(counts[starts] - overlap.start) <= min(overlap.row, telling)]
        near = near[near >= record.older]
        return overlap._replace(start=int(near[0])) if len(near) else overlap
    if unique or not expected:
        return None
    return _alike(record, hashes, source) or _edited(record, hashes) or doubtful


def shared_run(record: Record, hashes: Hashes, *, unique: bool) -> Overlap | None:
    """The first telling run of the batch, at any place in it, that is among the recent rows."""
    length = _telling(record, unique)
    if length > min(len(hashes), len(record.recent)):
        return None
    # A long batch is sampled, closely enough to meet a quarter of the recent rows.
    step = 1 if unique else max(1, min(len(hashes) // 4096, len(record.recent) // 4))
    runs = sliding_window_view(hashes, length)[::step] @ powers(length - 1)[::-1]
    rated = record.runs(length)
    if not (shared := among(runs, rated)).any():
        return None
    row = int(shared.argmax()) * step
    return Overlap(record.older + int((rated == runs[row // step]).argmax()) - row, row)


def compare(record: Record, start: int, digest: int, hashes: Hashes) -> int | Difference:
    """Checks rows that should follow the first `start`. Returns the digest after them."""
    ours, (counts, digests) = running_digests(hashes, digest), record.known
    first, stop = counts.searchsorted([start, start + len(hashes)], "right")
    differs = digests[first:stop] != ours[counts[first:stop] - start]
    if not differs.any():
        return int(ours[-1])
    at = first + differs.argmax()
    return Difference(int(counts[at - 1]) - start, int(counts[at]) - 1 - start)


def among(values: Hashes, known: Hashes) -> Bools:
    """`np.isin`, which sorts, after a table of the top bits has ruled out nearly all."""
    table, top = np.zeros(1 << 16, np.bool_), np.uint64(48)
    table[(values >> top).view(np.int64)] = True
    known = known[table.take((known >> top).view(np.int64))]
    if not len(known):
        return np.zeros(len(values), np.bool_)
    known.sort()
    found: Bools = known.take(known.searchsorted(values), mode="clip") == values
    return found


def _may_overlap(record: Record, hashes: Hashes) -> bool:
    """A quick look, which spares most small updates the rest. One row alone is never enough."""
    if not 1 < len(hashes) < HEAD_ROWS:
        return len(hashes) > 1
    if np.count_nonzero(among(hashes[:-1] * np.uint64(BASE) + hashes[1:], record.runs(2))):
        return True
    counts, digests = record.marks[:, COUNT].view(np.int64), record.marks[:, DIGEST]
    # A batch that was longer than this one gets the wrong power, and so does not agree.
    lengths = np.minimum(counts[1:] - counts[:-1], len(hashes))
    batches = digests[1:] - digests[:-1] * powers(len(hashes))[lengths]
    return bool(np.count_nonzero(batches == running_digests(hashes)[lengths]))


def _telling(record: Record, unique: bool) -> int:
    return 1 if unique else record.telling_length(_ANYWHERE)


def _possible_starts(record: Record, first: np.uint64) -> Rows:
    """Places in `record.known`: the older marks, and the recent rows that equal the first."""
    marks = len(record.known[0]) - len(record.latest)
    return np.concatenate([np.arange(marks), marks + np.flatnonzero(record.recent == first)])


def _agreeing(record: Record, starts: Rows, ends: Rows, head: Hashes) -> list[list[int]]:
    """The start and the length of each span whose rows are the first of the batch."""
    counts, digests = record.known
    lengths = counts[ends] - counts[starts]
    fits = (lengths > 0) & (lengths < len(head))
    starts, ends, lengths = starts[fits], ends[fits], lengths[fits]
    agrees = digests[ends] - digests[starts] * powers(len(head))[lengths] == head[lengths]
    spans: list[list[int]] = np.column_stack([counts[starts], lengths])[agrees].tolist()
    return spans


def _is_repeat(record: Record, start: int, run: Hashes, source: int, expected: bool) -> bool | None:
    """For a short run that equals rated rows. `None` if nothing says."""
    end, marks = start + len(run), record.marks[:, COUNT]
    is_last = end == record.count
    if start not in marks or not (is_last or end in marks):
        chance = _EXPECTED if expected else _AT_THE_END
        return (is_last and len(run) >= record.telling_length(chance)) or None
    if source and (earlier := int(record.marks[marks == start, SOURCE][0])):
        return source == earlier
    if expected and is_last:
        return True
    return len(np.unique(run)) >= (_IN_LAST_BATCH if is_last else _IN_EARLIER_BATCH) or None


def _edited(record: Record, hashes: Hashes) -> Overlap | None:
    """A short history again, with a change that leaves no telling run on either side of it."""
    if record.older or len(hashes) < record.count - _SHIFT:
        return None

    def agreeing(ours: Hashes, theirs: Hashes) -> int:
        size = min(len(ours), len(theirs))
        return int(np.logical_and.accumulate(ours[:size] == theirs[:size]).sum())

    stops = range(max(record.count - _SHIFT, 0), record.count + _SHIFT + 1)
    last = max(agreeing(hashes[:stop][::-1], record.recent[::-1]) for stop in stops)
    shared = min(agreeing(hashes, record.recent) + last, record.count)
    return Overlap(0) if shared >= record.telling_length(_EXPECTED / len(stops)) else None


def _alike(record: Record, hashes: Hashes, source: int) -> Overlap | None:
    """A batch that begins with most of the last few rows, too few to hold a telling run."""
    earliest = max(record.older, record.count - 2 * _telling(record, unique=False))
    marks = record.marks[(record.marks[:, COUNT] >= earliest)]
    for start, _, earlier in marks[marks[:, COUNT] < record.count].tolist():
        rated = record.recent[start - record.older :]
        if source and earlier and rated[0] == hashes[0]:
            if source == earlier:
                return Overlap(start)
        elif len(rated) > 1 + (start > 0) and (by_chance := len(rated) * record.repeat_rate) < 1:
            shared = np.isin(rated, hashes[: len(rated) + 1]).mean()
            if shared >= (1 + by_chance) / 2:
                return Overlap(start)
    return None
