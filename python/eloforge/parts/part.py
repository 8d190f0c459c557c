"""What every part of a model shares: named parameters that know their unit and their range."""

import dataclasses
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import Enum
from numbers import Integral, Real
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np


class Unit(Enum):
    """How a parameter relates to the engine's natural scale."""

    NONE = "none"
    POINTS = "points"
    PER_POINT = "per point"
    RATING = "rating"
    HALF_LIFE = "half-life"
    DIVISOR = "divisor"


USUAL_SCALE = 400
_POWER_OF_SCALE = {Unit.POINTS: 1, Unit.RATING: 1, Unit.PER_POINT: -1}


class ScaledDefault(float):
    """A default in points, or per point. Its type tells a model to convert it to its own scale."""

    __slots__ = ()


@dataclass(frozen=True)
class Number:
    """A parameter's unit, the values that make sense, and the range that `tune` searches.

    `search` and `usual` are for a scale of 400 and an initial rating of 0. Without a `search`,
    `tune` leaves the parameter alone unless it is named. `usual` is where it starts when it does
    not trust the model's own value: the field's default, if that is a number.
    """

    unit: Unit = Unit.NONE
    search: tuple[float, float] | None = None
    usual: float = 0
    least: float = -math.inf
    above: float = -math.inf
    most: float = math.inf
    below: float = math.inf
    # For a field of several numbers: whether each must be at least the one before it.
    rising: bool = False

    def on_scale(self, value: float, scale: float, initial: float) -> float:
        """Converts a value from a scale of 400 and an initial rating of 0."""
        factor = (scale / USUAL_SCALE) ** _POWER_OF_SCALE.get(self.unit, 0)
        return value * factor + (initial if self.unit is Unit.RATING else 0)

    def allows(self, value: Any) -> Any:
        inside = (value >= self.least) & (value > self.above)
        return inside & (value <= self.most) & (value < self.below)

    def expected(self) -> str:
        words = ["at least", "above", "at most", "below"]
        limits = zip(words, (self.least, self.above, self.most, self.below), strict=True)
        terms = " and ".join(f"{word} {limit:g}" for word, limit in limits if math.isfinite(limit))
        return f"a finite number {terms}".strip()


def parameter(number: Number, default: Any = dataclasses.MISSING) -> Any:
    """Declares a field that holds a number, several numbers, or a part in their place."""
    if isinstance(default, int | float):
        number = dataclasses.replace(number, usual=default)
        if default and number.unit in _POWER_OF_SCALE:
            default = ScaledDefault(default)
    return dataclasses.field(default=default, metadata={"number": number})


# Given a parameter's dotted name, its value (`None` if it is unset) and its `Number`, returns the
# value that it is to have.
Visit: TypeAlias = Callable[[str, Any, Number], Any]

# For a field with one of these annotations: what it may hold, and how to say that.
_PLAIN: dict[Any, tuple[Any, str]] = {
    str: (str, "a name"),
    str | None: (str | None, "a column's name"),
    bool: (bool, "True or False"),
}


class Description:
    """A frozen dataclass that JSON names by its class: a part, a model or an ensemble."""

    __dataclass_fields__: ClassVar[dict[str, dataclasses.Field[Any]]]
    kinds: ClassVar[dict[str, type["Description"]]] = {}

    def __init_subclass__(cls) -> None:
        Description.kinds.setdefault(cls.__name__, cls)


