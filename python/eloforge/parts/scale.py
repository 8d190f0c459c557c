"""Points and the natural scale, on which a gap is the logarithm of the odds."""

import math
from typing import Any, TypeVar

from eloforge.arrays import Floats

Numbers = TypeVar("Numbers", float, Floats)


def per_point(scale: Any) -> Any:
    """One point on the natural scale, where `scale` points are odds of 10 to 1."""
    return math.log(10) / scale


def to_points(natural: Numbers, scale: float) -> Numbers:
    return natural / float(per_point(scale))
