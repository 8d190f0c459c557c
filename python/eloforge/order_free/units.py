"""The independent pieces of evidence, which both kinds of interval are worked out from."""

from typing import Any, NamedTuple

import numpy as np

from eloforge import _core
from eloforge.arrays import Floats, Rows
from eloforge.data.matches import Matches
from eloforge.data.source import quote
from eloforge.errors import InputError
from eloforge.order_free.pairings import Pairings


class Units(NamedTuple):
    """A sparse matrix: unit i occurs `counts[i]` times, and each time adds
    `amounts[bounds[i]:bounds[i + 1]]` to those `places` of the pairings' wins."""

    counts: Floats
    bounds: Rows
    places: Rows
    amounts: Floats

    @classmethod
    def none(cls) -> "Units":
        return cls(np.empty(0), np.zeros(1, np.int64), np.empty(0, np.int64), np.empty(0))

    @classmethod
    def of_rows(cls, pairings: Pairings) -> "Units":
        """Rows that say the same are one unit, so that resampling does not grow with the rows."""
        rows, counts = _core.repeated_rows(pairings.batch, pairings.places).reshape(-1, 2).T
        bounds = np.arange(0, 2 * len(rows) + 1, 2, dtype=np.int64)
        return cls(counts.astype(np.float64), bounds, *_entries(pairings, rows))

    @classmethod
    def of_clusters(cls, pairings: Pairings, matches: Matches, cluster: Any) -> "Units":
        from scipy.sparse import csr_array

        column = matches.column("cluster", cluster, numeric=False)
        codes, rated = column.categories()[0], pairings.places >= 0
        column.refuse((codes < 0) & matches.ordered.in_input_order(rated), "the row's cluster")
        rows = np.flatnonzero(rated)
        distinct, owners = np.unique(
            matches.ordered.in_playing_order(codes)[rows], return_inverse=True
        )
        if len(distinct) < 2:
            raise InputError(f"column {quote(column.name)} has one cluster, expected 2 or more")
        places, amounts = _entries(pairings, rows)
        summed = csr_array(
            (amounts, (owners.repeat(2), places)), (len(distinct), pairings.wins.size)
        )
        summed.eliminate_zeros()
        bounds, places = summed.indptr.astype(np.int64), summed.indices.astype(np.int64)
        return cls(np.ones(len(distinct)), bounds, places, summed.data)

    def joined(self, other: "Units") -> "Units":
        shifted = other._replace(bounds=other.bounds[1:] + self.bounds[-1])
        return Units._make(map(np.concatenate, zip(self, shifted, strict=True)))

    def add_to(self, wins: Floats) -> None:
        np.add.at(
            wins.ravel(), self.places, self.amounts * self.counts.repeat(np.diff(self.bounds))
        )

    def seen(self, pairings: Pairings) -> Rows:
        """How many of the units each entity takes part in."""
        from scipy.sparse import csr_array

        members = pairings.pairs[self.places // 2].ravel()
        entries = np.ones(len(members)), members, 2 * self.bounds
        takes_part = csr_array(entries, (len(self.counts), pairings.entities))
        takes_part.sum_duplicates()
        return np.bincount(takes_part.indices, minlength=pairings.entities)


def _entries(pairings: Pairings, rows: Rows) -> tuple[Rows, Floats]:
    """Two places for each row, and what it adds to them."""
    assert pairings.batch.score is not None
    places, scores = pairings.places[rows], pairings.batch.score[rows]
    amounts = np.stack([scores, 1 - scores], axis=1)
    if pairings.batch.weight is not None:
        amounts *= pairings.batch.weight[rows, None]
    return np.stack([places, places ^ 1], axis=1).ravel(), amounts.ravel()
