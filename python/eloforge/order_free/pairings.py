"""Rows summed into pairings: a pair of entities with one value of each regressor."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from eloforge import _core
from eloforge.arrays import Floats, Rows
from eloforge.data.batch import Batch, Needs
from eloforge.data.matches import Matches
from eloforge.data.selection import batch_of
from eloforge.engine.program import compile_members
from eloforge.errors import InputError, some
from eloforge.model.elo import Elo
from eloforge.parts.features import Feature
from eloforge.parts.scale import to_points
from eloforge.parts.terms import Regressor

POSITION_BIAS = "position_bias"

# A weight that is moved by about the first must come back to within the second.
_NUDGE, _RETURN = 0.3, 1e-5


@dataclass
class Pairings:
    """The regression, on the natural scale. Its unknowns are the ratings and then the weights.

    Rows' weights average 1, and each regressor is divided by its entry in `spans`.
    """

    batch: Batch
    regressors: list[str]
    spans: Floats
    # A row for each pairing. `wins`, flattened, has two places a pairing.
    pairs: NDArray[np.uint32]
    values: Floats
    wins: Floats
    # A row for each regressor: the λ₁ and λ₂ of λ₁|w| + λ₂w², for all the rows together.
    penalties: Floats
    # Each entity's number of rated rows.
    matches: Rows
    # Each row's slot for side a, or −1 if it is not rated. Only intervals need it.
    places: Rows

    @classmethod
    def of(cls, matches: Matches, model: Elo, *, position_bias: bool, with_places: bool) -> Self:
        batch = batch_of(matches, Needs("binary"))
        regressors = list(model.regressors)
        columns = [_column(matches, regressor) for regressor in regressors]
        if position_bias:
            _check_position_bias(matches, regressors)
            regressors.insert(0, Regressor(POSITION_BIAS))
            columns.insert(0, np.ones(len(matches)))
        batch = batch._replace(numbers=columns, weight=_relative_weights(matches))
        pairs, values, wins, played, places = _core.pairings(batch, with_places)
        values = values.reshape(len(pairs) // 2, len(regressors))
        spans = np.abs(values).max(axis=0, initial=0)
        spans[spans == 0] = 1
        values /= spans
        # An L2 penalty pulls in proportion to the weight in points, as it does in a replay.
        strengths = np.reshape([_penalty(regressor) for regressor in regressors], (-1, 2))
        strengths = strengths * [1, to_points(1, model.scale)] / spans[:, None]
        strengths[:, 1] /= spans
        return cls(
            batch=batch,
            regressors=[regressor.name for regressor in regressors],
            spans=spans,
            pairs=pairs.reshape(-1, 2),
            values=values,
            wins=wins.reshape(-1, 2),
            penalties=strengths * played.sum() / 2,
            matches=played,
            places=places,
        )

    @property
    def entities(self) -> int:
        return len(self.matches)

    @property
    def design(self) -> tuple[int, NDArray[np.uint32], Floats, Floats]:
        return self.entities, self.pairs.ravel(), self.values.ravel(), self.penalties.ravel()

    def solve(self) -> Floats:
        """The unknowns with the least loss. Only differences between the ratings mean anything."""
        start = np.zeros(self.entities + len(self.regressors))
        solution = _core.bradley_terry(self.design, self.wins.ravel(), start)
        if len(self.pairs) and not self.penalties[:, 1].all():
            self._check_determined(solution)
        return converged(solution)

    def chances(self, unknowns: Floats) -> Floats:
        """Both sides' chances in each pairing."""
        gaps = unknowns[self.pairs[:, 0]] - unknowns[self.pairs[:, 1]]
        gaps += self.values @ unknowns[self.entities :]
        return np.exp(-np.logaddexp(0, np.stack([-gaps, gaps], axis=1)))

    def curvature(self, chances: Floats) -> Floats:
        """The loss's second derivative in each pairing's gap."""
        curvature: Floats = self.wins.sum(axis=1) * chances[:, 0] * chances[:, 1]
        return curvature

    def by_entity(self, amounts: Floats) -> Floats:
        """Sums an amount for each slot."""
        return np.bincount(self.pairs.ravel(), amounts.ravel(), self.entities).astype(np.float64)

    def _check_determined(self, solution: Floats) -> None:
        """Where the loss is flat, or falls for ever, a second fit from nearby ends elsewhere.

        Unlike a test of the Hessian's rank, this takes no more memory than the fit.
        """
        first, loose = self.entities, self.penalties[:, 1] == 0
        if np.isfinite(solution).all():
            # A weight that its L1 penalty holds at 0 is decided, however flat the loss.
            loose &= (self.penalties[:, 0] == 0) | (solution[first:] != 0)
            start = solution.copy()
            start[first:] += loose * _NUDGE * np.sin(np.arange(len(loose)) + 1)
            again = _core.bradley_terry(self.design, self.wins.ravel(), start)[first:]
            loose &= ~np.isclose(again, solution[first:], rtol=_RETURN, atol=_RETURN)
        if loose.any():
            names = some(repr(self.regressors[index]) for index in np.flatnonzero(loose))
            raise InputError(
                f"the matches do not determine the weight of {names}: it follows from who played "
                "or from the other regressors, or it never points to the loser. Leave it out, or "
                'make it a Regressor with penalty="l2".'
            )


def converged(unknowns: Floats) -> Floats:
    if not np.isfinite(unknowns).all():
        raise InputError(
            "the fit did not converge: look for weights or regressors that differ from row to row "
            "by many powers of ten"
        )
    return unknowns


def _column(matches: Matches, regressor: Regressor) -> Floats:
    if isinstance(regressor.values, Feature):
        raise ValueError(
            f"Regressor {regressor.name!r} depends on the order of the rows, which a leaderboard "
            "does not. Give it a column."
        )
    needs = compile_members([(Elo(regressors=[regressor]), 1.0)]).needs
    return batch_of(matches, needs).numbers[0]


def _penalty(regressor: Regressor) -> list[float]:
    return [(regressor.lambda_reg or 0) * (regressor.penalty == kind) for kind in ("l1", "l2")]


def _check_position_bias(matches: Matches, regressors: Sequence[Regressor]) -> None:
    if matches.ordered.winner_first:
        raise InputError(
            "position_bias needs to know who stood first, and winner= and loser= do not say: "
            "use a=, b= and score="
        )
    if any(regressor.name == POSITION_BIAS for regressor in regressors):
        raise ValueError(f"a regressor is called {POSITION_BIAS!r} already: rename it")


def _relative_weights(matches: Matches) -> Floats | None:
    if matches.ordered.weight is None:
        return None
    weights = np.where(np.isnan(matches.ordered.score), 0.0, matches.ordered.weight)
    if rated := np.count_nonzero(weights):
        # In two steps, as the sum of the weights themselves may overflow.
        weights /= weights.max()
        weights *= rated / weights.sum()
    return weights
