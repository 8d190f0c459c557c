"""The result of a sweep."""

from numbers import Integral

import numpy as np
import pyarrow as pa

from eloforge import limits
from eloforge.data.arrow import as_arrow, as_numpy
from eloforge.display import Shown
from eloforge.errors import DivergedError, suggest
from eloforge.metrics import MetricSums
from eloforge.model.elo import Elo
from eloforge.model.ensemble import Ensemble


class Sweep(Shown):
    """The metrics of each parameter set.

    Attributes:
        table: The parameters, every metric and `diverged`, with the sets in the order given. A set
            that diverged has NaN for its metrics.
        model: The model that was varied.
        params: The names of the parameters that were varied.
        metrics: The names of the metrics.
        n: How many rows were scored.
    """

    def __init__(self, model: Elo, sets: pa.Table, sums: MetricSums) -> None:
        means, diverged = sums.means(), np.isnan(sums.totals[:, 0])
        self.model, self.n = model, int(sums.counts[0])
        self.params: list[str] = sets.column_names
        self.metrics = list(means)
        for name, values in means.items():
            sets = sets.append_column(name, as_arrow(np.where(diverged, np.nan, values)))
        self.table: pa.Table = sets.append_column("diverged", as_arrow(diverged))

    def best(self, by: str = "log_loss") -> Elo:
        """The model with the best value of a metric. Ties go to the earlier set."""
        return self.top(1, by=by).members[0]

    def top(self, n: int, by: str = "log_loss") -> Ensemble:
        """An ensemble of the `n` best sets, best first. Sets that diverged are never in it."""
        if not isinstance(n, Integral) or n < 1:
            raise ValueError(f"top needs a whole number of sets, 1 or more, not {n!r}")
        sound = len(self.table) - int(as_numpy(self.table["diverged"]).sum())
        if not sound:
            raise DivergedError(f"every set diverged. Lower one of: {', '.join(self.params)}.")
        limits.check(min(n, sound), limits.MEMBERS, "members")
        best = self.table.select(self.params).take(self._ranking(by)[: min(n, sound)])
        return Ensemble(self.model.with_params(params) for params in best.to_pylist())

    def ranked(self, by: str = "log_loss") -> pa.Table:
        """`table` with the best set first, and those that diverged last."""
        return self.table.take(self._ranking(by))

    def _ranking(self, by: str) -> pa.Array:
        if by not in self.metrics:
            raise ValueError(f"there is no metric {by!r}. {suggest(by, self.metrics)}")
        values = as_numpy(self.table[by])
        keys = -values if by == "accuracy" else values, as_numpy(self.table["diverged"])
        return as_arrow(np.lexsort(keys))

    def title_and_table(self) -> tuple[str, pa.Table]:
        title = f"Sweep of {len(self.table):,} sets, scored on {self.n:,} matches, best first"
        return title, self.ranked()
