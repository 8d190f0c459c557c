"""What the graph of wins can tell: who is comparable with whom, and whose rating is unbounded."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from eloforge.arrays import Bools, Floats, Rows
from eloforge.order_free.pairings import Pairings
from eloforge.order_free.units import Units

_QUICK_ROUNDS = 6


@dataclass
class Graph:
    """Each entity's group and circle.

    A group is joined by matches. A circle is strongly connected: a chain of wins or draws leads
    from each of its members to every other. A circle that is larger than all others in its group
    is that group's core.
    """

    # From 0, the largest first. Entities with no rated match come last, each in its own.
    group: Rows
    circle: Rows
    outside_core: Bools

    @classmethod
    def of(cls, pairings: Pairings, ids: pa.Array) -> Self:
        rated = pairings.matches > 0
        winners, losers = (
            sides[pairings.wins > 0] for sides in (pairings.pairs, pairings.pairs[:, ::-1])
        )
        both_ways = (winners, losers), (losers, winners)
        if all(_soon_reaches_all(*edges, pairings.matches) for edges in both_ways):
            group = np.where(rated, 0, np.cumsum(~rated))
            return cls(group, group, np.zeros(pairings.entities, np.bool_))

        from scipy.sparse import csr_array
        from scipy.sparse.csgraph import connected_components

        edges = np.ones(len(winners)), (winners, losers)
        wins = csr_array(edges, shape=(pairings.entities, pairings.entities))
        group, circle = (connected_components(wins, connection=c)[1] for c in ("weak", "strong"))
        size = np.bincount(circle)[circle]
        largest = np.zeros(pairings.entities, np.int64)
        np.maximum.at(largest, group, size)
        in_largest = size == largest[group]
        is_alone = np.bincount(group, in_largest)[group] == size
        return cls(_largest_first(group, ids), circle.astype(np.int64), ~(in_largest & is_alone))

    def virtual_draws(self, pairings: Pairings) -> Units:
        """One draw for each circle outside a core, shared among its matches with other circles.

        Each draw is two units, half a win and half a loss, so that it is uncertain as they are.
        """
        if not self.outside_core.any():
            return Units.none()
        circles = self.circle[pairings.pairs]
        crosses = circles[:, :1] != circles[:, 1:]
        slots = np.flatnonzero(crosses & self.outside_core[pairings.pairs])
        slots = slots[np.argsort(circles.ravel()[slots], kind="stable")]
        _, starts, sizes = np.unique(circles.ravel()[slots], return_index=True, return_counts=True)
        played = pairings.wins[slots // 2].sum(axis=1)
        shares = played / np.add.reduceat(played, starts).repeat(sizes)
        halves, bounds = np.full(len(starts), 0.5), np.append(starts, len(slots))
        return Units(halves, bounds, slots, shares).joined(Units(halves, bounds, slots ^ 1, shares))

    def flags(self, pairings: Pairings) -> pa.Array | None:
        """Why each entity outside a core is there, or `None` if none is."""
        if not self.outside_core.any():
            return None
        won, lost = pairings.by_entity(pairings.wins), pairings.by_entity(pairings.wins[:, ::-1])
        reasons = pa.array(np.select([lost == 0, won == 0], [0, 1], 2), mask=~self.outside_core)
        return pa.array(["unbeaten", "winless", "one-sided"]).take(reasons)

    def centre(self, unknowns: Floats) -> None:
        """Moves each group's mean rating to 0, in each row of `unknowns`."""
        sizes = np.maximum(np.bincount(self.group), 1)
        for ratings in np.atleast_2d(unknowns)[:, : len(self.group)]:
            ratings -= (np.bincount(self.group, ratings) / sizes)[self.group]


def _soon_reaches_all(
    sources: NDArray[np.uint32], targets: NDArray[np.uint32], matches: Rows
) -> bool:
    """Whether a few edges lead from the busiest entity to all that are rated.

    Most fields are well mixed, and this shows it in less time than SciPy takes to import.
    """
    reached = matches == 0
    if len(matches):
        reached[matches.argmax()] = True
    for _ in range(_QUICK_ROUNDS):
        reached[targets[reached[sources]]] = True
        if reached.all():
            return True
    return False


def _largest_first(group: NDArray[np.int32], ids: pa.Array) -> Rows:
    """Renumbers the groups. Those of one size go by their first id, never by the rows' order."""
    import pyarrow.compute as pc

    _, first_id = np.unique(group[np.asarray(pc.sort_indices(ids))], return_index=True)
    return np.argsort(np.lexsort((first_id, -np.bincount(group))))[group]
