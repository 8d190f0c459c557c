"""How a source writes its dates and numbers: what the user says, and what the cells show."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

from eloforge.errors import InputError

MISSING = frozenset(["", "na", "n/a", "#n/a", "nan", "nat", "null", "none", "-", "–", "\u2014"])


class AmbiguousError(InputError):
    """A cell can be read in two ways, and so far nothing else in its column tells which."""


def attempt(parse: Callable[..., Any], column: object, **options: object) -> Any:
    """What a column is parsed to, or `None` if its cells are not of that kind."""
    try:
        return parse(column, **options)
    except AmbiguousError:
        raise
    except InputError:
        return None


@dataclass
class Evidence:
    """What a column has shown of two rival readings, such as day first and month first."""

    # The readings, 0 or 1, that some cell has needed.
    needed: set[int] = field(default_factory=set)
    # Whether some cell has made sense under both.
    ambiguous: bool = False


@dataclass(kw_only=True)
class Notation:
    """The batches of a stream share one, so that they all read a column alike."""

    day_first: bool | None = None
    date_format: str | None = None
    decimal: Literal[".", ","] | None = None
    usual_decimal: Literal[".", ","] = "."
    # By the column's name, and whether it is read as "dates" or as "numbers".
    evidence: dict[tuple[str, str], Evidence] = field(default_factory=dict)
    # Whether a column's numbers are dates such as 20240131.
    compact_dates: dict[str, bool] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.day_first not in (None, True, False):
            raise ValueError(f"day_first must be True or False, got {self.day_first!r}")
        if self.decimal not in (None, ".", ","):
            raise ValueError(f'decimal must be "." or ",", got {self.decimal!r}')
        if self.date_format is not None and "%" not in self.date_format:
            raise ValueError(
                f'date_format= is {self.date_format!r}, expected a pattern such as "%d/%m/%Y"'
            )

    def shown(self, column: str, kind: str) -> Evidence:
        return self.evidence.setdefault((column, kind), Evidence())
