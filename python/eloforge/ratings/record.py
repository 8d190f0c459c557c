"""What ratings remember of the rows that they rated.

Each rated row has a hash h. The digest of the first n rows is D(n) = D(n − 1)·BASE + h, modulo
2⁶⁴, so two digests give that of the rows between them. The engine keeps the latest digests, and
marks keep those at which earlier batches began.
"""

import math
from functools import cached_property
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from eloforge import _core
from eloforge.arrays import Rows, read_only

Hashes: TypeAlias = NDArray[np.uint64]

BASE = _core.DIGEST_BASE
_INVERSE = pow(BASE, -1, 2**64)
MOST_MARKS = 1024
# The columns of marks. The last tells one small file from another, or is 0.
COUNT, DIGEST, SOURCE = range(3)
NO_MARKS: Hashes = read_only(np.zeros((1, 3), np.uint64))


def powers(count: int, base: int = BASE) -> Hashes:
    """From base⁰ to base^count."""
    factors = np.full(count + 1, base, np.uint64)
    factors[0] = 1
    return np.multiply.accumulate(factors, out=factors)


def running_digests(hashes: Hashes, digest: int = 0) -> Hashes:
    """`digest`, and what it becomes with each row."""
    terms = powers(len(hashes), _INVERSE)
    terms[0] = digest
    terms[1:] *= hashes
    return np.add.accumulate(terms, out=terms) * powers(len(hashes))


def marked(marks: Hashes, count: int, digest: int, source: int = 0) -> Hashes:
    """With one more mark. When there are too many, those among the shortest batches go."""
    counts = marks[:, COUNT]
    if count <= int(counts[-1]):
        marks = marks[: counts.searchsorted(count)]
    elif len(marks) >= MOST_MARKS:
        lengths = np.diff(counts)
        longer = np.maximum(lengths[:-1], lengths[1:])
        marks = np.delete(marks, 1 + longer.argsort(kind="stable")[: len(marks) // 2], axis=0)
    return np.concatenate([marks, np.array([[count, digest, source]], np.uint64)])


class Record:
    """`latest` are the last digests, up to that of all `count` rows."""

    def __init__(self, count: int, latest: Hashes, marks: Hashes) -> None:
        self.count = count
        # Ratings from part-way through a run have that run's marks.
        self.marks = marks if int(marks[-1, COUNT]) <= count else marks[marks[:, COUNT] <= count]
        self.latest = (
            np.concatenate([NO_MARKS[:, DIGEST], latest]) if len(latest) == count else latest
        )
        self.digest = int(self.latest[-1])
        # How many rows came before those whose hashes are known.
        self.older = count + 1 - len(self.latest)

    @cached_property
    def recent(self) -> Hashes:
        """The hashes of the rows after the `older` ones."""
        return self.runs(1)

    def runs(self, length: int) -> Hashes:
        """The digest of each run of so many recent rows."""
        before = self.latest[:-length] * np.uint64(pow(BASE, length, 2**64))
        runs: Hashes = np.subtract(self.latest[length:], before, out=before)
        return runs

    @cached_property
    def known(self) -> tuple[Rows, Hashes]:
        """Every count of rows whose digest is known, in order, and those digests."""
        marks = self.marks[self.marks[:, COUNT] < self.older]
        counts = marks[:, COUNT].astype(np.int64), np.arange(self.older, self.count + 1)
        return np.concatenate(counts), np.concatenate([marks[:, DIGEST], self.latest])

    def digest_at(self, count: int) -> int | None:
        counts, digests = self.known
        at = counts.searchsorted(count)
        return int(digests[at]) if at < len(counts) and counts[at] == count else None

    @cached_property
    def _repeats(self) -> tuple[float, int]:
        """The share of pairs of rows that are equal, and how many pairs it is a share of."""
        sample = self.recent[-512:]
        if len(sample) < 2:
            return 0.0, 0
        ordered = np.sort(sample)
        pairs = len(sample) * (len(sample) - 1)
        equal = 2 * (np.arange(len(sample)) - ordered.searchsorted(ordered)).sum()
        # In a series of games, a row is far likelier to equal its neighbour than another.
        return max(equal / pairs, np.mean(sample[1:] == sample[:-1])), pairs

    @property
    def repeat_rate(self) -> float:
        """How often two different matches have equal rows, which they can without times."""
        return self._repeats[0]

    @property
    def often_repeats(self) -> bool:
        """Whether equal rows are usual, as among a few entities who play all day."""
        ordered = np.sort(self.recent[-512:])
        return int((ordered[1:] == ordered[:-1]).sum()) >= max(3, len(ordered) // 100)

    def telling_length(self, chance: float) -> int:
        """How many rows in a run must be equal for a coincidence to be at most so likely."""
        rate, pairs = self._repeats
        return math.ceil(math.log(chance) / math.log((rate * pairs + 1) / (pairs + 2)))
