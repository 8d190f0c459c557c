"""The result of `leaderboard`."""

import math
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from eloforge import limits
from eloforge.arrays import Bools, Floats, Rows
from eloforge.display import Shown
from eloforge.errors import suggest
from eloforge.parts.scale import per_point
from eloforge.ratings.standings import ranked

MOST_IN_MATRIX = 10_000
# Ratings closer than this, on the natural scale, differ only by rounding.
_TIE = 1e-8


class Leaderboard(Shown):
    """Order-free ratings. `board["Ann"]` is one of them.

    Attributes:
        intervals: `"bootstrap"`, `"sandwich"` or `None`.
        level: The share of intervals that should hold the truth.
        scale: The points in one power of ten in the odds.
    """

    def __init__(
        self, table: pa.Table, weights: pa.Table, intervals: str | None, level: float, scale: float
    ) -> None:
        self._table, self._weights = table, weights
        self.intervals, self.level, self.scale = intervals, level, scale

    def table(self) -> pa.Table:
        """Rank, entity, rating, lower, upper, best_rank, worst_rank and matches, the best first.

        Bounds and plausible ranks are null without intervals. There is a `group` column if some
        groups never met, and a `flag` column if some ratings had to be kept finite.
        """
        return self._table

    def weights_table(self) -> pa.Table:
        """Each regressor with its weight, lower and upper, in points for each unit of it."""
        return self._weights

    @property
    def weights(self) -> dict[str, float]:
        return {row["regressor"]: row["weight"] for row in self._weights.to_pylist()}

    def win_probabilities(self, entities: Iterable[Any] | None = None) -> Floats:
        """The matrix of each row's expected score against each column, with every regressor at 0.

        It is NaN between groups that never met.

        Args:
            entities: The rows and columns, at most 10,000. By default, all, in the table's order.
        """
        if isinstance(entities, str):
            raise TypeError(f"entities is {entities!r}, expected a list of ids")
        if isinstance(entities, pa.Array | pa.ChunkedArray):
            entities = entities.to_pylist()
        table = self._table
        if entities is not None:
            table = table.take(np.fromiter(map(self._row, entities), np.int64))
        advice = "Name the ones you want with entities=."
        limits.check(len(table), MOST_IN_MATRIX, "entities in a matrix", advice)

        from scipy.special import expit

        ratings = np.asarray(table["rating"]) * per_point(self.scale)
        matrix: Floats = ratings[:, None] - ratings
        expit(matrix, out=matrix)
        if "group" in table.column_names:
            group = np.asarray(table["group"])
            matrix[group[:, None] != group] = math.nan
        return matrix

    def __getitem__(self, entity: Any) -> float:
        return float(self._table["rating"][self._row(entity)].as_py())

    def __contains__(self, entity: Any) -> bool:
        return entity in self._rows

    def __iter__(self) -> Iterator[Any]:
        return iter(self._rows)

    def __len__(self) -> int:
        return len(self._table)

    @cached_property
    def _rows(self) -> dict[Any, int]:
        return dict(zip(self._table["entity"].to_pylist(), range(len(self)), strict=True))

    def _row(self, entity: Any) -> int:
        if entity not in self._rows:
            raise KeyError(f"{entity!r} is not rated. {suggest(entity, self._rows)}")
        return self._rows[entity]

    def title_and_table(self) -> tuple[str, pa.Table]:
        title, table = f"Leaderboard of {len(self):,} entities", self._table
        if "group" in table.column_names:
            title += f" in {table['group'][-1].as_py():,} groups that never met"
        if self.intervals is None:
            table = table.drop_columns(["lower", "upper", "best_rank", "worst_rank"])
        else:
            title += f", with {100 * self.level:g}% {self.intervals} intervals"
        note = "; {regressor} {weight:+.4g}"
        note += " ({lower:+.4g} to {upper:+.4g})" if self.intervals else ""
        title += "".join(map(note.format_map, self._weights.to_pylist()))
        return title, table


def ranked_in_groups(
    columns: dict[str, Any], ratings: Floats, group: Rows, kept: Bools
) -> pa.Table:
    """The kept rows by group and then by rating, with ranks that start again in each group."""
    order = np.lexsort((-ratings, group))
    is_new = np.ones(len(order), np.bool_)
    is_new[1:] = (np.diff(ratings[order]) < -_TIE) | (np.diff(group[order]) > 0)
    tier = np.empty(len(order))
    tier[order] = -np.cumsum(is_new, dtype=np.float64)
    table = ranked(columns | {"tier": tier}, kept, by="tier").drop_columns("tier")
    groups = group[order][kept[order]]
    return table.set_column(0, "rank", [np.asarray(table["rank"]) - groups.searchsorted(groups)])


def plausible_ranks(lower: Floats, upper: Floats, group: Rows) -> tuple[Rows, Rows]:
    """The best and worst rank in its group that each entity's interval leaves open."""
    # Bounds become their places among all bounds, so that groups can be set apart exactly.
    _, places = np.unique(np.concatenate([lower, upper]), return_inverse=True)
    lows, highs = places.reshape(2, -1) + group * len(places)
    end = np.sort(group).searchsorted(group, "right")
    best = 1 + end - np.sort(lows).searchsorted(highs, "right")
    return best, end - np.sort(highs).searchsorted(lows, "left")
