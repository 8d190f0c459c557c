"""Several models whose forecasts are averaged."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from eloforge import limits
from eloforge.model.elo import Elo
from eloforge.model.forecaster import Forecaster
from eloforge.parts.part import Description


@dataclass(frozen=True, init=False, repr=False)
class Ensemble(Description, Forecaster):
    """Forecasts the mean of its members' forecasts. It replays, predicts and saves like a model.

    Members that differ only in their parameters share SIMD lanes. An entity's rating is the mean of
    the members' ratings on the first member's scale. In it, a member's weight is divided by its
    temperature, as its say in the forecast is.

    Args:
        members: Models, or other ensembles, that forecast the same kind of result.
        weights: One for each member, which are scaled to add up to 1. By default they are equal.

    Examples:
        >>> Ensemble([Elo(k_factor=10), Elo(k_factor=40)], weights=[3, 1]).weights
        (0.75, 0.25)
    """

    members: tuple[Elo, ...]
    weights: tuple[float, ...]

    def __init__(
        self, members: Iterable[Forecaster], *, weights: Iterable[float] | None = None
    ) -> None:
        given = list(members)
        if not given or not all(isinstance(member, Forecaster) for member in given):
            raise ValueError("an Ensemble needs a list of one or more models")
        shares = [1.0] * len(given) if weights is None else [float(each) for each in weights]
        total = math.fsum(map(abs, shares))
        if len(shares) != len(given) or min(shares) < 0 or not 0 < total < math.inf:
            raise ValueError(f"weights must be {len(given)} finite numbers of 0 or more, not all 0")
        # Weights that add up already are left alone, so that saving and loading changes no bit.
        total = 1.0 if math.isclose(total, 1, rel_tol=1e-14) else total
        flat = [
            (model, share / total * weight)
            for member, share in zip(given, shares, strict=True)
            for model, weight in member.weighted_members()
        ]
        limits.check(len(flat), limits.MEMBERS, "members")
        object.__setattr__(self, "members", tuple(model for model, _ in flat))
        object.__setattr__(self, "weights", tuple(weight for _, weight in flat))
        if len({model.outcome.kind for model in self.members}) > 1:
            outcomes = sorted({type(model.outcome).__name__ for model in self.members})
            raise ValueError(f"{' and '.join(outcomes)} forecast different things: keep one kind")
        if len(seasons := {model.season.column for model in self.members if model.season}) > 1:
            raise ValueError(f"the members' Seasons must share one column, not {sorted(seasons)}")

    def __len__(self) -> int:
        return len(self.members)

    def __repr__(self) -> str:
        shown = [f"  {weight:.3f}  {model!r}" for model, weight in self.weighted_members()[:5]]
        rest = [f"  … and {len(self) - 5:,} more"] if len(self) > 5 else []
        return "\n".join([f"Ensemble of {len(self):,} models", *shown, *rest])

    def weighted_members(self) -> list[tuple[Elo, float]]:
        return list(zip(self.members, self.weights, strict=True))
