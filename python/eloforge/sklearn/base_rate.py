"""The default model of `EloRegressor`: Poisson ratings around a base rate that is learnt."""

import math
from dataclasses import replace

import numpy as np
import pyarrow as pa

from eloforge import Decay, Elo, Poisson, Regressor
from eloforge.arrays import Floats
from eloforge.data.source import Source
from eloforge.parts.scale import to_points

# A regressor on a column of ones, which the estimator supplies.
BASE_RATE = "base rate"
_BASE = Regressor(BASE_RATE, k_factor=Decay(15, 25, 0.5), default=1)
DEFAULT = Elo(k_factor=5, outcome=Poisson(), regressors=[_BASE])
# So few that a fit and its parts agree, unless the first part is tiny.
_FIRST_COUNTS = 20


def sized_for(counts: Floats) -> Elo:
    """A step is K times an error that grows with the counts, so a fixed K would diverge."""
    first = counts[~np.isnan(counts)][:_FIRST_COUNTS]
    mean = (float(first.sum()) + 1) / (len(first) + 1)
    rule = Decay(15 / mean, 25, 0.5)
    base = replace(_BASE, k_factor=rule, initial=to_points(math.log(mean), DEFAULT.scale))
    return replace(DEFAULT, k_factor=5 / max(mean, 1), regressors=[base])


class WithOnes(Source):
    def __init__(self, source: Source, side: str) -> None:
        self._source, self._side = source, side

    @property
    def names(self) -> list[str]:
        return [*self._source.names, BASE_RATE]

    def column(self, name: str) -> pa.ChunkedArray:
        if name != BASE_RATE:
            return self._source.column(name)
        return pa.chunked_array([np.ones(len(self._source.labels(self._side)))])

    def labels(self, name: str) -> pa.ChunkedArray:
        return self.column(name) if name == BASE_RATE else self._source.labels(name)