class Part(Description):
    """One piece of a model."""

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            if (value := getattr(self, field.name)) is field.default:
                continue
            if "number" in field.metadata:
                self._set(field.name, self._checked(field, value))
            elif field.type in _PLAIN:
                kinds, expected = _PLAIN[field.type]
                if not isinstance(value, kinds):
                    name = f"{type(self).__name__}: {field.name}"
                    raise TypeError(f"{name} is {value!r}, expected {expected}")

    def _checked(self, field: dataclasses.Field[Any], value: Any, depth: int = 0) -> Any:
        if value is None and field.default is None and not depth:
            return None
        if type(value) in (int, float) and self._number(field).allows(value):
            return value
        if type(value) is type(field.default) is ScaledDefault and not depth:
            return value
        if isinstance(value, Part) and "KRule" in str(field.type):
            return value
        mappings, sequences = map(str(field.type).count, ("Mapping", "Sequence"))
        if depth < mappings and isinstance(value, Mapping):
            return {key: self._checked(field, each, depth + 1) for key, each in value.items()}
        if depth < sequences and isinstance(value, list | tuple | np.ndarray):
            return tuple(self._checked(field, each, depth + 1) for each in value)
        number = self._number(field)
        if isinstance(value, bool) or not isinstance(value, Real) or not number.allows(value):
            name = f"{type(self).__name__}: {field.name}"
            raise ValueError(f"{name} is {value!r}, expected {number.expected()}")
        return int(value) if isinstance(value, Integral) else float(value)

    def _set(self, name: str, value: Any) -> None:
        object.__setattr__(self, name, value)

    def _number(self, field: dataclasses.Field[Any]) -> Number:
        number: Number = field.metadata["number"]
        return number

    def key(self) -> str:
        """The part's name in a list of parts."""
        return type(self).__name__

    def _visit(self, visit: Visit, prefix: str = "") -> Self:
        """Calls `visit` on every parameter. Returns the part with the values that it returned."""
        changes = {}
        for field in dataclasses.fields(self):
            old = getattr(self, field.name)
            number = self._number(field) if "number" in field.metadata else None
            if (new := _visit(old, prefix + field.name, number, visit)) is not old:
                changes[field.name] = new
        return dataclasses.replace(self, **changes) if changes else self

    def _scale_defaults(self, scale: float) -> None:
        """For a model that is being built. Its parts may be shared, so they are replaced."""

        def convert(_: str, value: Any, number: Number) -> Any:
            if type(value) is not ScaledDefault:
                return value
            converted = number.on_scale(number.usual, scale, 0)
            return value if converted == value else ScaledDefault(converted)

        for name, field in self.__dataclass_fields__.items():
            if (value := getattr(self, name)) and isinstance(value, (ScaledDefault, Part, tuple)):
                self._set(name, _visit(value, name, field.metadata.get("number"), convert))

    def __repr__(self) -> str:
        values = ((field, getattr(self, field.name)) for field in dataclasses.fields(self))
        shown = (
            f"{field.name}={_brief(value)}"
            for field, value in values
            if not _goes_without_saying(value, field.default)
        )
        return f"{type(self).__name__}({', '.join(shown)})"


def _goes_without_saying(value: Any, default: Any) -> bool:
    # A given K of 20 is not the default, which is another number on another scale.
    given = isinstance(default, ScaledDefault) and not isinstance(value, ScaledDefault)
    return not given and bool(value == default)


def _visit(value: Any, name: str, number: Number | None, visit: Visit) -> Any:
    if isinstance(value, Part):
        return value._visit(visit, f"{name}.")
    if isinstance(value, tuple):
        keys = [each.key() if isinstance(each, Part) else at for at, each in enumerate(value)]
        items = [_visit(v, f"{name}.{k}", number, visit) for k, v in zip(keys, value, strict=True)]
        return value if all(map(lambda a, b: a is b, items, value)) else tuple(items)
    if number is None:
        return value
    if isinstance(value, Mapping):
        mapped = {key: _visit(each, f"{name}.{key}", number, visit) for key, each in value.items()}
        return value if mapped == value else mapped
    return visit(name, value, number)


def _brief(value: Any) -> str:
    if isinstance(value, Mapping) and len(value) > 6:
        return f"{{{len(value):,} entries}}"
    if isinstance(value, tuple) and value and isinstance(value[0], Part):
        return repr(list(value))
    return f"{value:.6g}" if isinstance(value, float) else repr(value)
