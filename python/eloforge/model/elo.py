"""The model: an outcome, skills that learn by K rules, and terms."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, Self

from eloforge import limits
from eloforge.errors import suggest
from eloforge.model.forecaster import Forecaster
from eloforge.parts.k_factor import CONSTANT_K, Kalman, KRule, check_k_factor
from eloforge.parts.margin import Margin, SoftScore
from eloforge.parts.outcome import Goals, Logistic, Outcome
from eloforge.parts.part import USUAL_SCALE, Number, Part, ScaledDefault, Unit, parameter
from eloforge.parts.skills import HALF_LIFE, Newcomers, Season, Skill
from eloforge.parts.terms import Regressor, Slope, Term

# MacKay's approximation to a logistic curve that is averaged over a normal gap, as in Glicko.
DEFAULT_SHRINKAGE = math.pi / 8


@dataclass(frozen=True, repr=False, kw_only=True)
class Elo(Part, Forecaster):
    """A generalized Elo model. It holds no ratings: `replay` makes those.

    Args:
        k_factor: A constant K in points, or a K rule: `Decay`, `Steps` or `Kalman`.
        initial: A newcomer's rating.
        scale: The points in one power of ten of the odds. `math.log(10)` is the natural scale.
            Defaults in points, here and in the parts, are for 400 and are converted to it.
        initial_ratings: Ratings for particular entities to start from.
        outcome: `Logistic`, `Probit`, `Poisson`, `Draws` or `Goals`.
        regressors: Columns whose weights are learnt.
        terms: `Term`s, which shift the gap by a fixed weight, and `Slope`s, which scale it.
        skills: Skills beside the overall one, such as form or one for each surface.
        margin: One or several of `MarginMultiplier`, `SoftScore` and `GaussianMargin`.
        half_life: The days in which a rating decays halfway to `initial`.
        season: Reversion at each new season.
        newcomers: Starts newcomers relative to the current pool.
        temperature: Divides the gap in the forecast, but not in what ratings learn from.
        shrinkage: With `Kalman`, the forecast's gap is divided by sqrt(1 + shrinkage·v), where v is
            the variance in play on the natural scale. By default it is π/8.

    Examples:
        >>> from eloforge import Matches
        >>> run = Elo(k_factor=20).replay(Matches(winner=["A", "A"], loser=["B", "B"]))
        >>> run.forecast.round(4)
        array([0.5   , 0.5288])
    """

    k_factor: float | KRule = parameter(CONSTANT_K, 20)  # noqa: RUF009
    initial: float = parameter(Number(), 1500)
    scale: float = parameter(Number(least=1e-100, most=1e100), USUAL_SCALE)
    initial_ratings: Mapping[Any, float] | None = None
    outcome: Outcome = Logistic()  # noqa: RUF009
    regressors: Sequence[Regressor] = ()
    terms: Sequence[Term | Slope] = ()
    skills: Sequence[Skill] = ()
    margin: Margin | Sequence[Margin] | None = None
    half_life: float | None = parameter(HALF_LIFE, None)
    season: Season | None = None
    newcomers: Newcomers | None = None
    temperature: float | None = parameter(Number(Unit.DIVISOR, (0.3, 4), usual=1, above=0), None)
    shrinkage: float | None = parameter(
        Number(search=(0, 5), usual=DEFAULT_SHRINKAGE, least=0), None
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        check_k_factor(self, "k_factor")
        self._check_parts("regressors", Regressor)
        self._check_parts("terms", Term, Slope)
        self._check_parts("skills", Skill)
        if not isinstance(self.margin, Margin | None):
            self._check_parts("margin", Margin)
        for name, kind in ("outcome", Outcome), ("season", Season), ("newcomers", Newcomers):
            part = getattr(self, name)
            if not isinstance(part, kind) and (part is not None or kind is Outcome):
                raise TypeError(f"Elo: {name} is {part!r}, expected an instance of {kind.__name__}")
        if self.initial_ratings is not None:
            self._set("initial_ratings", _checked_ratings(self.initial_ratings))
        self._check_combination()
        self._scale_defaults(self.scale)

    @property
    def params(self) -> dict[str, float]:
        """Every number that is set in the model, by its dotted name."""
        return {name: _plain(x) for name, (x, _) in self.numbers().items() if x is not None}

    def with_params(self, params: Mapping[str, float]) -> Self:
        """A copy with these numbers changed, and no others: not even by a new `scale`."""
        self.check_names(params)

        def changed(name: str, value: Any, _: Number) -> Any:
            return _plain(params.get(name, value)) if name in params or "scale" in params else value

        return self._visit(changed)

    @property
    def bounds(self) -> dict[str, tuple[float, float]]:
        """The range that `tune` searches for each tunable parameter. It holds the present value."""
        bounds = {}
        for name, (value, number) in self.numbers().items():
            if value is not None and number.search is not None:
                low, high = (number.on_scale(x, self.scale, self.initial) for x in number.search)
                bounds[name] = min(low, value), max(high, value)
        return bounds

    def __hash__(self) -> int:
        return hash(tuple(self.params.items()))

    def weighted_members(self) -> list[tuple["Elo", float]]:
        return [(self, 1.0)]

    def numbers(self) -> dict[str, tuple[Any, Number]]:
        """Every parameter's value, which is `None` if it is unset, and its description."""
        numbers: dict[str, tuple[Any, Number]] = {}
        self._visit(lambda name, value, number: numbers.setdefault(name, (value, number))[0])
        if self.shrinkage is None and self._is_uncertain():
            numbers["shrinkage"] = DEFAULT_SHRINKAGE, numbers["shrinkage"][1]
        return numbers

    def check_names(self, names: Any) -> None:
        known = self.numbers()
        for name in names:
            if name not in known:
                raise ValueError(f"the model has no parameter {name!r}. {suggest(name, known)}")

    def margins(self) -> Sequence[Margin]:
        return [self.margin] if isinstance(self.margin, Margin) else self.margin or []

    def _is_uncertain(self) -> bool:
        rules = [self.k_factor, *(skill.k_factor for skill in self.skills if not skill.pace)]
        return any(isinstance(rule, Kalman) for rule in rules)

    def _check_parts(self, name: str, *kinds: type[Part]) -> None:
        given = getattr(self, name)
        parts = tuple(given or ()) if not isinstance(given, Part | str) else (given,)
        limits.check(len(parts), limits.PARTS, name)
        for part in parts:
            if not isinstance(part, kinds):
                expected = " or ".join(kind.__name__ for kind in kinds)
                raise TypeError(f"Elo: {name} holds {part!r}, expected a {expected}")
        for key, count in Counter(part.key() for part in parts).items() if parts else ():
            if count > 1:
                raise ValueError(f"Elo: {name} has {count} parts for {key!r}, expected one")
        self._set(name, parts)

    def _check_combination(self) -> None:
        """Refuses by name whatever would otherwise be ignored."""
        outcome, margins = type(self.outcome).__name__, self.margins()
        if margins and not self.outcome.takes_margin:
            raise ValueError(
                f"{type(margins[0]).__name__} is not for {outcome}, which has the counts"
            )
        if sum(isinstance(margin, SoftScore) for margin in margins) > 1:
            raise ValueError("only one SoftScore can stand in for the result")
        for part in (*self.skills, *self.regressors, *self.terms):
            if getattr(part, "pace", False) and not isinstance(self.outcome, Goals):
                raise ValueError(
                    f"{part!r} adds to the pace, which Goals has and {outcome} has not"
                )
        if taken := {"overall", "pace"} & {skill.name for skill in self.skills}:
            raise ValueError(f"the Skill name {taken.pop()!r} belongs to the model's own skill")
        if self.shrinkage is not None and not self._is_uncertain():
            raise ValueError("shrinkage needs a Kalman K rule, as no other has a variance")
        if not isinstance(self.k_factor, Kalman):
            if self.season is not None and self.season.sd is not None:
                raise ValueError(
                    "Season's sd needs k_factor=Kalman(...), as no other has a variance"
                )
        elif follower := next((each for each in self.regressors if each.k_factor is None), None):
            raise ValueError(f"Regressor {follower.name!r} needs its own k_factor beside Kalman")


def _plain(value: float) -> float:
    return float(value) if isinstance(value, ScaledDefault) else value


def _checked_ratings(given: Mapping[Any, float]) -> dict[Any, float]:
    ratings: dict[Any, float] = {}
    for entity, rating in dict(given).items():
        if not isinstance(rating, Real) or not math.isfinite(rating):
            raise ValueError(
                f"initial_ratings: {entity!r} has {rating!r}, expected a finite number"
            )
        ratings[int(entity) if isinstance(entity, Integral) else entity] = float(rating)
    if not any(all(isinstance(entity, kind) for entity in ratings) for kind in (int, str)):
        raise ValueError("initial_ratings: the ids must be all integers or all strings")
    if isinstance(low := min(ratings, default=0), int):
        high = max(ratings, default=0)
        if low < -(2**63) or high >= 2 ** (63 if low < 0 else 64):
            raise ValueError("initial_ratings: no 64-bit integer type holds all of these ids")
    return ratings
