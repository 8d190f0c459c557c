"""The parameters that are tuned, as the unit cube that the optimiser sees."""

import math
from collections.abc import Collection, Iterable, Mapping
from numbers import Real
from typing import TypeAlias

import numpy as np

from eloforge import limits
from eloforge.arrays import Floats
from eloforge.model.elo import Elo
from eloforge.parts.part import Number
from eloforge.search.spaces import _sobol

Range: TypeAlias = tuple[float, float]
Wanted: TypeAlias = str | Iterable[str] | Mapping[str, Range | None] | None

# A positive range whose ends are this many times apart is searched in the logarithm.
WIDE = 10
MOST_PARAMETERS = 1_000


class Space:
    """Each parameter's range, stretched from 0 to 1.

    Attributes:
        bounds: The range of each parameter that is tuned.
        start: The model's own values, moved into range. One that is unset has its usual value.
        usual: The parts' defaults, moved into range.
    """

    def __init__(self, model: Elo, wanted: Wanted) -> None:
        self.bounds = _ranges(model, wanted)
        limits.check(
            len(self.bounds), MOST_PARAMETERS, "parameters to tune", "Name some in params."
        )
        self._low, self._high = np.array([*self.bounds.values()], np.float64).T
        self._logarithmic = (self._low > 0) & (self._high >= WIDE * self._low)
        self._origin = self._straightened(self._low)
        self._length = self._straightened(self._high) - self._origin
        present, usual = model.params, _usual_values(model)
        self._given = np.clip([*map((usual | present).get, self.bounds)], self._low, self._high)
        self.start = self._point(self._given)
        self.usual = self._point(np.clip([*map(usual.get, self.bounds)], self._low, self._high))

    def sets(self, points: Floats) -> dict[str, Floats]:
        """A column of values for each parameter, from a row for each point."""
        values = self._origin + points * self._length
        np.exp(values, out=values, where=self._logarithmic)
        # The way there and back rounds, but the start and the bounds should come out exact.
        exact = [self._given, self._low, self._high]
        values = np.select([points == self.start, points <= 0, points >= 1], exact, values)
        return dict(zip(self.bounds, values.clip(self._low, self._high).T, strict=True))

    def params(self, point: Floats) -> dict[str, float]:
        return {name: float(values[0]) for name, values in self.sets(point[None]).items()}

    def stretch(self, point: Floats) -> Floats:
        """The derivative of each parameter's value along its axis."""
        values = np.array([*self.params(point).values()])
        return self._length * np.where(self._logarithmic, values, 1)

    def draws(self, count: int, seed: int) -> Floats:
        return _sobol(len(self.start), count, seed)

    def calmer(self, count: int, seed: int) -> Floats:
        """Draws that close in on the values nearest to 0, where a model hardly learns."""
        calm = self._point(np.zeros_like(self._low).clip(self._low, self._high))
        return calm + (self.draws(count, seed) - calm) * np.geomspace(1, 1e-6, count)[:, None]

    def _point(self, values: Floats) -> Floats:
        return (self._straightened(values) - self._origin) / self._length

    def _straightened(self, values: Floats) -> Floats:
        straight: Floats = np.log(values, out=values.copy(), where=self._logarithmic)
        return straight


def _ranges(model: Elo, wanted: Wanted) -> dict[str, Range]:
    if not isinstance(model, Elo):
        raise TypeError(
            f"expected one Elo model to tune, got {type(model).__name__}. "
            "For an ensemble, tune each member, and fit their weights with eloforge.blend."
        )
    if not isinstance(wanted, Iterable | None):
        raise TypeError(f"params is {wanted!r}, expected names, or a range for each name")
    own, numbers = model.bounds, model.numbers()
    if not isinstance(wanted, Mapping):
        names = own if wanted is None else [wanted] if isinstance(wanted, str) else wanted
        wanted = dict.fromkeys(names)
    if not wanted:
        raise ValueError("params is empty: name a parameter, or leave it out to tune them all")
    model.check_names(wanted)
    return {
        name: (own.get(name) or _unset_range(model, name))
        if given is None
        else _checked_range(name, numbers[name][1], given)
        for name, given in wanted.items()
    }


def _unset_range(model: Elo, name: str) -> Range:
    number = model.numbers()[name][1]
    if number.search is None:
        raise ValueError(f"{name} has no range of its own: give params={{{name!r}: (low, high)}}")
    return model.with_params({name: _usual_values(model)[name]}).bounds[name]


def _usual_values(model: Elo) -> dict[str, float]:
    """A number with no range of its own, such as the scale, has no usual value but the model's."""
    return {
        name: number.on_scale(number.usual, model.scale, model.initial)
        if number.search
        else own or 0
        for name, (own, number) in model.numbers().items()
    }


def _checked_range(name: str, number: Number, given: Range) -> Range:
    pair = isinstance(given, Collection) and len(given) == 2
    pair = pair and all(isinstance(end, Real) for end in given)
    low, high = map(float, given) if pair else (math.nan, math.nan)
    if not (number.allows(low) and number.allows(high) and 0 < high - low < math.inf):
        raise ValueError(
            f"{name}: got {given!r}, expected (low, high) with low < high, each {number.expected()}"
        )
    return low, high
