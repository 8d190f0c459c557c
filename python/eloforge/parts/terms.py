"""Columns that shift the gap or scale it."""

import dataclasses
import math
from dataclasses import KW_ONLY, dataclass
from numbers import Real
from typing import Any, Literal, TypeAlias

import numpy as np

from eloforge.data.column import label_name
from eloforge.parts.features import Feature
from eloforge.parts.k_factor import Kalman, KRule, check_k_factor
from eloforge.parts.part import Number, Part, Unit, parameter

WEIGHT = Number(Unit.POINTS, search=(-500, 500))


@dataclass(frozen=True, repr=False)
class Equals(Part):
    """1 where a column holds this text or number, and 0 elsewhere, nulls included.

    Give it to a `Regressor`, a `Term` or a `Slope` in place of a column.

    Examples:
        >>> Slope(Equals("tournament", "Friendly"), weight=-0.1).name
        'tournament=Friendly'
    """

    column: str
    value: str | float

    def __post_init__(self) -> None:
        if isinstance(self.value, np.generic):
            self._set("value", self.value.item())
        plain = isinstance(self.column, str) and isinstance(self.value, str | int | float)
        if not plain or label_name(self.value) is None:
            raise TypeError(f"{self!r}: expected a column's name, and a text or a number")

    @property
    def label(self) -> str:
        return str(label_name(self.value))

    @property
    def default_name(self) -> str:
        return f"{self.column}={self.label}"


# A column; side a's column and side b's, of which the difference counts; a test of a column; or a
# value that the engine keeps.
Values: TypeAlias = str | tuple[str, str] | Equals | Feature


@dataclass(frozen=True, repr=False)
class Input(Part):
    """A part that reads a number in each row. Values in place of its name give it one."""

    name: Any
    _: KW_ONLY
    column: Values | None = None
    default: float | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) and self.column is None:
            values = self.name
            self._set("column", values)
            pair = isinstance(values, list | tuple)
            self._set(
                "name", "-".join(map(str, values)) if pair else getattr(values, "default_name", 0)
            )
        if isinstance(self.column, list):
            self._set("column", tuple(self.column))
        values = self.values
        pair = isinstance(values, tuple) and [type(each) for each in values] == [str, str]
        if not isinstance(self.name, str) or not (
            pair or isinstance(values, str | Equals | Feature)
        ):
            raise TypeError(
                f"{type(self).__name__}: expected a column, a pair of them, Equals or a feature"
            )
        if self.default is not None:
            finite = isinstance(self.default, Real) and math.isfinite(self.default)
            if isinstance(values, Feature) or not finite:
                raise self._refusal("default is a finite number, for a column that may be left out")
            self._set("default", float(self.default))
        super().__post_init__()

    @property
    def values(self) -> Values:
        return self.name if self.column is None else self.column

    def key(self) -> str:
        return str(self.name)

    def _refusal(self, reason: str) -> ValueError:
        return ValueError(f"{type(self).__name__} {self.name!r}: {reason}")


@dataclass(frozen=True, repr=False, kw_only=True)
class Shift(Input):
    """A value that is added to the gap with some weight."""

    signed: bool = False
    pace: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.pace and (self.signed or not isinstance(self.values, str | Equals)):
            raise self._refusal("the pace cannot change sign with the sides")
        if self.signed and isinstance(self.values, Equals):
            raise self._refusal("Equals is 1 or 0, so it cannot change sign with the sides")


@dataclass(frozen=True, repr=False, kw_only=True)
class Regressor(Shift):
    """Adds w·x to the gap, and learns w: w += k·(y − E)·x, less k·λ·sign(w) or 2·k·λ·w.

    Args:
        name: Its name in `ratings.weights`, and its column unless `column` is given. A pair of
            columns or a feature may stand here too.
        column: A column; a pair of them, side a's and side b's, of which x is the difference;
            `Equals`; or a feature such as `Experience()`.
        default: The value of a column that a forecast leaves out. Without one, a pair of columns
            belongs to the entities, as age does: ratings remember each one's last value, and
            count it in tables.
        signed: Declares that the column changes sign with the sides. With `winner=` and `loser=`,
            a single column is refused without it.
        pace: With `Goals`, whether it adds to both sides' goals and not to the gap.
        k_factor: In points. By default, the model's. A K rule's n counts all rated matches.
        initial: The first weight, in points.
        penalty: `"l1"` or `"l2"`.
        lambda_reg: The penalty's λ.

    Examples:
        >>> home = Regressor("home", k_factor=1, penalty="l1", lambda_reg=0.1)
        >>> rank = Regressor("rank", column=("winner_log_rank", "loser_log_rank"), k_factor=0.5)
    """

    k_factor: float | KRule | None = parameter(Number(Unit.POINTS, (0, 50), least=0), None)  # noqa: RUF009
    initial: float = parameter(WEIGHT, 0)
    penalty: Literal["l1", "l2"] | None = None
    lambda_reg: float | None = parameter(Number(search=(0, 1), least=0), None)

    def __post_init__(self) -> None:
        super().__post_init__()
        check_k_factor(self, "k_factor")
        if isinstance(self.k_factor, Kalman):
            raise self._refusal("a weight cannot learn by Kalman")
        if self.penalty not in (None, "l1", "l2"):
            raise self._refusal(f'penalty is {self.penalty!r}, not "l1" or "l2"')
        if (self.lambda_reg is None) if self.penalty else self.lambda_reg:
            raise self._refusal("penalty and lambda_reg need each other")

    def _number(self, field: dataclasses.Field[Any]) -> Number:
        if field.name == "lambda_reg" and self.penalty == "l2":
            return Number(Unit.PER_POINT, search=(0, 0.01), least=0)
        if field.name == "lambda_reg" and self.penalty is None:
            return Number(least=0, most=0 if self.lambda_reg in (None, 0) else float("inf"))
        return super()._number(field)


@dataclass(frozen=True, repr=False, kw_only=True)
class Term(Shift):
    """Adds weight·x to the gap. The weight is fixed, and can be swept and tuned.

    `name`, `column`, `default`, `signed` and `pace` are as for `Regressor`.

    Args:
        weight: In points.
        forecast_only: Whether it shifts only the forecast, and not what the ratings learn from.

    Examples:
        >>> home = Term("home", weight=65)
    """

    weight: float = parameter(WEIGHT, 0)
    forecast_only: bool = False


@dataclass(frozen=True, repr=False, kw_only=True)
class Slope(Input):
    """Multiplies the gap by 1 + weight·x, where x is a column that is the same for both sides.

    The column may be an `Equals`, and have a `default`. Several slopes add up in one factor.

    Examples:
        The favourite is safer over five sets:

        >>> longer = Slope("best_of_5", weight=0.4)
    """

    weight: float = parameter(Number(search=(-1, 2)), 0)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.values, str | Equals):
            raise self._refusal("a slope is the same for both sides, so it takes one column")
