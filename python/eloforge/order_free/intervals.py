"""How far the estimate may be from the truth: by the bootstrap, or by the sandwich."""

import math
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from eloforge import _core
from eloforge.arrays import Bools, Floats, Rows
from eloforge.order_free.graph import Graph
from eloforge.order_free.pairings import Pairings, converged
from eloforge.order_free.units import Units
from eloforge.progress import Progress

# Keeps the Hessian invertible where only its L1 penalty decides a weight.
_RIDGE = 1e-9
# Rows this wide and this full are multiplied faster as a dense matrix.
_WIDE, _FULL = 100, 0.1


class Anchor(NamedTuple):
    """An entity, and the unknowns that are measured from it: the ratings of its group."""

    entity: int
    moves: Bools


class Errors(NamedTuple):
    """The lower and upper bounds of each unknown, less its estimate, in two rows."""

    centred: Floats
    anchored: Floats


@dataclass
class Uncertainty:
    pairings: Pairings
    graph: Graph
    estimate: Floats
    units: Units
    # How many rows or clusters each entity is seen in.
    seen: Rows
    clusters: int | None
    level: float
    anchor: Anchor | None

    def bootstrap(self, resamples: int, seed: int, threads: int) -> Errors:
        random = np.random.default_rng(seed)
        seeds = random.integers(2**64, size=resamples, dtype=np.uint64)
        with Progress("Resampling", resamples, " resamples") as progress:
            solutions = _core.bootstrap(
                self.pairings.design, self.units, self.estimate, seeds, threads, progress
            )
        errors = converged(solutions).reshape(resamples, -1)
        self.graph.centre(errors)
        # The fit exaggerates gaps a little and a resample does so again, so resamples are measured
        # from their own median. An L1 weight is not: those that are exactly 0 must stay so.
        lassoed = np.pad(self.pairings.penalties[:, 0] > 0, (self.pairings.entities, 0))
        errors -= np.where(lassoed, self.estimate, np.median(errors, axis=0))
        # Dirichlet weights on n units have n/(n + 1) of the variance of drawing the units.
        errors *= self._widening() * math.sqrt(1 + 1 / self.units.counts.sum())
        missing = self._missing_variance(np.einsum("ij,ij->j", errors, errors) / resamples)
        thin = np.flatnonzero(missing)
        errors[:, thin] += random.normal(0, np.sqrt(missing[thin]), (resamples, len(thin)))

        tails = [(1 - self.level) / 2, (1 + self.level) / 2]
        centred = anchored = np.quantile(errors, tails, axis=0, method="weibull")
        if self.anchor is not None:
            errors[:, self.anchor.moves] -= errors[:, [self.anchor.entity]]
            anchored = np.quantile(errors, tails, axis=0, method="weibull")
        return Errors(centred, anchored)

    def sandwich(self) -> Errors:
        chances, design = self.pairings.chances(self.estimate), self._design()
        bread = np.linalg.inv(self._hessian(design, chances))
        half = bread @ self._meat(design, chances) * self._widening() ** 2
        variances = np.einsum("ij,ij->i", half, bread)
        missing = self._missing_variance(variances)
        centred = anchored = variances + missing
        if self.anchor is not None:
            entity, moves = self.anchor
            anchored = centred + moves * (centred[entity] - 2 * half @ bread[entity])
            anchored[entity] = 0
        reach = np.array([[-1.0], [1.0]]) * self._normal_quantile()
        return Errors(*(reach * np.sqrt(np.maximum(each, 0)) for each in (centred, anchored)))

    def _normal_quantile(self) -> float:
        return -NormalDist().inv_cdf((1 - self.level) / 2)

    def _widening(self) -> float:
        """The usual small-sample corrections: HC1 for rows, CR1 and Student's t for clusters."""
        rated = self.pairings.matches > 0
        unknowns = rated.sum() - self.graph.group[rated].max() - 1 + len(self.pairings.regressors)
        rows = self.pairings.wins.sum()
        freedom = max(rows - unknowns, 1)
        if (clusters := self.clusters) is None:
            return math.sqrt(rows / freedom)

        from scipy.special import stdtrit

        student = -float(stdtrit(clusters - 1, (1 - self.level) / 2)) / self._normal_quantile()
        return student * math.sqrt(clusters / (clusters - 1) * (rows - 1) / freedom)

    def _missing_variance(self, variances: Floats) -> Floats:
        """Both methods measure how units disagree, so one draw, or one cluster, would look like
        certainty. A rating gets at least the variance that the model expects from one unit."""
        pairings = self.pairings
        hessian_diagonal = pairings.by_entity(
            pairings.curvature(pairings.chances(self.estimate)).repeat(2)
        )
        least = np.zeros(len(variances))
        np.divide(
            1,
            hessian_diagonal * self.seen,
            out=least[: pairings.entities],
            where=hessian_diagonal > 0,
        )
        return np.where(least > 0, np.maximum(least - variances, 0), 0)

    def _design(self) -> Any:
        """A sparse row for each pairing: the slope of its gap in each unknown."""
        from scipy import sparse

        pairs = self.pairings.pairs
        entries = np.tile([1.0, -1.0], len(pairs)), pairs.ravel(), np.arange(0, pairs.size + 1, 2)
        sides = sparse.csr_array(entries, (len(pairs), self.pairings.entities))
        return sparse.hstack([sides, sparse.csr_array(self.pairings.values)], format="csr")

    def _hessian(self, design: Any, chances: Floats) -> Floats:
        pairings, group = self.pairings, self.graph.group
        hessian: Floats = _weighted_square(design, pairings.curvature(chances))
        weights = np.arange(pairings.entities, len(hessian))
        hessian[weights, weights] += 2 * pairings.penalties[:, 1]
        lassoed = weights[pairings.penalties[:, 0] > 0]
        hessian[lassoed, lassoed] += _RIDGE * (1 + hessian[lassoed, lassoed])
        # No unit pulls on a group's mean, so holding it with any force centres the errors.
        hessian[: pairings.entities, : pairings.entities] += group[:, None] == group
        return hessian

    def _meat(self, design: Any, chances: Floats) -> Floats:
        """The covariance of the units' pulls on the unknowns."""
        from scipy import sparse

        (counts, bounds, slots, amounts), first = self.units, self.pairings.entities
        surprises = amounts * (chances[:, ::-1] * [1, -1]).ravel()[slots]
        pulls = sparse.csr_array((surprises, slots // 2, bounds), (len(counts), len(chances)))
        pulls = pulls @ design
        # Each unit bears its share of the penalties, which balance the pull on the weights.
        sizes, on_weights = np.add.reduceat(amounts, bounds[:-1]), pulls[:, first:].toarray()
        on_weights -= np.outer(sizes, counts @ on_weights / (counts @ sizes))
        pulls = sparse.hstack([pulls[:, :first], sparse.csr_array(on_weights)], format="csr")
        return _weighted_square(pulls, counts)


def _weighted_square(matrix: Any, weights: Floats) -> Floats:
    """The dense Mᵀ·diag(weights)·M of a sparse M."""
    if matrix.shape[1] > _WIDE and matrix.nnz > _FULL * math.prod(matrix.shape):
        dense = matrix.toarray()
        return np.asarray(dense.T * weights @ dense)
    return np.asarray((matrix.T @ matrix.multiply(weights[:, None])).toarray())
