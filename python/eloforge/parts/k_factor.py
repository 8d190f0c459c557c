"""K rules: how far one result moves a rating. A plain number is a constant K."""

from collections.abc import Sequence
from dataclasses import dataclass

from eloforge.parts.part import Number, Part, Unit, parameter

CONSTANT_K = Number(Unit.POINTS, search=(0, 200), usual=20, least=0)


class KRule(Part):
    """The engine has a rule of the same name, with the same fields."""


@dataclass(frozen=True, repr=False)
class Decay(KRule):
    """K(n) = a / (b + n)^c, where n is the number of rated matches that the entity has played.

    `a` is in points.

    Examples:
        >>> Decay(250, 5, 0.4)
        Decay(a=250, b=5, c=0.4)
    """

    a: float = parameter(Number(Unit.POINTS, search=(0, 1000), usual=250, least=0))
    b: float = parameter(Number(search=(0.5, 100), usual=5, above=0))
    c: float = parameter(Number(search=(0, 1.5), usual=0.4, least=0))


@dataclass(frozen=True, repr=False)
class Steps(KRule):
    """K is `k[0]` points at first, and `k[i + 1]` once the entity has played `after[i]` matches.

    Examples:
        K is 40 below 30 matches, and then 20:

        >>> Steps([40, 20], after=[30])
        Steps(k=(40, 20), after=(30,))
    """

    k: Sequence[float] = parameter(CONSTANT_K)
    after: Sequence[float] = parameter(Number(least=0, rising=True))

    def __post_init__(self) -> None:
        super().__post_init__()
        lists = isinstance(self.k, tuple) and isinstance(self.after, tuple)
        if not lists or len(self.k) != len(self.after) + 1 or sorted(self.after) != [*self.after]:
            raise ValueError("Steps: after must be a rising list, and k a list that is one longer")


@dataclass(frozen=True, repr=False, kw_only=True)
class Kalman(KRule):
    """K follows a variance V, which grows with idle time and shrinks with play, as in Glicko.

    A result moves the rating and V to the mean and variance of the posterior. On the natural scale,
    with v the sum of the variances in play, k = 1 / √(1 + π·v/8) and p = σ(k·gap), the rating moves
    by V·k·(y − p), and V falls by V²·k²·p·(1 − p).

    Args:
        sd: A newcomer's standard deviation, in points.
        drift: The standard deviation, in points, of one day's change in skill. Where times are
            numbers, a day is one unit of them.
    """

    sd: float = parameter(Number(Unit.POINTS, search=(1, 800), least=0), 350)
    drift: float = parameter(Number(Unit.POINTS, search=(0, 40), least=0), 2)


def check_k_factor(owner: Part, name: str) -> None:
    rule = getattr(owner, name)
    if isinstance(rule, Part) and not isinstance(rule, KRule):
        raise TypeError(
            f"{type(owner).__name__}: {name} is {rule!r}, expected a number or a K rule"
        )
