"""Further skills, and what time does to all of them."""

from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass

from eloforge import limits
from eloforge.data.column import label_name
from eloforge.parts.k_factor import CONSTANT_K, KRule, check_k_factor
from eloforge.parts.part import Number, Part, Unit, parameter

HALF_LIFE = Number(Unit.HALF_LIFE, search=(1, 50_000), usual=1000, above=0)


@dataclass(frozen=True, repr=False)
class Skill(Part):
    """A skill that adds to the overall rating. It starts at 0 and learns by its own K rule.

    Args:
        name: Its name in parameters and tables.
        k_factor: A constant K in points, or a K rule. Its n counts the matches in this context.
        context: A column, such as the surface or the map. Each entity then has one such skill for
            each of its values. Where the column is null, the skill takes no part.
        half_life: The days in which the skill fades halfway to 0, which makes it form.
        transfer: `transfer[x][y]` is the share of the skill in context x that counts in context y.
        pace: With `Goals`, whether it adds to the pace and not to the rating.

    Examples:
        >>> form = Skill("form", k_factor=8, half_life=80)
        >>> surface = Skill("surface", context="surface", transfer={"Hard": {"Grass": 0.5}})
    """

    name: str
    _: KW_ONLY
    k_factor: float | KRule = parameter(CONSTANT_K, 10)  # noqa: RUF009
    context: str | None = None
    half_life: float | None = parameter(HALF_LIFE, None)
    transfer: Mapping[object, Mapping[object, float]] | None = parameter(
        Number(search=(-1, 1)), None
    )
    pace: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        check_k_factor(self, "k_factor")
        if self.transfer is None:
            return
        if self.context is None:
            raise ValueError(f"Skill {self.name!r}: transfer needs a context to carry between")
        rows = self.transfer.items() if isinstance(self.transfer, Mapping) else [(None, None)]
        if not all(isinstance(row, Mapping) and _are_others(source, row) for source, row in rows):
            raise ValueError(
                f"Skill {self.name!r}: transfer maps each context to its shares in the others, "
                'as in {"Hard": {"Grass": 0.5}}'
            )
        limits.check(sum(map(len, self.transfer.values())), limits.TRANSFERS, "transfers")

    def key(self) -> str:
        return self.name


def _are_others(source: object, targets: Iterable[object]) -> bool:
    own, others = label_name(source), set(map(label_name, targets))
    return own is not None and not others & {own, None}


@dataclass(frozen=True, repr=False)
class Season(Part):
    """At an entity's first match of a new season, each of its skills moves part of the way back.

    Args:
        column: The column that holds the season.
        revert: The share of the way, from 0 to 1.
        to: The rating that the overall skill moves towards; by default, the initial rating.
            Further skills move towards 0.
        sd: With a `Kalman` K rule, the standard deviation in points of the change between seasons.
    """

    column: str = "season"
    _: KW_ONLY
    revert: float = parameter(Number(search=(0, 1), least=0, most=1), 0.25)
    to: float | None = parameter(Number(Unit.RATING, search=(-400, 400)), None)
    sd: float | None = parameter(Number(Unit.POINTS, search=(0, 400), least=0), None)


@dataclass(frozen=True, repr=False, kw_only=True)
class Newcomers(Part):
    """A newcomer starts at G + offset, where G follows the ratings of those who are playing.

    G starts at the initial rating. After each match, G += rate · (the sides' mean rating − G).

    Args:
        offset: In points.
        rate: From 0 to below 1.
    """

    offset: float = parameter(Number(Unit.POINTS, search=(-600, 600)), 0)
    rate: float = parameter(Number(search=(0, 0.1), least=0, below=1), 0.002)
